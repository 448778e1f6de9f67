import type { ProcessEnv } from "../../base/context.js";
import { createInterruptedError, SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import type { LockfileEditor } from "../../lockfile/editor.js";
import { findVersion } from "../../lockfile/entry.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import { createPendingId } from "../../lockfile/store.js";
import type { Bundle } from "../../skill/bundle/bundle.js";
import { computeChecksum } from "../../skill/bundle/digest.js";
import { stripClaudeCodeKeys } from "../../skill/claude-code-keys.js";
import { wasNeverSent } from "../../targets/never-sent.js";
import { wait } from "../../targets/retry.js";
import type { Session } from "../../targets/session.js";
import type { Gate } from "../gate/gate.js";
import type { RemoteState } from "../remote-state.js";
import { MemoryBudget } from "./memory-budget.js";
import { observeRemoteSkill } from "./observe.js";
import { type PublishStep, planStep } from "./plan.js";
import { prepareRecord } from "./record.js";
import type { Upload } from "./upload.js";

export interface PublisherOptions {
  /** Publish over a latest version that the lockfile does not record. */
  allowDrift?: boolean;
  dryRun?: boolean;
  gate: Gate;
}

/** The step that was applied to a skill, and the resulting version in the lockfile. */
interface UploadResult {
  step: Exclude<PublishStep, { action: "stop" }>;
  versionId: string;
}

const DEFAULT_SETTLE_SECONDS = 5;
const POLL_INTERVAL_MS = 500;
/** An upload holds several copies of its bundle: the files, the zip and the request. */
const MAX_BUNDLE_BYTES_IN_FLIGHT = 30_000_000;

/** Ensures, for one skill per call, that the target has its content and the lockfile records it. */
export class Publisher {
  private readonly session: Session;
  private readonly state: RemoteState;
  private readonly editor: LockfileEditor;
  private readonly options: PublisherOptions;
  private readonly memoryBudget = new MemoryBudget(MAX_BUNDLE_BYTES_IN_FLIGHT);

  constructor(session: Session, state: RemoteState, editor: LockfileEditor, options: PublisherOptions) {
    this.session = session;
    this.state = state;
    this.editor = editor;
    this.options = options;
  }

  /** An upload whose response was lost may have succeeded, so each retry plans again from the current remote state. */
  async publish(skill: Upload): Promise<UploadResult> {
    const { name, digest } = skill;
    const entry = this.editor.lockfile.skills.get(name);
    // `--allow-drift` applies only to the version that is latest now. A version that appears during a retry may be this
    // command's own upload, whose response was lost.
    const initialRemoteSkill = entry?.id && this.options.allowDrift ? await this.state.findSkill(entry.id) : undefined;
    const planNextStep = async () => {
      const remote = await observeRemoteSkill(this.state, { ...skill, entry });
      return planStep(name, digest, remote, initialRemoteSkill?.latestVersionId);
    };
    let isRetry = false;
    let settleDeadline = 0;
    return this.state.api.connection.backoff.run(["unknown"], async () => {
      let observedAt = Date.now();
      if (isRetry) await this.state.refresh();
      isRetry = true;
      let step = await planNextStep();
      // An upload whose response was lost may appear late, so poll until `settleDeadline` before uploading again.
      while (isUpload(step) && observedAt < settleDeadline) {
        await wait(Math.max(0, Math.min(POLL_INTERVAL_MS, settleDeadline - Date.now())), this.session.options.signal);
        observedAt = Date.now();
        await this.state.refresh();
        step = await planNextStep();
      }
      if (step.action === "stop") throw step.error;
      try {
        return { step, versionId: await this.apply(skill, step) };
      } catch (error) {
        if (!wasNeverSent(error)) settleDeadline = Date.now() + getSettleTimeoutMs(this.session.project.processEnv);
        throw error;
      }
    });
  }

  private async apply(skill: Upload, step: UploadResult["step"]): Promise<string> {
    if (step.action === "reuse") return step.versionId;
    const checksum = step.action === "record" ? step.version.checksum : skill.checksum;
    const record = await prepareRecord(this.editor, this.options.gate, skill, checksum);
    if (step.action === "record") return record({ ...step.version, skillId: step.skillId });
    if (!this.options.dryRun) return record(await this.upload(skill, step));
    const id = createPendingId(skill.name);
    return record({ id, skillId: step.action === "update" ? step.skillId : id, createdAt: new Date().toISOString() });
  }

  private async upload(skill: Upload, step: Extract<PublishStep, { action: "create" | "update" }>) {
    const { api } = this.state;
    return this.memoryBudget.run(skill.bytes, async () => {
      if (this.session.options.signal?.aborted) throw createInterruptedError();
      if (step.action === "update") {
        return { ...(await api.createVersion(step.skillId, await loadVerifiedBundle(skill))), skillId: step.skillId };
      }
      const { id, latestVersionId, createdAt } = await api.createSkill(await loadVerifiedBundle(skill));
      return { skillId: id, id: latestVersionId, createdAt };
    });
  }
}

async function loadVerifiedBundle({ name, checksum, load }: Upload): Promise<Bundle> {
  const bundle = await load();
  if (checksum === undefined || computeChecksum(bundle.files) === checksum) return stripClaudeCodeKeys(bundle);
  throw new SkillkitError("skill-changed", `${name} changed after it was checked, and was not uploaded`, {
    help: "publish again",
  });
}

function isUpload({ action }: PublishStep): boolean {
  return action === "create" || action === "update";
}

/** How long to wait for an upload whose response was lost to appear on the target, before sending it again. */
export function getSettleTimeoutMs({ SKILLKIT_SETTLE_SECONDS: rawSeconds = "" }: ProcessEnv): number {
  return (/^\d*\.?\d+$/.test(rawSeconds) ? Number(rawSeconds) : DEFAULT_SETTLE_SECONDS) * 1000;
}

const SERIALIZE_HELP = "run only one publish job at a time";

/** No lock spans machines, so after an upload this checks the target for a concurrent publish. */
export async function detectPublishRace(
  state: RemoteState,
  name: string,
  entry: SkillEntry | undefined,
  step: PublishStep,
): Promise<SkillkitError | undefined> {
  if (step.action === "create") {
    await state.refresh();
    const duplicateIds = (await state.listUnrecordedWithName(name)).map(({ id }) => id);
    if (duplicateIds.length === 0) return undefined;
    return new SkillkitError(
      "race",
      `another skill called ${name} appeared during the upload: ${duplicateIds.join(", ")}`,
      {
        help: `this upload is recorded; agree with the other publisher on which skill to keep, and ${SERIALIZE_HELP}`,
      },
    );
  }
  if (step.action !== "update") return undefined;
  const newestVersions = (await state.listVersions(step.skillId, 2)) ?? [];
  // A stale listing shows older versions, which do not indicate a race.
  const concurrentVersion = newestVersions.find(({ id }) => id !== step.after && !findVersion(entry, id));
  if (!concurrentVersion) return undefined;
  return new SkillkitError("race", `another version of ${name} appeared during the upload: ${concurrentVersion.id}`, {
    help: hint`this upload is recorded; compare with ${suggestCommand("diff", name, concurrentVersion.id)}, publish again, and ${SERIALIZE_HELP}`,
  });
}
