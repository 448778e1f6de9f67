import { applyStyle, type Text } from "../text.js";

/** Colours the lines of `patch`, a unified diff of one file. */
export function formatPatch(patch: string): Text[] {
  return patch
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .map((line, index) => {
      // The first two lines are the `---` and `+++` file headers.
      if (index < 2) return applyStyle("bold", line);
      if (line.startsWith("@@")) return applyStyle("cyan", line);
      return /^[+-]/.test(line) ? applyStyle(line.startsWith("+") ? "green" : "red", line) : line;
    });
}
