// Finds the lockfile entries and deployed agents that refer to a skill, so that a deletion breaks none of them.

import { dirname, join } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { findRepositoryRoot } from "../../base/git.js";
import { type GitCommandContext, runGitUnattended } from "../../base/git-remote.js";
import { addToGroup } from "../../base/groups.js";
import type { AgentRecord } from "../../lockfile/agents.js";
import { parseLockfile, readLockfile } from "../../lockfile/read.js";
import type { Lockfile, SkillEntry } from "../../lockfile/schema.js";
import { LOCKFILE_PATTERN } from "../../project/names.js";
import type { Session } from "../../targets/session.js";
import { listOtherLockfiles } from "../workspace.js";
import { findLiveRevisions, type GitRevision } from "./remote-branches.js";

export interface FetchOption {
  /** If false, the git remote is not contacted, and its pins are read from the last fetch. Default: true. */
  fetch?: boolean;
}

export interface LockfileSource {
  file: string;
  /** The git revision that has this content; undefined for the working tree. */
  revision?: string;
}

/** A skill's entry in a lockfile other than the one being edited. */
export interface OtherEntry extends LockfileSource {
  entry: SkillEntry;
}

/** A version that `deploy --agent` set on an agent, according to a lockfile. */
export interface AgentReference extends LockfileSource {
  agentId: string;
  agent: AgentRecord;
  /** The skill's name in `agent`. */
  skill: string;
  versionId: string;
}

/** Both maps are keyed by skill id. */
export interface SkillReferences {
  otherEntries: Map<string, OtherEntry[]>;
  agents: Map<string, AgentReference[]>;
}

/** Reads the project's lockfiles in the working tree. Two targets may share a workspace, and therefore a skill. */
export function readWorkingTreeReferences(session: Session): SkillReferences {
  const { project, target } = session;
  const references: SkillReferences = { otherEntries: new Map(), agents: new Map() };
  addAgentReferences(references, session.readLockfile(), { file: target.lockfile });
  for (const file of listOtherLockfiles(session)) addReferences(references, readLockfile(file, project.cwd), { file });
  return references;
}

/** The references that a deletion must check: those in the working tree, in HEAD and on the git remote. */
export async function readAllReferences(session: Session, options: FetchOption): Promise<SkillReferences> {
  const { project, target } = session;
  const references = readWorkingTreeReferences(session);
  // The local target's lockfile is never committed.
  const root = target.isLocal ? undefined : findRepositoryRoot(project.root);
  if (root === undefined) return references;
  const context = { cwd: root, processEnv: project.processEnv, signal: session.options.signal };
  for (const revision of await findLiveRevisions(context, options)) {
    for (const { file, text } of await readLockfileTexts(context, revision)) {
      try {
        addReferences(references, parseLockfile(text, file, project.cwd), { file, revision: revision.name });
      } catch (cause) {
        if (!(cause instanceof SkillkitError)) throw cause;
        // Skip an invalid lockfile that is not directly in the project root, because it may be a test fixture.
        if (dirname(file) !== project.root) continue;
        throw new SkillkitError(cause.code, `cannot check the pins in ${revision.name}: ${cause.message}`, {
          help: "nothing was deleted; correct that lockfile, or upgrade skillkit if a newer release wrote it",
        });
      }
    }
  }
  return references;
}

async function readLockfileTexts(context: GitCommandContext, { commit }: GitRevision) {
  const listing = await runGitUnattended(context, ["ls-tree", "-r", "-z", "--name-only", commit]);
  const paths = listing.split("\0").filter((path) => LOCKFILE_PATTERN.test(path.slice(path.lastIndexOf("/") + 1)));
  const texts: { file: string; text: string }[] = [];
  for (const path of paths) {
    // In a partial clone this fetches the blob.
    const output = await runGitUnattended(context, ["cat-file", "--batch", "--follow-symlinks"], `${commit}:${path}\n`);
    texts.push({ file: join(context.cwd, path), text: output.slice(output.indexOf("\n") + 1).replace(/^\ufeff/, "") });
  }
  return texts;
}

function addReferences(references: SkillReferences, lockfile: Lockfile, source: LockfileSource): void {
  for (const entry of lockfile.skills.values()) {
    if (entry.id !== undefined) addToGroup(references.otherEntries, entry.id, { ...source, entry });
  }
  addAgentReferences(references, lockfile, source);
}

function addAgentReferences(references: SkillReferences, { agents = {} }: Lockfile, source: LockfileSource): void {
  for (const [agentId, agent] of Object.entries(agents)) {
    for (const [skill, { id, version }] of Object.entries(agent.skills)) {
      addToGroup(references.agents, id, { ...source, agentId, agent, skill, versionId: version });
    }
  }
}
