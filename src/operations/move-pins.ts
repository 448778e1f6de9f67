import { SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { findEntry } from "../lockfile/parts.js";
import { readLog } from "../release/inspect/log.js";
import type { Decision, PinChange } from "../release/pins/change.js";
import type { HoldChange } from "../release/pins/hold.js";
import { holdSkills } from "../release/pins/hold.js";
import { rollBackPins, rollBackRelease } from "../release/pins/rollback.js";
import { selectEntryName } from "../release/pins/select.js";
import { removePins } from "../release/pins/unpin.js";
import { combineLockfiles, requireEntry } from "../release/select.js";
import type { Session } from "../targets/session.js";
import type {
  CallerContext,
  DryRunOption,
  EnvOption,
  MessageOption,
  SkillsOption,
  TargetOption,
  VerifyOption,
} from "./context.js";
import { finishRelease, type ReleaseFields } from "./finish-release.js";
import { listTargetSessions, resolveEnvironment, resolveEnvironmentToMove, runOnTarget } from "./on-target.js";
import { openGate, warnAboutDependents } from "./open-gate.js";
import type { TargetResult } from "./result.js";

// The operations that change pins and holds directly.

export type PinMoves = TargetResult<ReleaseFields>;

export type RollbackResult = TargetResult<
  ReleaseFields & {
    env: string;
    /** With `last` or `release`: the id of the release that was to be undone. */
    release?: string;
    /** With `last` or `release`: the time, author and message of that release. */
    released?: Decision;
    /** With `last` or `release`: nothing was changed, because that release had already been undone. */
    alreadyUndone?: boolean;
  }
>;

interface ManualMoveOptions extends TargetOption, EnvOption, MessageOption, DryRunOption {
  /** Whether to hold the skill, so that `publish --pin` and `promote` skip it. Default: true, except for a `pin` to a newer version. */
  hold?: boolean;
}

export interface UnpinOptions extends ManualMoveOptions {
  /** A name or a path. */
  skill: string;
  /** Remove the skill from every environment, on every target. */
  everywhere?: boolean;
}

export interface PinOptions extends ManualMoveOptions, VerifyOption {
  /** A name or a path. */
  skill: string;
  /** A version such as `v3`, a version id, an environment, or `latest`. */
  version: string;
}

export interface RollbackOptions extends ManualMoveOptions, SkillsOption {
  /** Instead of `skills`: undo the environment's latest release, unless it is already undone. */
  last?: boolean;
  /** Instead of `skills`: undo the release that has this id in the log. */
  release?: string;
  /** An earlier version in the pin's history. Default: the previous version. */
  to?: string;
  /** Send no request: do not confirm that the version still exists, and do not download it. */
  offline?: boolean;
}

export interface HoldOptions extends TargetOption, EnvOption, MessageOption, DryRunOption {
  /** Names, paths or globs. */
  skills: readonly string[];
  /** Remove the holds. */
  off?: boolean;
}

export type HoldResult = TargetResult<{ dryRun: boolean; holds: HoldChange[] }>;

export function pinSkill(context: CallerContext, options: PinOptions): Promise<PinMoves> {
  return runOnTarget(context, { target: options.target, env: options.env }, async (operation, session) => {
    const { skill, version, message, hold, dryRun = false } = options;
    const env = resolveEnvironmentToMove(operation, session, options.env);
    // Imported lazily: it loads the plugin checks and their parsers, which a rollback does not need.
    const { pinVersion } = await import("../release/pins/move.js");
    const changes = await pinVersion(session, skill, version, {
      env,
      message,
      hold,
      dryRun,
      gate: openGate(operation, session, options),
    });
    return finishRelease(operation, session, { changes, env, dryRun });
  });
}

export function unpinSkill(context: CallerContext, options: UnpinOptions): Promise<PinMoves> {
  return runOnTarget(context, options, async (operation, session) => {
    const { message, hold, dryRun = false } = options;
    if (options.everywhere) {
      const scopes = listTargetSessions(session, options).map((targetSession) => ({ session: targetSession }));
      return finishRelease(operation, session, { changes: await unpinEverywhere(session, options), scopes, dryRun });
    }
    const env = resolveEnvironmentToMove(operation, session, options.env);
    const name = selectEntryName(operation.project, session.readLockfile(), options.skill);
    const changes = await removePins(session, name, [env], {
      message,
      hold,
      dryRun,
    });
    await warnAboutDependents(operation, session, env, name);
    return finishRelease(operation, session, { changes, env, dryRun, isUndo: true });
  });
}

async function unpinEverywhere(session: Session, options: UnpinOptions): Promise<PinChange[]> {
  const { project } = session;
  if (options.env !== undefined) throw new SkillkitError("usage", "--env cannot be combined with --everywhere");
  const targets = listTargetSessions(session, options).map((targetSession) => ({
    targetSession,
    lockfile: targetSession.readLockfile(),
  }));
  const name = selectEntryName(project, combineLockfiles(targets.map(({ lockfile }) => lockfile)), options.skill);
  const targetsWithEntry = targets.filter(({ lockfile }) => findEntry(lockfile, name));
  // If no target has the skill, `requireEntry` throws the error that says so.
  if (targetsWithEntry.length === 0) requireEntry(session, session.readLockfile(), name);
  const pins: PinChange[] = [];
  for (const { targetSession, lockfile } of targetsWithEntry) {
    const environments = Object.keys(findEntry(lockfile, name)?.pins ?? {});
    pins.push(...(await removePins(targetSession, name, environments, options)));
  }
  return pins;
}

export function rollBackSkills(context: CallerContext, options: RollbackOptions): Promise<RollbackResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { skills = [], last, release, to, offline, dryRun = false } = options;
    const undoesRelease = last || release !== undefined;
    if (last && release !== undefined) throw new SkillkitError("usage", "--last cannot be combined with --release");
    if (undoesRelease && (skills.length > 0 || to !== undefined)) {
      const flag = last ? "--last" : "--release";
      throw new SkillkitError("usage", `${flag} cannot be combined with skill arguments or --to`, {
        help: `${flag} undoes an entire release; omit it to roll back individual skills`,
      });
    }
    if (!undoesRelease && skills.length === 0)
      throw new SkillkitError("usage", "rollback requires skill arguments, --last or --release", {
        help: "name the skills to roll back, or pass --last; see `skillkit rollback --help`",
      });
    const env = resolveEnvironment(
      session,
      release === undefined ? options.env : await findReleaseEnvironment(session, release, options),
    );
    if (!undoesRelease) {
      const changes = await rollBackPins(session, skills, { ...options, env });
      return { env, ...(await finishRelease(operation, session, { changes, env, dryRun, offline, isUndo: true })) };
    }
    const { releaseId, released, changes } = await rollBackRelease(session, release, { ...options, env });
    const fields = await finishRelease(operation, session, { changes, env, dryRun, offline, isUndo: true });
    return { env, ...fields, release: releaseId, released, alreadyUndone: changes.length === 0 };
  });
}

