import { findUnsafePathError } from "../../skill/bundle/portable.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { BUNDLE_FORMAT } from "../sources.js";

export const pathUnsafe: Rule = {
  id: "path-unsafe",
  summary: "A path would not be preserved in a zip",
  reason:
    "In a zip, a backslash becomes a directory separator, and a single letter before a colon is read as a drive. The file would be extracted under another name, or not at all. Any other colon is a warning, because only Windows rejects it.",
  source: BUNDLE_FORMAT,
  severity: "error",
  guardsUpload: true,
  examples: {
    bad: createSkillWithBody("Read `notes/`.", { "notes/green\\black.txt": "Either.\n" }),
    good: createSkillWithBody("Read `notes/`.", { "notes/green-black.txt": "Either.\n" }),
  },
  *check({ selection }) {
    for (const { path } of selection.files) {
      const character = /[\\:\p{Cc}]/u.exec(path)?.[0];
      if (!character) continue;
      const characterName = character === "\\" ? "a backslash" : character === ":" ? "a colon" : "a control character";
      const isUncertain = findUnsafePathError([path]) === undefined;
      const consequence = isUncertain ? "Windows does not allow in a name" : "is not safe in a zip";
      yield {
        path,
        isUncertain,
        cause: characterName,
        message: `${path} has ${characterName}, which ${consequence}`,
        help: "rename it",
      };
    }
  },
};
