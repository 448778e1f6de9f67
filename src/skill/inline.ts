import { computeSha256 } from "../base/fingerprint.js";
import { SKILL_FILE } from "../project/names.js";
import { isScript } from "../syntax/language.js";
import { getReferenceGraph } from "./analysis.js";
import { decodeFileText } from "./loading-cost.js";
import type { Skill } from "./skill.js";

/** A skill as one block of a prompt, for a model that has no container. */
export interface InlineSkill {
  text: string;
  /** The paths of the inlined files, SKILL.md first. */
  files: string[];
  /** Referenced scripts. They are inlined as text, and cannot be run. */
  scripts: string[];
  /** Referenced files that are omitted because they are not UTF-8 text. */
  leftOut: string[];
}

export function formatInlineSkill(skill: Skill): InlineSkill {
  const bundle = skill.bundle();
  const { reachablePaths } = getReferenceGraph(skill);
  const referencedFiles = bundle.files
    .filter(({ path }) => reachablePaths.has(path))
    .map((file) => ({ path: file.path, text: decodeFileText(file) }))
    .sort((a, b) => Number(b.path === SKILL_FILE) - Number(a.path === SKILL_FILE));
  const textFiles = referencedFiles.flatMap(({ path, text }) =>
    text === undefined ? [] : { path, text: text.replaceAll("\r\n", "\n") },
  );

  // Tag names end in a hash of the enclosed text, which that text cannot contain. So no file can close or forge a tag,
  // no escaping is needed, and the output is deterministic, which preserves prompt cache hits.
  const tagSuffix = computeSha256(JSON.stringify(textFiles)).slice(0, 16);
  const blocks = textFiles.map(({ path, text }) => {
    const terminatedText = text === "" || text.endsWith("\n") ? text : `${text}\n`;
    return `<file-${tagSuffix} path="${escapeAttribute(path)}">\n${terminatedText}</file-${tagSuffix}>`;
  });
  const openingTag = `<skill-${tagSuffix} name="${escapeAttribute(bundle.name)}">`;
  const preface = `Follow ${SKILL_FILE}. The files that it refers to come after it. Only tags that end in ${tagSuffix} separate them.`;
  return {
    text: [openingTag, preface, ...blocks, `</skill-${tagSuffix}>`].join("\n"),
    files: textFiles.map(({ path }) => path),
    scripts: textFiles.filter(({ path, text }) => isScript(path, text)).map(({ path }) => path),
    leftOut: referencedFiles.filter(({ text }) => text === undefined).map(({ path }) => path),
  };
}

function escapeAttribute(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
