import { decodeText } from "../../base/text.js";
import { SKILL_FILE } from "../../project/names.js";
import { normalizeSkillMarkdown } from "../../syntax/frontmatter.js";
import { isBinary, toLfEndings } from "./digest.js";

export interface BundleFile {
  /** Relative to the skill directory, in NFC, with `/` separators. */
  path: string;
  content: Buffer;
  executable: boolean;
}

/** The files that ship, in their shipped form, sorted by path. */
export interface Bundle {
  name: string;
  digest: string;
  files: BundleFile[];
}

/** Normalizes a source file for the bundle: the text of SKILL.md, the line endings of a script, and the executable bit. */
export function toShippedFile({ path, content, executable }: BundleFile): BundleFile {
  const skillText = path === SKILL_FILE ? decodeText(content) : undefined;
  if (skillText !== undefined)
    return { path, content: Buffer.from(normalizeSkillMarkdown(skillText)), executable: false };
  const shippedContent = requiresLfEndings(path, content) ? toLfEndings(content) : content;
  return { path, content: shippedContent, executable: executable || hasShebang(content) };
}

/**
 * True for a `.sh` file or a script with a `#!` line.
 * A carriage return breaks the `#!` line, and every line of a shell script.
 */
export function requiresLfEndings(path: string, content: Buffer): boolean {
  return (hasShebang(content) || path.endsWith(".sh")) && !isBinary(content);
}

function hasShebang(content: Buffer): boolean {
  return content.toString("latin1", 0, 2) === "#!";
}
