import { formatCount } from "../../base/format.js";
import { MAX_PARSED_CHARACTERS } from "../../skill/source-file.js";
import { detectLanguage } from "../../syntax/language.js";
import { isMarkdownPath } from "../../syntax/markdown.js";
import { createSkillWithBody } from "../examples.js";
import { getReferenceReport } from "../references/broken-references.js";
import type { Rule } from "../rule.js";
import { scanSkill } from "../secret-scan.js";

export const fileUnparsed: Rule = {
  id: "file-unparsed",
  summary: "A Markdown file, a script or an archive cannot be checked",
  reason:
    "Lint reports what it could not check, so that a skipped file is not mistaken for a clean one. It does not read references or imports in a file over 2,000,000 characters, or after a skill's 1,000th broken or 20,000th unresolved reference. A file with NUL bytes, such as UTF-16, is not read as text by lint or by the container. A syntax error can hide references, and an encrypted or very large archive can hide secrets.",
  source: "A limit of skillkit",
  severity: "warning",
  examples: {
    bad: createSkillWithBody("Read `teas.md`.", { "teas.md": { bytes: MAX_PARSED_CHARACTERS + 1 } }),
    good: createSkillWithBody("Read `teas.md`.", { "teas.md": { bytes: 2000 } }),
  },
  *check(skill) {
    const { texts, binaryPaths } = skill;
    yield* scanSkill(skill).filter(({ rule }) => rule === "file-unparsed");
    for (const path of binaryPaths.filter((binaryPath) => isMarkdownPath(binaryPath) || detectLanguage(binaryPath))) {
      yield {
        path,
        message: `${path} contains NUL bytes (it may be UTF-16), so it was not checked`,
        help: "save it as UTF-8",
      };
    }
    const help = "split it into smaller files, or list it in .skillignore";
    for (const file of texts.values()) {
      const { path, text, isSample } = file;
      if (text.length <= MAX_PARSED_CHARACTERS || !(isMarkdownPath(path) || (detectLanguage(path) && !isSample)))
        continue;
      yield {
        file,
        message: `${path} has ${formatCount(text.length, "character")}, so its references were not checked`,
        help,
      };
    }
    for (const file of skill.graph.texts) {
      const start = skill.isUnusedSample(file) ? undefined : file.script?.uncheckedFrom;
      if (start === undefined) continue;
      yield {
        file,
        span: { start, end: start },
        message: `${file.path} cannot be parsed from here on, so the rest may not have been checked`,
        help:
          file.kind === "shell"
            ? "check it with `bash -n`, or split it if it is very long"
            : "move its imports to the top",
      };
    }
    const { limitReachedIn, tooDeepFiles } = getReferenceReport(skill);
    for (const file of tooDeepFiles) {
      const message = `${file.path} nests lists or quotes too deeply, so some of its links were not checked`;
      yield { file, message, help: "reduce the nesting depth" };
    }
    if (!limitReachedIn) return;
    yield {
      file: limitReachedIn,
      message: `too many paths are unresolved, so reference checking stopped in ${limitReachedIn.path}`,
      help,
    };
  },
};
