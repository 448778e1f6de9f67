import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";
import type { Redactor } from "../../base/credentials.js";
import { sliceAndMask } from "../../lint/mask.js";
import { findSecrets } from "../../lint/secrets.js";

const TIMEOUT_MS = 3000;

interface NamedText {
  name: string;
  text: string;
}

/**
 * Returns a unified diff with secrets masked, or null after `TIMEOUT_MS`. The diff is computed before masking, so that
 * a replaced secret shows as a change. Masking runs on the complete texts, because a hunk may contain only part of a
 * secret.
 */
export function createMaskedPatch(before: NamedText, after: NamedText, redact: Redactor): string | null {
  const options = { context: 3, timeout: TIMEOUT_MS };
  const patch = structuredPatch(before.name, after.name, before.text, after.text, undefined, undefined, options);
  if (!patch) return null;
  const [oldLines, newLines] = [splitMaskedLines(before.text, redact), splitMaskedLines(after.text, redact)];
  for (const hunk of patch.hunks) {
    let [oldIndex, newIndex] = [hunk.oldStart - 1, hunk.newStart - 1];
    hunk.lines = hunk.lines.map((line) => {
      if (line.startsWith("-")) return `-${oldLines[oldIndex++]}`;
      if (line.startsWith("+")) return `+${newLines[newIndex++]}`;
      if (!line.startsWith(" ")) return line;
      // A secret in a context line may be detected in only one of the two texts, so use whichever line was masked.
      const [oldLine, newLine] = [oldLines[oldIndex++], newLines[newIndex++]];
      return ` ${oldLine === line.slice(1) ? newLine : oldLine}`;
    });
  }
  return formatPatch(patch, FILE_HEADERS_ONLY);
}

export function splitMaskedLines(rawText: string, redact: Redactor): string[] {
  const text = rawText.split("\n").map(redact).join("\n");
  const secrets = findSecrets(text).filter(({ certainty }) => certainty !== "placeholder");
  return sliceAndMask(text, secrets, { start: 0, end: text.length }).split("\n");
}
