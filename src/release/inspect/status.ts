import { SkillkitError } from "../../base/error.js";
import { groupBy } from "../../base/groups.js";
import { compareText, toDisplayPath } from "../../base/paths.js";
import { toSkillkitError } from "../../base/system-error.js";
import { findVersion, getVersionRef, listApiEnvironments, type VersionRef } from "../../lockfile/entry.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import { getVersionStore, type Store } from "../../lockfile/store.js";
import { discoverProjectSkills, discoverSkills } from "../../project/discover.js";
import type { Project } from "../../project/project.js";
import { listDeclaredEnvironments } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { readSkill } from "../../skill/read.js";
import type { Session } from "../../targets/session.js";
import type { RemoteSkill } from "../../targets/skills.js";
import { findDuplicateIds } from "../cleanup/duplicates.js";
import { readWorkingTreeReferences } from "../cleanup/references.js";
import type { FailedCaseFinder } from "../gate/verification.js";
import type { Decision } from "../pins/change.js";
import { getOptionalHold } from "../pins/change.js";
import { RemoteState } from "../remote-state.js";
import { resolveSkillSelectors } from "../select.js";
import { createStoreFinder, selectStore } from "../stores.js";
import { readEffectiveLockfile } from "./effective-lockfile.js";
import { checkGitPinsExist } from "./git-pins.js";
import {
  computeStates,
  findDirectoryVersionId,
  type RemoteStatus,
  type SkillState,
  type StatusInput,
} from "./states.js";

export interface SkillStatus {
  skill: string;
  /** The most severe of `states`, or `current`. */
  state: SkillState | "current";
  states: SkillState[];
  /** Why the directory is `invalid`. */
  problem?: string;
  /** Relative to the working directory. */
  path: string | null;
  /** The store of the next version: `git` if the skill does not ship to the API. */
  store: Store;
  skillId: string | null;
  digest: string | null;
  /** The version that has the directory's content. */
  version: VersionRef | null;
  /** The target's latest version. Null if there is none, or when offline. */
  latest: VersionRef | null;
  /** `exists` is null for an upload when offline, and for a commit that is missing from a shallow clone. */
  pins: Record<string, VersionRef & { exists: boolean | null }>;
  /** The environments that pin or hold the skill: this target's, and those that the config assigns to other targets. */
  environments: Record<string, EnvironmentStatus>;
  /** The ids of other skills on the target with the same name. */
  duplicates: string[];
}

interface EnvironmentStatus {
  target: string;
  version: VersionRef | null;
  /** Version numbers are per target, so compare this digest to detect equal content. */
  digest: string | null;
  hold?: Decision;
}

/** Compares each skill's directory, lockfile entry and remote state. Writes nothing and takes no lock. */
export async function getSkillStatuses(
  session: Session,
  selectors: readonly string[],
  { env, offline, findFailedCase }: { env: string; offline?: boolean; findFailedCase: FailedCaseFinder },
): Promise<SkillStatus[]> {
  const { project } = session;
  const lockfile = await readEffectiveLockfile(session);
  const selectedSkills = resolveSkillSelectors(project, lockfile, selectors);
  const requiresSkills = selectors.length === 0 && lockfile.skills.size === 0;
  const directories = groupBy(
    (requiresSkills ? discoverSkills(project) : discoverProjectSkills(project)).skills,
    ({ name }) => name,
  );
  for (const { name, directory } of selectedSkills) {
    // A selected directory outside the project replaces the project's. Duplicate names within the project stay invalid.
    if (directory && !directories.get(name)?.some(({ dir }) => dir === directory.dir))
      directories.set(name, [directory]);
  }
  const names =
    selectors.length > 0 ? selectedSkills.map(({ name }) => name) : [...directories.keys(), ...lockfile.skills.keys()];

  const findStore = createStoreFinder(project, lockfile);
  const usesApi = (skill: string) =>
    findStore(skill) === "api" || listApiEnvironments(lockfile.skills.get(skill)).length > 0;
  const gitPins = await checkGitPinsExist(project, lockfile, names, (name) => directories.get(name)?.[0]);
  const state = offline || !names.some(usesApi) ? undefined : await RemoteState.read(session, lockfile);
  const unrecordedByName = groupBy(state ? listUnrecordedSkills(session, state) : [], ({ displayName }) => displayName);
  const getEnvironments = createEnvironmentReader(session);
  return Promise.all(
    [...new Set(names)].sort(compareText).map(async (skill) => {
      const entry = lockfile.skills.get(skill);
      const { directory, errorMessage } = readDirectory(project, directories.get(skill) ?? []);
      const digest = typeof directory === "string" ? null : directory.digest;
      const duplicates = state ? await findDuplicateIds(state, entry, unrecordedByName.get(skill)) : [];
      const input = {
        entry,
        directory,
        gitPins,
        isPinFailing: (await findFailedCase(skill, entry?.pins[env]?.version)) !== undefined,
        remote:
          state && usesApi(skill)
            ? { ...(await fetchRemoteStatus(state, skill, entry, digest)), duplicates }
            : undefined,
      };
      const dir = directories.get(skill)?.[0]?.dir;
      return {
        skill,
        ...summarizeStatus(input, env),
        problem: errorMessage,
        store: findStore(skill),
        path: dir === undefined ? null : toDisplayPath(dir, project.cwd),
        digest,
        environments: getEnvironments(skill),
        duplicates,
      };
    }),
  );
}

