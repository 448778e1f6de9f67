import type { ErrorCode } from "./error-codes.js";
import { formatHint, type Hint } from "./hint.js";

export interface SourceLocation {
  /** An absolute path. */
  file: string;
  line?: number;
  column?: number;
}

export interface ErrorDetails {
  /** How to fix the error. */
  help?: Hint;
  location?: SourceLocation;
  /** The API's id for the failed request. */
  requestId?: string;
  cause?: unknown;
}

/** An error that the user can fix. Any other error that reaches the terminal is a bug. */
export class SkillkitError extends Error {
  override readonly name: string = "SkillkitError";
  readonly code: ErrorCode;
  readonly help: string | undefined;
  /** The structured form of `help`. */
  readonly hint: Hint | undefined;
  readonly location: SourceLocation | undefined;
  readonly requestId: string | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.code = code;
    this.hint = details.help;
    this.help = details.help && formatHint(details.help);
    this.requestId = details.requestId;
    this.location = details.location;
  }
}

export function createInterruptedError(): SkillkitError {
  return new SkillkitError("interrupted", "interrupted");
}

export function createDeclinedError(): SkillkitError {
  return new SkillkitError("declined", "nothing was changed");
}

/** A `catch` handler for optional work. Rethrows `error` unless it is a `SkillkitError`. */
export function ignoreSkillkitError(error: unknown): undefined {
  if (!(error instanceof SkillkitError)) throw error;
  return undefined;
}
