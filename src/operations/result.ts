import { SkillkitError } from "../base/error.js";
import type { ErrorCode } from "../base/error-codes.js";
import { formatHint } from "../base/hint.js";
import { toDisplayPath } from "../base/paths.js";

/** An error as plain data. */
export interface ErrorReport {
  code: ErrorCode;
  message: string;
  help?: string;
  /** Relative to the working directory. */
  file?: string;
  line?: number;
  column?: number;
  requestId?: string;
}

/** An operation's return value, and its command's `--json` document. `error` is the reason that `ok` is false. */
export type Result<Fields> = Fields & { ok: boolean; error?: ErrorReport };

export type TargetResult<Fields> = Result<Fields & { target: string }>;

/** A result item that can fail independently, with its error as plain data. */
export type Reported<Item> = Omit<Item, "error"> & { error?: ErrorReport };

/** Thrown by an operation that cannot start or rejects its input. */
export class OperationError extends SkillkitError {
  /** The `--json` document: the error, and the result fields computed before it. */
  readonly result: { ok: false; error: ErrorReport };

  constructor(cause: SkillkitError, report: ErrorReport, partialResult: object) {
    super(cause.code, cause.message, { ...cause, help: report.help, cause });
    this.result = { ok: false, ...partialResult, error: report };
  }
}

/** `target` is added as `--target` to the commands in the help. */
export function reportError(error: SkillkitError, cwd: string, target?: string): ErrorReport {
  const { code, message, hint, location, requestId } = error;
  const help = hint && formatHint(hint, target);
  return { code, message, help, ...location, file: location && toDisplayPath(location.file, cwd), requestId };
}