/**
 * Returns the environment in which to undo `release`: `options.env`, or else the only environment that the release changed.
 * Throws if the log has no such release in that environment on the session's target.
 */
async function findReleaseEnvironment(session: Session, release: string, options: RollbackOptions): Promise<string> {
  const releaseEntries = (await readLog(listTargetSessions(session, options), {})).filter(
    (entry) => entry.release === release,
  );
  const [firstEntry] = releaseEntries;
  if (!firstEntry) {
    throw new SkillkitError("no-previous", `the log has no release with the id "${release}"`, {
      help: hint`${suggestCommand("log")} shows the ids`,
    });
  }
  const environments = [...new Set(releaseEntries.map(({ env }) => env))];
  const env = options.env ?? (environments.length === 1 ? firstEntry.env : undefined);
  if (env !== undefined && releaseEntries.some((entry) => entry.env === env && entry.target === session.target.name))
    return env;
  const targetFlags =
    session.getEnvironmentSession(firstEntry.env).target.name === firstEntry.target
      ? []
      : ["--target", firstEntry.target];
  throw new SkillkitError(
    "usage",
    `cannot choose the environment and target to roll back: release ${release} changed ${environments.join(" and ")}`,
    {
      help: hint`run ${suggestCommand("rollback", "--release", release, "--env", firstEntry.env, ...targetFlags)}`,
    },
  );
}

export function setHolds(context: CallerContext, options: HoldOptions): Promise<HoldResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { skills, dryRun = false } = options;
    if (!skills?.length)
      throw new SkillkitError("usage", "hold requires at least one skill", { help: "name the skills to hold" });
    const env = resolveEnvironmentToMove(operation, session, options.env);
    return { dryRun, holds: await holdSkills(session, skills, { ...options, env }) };
  });
}
