import { memoize } from "../../base/memoize.js";
import { requiresLfEndings } from "../../skill/bundle/bundle.js";
import { resolveImport } from "../../skill/references/resolve-import.js";
import { createSkillWithBody } from "../examples.js";
import type { LintedSkill } from "../linted-skill.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

const BYTE_ORDER_MARK = Buffer.from("\ufeff");

export const scriptFormat: Rule = {
  id: "script-format",
  summary: "A script has a byte-order mark or line endings that break it on Linux",
  reason:
    "A byte-order mark hides a `#!` line, and becomes part of a shell script's first command. A shell treats a carriage return as part of each line. skillkit converts CRLF to LF when bundling only for scripts with a `#!` line or a `.sh` extension.",
  source: REAL_SKILLS,
  severity: "warning",
  fixable: true,
  examples: {
    bad: createSkillWithBody("Run `source times.bash`.", { "times.bash": "GREEN=2\r\nBLACK=4\r\n" }),
    good: createSkillWithBody("Run `source times.bash`.", { "times.bash": "GREEN=2\nBLACK=4\n" }),
  },
  *check(skill) {
    const getSourcedPaths = memoize(() => findSourcedPaths(skill));
    for (const { path, read } of skill.selection.files) {
      const file = skill.texts.get(path);
      if (!file || file.kind === "markdown" || path === skill.entryPath) continue;
      const isShell = file.kind === "shell" || (file.kind === "data" && getSourcedPaths().has(path));
      const hasShebang = file.text.startsWith("#!");
      if (!isShell && !hasShebang) continue;
      if (read().subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK)) {
        const consequence = hasShebang ? "hides its #! line" : "the shell treats as part of a command";
        const message = `${path} starts with a byte-order mark, which ${consequence}`;
        yield { file, message, help: "save it as UTF-8 without the mark" };
      } else if (file.text.includes("\r\n") && !requiresLfEndings(path, read())) {
        yield {
          file,
          message: `${path} has CRLF line endings, and ships with them`,
          help: "run `skillkit lint --fix` to convert it to LF, and set `eol=lf` in .gitattributes",
          fix: [{ start: 0, end: file.text.length, text: file.text.replaceAll("\r\n", "\n") }],
        };
      }
    }
  },
};

function findSourcedPaths({ graph }: LintedSkill): Set<string> {
  const scripts = graph.texts.filter(({ kind }) => kind === "shell");
  return new Set(
    scripts.flatMap((file) =>
      (file.script?.importCandidates() ?? []).flatMap(
        (importStatement) => resolveImport(file, importStatement, graph.bundle).files,
      ),
    ),
  );
}
