import { compareText } from "../../base/paths.js";
import type { VersionRef } from "../../lockfile/entry.js";
import { findVersion, resolveLoggedVersion } from "../../lockfile/entry.js";
import { readLockfileAtCommit } from "../../lockfile/git-history.js";
import { findEntry, getPartValue, listEntries, type PartKind, parsePartName } from "../../lockfile/parts.js";
import type { Move, SkillEntry } from "../../lockfile/schema.js";
import type { Session } from "../../targets/session.js";
import { listPartChanges } from "../parts/change.js";

/** The `from` or `to` of a move. Version numbers are per target, so compare `digest` to detect equal content. */
interface LoggedVersion extends VersionRef {
  digest: string | null;
}

export interface LogEntry {
  at: string;
  /** The release id, shared by all moves of one command. */
  release: string;
  /** A skill name, or a part name such as `set:finance`. */
  skill: string;
  kind: "skill" | PartKind;
  env: string;
  target: string;
  /** `publish`, `promote`, `import`, `pin`, `unpin`, `rollback`, `hold` or `unhold`. */
  action: string;
  from: LoggedVersion | null;
  to: LoggedVersion | null;
  by: string;
  message: string | null;
  /** The move also set a hold. */
  held: boolean;
  /** A lockfile merge kept the other branch's pin, so this move has no effect. */
  overridden: boolean;
  /** The move was made with `--no-verify`. */
  unverified: boolean;
  /** For a part: the differences between `from` and `to`. */
  details?: string[];
}

export interface LogFilter {
  skills?: readonly string[];
  env?: string;
  /** A git commit. Moves that its lockfiles already contain are omitted. */
  since?: string;
}

/** The moves in the lockfiles of `sessions`, newest first. */
export async function readLog(sessions: readonly Session[], { skills, env, since }: LogFilter): Promise<LogEntry[]> {
  const entries: LogEntry[] = [];
  for (const session of sessions) {
    const { target, project } = session;
    const earlierLockfile =
      since === undefined ? undefined : await readLockfileAtCommit(target.lockfile, since, project.cwd);
    for (const [skill, entry] of listEntries(session.readLockfile())) {
      if (skills && !skills.includes(skill)) continue;
      const earlierReleases = new Set(
        (earlierLockfile && findEntry(earlierLockfile, skill))?.log?.map(({ release }) => release),
      );
      const moves = (entry.log ?? []).filter(
        (move) => (env === undefined || move.env === env) && !earlierReleases.has(move.release),
      );
      entries.push(...moves.map((move) => describeMove(skill, entry, move, target.name)));
    }
  }
  return entries
    .map((entry) => ({ entry, time: Date.parse(entry.at) }))
    .sort(
      (a, b) =>
        b.time - a.time || compareText(b.entry.release, a.entry.release) || compareText(a.entry.skill, b.entry.skill),
    )
    .map(({ entry }) => entry);
}

function describeMove(skill: string, entry: SkillEntry, move: Move, target: string): LogEntry {
  const { at, release, env, action, by, message = null, held = false, overridden = false } = move;
  const toLoggedVersion = (idOrLabel: string | null) => {
    const ref = resolveLoggedVersion(entry, idOrLabel);
    return ref && { number: ref.number, id: ref.id, digest: findVersion(entry, ref.id ?? undefined)?.digest ?? null };
  };
  const kind = parsePartName(skill)?.kind ?? "skill";
  const getValue = (id: string | null) => getPartValue(findVersion(entry, id ?? undefined));
  return {
    at,
    release,
    skill,
    kind,
    env,
    target,
    action,
    from: toLoggedVersion(move.from),
    to: toLoggedVersion(move.to),
    by,
    message,
    held,
    overridden,
    unverified: move.unverified ?? false,
    details: kind === "skill" ? undefined : listPartChanges(skill, getValue(move.from), getValue(move.to)),
  };
}
