import type { SkillkitError } from "../../base/error.js";
import type { SuggestedCommand } from "../../base/hint.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { isProjectSource, type PinSource } from "../../project/pin-source.js";
import type { Session } from "../../targets/session.js";

/** The pins that generated files are compared with. Files of any other target or environment are never changed. */
export interface SyncScope {
  /** `session.readLockfile` returns the pins to deliver, including in a dry run. */
  session: Session;
  /** The lockfile before the command. The source of a file with no record is inferred from it. */
  previousLockfile: Lockfile;
  /** If undefined, every environment on the session's target. */
  env: string | undefined;
  dryRun: boolean;
}

/** A generated file, or an installed skill's directory, that differed from the pins. */
export interface GeneratedFile {
  kind: "module" | "install" | "marketplace";
  /** Relative to the working directory. */
  path: string;
  env: string;
  /** The change that was applied, or would be in a dry run. If `error` is set, it was not applied. */
  change: "added" | "updated" | "removed";
  /** The command that generates the file. */
  command: SuggestedCommand;
  error?: SkillkitError;
}

export function isInScope({ session, env }: SyncScope, recordDirectory: string, source: PinSource): boolean {
  return (
    source.target === session.target.name &&
    (env === undefined || source.env === env) &&
    isProjectSource(session.project, recordDirectory, source)
  );
}
