import { join, relative } from "node:path";
import { SkillkitError } from "../../../base/error.js";
import { formatList } from "../../../base/format.js";
import { findRepositoryRoot, runGitRaw } from "../../../base/git.js";
import { toDisplayPath, toPosix } from "../../../base/paths.js";
import { CLAUDE_DIRECTORY } from "../../../platform/plugin-layout.js";
import { PACK_RECORD } from "../../../project/names.js";
import { ATTRIBUTES_FILE, type DirectoryPlan } from "./plan.js";

/**
 * Returns an `error` if git ignores some of the packed files. If git ignores all of them, or the directory `out`, the
 * output is not meant to be committed, so this returns `gitIgnored` instead.
 */
export async function checkIgnoredFiles(
  out: string,
  plans: DirectoryPlan[],
  cwd: string,
): Promise<{ error?: SkillkitError; gitIgnored?: true }> {
  const gitRoot = findRepositoryRoot(out);
  if (gitRoot === undefined) return {};
  const files = plans.flatMap(({ directory, finalRecord }) =>
    finalRecord
      ? [
          ...Object.keys(finalRecord.files),
          PACK_RECORD,
          ...(directory === CLAUDE_DIRECTORY ? [] : [ATTRIBUTES_FILE]),
        ].map((path) => join(out, directory, path))
      : [],
  );
  const input = [out, ...files].map((file) => `./${toPosix(relative(gitRoot, file))}\0`).slice(out === gitRoot ? 1 : 0);
  const output = await runGitRaw(gitRoot, ["check-ignore", "-z", "--stdin"], input.join(""));
  const ignoredFiles = (output?.toString().split("\0") ?? []).filter(Boolean).map((path) => join(gitRoot, path));
  const [file] = ignoredFiles;
  if (file === undefined) return {};
  if (file === out || ignoredFiles.length === files.length) return { gitIgnored: true };
  const paths = ignoredFiles.map((path) => toDisplayPath(path, cwd));
  const error = new SkillkitError(
    "git-ignored",
    `git ignores ${formatList(paths)}, so users would get an incomplete marketplace`,
    {
      help: "run `git add --force` on those files, or re-include them with a `!` line in .gitignore",
      location: { file },
    },
  );
  return { error };
}
