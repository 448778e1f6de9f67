import { existsSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";

export interface PointerFile {
  /** Completes a sentence that starts with the file's name. */
  description: string;
  help: string;
  isCertain: boolean;
}

const LFS_POINTER = /^version https:\/\/git-lfs\S+\r?\n(?:.*\r?\n)*oid sha256:/;
const ANNEX_POINTER = /^\S*\/annex\/objects\/\S+\s*$/;
const SINGLE_RELATIVE_PATH = /^(?![/~#])[^\n\r<>|"*?:\0]+$/;

/** Detects a Git LFS pointer, a git-annex pointer, or a symbolic link checked out as text. `file` is an absolute path. */
export function detectPointerFile(file: string, text: string): PointerFile | undefined {
  if (LFS_POINTER.test(text)) {
    const help = "run `git lfs pull`; in GitHub Actions, give the checkout `lfs: true`";
    return { description: "is a Git LFS pointer, not the file itself", help, isCertain: true };
  }
  if (ANNEX_POINTER.test(text)) {
    return { description: "is a git-annex pointer, not the file itself", help: "run `git annex get`", isCertain: true };
  }
  const path = text.replace(/\r?\n$/, "");
  if (!SINGLE_RELATIVE_PATH.test(path) || !/[^./\s]/.test(path)) return undefined;
  // Git writes a link target without a trailing newline, whereas a one-line file list has one.
  const hasNoTrailingNewline = path === text;
  const startsWithParent = path.startsWith("../");
  const target = resolve(dirname(file), path);
  const hasSameExtension = extname(path) === extname(file);
  if (!hasSameExtension || target === file || !(hasNoTrailingNewline || startsWithParent)) return undefined;
  const exists = existsSync(target);
  if (!exists && !(startsWithParent && hasNoTrailingNewline)) return undefined;
  return {
    description: `contains only the path ${path}, like a symbolic link that git checked out as text`,
    help: "check it out again with `git config core.symlinks true`, or replace it with a copy of that file",
    isCertain: exists && (startsWithParent || extname(file) !== ""),
  };
}
