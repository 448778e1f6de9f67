import pLimit, { type LimitFunction } from "p-limit";
import { isCi } from "../base/context.js";
import { toSkillkitError } from "../base/system-error.js";
import type { Bundle } from "../skill/bundle/bundle.js";
import { computeChecksum } from "../skill/bundle/digest.js";
import { stripClaudeCodeKeys } from "../skill/claude-code-keys.js";
import { ignoreStatus } from "../targets/remote-error.js";
import type { Session } from "../targets/session.js";
import type { RemoteSkill } from "../targets/skills.js";
import { formatDraftDisplayName, formatDraftName, isOwnDraft } from "./draft-name.js";
import { RemoteState } from "./remote-state.js";

export interface Draft {
  skillId: string;
  versionId: string;
  digest: string;
  /** False if the draft already had this content. */
  uploaded: boolean;
}

/**
 * Manages the current user's drafts: separate remote skills for unfinished work, because every upload to a published
 * skill changes its `latest`. Drafts are not recorded in the lockfile.
 */
export class Drafts {
  private readonly session: Session;
  private state: Promise<RemoteState> | undefined;
  private readonly draftCache = new Map<string, Draft & { checksum: string }>();
  private readonly uploadQueues = new Map<string, LimitFunction>();
  /** The drafts with an attempted upload, whose older versions have not been deleted yet. */
  private readonly needsCleanup = new Set<string>();
  private hasUploaded = false;

  constructor(session: Session) {
    // Without an API account, `session` uses the committed lockfile, but drafts must be stored on the local target.
    this.session = session.target.runsLocally ? session.getTargetSession("local") : session;
  }

  /**
   * Makes `bundle` the only version of the skill's draft. Calls for the same draft run sequentially. Pass `variant` to
   * get a second draft of the same skill, such as the baseline of a comparison.
   */
  put(bundle: Bundle, variant?: string): Promise<Draft> {
    const name = formatDraftName(bundle.name, variant);
    const enqueue = this.uploadQueues.get(name) ?? pLimit(1);
    this.uploadQueues.set(name, enqueue);
    return enqueue(async () => {
      const draft = await this.syncDraft(name, stripClaudeCodeKeys(bundle));
      return { ...draft, digest: bundle.digest };
    });
  }

  async find(name: string): Promise<RemoteSkill | undefined> {
    const state = await this.getRemoteState();
    const displayName = formatDraftDisplayName(name, this.session.project.processEnv);
    const id =
      this.draftCache.get(name)?.skillId ?? state.listSkills().find((skill) => skill.displayName === displayName)?.id;
    return id === undefined ? undefined : state.api.findSkill(id);
  }

  /** Deletes the draft of `variant`, if this process has used it. */
  async discard(skill: string, variant: string): Promise<void> {
    const name = formatDraftName(skill, variant);
    const draft = this.draftCache.get(name);
    this.draftCache.delete(name);
    if (draft) await (await this.getRemoteState()).api.deleteSkill(draft.skillId);
  }

  /** In CI, deletes this run's drafts, because no later run can reuse them. */
  async close(): Promise<void> {
    if (!isCi(this.session.project.processEnv) || !this.hasUploaded) return;
    const state = await this.getRemoteState();
    await state.refresh();
    const ownDrafts = state
      .listSkills()
      .filter(({ displayName }) => isOwnDraft(displayName, this.session.project.processEnv));
    await Promise.all(ownDrafts.map(({ id }) => state.api.deleteSkill(id)));
  }

  /** Like `close`, but reports a failure through `warn`, so that the caller does not lose its test results. */
  async closeOrWarn(warn: (message: string) => void): Promise<void> {
    await this.close().catch((error) => warn(toSkillkitError(error, this.session.project.cwd).message));
  }

  private async syncDraft(name: string, bundle: Bundle): Promise<Draft> {
    const state = await this.getRemoteState();
    const draft = await state.api.connection.backoff.run(["unknown"], async () => {
      if (this.needsCleanup.has(name)) await state.refresh();
      return this.upload(state, name, bundle);
    });
    this.draftCache.set(name, { ...draft, checksum: computeChecksum(bundle.files) });
    if (this.needsCleanup.has(name)) await this.deleteOlderVersions(state, draft);
    this.needsCleanup.delete(name);
    return draft;
  }

  private async upload(state: RemoteState, name: string, bundle: Bundle): Promise<Draft> {
    const { digest } = bundle;
    const skill = await this.find(name);
    // A test must run the directory's exact bytes, so an equal digest is not enough.
    if (skill && (await this.getRemoteChecksum(state, skill, name)) === computeChecksum(bundle.files)) {
      return { skillId: skill.id, versionId: skill.latestVersionId, digest, uploaded: false };
    }
    this.hasUploaded = true;
    this.needsCleanup.add(name);
    if (skill) {
      const version = await state.api.createVersion(skill.id, bundle);
      return { skillId: skill.id, versionId: version.id, digest, uploaded: true };
    }
    this.draftCache.delete(name);
    const created = await state.api.createSkill(bundle, formatDraftDisplayName(name, this.session.project.processEnv));
    return { skillId: created.id, versionId: created.latestVersionId, digest, uploaded: true };
  }

  private async getRemoteChecksum(state: RemoteState, skill: RemoteSkill, name: string): Promise<string | undefined> {
    const cached = this.draftCache.get(name);
    if (cached?.versionId === skill.latestVersionId) return cached.checksum;
    // The download is only an optimization: if it fails with 404, the draft is uploaded again.
    return (await ignoreStatus(404, state.computeHashes(skill.id, skill.latestVersionId)))?.checksum;
  }

  /** A version newer than `versionId` is kept, because another process uploaded it and may be using it. */
  private async deleteOlderVersions({ api }: RemoteState, { skillId, versionId }: Draft): Promise<void> {
    const ids = ((await api.listVersions(skillId)) ?? []).map(({ id }) => id);
    if (!ids.includes(versionId)) return;
    for (const id of ids.slice(ids.indexOf(versionId) + 1)) await api.deleteVersion(skillId, id);
  }

  private getRemoteState(): Promise<RemoteState> {
    this.state ??= this.readRemoteState().catch((error) => {
      this.state = undefined;
      throw error;
    });
    return this.state;
  }

  private async readRemoteState(): Promise<RemoteState> {
    return RemoteState.read(this.session, this.session.readLockfile());
  }
}
