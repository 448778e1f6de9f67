import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { findNewestWithDigest, formatVersionLabel, getPinnedVersion } from "../../lockfile/entry.js";
import { readLockfile } from "../../lockfile/read.js";
import type { Lockfile } from "../../lockfile/schema.js";
import type { Session } from "../../targets/session.js";
import { getTargetByName } from "../../targets/target.js";
import type { Gate } from "../gate/gate.js";
import type { PinCandidate } from "../gate/verification.js";
import { isHeld, planPin } from "../pins/change.js";
import type { RollbackFinder } from "../pins/other-rollbacks.js";
import { assertSetSizeLimits } from "../sets.js";
import type { Upload } from "./upload.js";
import { getUploadHashes } from "./upload.js";

/** The environment on another target whose pins the directories must match. */
export interface MatchTarget {
  target: string;
  env: string;
}

interface PreflightOptions {
  pin?: string;
  match?: MatchTarget;
  gate: Gate;
  findRollback?: RollbackFinder;
}

/** Checks `--match`, the set size limits and the gate. Runs first, so that a rejected release uploads nothing. */
export async function runPreflightChecks(
  session: Session,
  lockfile: Lockfile,
  uploads: readonly Upload[],
  options: PreflightOptions,
): Promise<void> {
  const { pin: env, match, gate } = options;
  const assertMatchesPin = match && createPinMatcher(session, match);
  if (env !== undefined) assertSetSizeLimits(session.project, lockfile, env);
  const candidates: PinCandidate[] = [];
  for (const upload of uploads) {
    const { name: skill, digest, reupload, testCommand, load } = upload;
    const entry = lockfile.skills.get(skill);
    assertMatchesPin?.(skill, digest);
    if (env === undefined || isHeld(entry, env, { digest }) || options.findRollback?.(skill, upload)) continue;
    // An existing version with the directory's digest is reused, and its bytes may differ from the directory's.
    const version = reupload ? undefined : findNewestWithDigest(entry, digest, upload.store);
    if (!entry || !version) candidates.push({ skill, hashes: getUploadHashes(upload, entry), testCommand, load });
    else if (planPin({ skill, entry, env, version }).outcome === "moved") candidates.push({ skill, entry, version });
  }
  if (env !== undefined) await gate.check(env, lockfile, candidates);
}

/** Returns a function that throws `mismatch` unless `digest` is that of the version pinned in `env`. */
function createPinMatcher({ project }: Session, { target: name, env }: MatchTarget) {
  const source = getTargetByName(project, name);
  const { skills } = readLockfile(source.lockfile, project.cwd);
  return (skill: string, digest: string): void => {
    const pinned = getPinnedVersion(skills.get(skill), env);
    if (pinned?.digest === digest) return;
    if (!pinned) {
      throw new SkillkitError("mismatch", `${skill} has no pin in ${name}:${env} to match`, {
        help: hint`release it there first: ${suggestCommand("publish", skill, "--target", name, "--pin", "--env", env)}`,
      });
    }
    const comparison = pinned.digest === null ? "cannot be compared with" : "differs from";
    throw new SkillkitError(
      "mismatch",
      `the directory of ${skill} ${comparison} ${formatVersionLabel(pinned)}, which ${name}:${env} pins`,
      {
        help: hint`${suggestCommand("diff", skill, env, "--target", name)} shows the differences; check out the commit that was released there`,
      },
    );
  };
}
