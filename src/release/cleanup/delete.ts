import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { toDisplayPath } from "../../base/paths.js";
import { findVersion, listApiEnvironments, listStoreVersions, removeVersions } from "../../lockfile/entry.js";
import type { Lockfile, SkillEntry } from "../../lockfile/schema.js";
import { findSelection } from "../../lockfile/selections.js";
import { DEFAULT_ENVIRONMENT } from "../../project/names.js";
import type { Session } from "../../targets/session.js";
import { getLockfileTargetName } from "../../targets/target.js";
import { parseDraftName } from "../draft-name.js";
import { createStaleLockfileError } from "../errors.js";
import { RemoteState } from "../remote-state.js";
import { isSkillId, requireEntry, selectSingleSkill } from "../select.js";
import { assertNotInSet } from "../sets.js";
import { isDuplicate } from "./duplicates.js";
import {
  type AgentReference,
  type FetchOption,
  type LockfileSource,
  type OtherEntry,
  readAllReferences,
  readWorkingTreeReferences,
} from "./references.js";

export interface DeletedSkill {
  skill: string;
  /** Null for a skill that has never been on the API. */
  skillId: string | null;
  /** The number of versions deleted with the skill; 0 if it is only removed from the lockfile. */
  versions: number;
}

export interface DeleteRequest extends FetchOption {
  /** Remove the lockfile entry without modifying the target. */
  forget?: boolean;
  dryRun?: boolean;
  /** Throws to cancel the deletion. */
  confirm?(plan: DeletedSkill): Promise<void>;
}

/** Deletes a skill that no environment pins and no deployed agent uses. Its directory is not removed. */
export function deleteSkill(session: Session, selector: string, options: DeleteRequest): Promise<DeletedSkill> {
  const { project, target } = session;
  return session.editLockfile(options, async (editor) => {
    const nameFromId = [...editor.lockfile.skills].find(([, { id }]) => id === selector)?.[0];
    if (nameFromId === undefined && isSkillId(selector))
      return deleteDuplicate(session, editor.lockfile, selector, options);
    const { name } = selectSingleSkill(project, editor.lockfile, nameFromId ?? selector);
    const entry = requireEntry(session, editor.lockfile, name);
    const { id: skillId } = entry;
    // If a skill with git versions is selected by id, only its API skill and uploads are deleted.
    const keepsEntry = nameFromId !== undefined && listStoreVersions(entry, "git").length > 0;
    const otherEntries =
      options.forget || !skillId ? [] : (readWorkingTreeReferences(session).otherEntries.get(skillId) ?? []);
    for (const source of [{ file: target.lockfile, entry }, ...otherEntries]) {
      const environments = keepsEntry ? listApiEnvironments(source.entry) : Object.keys(source.entry.pins);
      const [env] = environments;
      if (env === undefined) continue;
      const targetArgs = getTargetArguments(session, source);
      throw new SkillkitError(
        "pinned",
        `cannot delete ${name}: ${toDisplayPath(source.file, project.cwd)} pins it in ${environments.join(" and ")}`,
        {
          help: hint`run ${suggestCommand("unpin", name, "--env", env, ...targetArgs)} and deploy that change first`,
        },
      );
    }

    if (!keepsEntry) assertNotInSet(project, name, { isPinned: false });
    const remote =
      skillId && !options.forget ? { skillId, state: await RemoteState.read(session, editor.lockfile) } : undefined;
    if (remote) {
      const latestId = (await remote.state.findSkill(remote.skillId))?.latestVersionId;
      if (latestId !== undefined && !findVersion(entry, latestId)) throw createStaleLockfileError(name);
      const references = await readAllReferences(session, options);
      assertNotPinnedInGit(session, name, references.otherEntries.get(remote.skillId));
      assertNotOnAgent(session, references.agents.get(remote.skillId));
    }
    const versions = (await remote?.state.listVersions(remote.skillId))?.length ?? 0;
    const plan = { skill: name, skillId: skillId ?? null, versions };
    if (options.dryRun) return plan;
    await options.confirm?.(plan);
    await remote?.state.api.deleteSkill(remote.skillId);
    editor.setEntry(name, keepsEntry ? removeApiVersions(entry) : undefined);
    return plan;
  });
}

