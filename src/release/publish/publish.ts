import pLimit from "p-limit";
import { createInterruptedError, type SkillkitError } from "../../base/error.js";
import { toSkillkitError } from "../../base/system-error.js";
import type { LockfileEditor } from "../../lockfile/editor.js";
import { findVersion, getVersionRef, type VersionRef } from "../../lockfile/entry.js";
import type { Store } from "../../lockfile/store.js";
import { omitPendingId } from "../../lockfile/store.js";
import type { Session } from "../../targets/session.js";
import { applyParts, type PreparedParts } from "../parts/release.js";
import type { PinChange } from "../pins/change.js";
import { applyPins } from "../pins/move.js";
import type { ReleaseOptions } from "../pins/release.js";
import { type Release, runRelease } from "../pins/release.js";
import { verifyPlugins } from "../plugins/verify.js";
import { REQUEST_CONCURRENCY, RemoteState } from "../remote-state.js";
import type { PublishStep } from "./plan.js";
import { type MatchTarget, runPreflightChecks } from "./preflight.js";
import { detectPublishRace, Publisher, type PublisherOptions } from "./publisher.js";
import { recordCommit } from "./record.js";
import type { Upload } from "./upload.js";

export interface PublishRequest extends PublisherOptions, ReleaseOptions {
  /** The action to record in the log. Default: `publish`. */
  action?: "publish" | "promote";
  /** The environment in which to pin the published versions. */
  pin?: string;
  match?: MatchTarget;
  /** The source environment of a promotion. */
  source?: string;
  /** Reads and validates the sets and plugins that move with the pins. Called before any upload. */
  prepareParts?(release: Release): Promise<PreparedParts>;
  /** Called as each skill finishes, in input order. */
  onResult?(result: PublishResult): void;
}

export interface PublishResult {
  skill: string;
  /**
   * `recorded`: an earlier run had uploaded it. `skipped`: not attempted, after Ctrl-C or an error that affects all
   * skills.
   */
  action: "created" | "updated" | "recorded" | "unchanged" | "failed" | "skipped";
  /** `git` for a skill that does not ship to the API. It has no `skillId`, and nothing is uploaded. */
  store: Store;
  skillId: string | null;
  version: VersionRef | null;
  /** Set when the target's `latest` is another version. */
  latest?: VersionRef;
  digest: string;
  files: number;
  bytes: number;
  /** With the action `created` or `updated`, this reports a concurrent publish, or a failure to check for one. */
  error?: SkillkitError;
}

export interface PublishOutcome {
  results: PublishResult[];
  /** The changes to skills, then to parts. Empty unless every skill succeeded. */
  pins: PinChange[];
  /** Why no pin moved, although every skill succeeded. */
  error?: SkillkitError;
}

interface PublishedSkill {
  result: PublishResult;
  /** The version's id in the lockfile. Absent if the skill failed or was skipped. */
  versionId?: string;
  /** The step that was applied on the target. Absent for a git version. */
  step?: PublishStep;
}

const ACTIONS = { create: "created", update: "updated", record: "recorded", reuse: "unchanged" } as const;

/** Errors that would also occur for every remaining skill. */
const FATAL_ERROR_CODES = ["credentials", "billing", "spend-limit", "rate-limited", "connection", "interrupted"];

/**
 * Uploads and records changed skills, then moves pins. A preflight failure throws; one skill's failure is returned in
 * its result.
 */
export function publishBundles(
  session: Session,
  uploads: readonly Upload[],
  options: PublishRequest,
): Promise<PublishOutcome> {
  return runRelease(session, options, async (release) => {
    const { editor } = release;
    await release.recordRevertedFirstReleases(uploads.map(({ name }) => name));
    const parts = await options.prepareParts?.(release);
    await runPreflightChecks(session, editor.lockfile, uploads, { ...options, findRollback: parts?.findRollback });
    if (parts && options.pin !== undefined) await verifyPlugins(release, options.pin, parts, uploads);
    const published = await uploadAll(session, editor, uploads, options);
    const results = published.map(({ result }) => result);
    const env = options.pin;
    if (env === undefined || results.some(({ error }) => error)) return { results, pins: [] };
    if (session.options.signal?.aborted) return { results, pins: [], error: createInterruptedError() };
    try {
      return { results, pins: await pinAll(release, env, uploads, published, parts, options) };
    } catch (error) {
      // Pinning can fail even after the preflight checks: the gate may reject a reused version whose bytes the lockfile
      // did not record, or the lockfile may have changed on disk. Return the error, so that the uploads are still
      // reported.
      return { results, pins: [], error: toSkillkitError(error, session.project.cwd) };
    }
  });
}

