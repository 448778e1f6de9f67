import { SkillkitError } from "./error.js";
import { toDisplayPath } from "./paths.js";

const MESSAGES_BY_CODE: Record<string, [cause: string, help: string]> = {
  EACCES: ["permission denied", "check the permissions of the file and its directory"],
  EPERM: ["permission denied", "check the permissions of the file and its directory"],
  EROFS: ["the file system is read-only", "work in a directory that you can write to"],
  ENOSPC: ["the disk is full", "free some space, then run the command again"],
  EDQUOT: ["the disk quota is exceeded", "free some space, then run the command again"],
  ENOENT: ["no such file or directory", "check the path"],
  ENOTDIR: ["a component of the path is not a directory", "check the path"],
  EISDIR: ["it is a directory, not a file", "check the path"],
  EEXIST: ["it already exists", "move or rename it, or choose another path"],
  ELOOP: ["its symbolic links form a loop", "remove or repoint the link"],
  EBUSY: ["another process has it open", "close that program, then run the command again"],
  SYMLINK_PRIVILEGE: ["this user cannot create symbolic links", "turn on Developer Mode in the Windows settings"],
  ENAMETOOLONG: ["the path is too long", "shorten it"],
};

export function getErrnoCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Converts a system error to a `SkillkitError`, and returns a `SkillkitError` as is. Rethrows anything else, as a bug. */
export function toSkillkitError(error: unknown, cwd: string | undefined): SkillkitError {
  if (error instanceof SkillkitError) return error;
  if (!(error instanceof Error && "syscall" in error)) throw error;
  const { code = "", path, syscall } = error as NodeJS.ErrnoException;
  const isSymlinkPrivilegeError = process.platform === "win32" && syscall === "symlink" && code === "EPERM";
  const [cause, help] = MESSAGES_BY_CODE[isSymlinkPrivilegeError ? "SYMLINK_PRIVILEGE" : code] ?? [
    error.message,
    undefined,
  ];
  const subject =
    path === undefined ? `cannot ${syscall}` : `cannot use ${cwd === undefined ? path : toDisplayPath(path, cwd)}`;
  return new SkillkitError("system", `${subject}: ${cause}`, { help, cause: error });
}
