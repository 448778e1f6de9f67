import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ProcessEnv } from "./context.js";
import { SkillkitError } from "./error.js";
import { runProcess, runProcessSync } from "./process.js";

/** Runs a read-only git command and returns its stdout; undefined if it fails or git is not installed. */
export async function runGit(cwd: string, ...args: string[]): Promise<string | undefined> {
  return (await runGitRaw(cwd, args))?.toString();
}

/** Like `runGit`, but writes `input` to stdin and returns stdout as bytes. */
export async function runGitRaw(cwd: string, args: string[], input = ""): Promise<Buffer | undefined> {
  const { exitCode, stdout } = await runProcess("git", ["--no-optional-locks", ...args], { cwd, input });
  return exitCode === 0 ? stdout : undefined;
}

/** The synchronous form of `runGit`. `processEnv` is the child's entire environment. */
export function runGitSync(cwd: string, args: string[], processEnv: ProcessEnv): string | undefined {
  try {
    return runProcessSync("git", ["--no-optional-locks", ...args], { cwd, env: processEnv });
  } catch {
    return undefined;
  }
}

/** Returns the root of the working tree that contains `directory`, if any. Does not run git. */
export function findRepositoryRoot(directory: string): string | undefined {
  if (existsSync(join(directory, ".git"))) return directory;
  return dirname(directory) === directory ? undefined : findRepositoryRoot(dirname(directory));
}

/** Resolves `ref`, such as a branch or a tag, to a commit id. */
export async function resolveCommit(directory: string, ref: string): Promise<string> {
  const commit = await runGit(directory, "rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
  if (commit) return commit.trim();
  throw new SkillkitError("ref-unknown", `cannot resolve "${ref}" to a commit in this git repository`, {
    help: "check the ref; in a shallow clone, fetch it first (in GitHub Actions, set `fetch-depth: 0`)",
  });
}

/**
 * Returns the merge base of `ref` and HEAD, so that later commits on `ref` do not count as changes. Returns the commit of
 * `ref` if there is no merge base.
 */
export async function findMergeBase(directory: string, ref: string): Promise<string> {
  const commit = await resolveCommit(directory, ref);
  return (await runGit(directory, "merge-base", commit, "HEAD"))?.trim() ?? commit;
}
