import { SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { toDisplayPath } from "../base/paths.js";
import { readLockfile } from "../lockfile/read.js";
import type { Lockfile } from "../lockfile/schema.js";
import { listTargetEnvironments } from "../project/project.js";
import { isLocalId } from "../targets/local/ids.js";
import type { Session } from "../targets/session.js";
import type { RemoteSkill, SkillsApi } from "../targets/skills.js";
import { formatTargetKeyVariable, getLockfileTargetName, listCommittedLockfiles } from "../targets/target.js";

/**
 * Throws unless the credential is for the lockfile's workspace, so that a wrong key cannot add another workspace's ids
 * to the file. Sets `lockfile.workspaceId` if it is missing; the value is saved with the lockfile's next change.
 */
export async function verifyWorkspace(
  session: Session,
  api: SkillsApi,
  lockfile: Lockfile,
  remoteSkills: ReadonlyMap<string, RemoteSkill>,
): Promise<void> {
  const { project, target } = session;
  const file = toDisplayPath(target.lockfile, project.cwd);
  const reportedWorkspaceId = api.connection.workspaceId;
  if (target.runsLocally && !target.isLocal) {
    throw new SkillkitError("credentials", "this command requires the Claude API, but no credentials were found", {
      help: "set ANTHROPIC_API_KEY",
    });
  }
  if (!target.isLocal && reportedWorkspaceId !== undefined && isLocalId(reportedWorkspaceId)) {
    throw new SkillkitError(
      "wrong-workspace",
      `the base URL points to a local target, whose ids must not be written to ${file}`,
      {
        help: "unset ANTHROPIC_BASE_URL, or pass --target local: `skillkit serve` shares that store",
      },
    );
  }

  const expectations = [
    { expected: lockfile.workspaceId, actual: reportedWorkspaceId ?? target.workspaceId, source: file },
    { expected: target.workspaceId, actual: reportedWorkspaceId, source: `the target ${target.name}` },
  ];
  for (const { expected, actual, source } of expectations) {
    if (expected === undefined || actual === undefined || expected === actual) continue;
    throw new SkillkitError(
      "wrong-workspace",
      `${source} is for workspace ${expected}, but the credential is for ${actual}`,
      {
        help: `use a credential for ${expected}, or add a target for ${actual} under "targets" in the config`,
      },
    );
  }

  const isConfirmed = reportedWorkspaceId !== undefined && reportedWorkspaceId === lockfile.workspaceId;
  const recordedSkills = [...lockfile.skills].flatMap(([name, { id }]) => (id === undefined ? [] : { name, id }));
  const [firstSkill] = recordedSkills;
  if (
    firstSkill &&
    !isConfirmed &&
    !recordedSkills.some(({ id }) => remoteSkills.has(id)) &&
    !(await api.findSkill(firstSkill.id))
  ) {
    throw new SkillkitError(
      "wrong-workspace",
      `no skill in ${file} is on ${target.name} (for example, ${firstSkill.name})`,
      {
        help: hint`the credential is probably for another workspace; if they were deleted, ${suggestCommand("delete", "--forget")} removes an entry`,
      },
    );
  }
  if (!firstSkill && target.workspaceId === undefined)
    assertNotOtherTargetWorkspace(session, reportedWorkspaceId, remoteSkills);
  lockfile.workspaceId ??= reportedWorkspaceId;
}

/**
 * Throws if the credential is for the workspace of another target's lockfile. This target's own lockfile has no skills
 * yet, so it cannot reveal a wrong key, such as the default key that is used when the target's key variable is unset.
 */
function assertNotOtherTargetWorkspace(
  session: Session,
  reportedWorkspaceId: string | undefined,
  remoteSkills: ReadonlyMap<string, RemoteSkill>,
): void {
  const { project, target } = session;
  if (listTargetEnvironments(project, target.name).length === 0) return;
  for (const file of listOtherLockfiles(session)) {
    const otherTarget = getLockfileTargetName(file);
    if (listTargetEnvironments(project, otherTarget).length === 0) continue;
    const { workspaceId, skills } = readLockfile(file, project.cwd);
    const isSameWorkspace =
      (reportedWorkspaceId !== undefined && reportedWorkspaceId === workspaceId) ||
      [...skills.values()].some(({ id }) => id && remoteSkills.has(id));
    if (!isSameWorkspace) continue;
    throw new SkillkitError(
      "wrong-workspace",
      `the credential for ${target.name} belongs to the workspace of ${otherTarget}`,
      {
        help: `set ${formatTargetKeyVariable(target.name)}; if the two do share a workspace, give ${target.name} its workspaceId in the config`,
      },
    );
  }
}

/** The paths of the committed lockfiles of the project's other targets. Empty for the local target. */
export function listOtherLockfiles({ project, target }: Session): string[] {
  return target.isLocal ? [] : listCommittedLockfiles(project).filter((file) => file !== target.lockfile);
}
