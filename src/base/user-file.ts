import { type ErrorDetails, SkillkitError } from "./error.js";
import type { ErrorCode } from "./error-codes.js";
import { toDisplayPath } from "./paths.js";

/** A file being read, with the context needed to report errors in it. */
export interface UserFile {
  /** An absolute path. */
  file: string;
  /** The error code for errors in this file. */
  code: ErrorCode;
  /** Messages show `file` relative to this directory. */
  cwd: string;
}

/** The message is the file's path followed by `detail`, such as "is empty". */
export function createFileError(
  { file, code, cwd }: UserFile,
  detail: string,
  { help, ...position }: Pick<ErrorDetails, "help"> & { line?: number; column?: number } = {},
): SkillkitError {
  return new SkillkitError(code, `${toDisplayPath(file, cwd)} ${detail}`, { help, location: { file, ...position } });
}

/** For a data file that was pasted together with its Markdown fence. */
export const CODE_FENCE_ERROR = {
  message: "is inside a Markdown code fence",
  help: "remove the ``` lines around it, and any text outside them",
};
