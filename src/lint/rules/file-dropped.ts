import { OPT_IN_DOTFILE_REASON } from "../../skill/bundle/exclusions.js";
import { getDirectoryName } from "../../skill/references/paths.js";
import type { SourceFile } from "../../skill/source-file.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

const COPY_KEYWORD =
  /\b(?:cp|cpSync|rsync|cop(?:y|i)\w*|kopie\w*|duplicate|scaffold\w*|start(?:er| from| with))\b|复制|複製|拷贝|コピー|복사/i;
const APP_FILES = { "assets/app/index.html": "<h1>Tea</h1>\n", "assets/app/.gitignore": "dist/\n" };
const COPY_INSTRUCTION = "Copy `assets/app/` to the user's folder.";

export const fileDropped: Rule = {
  id: "file-dropped",
  summary: "A dotfile is excluded from a directory that the skill says to copy",
  reason:
    "`.gitignore`, `.github/`, `.env.example` and similar files ship only if a `!` line of `.skillignore` names them, so the copy would be incomplete.",
  source: REAL_SKILLS,
  severity: "warning",
  examples: {
    bad: createSkillWithBody(COPY_INSTRUCTION, APP_FILES),
    good: createSkillWithBody(COPY_INSTRUCTION, { ...APP_FILES, ".skillignore": "!assets/app/.gitignore\n" }),
  },
  *check(skill) {
    const cache = new Map<string, string | undefined>();
    /** Returns `directory` or its nearest ancestor that a text says to copy. */
    const findCopiedAncestor = (directory: string): string | undefined => {
      if (directory === "" || cache.has(directory)) return cache.get(directory);
      const isCopied = skill.graph.texts.some((file) => hasCopyInstruction(file, directory));
      cache.set(directory, isCopied ? directory : findCopiedAncestor(getDirectoryName(directory)));
      return cache.get(directory);
    };
    for (const { path, reason } of skill.selection.excluded) {
      if (reason !== OPT_IN_DOTFILE_REASON || path.endsWith(".gitkeep")) continue;
      const directory = findCopiedAncestor(getDirectoryName(path.replace(/\/$/, "")));
      if (directory === undefined) continue;
      yield {
        path,
        cause: directory,
        message: `${path} does not ship, though the skill says to copy ${directory}/`,
        help: `add \`!${path}\` to the skill's .skillignore to ship it, or \`${path}\` to confirm the exclusion`,
      };
    }
  },
};

/** Whether a line names `directory` itself, not a file in it, and contains a `COPY_KEYWORD`. */
function hasCopyInstruction({ text }: SourceFile, directory: string): boolean {
  for (let index = text.indexOf(directory); index !== -1; index = text.indexOf(directory, index + 1)) {
    const before =
      text
        .slice(Math.max(0, index - 200), index)
        .split("\n")
        .at(-1) ?? "";
    const [after = ""] = text.slice(index + directory.length, index + directory.length + 200).split("\n");
    const isWholeDirectory = !/[\w-]$/.test(before) && /^(?:\/(?:\.|\*+)?)?(?![\w/*<{$-]|\.\w)/.test(after);
    // A directory name can also be an ordinary word, so require an adjacent slash or backtick, or a `cp` command.
    const isPath = `${before.slice(-1)}${directory}${after.slice(0, 1)}`.search(/[/`]/) !== -1 || /\bcp /.test(before);
    if (isWholeDirectory && isPath && COPY_KEYWORD.test(`${before} ${after}`)) return true;
  }
  return false;
}