async function uploadAll(
  session: Session,
  editor: LockfileEditor,
  uploads: readonly Upload[],
  options: PublishRequest,
): Promise<PublishedSkill[]> {
  const needsApi = uploads.some(({ store }) => store === "api");
  const state = needsApi ? await RemoteState.read(session, editor.lockfile) : undefined;
  const publisher = state && new Publisher(session, state, editor, options);
  const limit = pLimit(REQUEST_CONCURRENCY);
  let fatalError: SkillkitError | undefined;

  const publishSkill = async (upload: Upload): Promise<PublishedSkill> => {
    const skipError = session.options.signal?.aborted ? createInterruptedError() : fatalError;
    if (skipError) return { result: { ...createPublishResult(editor, upload), action: "skipped", error: skipError } };
    try {
      if (!publisher || upload.store === "git") {
        const { action, versionId } = await recordCommit(editor, options.gate, upload);
        return { result: createPublishResult(editor, upload, { action, versionId }), versionId };
      }
      const { step, versionId } = await publisher.publish(upload);
      const latestId = step.action === "reuse" ? step.latestId : undefined;
      return {
        result: createPublishResult(editor, upload, { action: ACTIONS[step.action], versionId, latestId }),
        versionId,
        step,
      };
    } catch (cause) {
      const error = toSkillkitError(cause, session.project.cwd);
      if (FATAL_ERROR_CODES.includes(error.code)) fatalError ??= error;
      return { result: { ...createPublishResult(editor, upload), error } };
    }
  };

  const pending = uploads.map((upload) => limit(publishSkill, upload));
  // Even if the loop below throws, in-flight uploads must be recorded before the lock is released.
  const finished = Promise.allSettled(pending);
  try {
    for (const outcome of pending) {
      const { result } = await outcome;
      options.onResult?.(result);
    }
  } finally {
    await finished;
  }

  const shouldCheckRaces = !options.dryRun && !fatalError && !session.options.signal?.aborted;
  return Promise.all(
    (await Promise.all(pending)).map(async (published) => {
      const { result, step } = published;
      const error =
        state && step && shouldCheckRaces
          ? await detectPublishRace(state, result.skill, editor.lockfile.skills.get(result.skill), step).catch(
              (cause) => toSkillkitError(cause, session.project.cwd),
            )
          : undefined;
      return error ? { ...published, result: { ...result, error } } : published;
    }),
  );
}

function createPublishResult(
  editor: LockfileEditor,
  { name, store, digest, fileCount, bytes }: Upload,
  completedStep?: { action: PublishResult["action"]; versionId: string; latestId?: string },
): PublishResult {
  const entry = editor.lockfile.skills.get(name);
  return {
    skill: name,
    action: completedStep?.action ?? "failed",
    store,
    skillId: store === "api" ? omitPendingId(entry?.id) : null,
    version: completedStep ? getVersionRef(entry, completedStep.versionId) : null,
    latest:
      completedStep?.latestId && completedStep.latestId !== completedStep.versionId
        ? getVersionRef(entry, completedStep.latestId)
        : undefined,
    digest,
    files: fileCount,
    bytes,
  };
}

async function pinAll(
  release: Release,
  env: string,
  uploads: readonly Upload[],
  published: readonly PublishedSkill[],
  parts: PreparedParts | undefined,
  { gate, action = "publish", source }: PublishRequest,
): Promise<PinChange[]> {
  const requests = published.flatMap(({ result, versionId }, index) => {
    const entry = release.lockfile.skills.get(result.skill);
    const version = findVersion(entry, versionId);
    if (!entry || !version) return [];
    const rolledBackIn = parts?.findRollback(result.skill, version);
    return { skill: result.skill, entry, env, version, rolledBackIn, message: uploads[index]?.message };
  });
  const details = { env, action, source };
  const pins = applyPins(release, await gate.admit(release.editor, env, requests), details);
  return [...pins, ...(parts ? applyParts(release, parts, details) : [])];
}
