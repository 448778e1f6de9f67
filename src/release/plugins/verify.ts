import { getPinnedVersion } from "../../lockfile/entry.js";
import { getPinnedValue, getReleasedPlugins, parsePartName } from "../../lockfile/parts.js";
import { createSkillDirectoryFinder } from "../../project/duplicate-names.js";
import type { Bundle } from "../../skill/bundle/bundle.js";
import { planPart } from "../parts/change.js";
import type { PreparedParts } from "../parts/release.js";
import { isMove } from "../pins/change.js";
import type { Release } from "../pins/release.js";
import { describeVersion } from "../resolve-version.js";
import { loadVersionFiles } from "../version-files.js";
import { assemblePlugin, type MemberSkill } from "./assemble.js";
import { findPluginErrors } from "./check.js";
import { loadPluginFiles } from "./load.js";
import { findMissingMembers, getSourceDirectory, listWithdrawnDirectories } from "./members.js";

/** A skill that the release is about to pin. */
export interface ReleasedSkill {
  name: string;
  digest: string | null;
  load(): Promise<Pick<Bundle, "files">>;
}

/** Throws `plugin-invalid` if a plugin that the release changes in `env` would be missing a file or fail to load. */
export async function verifyPlugins(
  { session, lockfile }: Release,
  env: string,
  parts: PreparedParts,
  releasedSkills: readonly ReleasedSkill[],
): Promise<void> {
  const { project } = session;
  const movingSkills = new Map(
    releasedSkills.flatMap((skill) => (lockfile.skills.get(skill.name)?.holds?.[env] ? [] : [[skill.name, skill]])),
  );
  const isChanged = (name: string) =>
    movingSkills.has(name) &&
    movingSkills.get(name)?.digest !== getPinnedVersion(lockfile.skills.get(name), env)?.digest;
  const snapshots = new Map([...getReleasedPlugins(lockfile, env)].filter(([, { skills }]) => skills.some(isChanged)));
  for (const request of parts.requests) {
    const { kind, name = "" } = parsePartName(request.part) ?? {};
    if (kind !== "plugin") continue;
    const { value } = request.resolve(lockfile);
    const context = { env, before: lockfile, after: lockfile, findRollback: parts.findRollback };
    const { change, entry } = planPart({ ...request, resolve: () => ({ value }) }, context);
    if (!isMove(change)) continue;
    const snapshot = getPinnedValue<"plugin">(entry, env);
    if (!snapshot) snapshots.delete(name);
    else if (findMissingMembers(lockfile, env, snapshot).every((skill) => movingSkills.has(skill)))
      snapshots.set(name, snapshot);
  }
  if (snapshots.size === 0) return;

  const findSkillSource = createSkillDirectoryFinder(project);
  const loadMember = async (name: string): Promise<MemberSkill[]> => {
    const skillSource = findSkillSource(name);
    const entry = lockfile.skills.get(name);
    const pinnedId = entry?.pins[env]?.version;
    const version = entry && pinnedId !== undefined ? describeVersion(name, entry, pinnedId) : undefined;
    const bundle =
      (await movingSkills.get(name)?.load()) ??
      (version && (await loadVersionFiles(session, version, { directory: skillSource })));
    return bundle
      ? [{ name, files: bundle.files, sourceDirectory: getSourceDirectory(project, skillSource, version) }]
      : [];
  };
  for (const [name, snapshot] of snapshots) {
    const skills: MemberSkill[] = [];
    for (const skillName of snapshot.skills) skills.push(...(await loadMember(skillName)));
    const pluginFiles = await loadPluginFiles(project, name, snapshot);
    const plugin = assemblePlugin(project, { name, snapshot, pluginFiles, skills, defaultAuthor: undefined });
    const [error] = findPluginErrors(project, plugin, listWithdrawnDirectories(project, lockfile, env, snapshot));
    if (error) throw error;
  }
}
