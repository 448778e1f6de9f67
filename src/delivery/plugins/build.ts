import { compareMoves, didMovePin, listMoves } from "../../lockfile/log.js";
import { findEntry, formatPartName } from "../../lockfile/parts.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { createSkillDirectoryFinder } from "../../project/duplicate-names.js";
import { listPinnedVersions } from "../../release/pins/pinned.js";
import { type AssembledPlugin, assemblePlugin, type MemberSkill } from "../../release/plugins/assemble.js";
import { findPluginErrors } from "../../release/plugins/check.js";
import { loadPluginFiles } from "../../release/plugins/load.js";
import { getSourceDirectory, listMemberWarnings, listWithdrawnDirectories } from "../../release/plugins/members.js";
import type { ResolvedVersion } from "../../release/resolve-version.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { comparePaths, computeChecksum, computeDigest } from "../../skill/bundle/digest.js";
import { assertNoCaseCollisions } from "../../skill/bundle/portable.js";
import type { Session } from "../../targets/session.js";
import { loadPinnedFiles } from "../pinned-files.js";
import { createManifestFiles } from "./manifests.js";
import { findDeliveredMarketplace, getDeliveredSnapshot } from "./released.js";
import { isReproducible, toReproducible } from "./reproducible.js";

/** A plugin as released in one environment. */
export interface Plugin {
  name: string;
  description: string;
  /** Derived only from the content, so a rollback restores the earlier version string. */
  version: string;
  /** Additional fields of its marketplace entry. */
  entry: Record<string, unknown>;
  /** Sorted, relative to the plugin root, and including both manifests. Identical in every clone. */
  files: BundleFile[];
  skills: ResolvedVersion[];
  /** Describes omitted or invalid content. */
  warnings: string[];
}

/** Needs no API key if the working tree or git has the pinned files. */
export async function buildPlugin(session: Session, name: string, env: string): Promise<Plugin> {
  const { project } = session;
  const lockfile = session.readLockfile();
  const snapshot = await getDeliveredSnapshot(project, lockfile, name, env);
  const isPinned = (skill: string) => lockfile.skills.get(skill)?.pins[env] !== undefined;
  const versions = snapshot.skills.some(isPinned)
    ? listPinnedVersions(session, [], env).filter((version) => snapshot.skills.includes(version.name))
    : [];
  const findSkillSource = createSkillDirectoryFinder(project);
  const skills: MemberSkill[] = [];
  for (const version of versions) {
    const skillSource = findSkillSource(version.name);
    const { files, isExact } = await loadPinnedFiles(session, version, skillSource);
    skills.push({
      name: version.name,
      files: isExact ? files : files.map(toReproducible),
      sourceDirectory: getSourceDirectory(project, skillSource, version),
    });
  }
  const pluginFiles = await loadPluginFiles(project, name, snapshot);
  const defaultAuthor = findDeliveredMarketplace(project, lockfile, env)?.owner;
  const plugin = assemblePlugin(project, { name, snapshot, pluginFiles, skills, defaultAuthor });

  const errors = findPluginErrors(project, plugin, listWithdrawnDirectories(project, lockfile, env, snapshot));
  // A rollback must reach users even if the restored content has errors.
  if (errors[0] && !endsWithUndo(lockfile, env, [formatPartName("plugin", name), ...snapshot.skills])) throw errors[0];
  const warnings = [
    ...snapshot.skills
      .filter((skill) => !isPinned(skill))
      .map((skill) => `the plugin ${name} leaves out ${skill}, which has no pin in ${env}`),
    ...listMemberWarnings(project, lockfile, name),
    ...errors.map(({ message }) => message),
  ];

  const content = plugin.files.map(({ path, content, executable }) => ({ path, content, executable }));
  const version = computeVersion(plugin, content);
  const files = [...content, ...createManifestFiles(plugin, version)].sort((a, b) => comparePaths(a.path, b.path));
  assertNoCaseCollisions(name, files);
  return {
    name,
    description: plugin.manifest.description,
    version,
    entry: plugin.entry,
    files,
    skills: versions,
    warnings,
  };
}

/**
 * Claude Code treats any different version string as an update. The hash is semver build metadata, which has no order,
 * so a client cannot mistake a rollback for a downgrade unless the version in the source manifest changed.
 */
function computeVersion(plugin: AssembledPlugin, content: BundleFile[]): string {
  const { version } = plugin.manifest;
  const baseVersion = typeof version === "string" ? version.replace(/\+.*/, "") : "1.0.0";
  const files = [...content, ...createManifestFiles(plugin, undefined)];
  // The digest ignores line endings and modes, so it is used only if every file has the line endings and mode that
  // `toReproducible` gives it. Otherwise the checksum is used.
  const hash = files.every(isReproducible) ? computeDigest(files) : computeChecksum(files);
  return `${baseVersion}+${hash.replace("sha256:", "").slice(0, 12)}`;
}

/** Whether the newest move in `env` of any of `names` is a rollback, an `unpin`, or a `pin` that set a hold. */
function endsWithUndo(lockfile: Lockfile, env: string, names: readonly string[]): boolean {
  const moves = names.flatMap((name) => listMoves(findEntry(lockfile, name), env).filter(didMovePin));
  const lastMove = moves.sort(compareMoves).at(-1);
  return lastMove !== undefined && (["rollback", "unpin"].includes(lastMove.action) || lastMove.held === true);
}