/**
 * Returns the remote skills that no lockfile of the project records. The caller groups them by display name, which
 * needs no request and equals the skill name if skillkit uploaded the skill.
 */
function listUnrecordedSkills(session: Session, state: RemoteState): RemoteSkill[] {
  const recordedIds = new Set(Array.from(session.readLockfile().skills.values(), ({ id }) => id));
  const unrecorded = state.listSkills().filter(({ id }) => !recordedIds.has(id));
  const otherEntries = unrecorded.length > 0 ? readWorkingTreeReferences(session).otherEntries : undefined;
  return unrecorded.filter(({ id }) => !otherEntries?.has(id));
}

function createEnvironmentReader(session: Session): (skill: string) => SkillStatus["environments"] {
  const sessions = new Set([
    session,
    ...listDeclaredEnvironments(session.project).map((env) => session.getEnvironmentSession(env)),
  ]);
  const lockfiles = [...sessions].map((targetSession) => ({
    targetSession,
    skills: targetSession.readLockfile().skills,
  }));
  return (skill) => {
    const environments = lockfiles.flatMap(({ targetSession, skills }) => {
      const entry = skills.get(skill);
      return Object.keys({ ...entry?.pins, ...entry?.holds })
        .filter((env) => targetSession === session || session.getEnvironmentSession(env) === targetSession)
        .map((env) => {
          const id = entry?.pins[env]?.version;
          const version = id === undefined ? null : getVersionRef(entry, id);
          return [
            env,
            {
              target: targetSession.target.name,
              version,
              digest: findVersion(entry, id)?.digest ?? null,
              ...getOptionalHold(entry, env),
            },
          ];
        });
    });
    return Object.fromEntries(environments);
  };
}

function summarizeStatus(input: StatusInput, env: string) {
  const { entry, remote } = input;
  const states = computeStates(input, env);
  const versionId = findDirectoryVersionId(input);
  const pins = Object.entries(entry?.pins ?? {}).map(([name, { version }]) => {
    const isOnTarget = remote ? remote.latestId !== null && !remote.deleted.has(version) : null;
    const exists = getVersionStore(version) === "git" ? (input.gitPins.get(version) ?? null) : isOnTarget;
    return [name, { ...getVersionRef(entry, version), exists }] as const;
  });
  return {
    state: states[0] ?? ("current" as const),
    states,
    skillId: entry?.id ?? null,
    version: versionId === undefined ? null : getVersionRef(entry, versionId),
    latest: remote?.latestId ? getVersionRef(entry, remote.latestId) : null,
    pins: Object.fromEntries(pins),
  };
}

function readDirectory(
  project: Project,
  [skill, duplicate]: SkillDirectory[],
): Pick<StatusInput, "directory"> & { errorMessage?: string } {
  if (!skill) return { directory: "missing" };
  const toInvalid = (errorMessage: string) => ({ directory: "invalid" as const, errorMessage });
  if (duplicate) return toInvalid(`${toDisplayPath(duplicate.dir, project.cwd)} has the same name`);
  if (skill.source instanceof SkillkitError) return toInvalid(skill.source.message);
  const store = selectStore(project, skill);
  // Claude Code accepts a skill with no frontmatter.
  if (skill.source.frontmatter.kind !== "parsed" && store === "api") return toInvalid(skill.source.frontmatter.message);
  try {
    return { directory: { digest: readSkill(project, skill).bundle().digest, store } };
  } catch (error) {
    return toInvalid(toSkillkitError(error, project.cwd).message);
  }
}

async function fetchRemoteStatus(
  state: RemoteState,
  name: string,
  entry: SkillEntry | undefined,
  digest: string | null,
): Promise<Omit<RemoteStatus, "duplicates">> {
  const skill = entry?.id ? await state.findSkill(entry.id) : (await state.listUnrecordedWithName(name))[0];
  const deleted = new Set<string>();
  if (!skill || !entry?.id) return { latestId: skill?.latestVersionId ?? null, deleted };
  const pinnedIds = Object.values(entry.pins).map(({ version }) => version);
  const matchingIds = entry.versions
    .filter((version) => digest !== null && version.digest === digest)
    .map(({ id }) => id);
  for (const id of new Set(
    [...pinnedIds, ...matchingIds].filter((versionId) => getVersionStore(versionId) === "api"),
  )) {
    if (!(await state.hasVersion(skill, id))) deleted.add(id);
  }
  return { latestId: skill.latestVersionId, deleted };
}