function removeApiVersions({ id: _, ...entry }: SkillEntry): SkillEntry {
  return removeVersions(entry, new Set(listStoreVersions(entry, "api").map(({ id }) => id)));
}

function assertNotPinnedInGit(session: Session, name: string, otherEntries: readonly OtherEntry[] = []): void {
  for (const source of otherEntries) {
    const environments = listApiEnvironments(source.entry);
    if (environments.length === 0) continue;
    const message = `cannot delete ${name}: ${formatSource(session, source)} pins it in ${environments.join(" and ")}`;
    const nextStep =
      source.revision === "HEAD"
        ? "commit the unpin, and deploy that change first"
        : `update this checkout, and get the unpin merged into ${source.revision} first`;
    throw new SkillkitError("pinned", message, { help: `nothing was deleted; ${nextStep}` });
  }
}

/**
 * Throws if a deployed agent uses the skill. After an unpin, an agent still uses it until the next `deploy --agent`.
 */
function assertNotOnAgent(session: Session, [reference]: readonly AgentReference[] = []): void {
  if (!reference) return;
  const { agentId, agent, skill, revision } = reference;
  const env = findSelection(agent.sources, skill)?.env ?? DEFAULT_ENVIRONMENT;
  const targetArgs = getTargetArguments(session, reference);
  const deployCommand = suggestCommand("deploy", skill, "--agent", agentId, "--env", env, ...targetArgs);
  const commitStep = revision === undefined ? "" : `, and get that lockfile change into ${revision}`;
  const message = `cannot delete ${skill}: ${formatSource(session, reference)} records that the agent ${agent.name} uses it`;
  throw new SkillkitError("pinned", message, {
    help: hint`nothing was deleted; first remove it from the agent with ${deployCommand}${commitStep}`,
  });
}

function formatSource({ project }: Session, { file, revision }: LockfileSource): string {
  return `${toDisplayPath(file, project.cwd)}${revision ? ` in ${revision}` : ""}`;
}

function getTargetArguments({ target }: Session, { file }: LockfileSource): string[] {
  return file === target.lockfile ? [] : ["--target", getLockfileTargetName(file)];
}

/** Deletes `skillId` if no lockfile records it and it duplicates a skill in `lockfile`. */
async function deleteDuplicate(
  session: Session,
  lockfile: Lockfile,
  skillId: string,
  options: DeleteRequest,
): Promise<DeletedSkill> {
  const createError = (reason: string) =>
    new SkillkitError("skill-not-found", `cannot delete ${skillId}: it is not in this lockfile, and ${reason}`, {
      help: hint`nothing was deleted; ${suggestCommand("status")} lists the duplicates`,
    });
  const state = await RemoteState.read(session, lockfile);
  const remote = await state.findSkill(skillId);
  const name = remote && !parseDraftName(remote.displayName) ? await state.getSkillName(remote) : undefined;
  const entry = name === undefined ? undefined : lockfile.skills.get(name);
  if (name === undefined || !entry || options.forget) throw createError("is not a duplicate of a recorded skill");
  if (!(await isDuplicate(state, entry, skillId)))
    throw createError(`its content could not be verified as a copy of ${name}: it may belong to another project`);
  const { otherEntries, agents } = await readAllReferences(session, options);
  assertNotOnAgent(session, agents.get(skillId));
  const [otherEntry] = otherEntries.get(skillId) ?? [];
  if (otherEntry) {
    const file = toDisplayPath(otherEntry.file, session.project.cwd);
    throw createError(`${file} records it${otherEntry.revision ? ` in ${otherEntry.revision}` : ""}`);
  }
  const plan = { skill: name, skillId, versions: (await state.listVersions(skillId))?.length ?? 0 };
  if (options.dryRun) return plan;
  await options.confirm?.(plan);
  await state.api.deleteSkill(skillId);
  return plan;
}
