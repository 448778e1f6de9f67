import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { createInterruptedError, SkillkitError } from "../../../base/error.js";
import { toSlug } from "../../../base/fingerprint.js";
import { acquireLock } from "../../../base/lock.js";
import { formatPartName } from "../../../lockfile/parts.js";
import { makeStateDirectory } from "../../../project/project.js";
import { getSettleTimeoutMs } from "../../../release/publish/publisher.js";
import { getApiErrorDetails } from "../../../targets/plugin-errors.js";
import type { PluginsApi } from "../../../targets/plugins.js";
import { RemoteError } from "../../../targets/remote-error.js";
import { wait } from "../../../targets/retry.js";
import type { Session } from "../../../targets/session.js";
import { getLastMoveTime, isLater, toShortId } from "../../pin-history.js";
import type { ObservedPlugin, PluginObserver } from "./observe.js";
import { formatReleaseNotes } from "./origin.js";
import { type PluginStep, planSteps } from "./plan.js";
import { findPluginRecord, listEntryNames, type PluginDeployRequest, recordUnregistered } from "./record.js";

/** API error codes which mean that the remote state changed after it was read. */
const STALE_STATE_ERROR_CODES = ["scan_pending", "scan_failed"];

/** Retries are limited, because each `registration_pending` response leaves a version that cannot be deleted. */
const MAX_PENDING_REGISTRATIONS = 3;

export interface PluginDeployContext extends Pick<ScanWatcher, "onScan"> {
  session: Session;
  api: PluginsApi;
  observer: PluginObserver;
  request: PluginDeployRequest;
  /** The remote state that the confirmed plan was computed from. */
  plannedRemote: ObservedPlugin | undefined;
  /** Called when a step is known to have taken effect. */
  onStep(step: PluginStep): void;
}

/**
 * Applies a deploy. Re-reads the remote state and replans before each step, which also recovers from a lost response.
 */
export class PluginDeployer {
  private readonly context: PluginDeployContext;
  /** If a replan yields one of these steps again, the deploy fails. */
  private completedSteps: PluginStep[] = [];
  /** The step whose response was lost. */
  private unconfirmedStep: PluginStep | undefined;
  private unregistered: string[];
  private pendingRegistrations = 0;

  constructor(context: PluginDeployContext) {
    this.context = context;
    this.unregistered = findPluginRecord(context.request.lockfile, context.request.plugin.name)?.unregistered ?? [];
  }

  /** Applies steps until none remain, and returns the final remote state. */
  async apply(): Promise<ObservedPlugin> {
    for (;;) {
      const remote = await this.context.api.connection.backoff.run(["unknown"], () => this.advanceUnderLock());
      if (remote) return remote;
    }
  }

  /** The API has no concurrency check, so the lock keeps a second deploy from acting on the same observation. */
  private async advanceUnderLock(): Promise<ObservedPlugin | undefined> {
    const { project, options } = this.context.session;
    const lockPath = join(makeStateDirectory(project, "locks"), `plugin-${toSlug(this.context.request.plugin.name)}`);
    const unlock = await acquireLock(lockPath, project.cwd, options);
    try {
      return await this.advance(unlock);
    } finally {
      unlock();
    }
  }

  private async advance(unlock: () => void): Promise<ObservedPlugin | undefined> {
    const remote = await this.context.observer.observe();
    this.assertUnchanged(remote);
    const steps = planSteps(this.context.request, remote, this.unregistered);
    const { unconfirmedStep } = this;
    this.unconfirmedStep = undefined;
    if (unconfirmedStep && !steps.some((step) => isDeepStrictEqual(step, unconfirmedStep))) {
      // The step is no longer planned, so it took effect. Return here, so that the next step gets a new retry count.
      this.completeStep(unconfirmedStep);
      return undefined;
    }

    const [step] = steps;
    if (!step) return remote;
    if (this.completedSteps.some((completedStep) => isDeepStrictEqual(completedStep, step)))
      throw createStepNotAppliedError(step);
    // Release the lock before a scan, which can take minutes and writes nothing, so that it cannot delay a rollback.
    if (step.action === "scan") unlock();
    try {
      await this.performStep(step, remote);
    } catch (error) {
      throw await this.recoverFromError(step, remote, error);
    }
    this.completeStep(step);
    return undefined;
  }

  private performStep(step: PluginStep, remote: ObservedPlugin | undefined): Promise<unknown> {
    const { api, session, onScan } = this.context;
    if (!remote) return api.createPlugin(this.createUpload(undefined));
    if (step.action === "set-installation") return api.setInstallation(remote.id, step.audience, step.to);
    if (!("version" in step && step.version)) return api.createVersion(remote.id, this.createUpload(remote.servedId));
    if (step.action !== "scan") return api.setServedVersion(remote.id, step.version);
    return waitForScan(api, remote.id, step.version, { signal: session.options.signal, onScan });
  }

