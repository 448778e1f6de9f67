import { hasWindowsSeparator } from "../../skill/references/mentions.js";
import { createSkillWithBody } from "../examples.js";
import { isExample } from "../references/keyword-features.js";
import { TextContext } from "../references/text-context.js";
import type { Rule } from "../rule.js";
import { CONTAINER_DOCS } from "../sources.js";

export const referenceSeparator: Rule = {
  id: "reference-separator",
  summary: "A reference uses backslashes as path separators",
  reason:
    "The container runs Linux, where a backslash is an ordinary file name character, and the shell treats it as an escape.",
  source: CONTAINER_DOCS,
  severity: { api: "error", "claude-ai": "error", "claude-code": "warning", spec: "warning" },
  fixable: true,
  examples: {
    bad: createSkillWithBody("Read `references\\guide.md`.", { "references/guide.md": "Boil the water.\n" }),
    good: createSkillWithBody("Read `references/guide.md`.", { "references/guide.md": "Boil the water.\n" }),
  },
  *check({ graph }) {
    for (const { file, mention, resolution } of graph.references) {
      const { rawText: rawPath, start, end } = mention;
      if (resolution.kind !== "exact" || !hasWindowsSeparator(rawPath)) continue;
      if (!graph.bundle.files.has(resolution.paths[0] ?? "")) continue;
      const textContext = new TextContext(file.markdown, mention);
      const isForWindows = /windows|powershell|backslash|\.(?:ps1|bat|cmd)$/i.test(
        `${textContext.heading} ${textContext.leadIn} ${textContext.sentenceBefore} ${textContext.sentenceAfter} ${rawPath}`,
      );
      if (textContext.textKind === "code" || isForWindows || isExample(textContext)) continue;
      yield {
        file,
        span: mention,
        target: rawPath,
        reason: "separator",
        cause: rawPath,
        message: `${rawPath} has a backslash, which is a path separator only on Windows`,
        help: "use `/`, or run `skillkit lint --fix`",
        fix: [{ start, end, text: rawPath.replace(/\\(?![_*() ])/g, "/") }],
      };
    }
  },
};
