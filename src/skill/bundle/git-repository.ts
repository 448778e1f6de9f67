import { join, resolve } from "node:path";
import type { ProcessEnv } from "../../base/context.js";
import { SkillkitError } from "../../base/error.js";
import { runGitSync } from "../../base/git.js";
import { resolveCommonDirectory, resolveGitDirectory } from "../../base/git-directory.js";
import { readIndexPaths } from "../../base/git-index.js";
import { memoize } from "../../base/memoize.js";

/** The settings and index entries of one working tree that determine what git ignores. Spawns at most two processes. */
export class GitRepository {
  readonly root: string;
  /** `core.ignoreCase`. */
  readonly ignoresCase: boolean;
  /** `info/exclude` and the global excludes file, in order of precedence. They need not exist. */
  readonly excludeFiles: string[];
  private readonly gitDirectory: string;
  private readonly processEnv: ProcessEnv;

  constructor(root: string, processEnv: ProcessEnv) {
    this.root = root;
    this.processEnv = processEnv;
    this.gitDirectory = resolveGitDirectory(root);
    const settings = readCoreSettings(root, processEnv);
    this.ignoresCase = /^(?:true|yes|on|1)$/i.test(settings.get("core.ignorecase") ?? "");
    const globalFile = settings.get("core.excludesfile") ?? getDefaultExcludesFile(processEnv);
    this.excludeFiles = [
      join(resolveCommonDirectory(this.gitDirectory), "info", "exclude"),
      ...(globalFile ? [resolve(root, globalFile)] : []),
    ];
  }

  /** Whether the ignored `path`, relative to `root`, is a tracked file or contains one. */
  isTracked(path: string): boolean {
    const { paths } = this.getTrackedPaths();
    if (paths) return paths.has(this.ignoresCase ? path.toLowerCase() : path);
    throw new SkillkitError(
      "git-failed",
      `cannot determine whether git tracks ${path}, because \`git ls-files\` failed`,
      {
        help: "make `git status` work in this repository, or list the path in .skillignore",
      },
    );
  }

  private readonly getTrackedPaths = memoize((): { paths?: Set<string> } => {
    const args = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
    // If git fails, read the index file directly. In a container, git is often missing or rejects the checkout's owner.
    const files =
      runGitSync(this.root, args, this.processEnv)?.split("\0") ?? readIndexPaths(join(this.gitDirectory, "index"));
    const paths = files?.flatMap((file) => {
      const segments = (this.ignoresCase ? file.toLowerCase() : file).normalize("NFC").split("/");
      return segments.map((_, index) => segments.slice(0, index + 1).join("/"));
    });
    return { paths: paths && new Set(paths) };
  });
}

function readCoreSettings(root: string, processEnv: ProcessEnv): Map<string, string> {
  const args = ["config", "-z", "--type=path", "--get-regexp", "^core\\.(excludesfile|ignorecase)$"];
  const entries = (runGitSync(root, args, processEnv) ?? "").matchAll(/([^\0\n]+)\n([^\0]*)\0/g);
  return new Map(Array.from(entries, ([, key = "", value = ""]) => [key, value]));
}

function getDefaultExcludesFile({ XDG_CONFIG_HOME, HOME, USERPROFILE }: ProcessEnv): string | undefined {
  const home = HOME || USERPROFILE;
  const configDirectory = XDG_CONFIG_HOME || (home && join(home, ".config"));
  return configDirectory && join(configDirectory, "git", "ignore");
}
