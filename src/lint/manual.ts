import { formatBytes } from "../base/format.js";
import { maskSecrets } from "./mask.js";
import type { Example, ExampleFile, Rule } from "./rule.js";

const MAX_LINE_LENGTH = 100;

/** Returns one sentence of documentation for each flag that the rule sets. */
export function listRuleNotes({ fixable, guardsUpload, ignoresBaseline, warnsAtUpload }: Rule): string[] {
  return [
    ...(fixable ? ["`--fix` corrects it where the fix is unambiguous."] : []),
    ...(guardsUpload ? ["Its errors block an upload, even if the config or a comment disables the rule."] : []),
    ...(ignoresBaseline ? ["A baseline cannot hide it."] : []),
    ...(warnsAtUpload ? ["`publish` shows it in full, as at least a warning."] : []),
  ];
}

/** Returns each file's path, followed by its indented content. */
export function formatExample(example: Example): string[] {
  const files = Object.entries(example).sort(([a], [b]) => Number(b === "SKILL.md") - Number(a === "SKILL.md"));
  return files.flatMap(([path, file]) => formatExampleFile(path, file));
}

function formatExampleFile(path: string, file: ExampleFile): string[] {
  if (typeof file === "string") return [path, ...formatFileContent(file)];
  if ("latin1" in file) return [`${path} (saved as Latin-1)`, ...formatFileContent(file.latin1)];
  if ("linkTo" in file) return [`${path} (a link to ${file.linkTo})`];
  if ("bytes" in file) return [`${path} (${formatBytes(file.bytes)})`];
  return [`${path} (${file.copies} such files)`, ...(file.of === undefined ? [] : formatFileContent(file.of))];
}

/** Indents `text`, escapes invisible characters, and masks secrets so that secret scanners do not flag the docs. */
function formatFileContent(text: string): string[] {
  return maskSecrets(text)
    .replace(/[\p{Cf}\r]/gu, (character) => `<U+${character.codePointAt(0)?.toString(16).toUpperCase()}>`)
    .trimEnd()
    .split("\n")
    .map((line) => `    ${line.length > MAX_LINE_LENGTH ? `${line.slice(0, 60)}… (${line.length} characters)` : line}`);
}
