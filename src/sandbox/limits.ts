import { formatBytes, formatNumber } from "../base/format.js";

/** The API does not publish its timeout for a command, so this is its documented timeout for a code cell. */
export const DEFAULT_TIMEOUT_MS = 90_000;
/** Linux limits one argument to 128 KiB. */
export const MAX_COMMAND_BYTES = 128_000;
/** Applies to stdout and stderr separately. */
export const MAX_STREAM_BYTES = 1_000_000;
/** Limits the total size of one command's files in $OUTPUT_DIR, and the size of a file that the editor reads. */
export const MAX_OUTPUT_BYTES = 100_000_000;
export const MAX_OUTPUT_FILES = 1000;
/** Limits both the paths that `listNotReturned` returns and the directories that it opens. */
export const MAX_LISTED_PATHS = 5000;
/** Limits each file that a command writes, so that one file cannot fill the disk. Not enforced in just-bash. */
export const MAX_FILE_BYTES = 1_000_000_000;
/** The per-process limit, equal to the total memory of the API's container. Not enforced in just-bash. */
export const MAX_MEMORY_BYTES = 5 * 1024 ** 3;
/** The most that just-bash can transfer between its file system and its Python in one call. */
export const JUST_BASH_PYTHON_FILE_BYTES = 8 * 1024 ** 2;

export type SizeLimit = "stream" | "output-directory" | "file";

/** 128 + SIGXFSZ, which the kernel sends for a write past `ulimit -f`. */
const FILE_SIZE_EXIT_CODE = 153;
/** Detects the file size limit in stderr. Python and Node ignore SIGXFSZ and report EFBIG (errno 27). A parent shell reports the signal by name. */
const FILE_SIZE_ERROR = /\[Errno 27\]|\bEFBIG\b|File size limit exceeded/;

export function hasExceededFileSizeLimit(exitCode: number, stderr: string): boolean {
  return exitCode === FILE_SIZE_EXIT_CODE || (exitCode !== 0 && FILE_SIZE_ERROR.test(stderr));
}

/** Returns a verb phrase to follow the command in a sentence, such as "exceeded the sandbox's limit of …". */
export function describeSizeLimit(sizeLimit: SizeLimit): string {
  const limits: Record<SizeLimit, string> = {
    stream: `${formatBytes(MAX_STREAM_BYTES)} for stdout or stderr`,
    "output-directory": `${formatBytes(MAX_OUTPUT_BYTES)} and ${formatNumber(MAX_OUTPUT_FILES)} files in $OUTPUT_DIR`,
    file: `${formatBytes(MAX_FILE_BYTES)} for one file`,
  };
  return `exceeded the sandbox's limit of ${limits[sizeLimit]}`;
}
