import { toSkillkitError } from "../base/system-error.js";
import type { ShipSurface } from "../platform/surfaces.js";
import type { Project } from "../project/project.js";
import { getShipSurfaces, hasClaudeCodeVariant } from "../project/ship.js";
import type { ExcludedPath } from "./bundle/select.js";
import { listClaudeCodeKeys, stripClaudeCodeKeys } from "./claude-code-keys.js";
import { estimateLoadingCost, type LoadingCost } from "./loading-cost.js";
import type { DirectorySkill } from "./skill.js";

/** The included and excluded files of a skill, and its token cost. */
export interface BundleListing {
  name: string;
  /** Null, like `tokens`, if the skill cannot be bundled. */
  digest: string | null;
  files: { path: string; bytes: number }[];
  excluded: ExcludedPath[];
  /** Why the skill cannot be bundled. */
  problems: string[];
  tokens: LoadingCost | null;
  ship: readonly ShipSurface[];
  /** Set if the skill has Claude Code keys: their names, and the digest of the bundle without them. */
  withoutKeys?: { keys: string[]; digest: string };
}

/** Reports bundling errors in `problems` instead of throwing, because users need the listing to decide what to exclude. */
export function listBundle(project: Project, skill: DirectorySkill): BundleListing {
  const ship = getShipSurfaces(project, skill.directory);
  const listing: BundleListing = {
    name: skill.name,
    digest: null,
    files: [],
    excluded: [],
    problems: [],
    tokens: null,
    ship,
  };
  try {
    const { files, excluded, errors } = skill.selection;
    listing.files = files.map(({ path, size }) => ({ path, bytes: size }));
    listing.excluded = excluded;
    if (errors.length > 0) return { ...listing, problems: errors.map(({ message }) => message) };
    const bundle = skill.bundle();
    const shippedFiles = bundle.files.map(({ path, content }) => ({ path, bytes: content.length }));
    const keys = hasClaudeCodeVariant(project, skill.directory)
      ? listClaudeCodeKeys(bundle.files).map(({ key }) => key)
      : [];
    if (keys.length > 0) listing.withoutKeys = { keys, digest: stripClaudeCodeKeys(bundle).digest };
    return { ...listing, digest: bundle.digest, files: shippedFiles, tokens: estimateLoadingCost(bundle.files) };
  } catch (error) {
    return { ...listing, problems: [toSkillkitError(error, project.cwd).message] };
  }
}
