import { existsSync, lstatSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { isMap, isScalar } from "yaml";
import { SkillkitError } from "../../base/error.js";
import { runGit } from "../../base/git.js";
import { isInside, toPosix } from "../../base/paths.js";
import type { Version } from "../../lockfile/schema.js";
import { EVALS_DIRECTORY } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";

export type Provenance = Pick<Version, "metadataVersion" | "commit" | "dirty" | "path">;

interface Checkout {
  gitRoot: string;
  commit: string;
  changedPaths: string[];
}

/**
 * Returns a function that reads the `Provenance` of `skill`. `sources` are the absolute paths of the skill's files. Git
 * is queried only on the first call.
 */
export function createProvenanceReader(
  project: Project,
): (skill: SkillDirectory, sources: readonly string[]) => Promise<Provenance> {
  let checkoutPromise: Promise<Checkout | undefined> | undefined;
  return async (skill, sources) => {
    checkoutPromise ??= readCheckout(project.root);
    const checkout = await checkoutPromise;
    const metadataVersion = readMetadataVersion(skill);
    if (!checkout || !isInside(checkout.gitRoot, skill.dir)) return { metadataVersion };
    const isShipped = (path: string) => isInside(skill.dir, path) && !isInside(join(skill.dir, EVALS_DIRECTORY), path);
    // Symbolic links include files from outside the skill, so a change or deletion under a link target also counts.
    const linkTargets = sources.flatMap((source) => listSymlinkTargets(skill.dir, source));
    const dirty = checkout.changedPaths.some(
      (path) =>
        isShipped(path) ||
        isInside(path, skill.dir) ||
        linkTargets.some((linkTarget) => isInside(linkTarget, path) || isInside(path, linkTarget)),
    );
    const path = isInside(project.root, skill.dir) ? toPosix(relative(project.root, skill.dir)) || "." : undefined;
    return { metadataVersion, commit: checkout.commit, dirty: dirty || undefined, path };
  };
}

/** The real paths of the symbolic links on the path from `dir` to `source`. */
function listSymlinkTargets(dir: string, source: string): string[] {
  if (!isInside(dir, source)) return [];
  const isLink = existsSync(source) && lstatSync(source).isSymbolicLink();
  return [...(isLink ? [realpathSync(source)] : []), ...listSymlinkTargets(dir, dirname(source))];
}

async function readCheckout(root: string): Promise<Checkout | undefined> {
  const [gitRoot, commit] = (await runGit(root, "rev-parse", "--show-toplevel", "HEAD"))?.split("\n") ?? [];
  if (!gitRoot || !commit) return undefined;
  const status = await runGit(root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal");
  if (status === undefined) return undefined;
  const statusLines = status.split("\0").filter(Boolean);
  return { gitRoot, commit, changedPaths: statusLines.map((line) => resolve(gitRoot, line.slice("XY ".length))) };
}

/** Returns the source text of `metadata.version`, because YAML parses `1.10` as 1.1. */
function readMetadataVersion({ source }: SkillDirectory): string | undefined {
  if (source instanceof SkillkitError || source.frontmatter.kind !== "parsed") return undefined;
  const metadata = source.frontmatter.document.get("metadata");
  const version = isMap(metadata) ? metadata.get("version", true) : undefined;
  return isScalar(version) ? version.source || undefined : undefined;
}