  private createUpload(replaces: string | undefined) {
    const { plugin, env, lockfile } = this.context.request;
    const pins = plugin.skills.map(({ id }) => toShortId(id));
    const snapshotId = lockfile.parts.get(formatPartName("plugin", plugin.name))?.pins[env]?.version;
    const snapshot = snapshotId && toShortId(snapshotId);
    const notes = formatReleaseNotes(plugin, {
      env,
      pins,
      snapshot,
      lastMove: getLastMoveTime(lockfile, env),
      replaces,
    });
    return { name: plugin.name, files: plugin.files, releaseNotes: notes };
  }

  /** Returns the error to throw. An error with the outcome `unknown` causes a retry. */
  private async recoverFromError(
    step: PluginStep,
    remote: ObservedPlugin | undefined,
    error: unknown,
  ): Promise<unknown> {
    if (!(error instanceof RemoteError)) return error;
    const { session, request } = this.context;
    const { error_code: code = "", plugin_id: pluginId, plugin_version_id: version } = getApiErrorDetails(error) ?? {};
    const isUpload = step.action === "create" || step.action === "upload";
    if (code === "registration_pending" && pluginId && version) {
      // Every version newer than `version` is also unregistered, because a later successful upload would have completed
      // the registration of `version`.
      const ids = remote?.versions.map(({ id }) => id) ?? [];
      this.unregistered = [...new Set([...this.unregistered, ...ids.slice(0, ids.indexOf(version) + 1), version])];
      this.completedSteps = [];
      await recordUnregistered(session, request, pluginId, this.unregistered);
      if (isUpload) this.context.onStep(step);
      const outcome = ++this.pendingRegistrations < MAX_PENDING_REGISTRATIONS ? "unknown" : "refused";
      return error.withOverrides({ outcome, help: "commit the lockfile, and deploy again later to complete it" });
    }
    if (STALE_STATE_ERROR_CODES.includes(code) || (code === "plugin_name_taken" && pluginId))
      return error.withOverrides({ outcome: "unknown" });
    if (error.outcome !== "unknown" || step.action === "scan") return error;
    this.unconfirmedStep = step;
    if (isUpload) await wait(getSettleTimeoutMs(session.project.processEnv), session.options.signal);
    return error;
  }

  private completeStep(step: PluginStep): void {
    this.completedSteps.push(step);
    this.context.onStep(step);
  }

  /** Throws if the local pins or the served version changed since the plan, as during the confirmation or a scan. */
  private assertUnchanged(remote: ObservedPlugin | undefined): void {
    const { session, request, plannedRemote } = this.context;
    const { plugin, env, lockfile } = request;
    const help = "run the command again to see the new plan";
    if (session.options.signal?.aborted) throw createInterruptedError();
    if (
      isLater(getLastMoveTime(session.readLockfile(), env, listEntryNames(request)), getLastMoveTime(lockfile, env))
    ) {
      throw new SkillkitError("lockfile-changed", `the pins of ${plugin.name} moved during the deploy`, { help });
    }
    if (remote?.served.isDesired || remote?.servedId === plannedRemote?.servedId) return;
    const currentState = remote ? `members get ${remote.servedId}` : "it no longer exists";
    throw new SkillkitError(
      "plugin-changed",
      `someone else changed ${plugin.name} during the deploy: ${currentState}`,
      {
        help,
      },
    );
  }
}

/** The step is not repeated, because that could store a duplicate or revert a concurrent change. */
function createStepNotAppliedError({ action }: PluginStep): RemoteError {
  return new RemoteError("unexpected-answer", `the organisation does not show the result of the step "${action}"`, {
    outcome: "unknown",
    help: "run the command again to see the current state",
  });
}

const INITIAL_POLL_INTERVAL_MS = 100;
const MAX_POLL_INTERVAL_MS = 5000;
const SCAN_TIMEOUT_MINUTES = 30;

export interface ScanWatcher {
  signal?: AbortSignal;
  /** Called immediately, and after each poll that finds the scan still running. */
  onScan?(progress: { version: string; seconds: number; polls: number }): void;
}

/** Resolves when the scan of `version` has finished, whether it passed or failed. */
async function waitForScan(api: PluginsApi, pluginId: string, version: string, watcher: ScanWatcher): Promise<void> {
  const startTime = Date.now();
  for (let polls = 0; ; polls++) {
    const seconds = Math.round((Date.now() - startTime) / 1000);
    if (seconds > SCAN_TIMEOUT_MINUTES * 60) {
      throw new SkillkitError(
        "timeout",
        `the content scan of ${version} did not finish within ${SCAN_TIMEOUT_MINUTES} minutes`,
        {
          help: "run the command again later; it resumes from this step",
        },
      );
    }
    watcher.onScan?.({ version, seconds, polls });
    await wait(Math.min(INITIAL_POLL_INTERVAL_MS * 2 ** polls, MAX_POLL_INTERVAL_MS), watcher.signal);
    if ((await api.getVersion(pluginId, version)).scan.state !== "pending") return;
  }
}
