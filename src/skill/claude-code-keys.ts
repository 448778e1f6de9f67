// The API and claude.ai reject Claude Code's frontmatter keys, so those lines are stripped before an upload.

import { isDeepStrictEqual } from "node:util";
import { SkillkitError } from "../base/error.js";
import { decodeText } from "../base/text.js";
import { CLAUDE_CODE_KEYS } from "../platform/claude-code.js";
import { SKILL_FILE } from "../project/names.js";
import { type Field, listFields } from "../syntax/fields.js";
import { parseFrontmatter } from "../syntax/frontmatter.js";
import type { Bundle, BundleFile } from "./bundle/bundle.js";
import { computeDigest } from "./bundle/digest.js";

/** One Claude Code key and its value, as complete lines of SKILL.md. */
export type KeyLines = {
  key: string;
  /** The 1-based number of the first line. */
  line: number;
  text: string;
};

/** Finds the Claude Code keys in the SKILL.md `text`. Returns undefined if removing their lines would change other keys. */
export function findKeyLines(text: string): KeyLines[] | undefined {
  const frontmatter = parseFrontmatter(text);
  if (frontmatter.kind !== "parsed") return [];
  const keys = listFields(frontmatter)
    .filter(({ key }) => CLAUDE_CODE_KEYS.includes(key))
    .map((field) => getFieldLines(text, field));
  if (keys.length === 0) return keys;
  const strippedFrontmatter = parseFrontmatter(removeLines(text, keys));
  const otherEntries = Object.entries(frontmatter.data).filter(([key]) => !CLAUDE_CODE_KEYS.includes(key));
  return strippedFrontmatter.kind === "parsed" &&
    isDeepStrictEqual(Object.entries(strippedFrontmatter.data), otherEntries)
    ? keys
    : undefined;
}

/** Returns the keys that `stripClaudeCodeKeys` removes from `files`. */
export function listClaudeCodeKeys(files: readonly BundleFile[]): KeyLines[] {
  return findKeyLines(readSkillFileText(files) ?? "") ?? [];
}

/** Returns `bundle` as it is sent to the API and claude.ai. */
export function stripClaudeCodeKeys(bundle: Bundle): Bundle {
  const keys = listClaudeCodeKeys(bundle.files);
  if (keys.length === 0) return bundle;
  const files = editSkillFile(bundle.files, (text) => removeLines(text, keys));
  return { name: bundle.name, digest: computeDigest(files), files };
}

/** The inverse of `stripClaudeCodeKeys`. */
export function restoreClaudeCodeKeys(files: BundleFile[], keys: readonly KeyLines[] = []): BundleFile[] {
  if (keys.length === 0) return files;
  return editSkillFile(files, (text) => {
    const lines = splitLines(text);
    for (const { line, text: keyText } of keys) lines.splice(line - 1, 0, ...splitLines(keyText));
    return lines.join("");
  });
}

/**
 * Returns the Claude Code keys of `source`, with line numbers at which they can be inserted into `files`, another
 * version of the skill from the API.
 */
export function repositionClaudeCodeKeys(files: BundleFile[], source: readonly BundleFile[]): KeyLines[] {
  const keys = listClaudeCodeKeys(source);
  const frontmatter = parseFrontmatter(readSkillFileText(files) ?? "");
  if (keys.length === 0 || frontmatter.kind !== "parsed") return [];
  const isRoundTripSafe = (positionedKeys: KeyLines[]) =>
    isDeepStrictEqual(listClaudeCodeKeys(restoreClaudeCodeKeys(files, positionedKeys)), positionedKeys);
  if (isRoundTripSafe(keys)) return keys;
  let line = splitLines(readSkillFileText(files)?.slice(0, frontmatter.fences.yamlEnd) ?? "").length + 1;
  const appendedKeys = keys.map((key) => {
    const positionedKey = { ...key, line };
    line += splitLines(key.text).length;
    return positionedKey;
  });
  if (isRoundTripSafe(appendedKeys)) return appendedKeys;
  throw new SkillkitError(
    "local-changes",
    `cannot add the local keys ${keys.map(({ key }) => key).join(", ")} to the frontmatter of the target's version`,
    {
      help: "pull it into another directory with --to, and copy the keys manually",
    },
  );
}

function getFieldLines(text: string, { key, keySpan, valueSpan }: Field): KeyLines {
  const start = text.lastIndexOf("\n", keySpan.start) + 1;
  const end = text.indexOf("\n", valueSpan.end - 1) + 1;
  return { key, line: splitLines(text.slice(0, start)).length + 1, text: text.slice(start, end) };
}

function removeLines(text: string, keys: readonly KeyLines[]): string {
  const lines = splitLines(text);
  for (const { line, text: keyText } of keys.toReversed()) lines.splice(line - 1, splitLines(keyText).length);
  return lines.join("");
}

/** Each line keeps its line ending. */
function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function readSkillFileText(files: readonly BundleFile[]): string | undefined {
  const skillFile = files.find(({ path }) => path === SKILL_FILE);
  return skillFile && decodeText(skillFile.content);
}

function editSkillFile(files: readonly BundleFile[], edit: (text: string) => string): BundleFile[] {
  return files.map((file) =>
    file.path === SKILL_FILE ? { ...file, content: Buffer.from(edit(file.content.toString())) } : file,
  );
}
