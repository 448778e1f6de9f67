import { type FsStat, type IFileSystem, InMemoryFs, ReadWriteFs } from "just-bash";
import { toPosix } from "../../../base/paths.js";
import type { ShellJob } from "./messages.js";
import { reportUnsupported } from "./unsupported.js";

const IS_WINDOWS = process.platform === "win32";
/** The characters that a Windows file name cannot contain. Windows reads `\` as a directory separator and `:` as naming an alternate data stream, and rejects the others. */
const WINDOWS_RESERVED_CHARACTER = /[\\:*?"<>|]/;

/**
 * Corrects two behaviours of `ReadWriteFs` on Windows. It returns container paths with backslashes, so they are converted to
 * slashes. Its modes have no execute bit, which Python needs to enter a directory, so every entry is reported as executable.
 */
class WindowsFs extends ReadWriteFs {
  override async stat(path: string): Promise<FsStat> {
    return addExecuteBits(await super.stat(path));
  }

  override async lstat(path: string): Promise<FsStat> {
    return addExecuteBits(await super.lstat(path));
  }

  override async realpath(path: string): Promise<string> {
    return toPosix(await super.realpath(path));
  }

  override async readlink(path: string): Promise<string> {
    return toPosix(await super.readlink(path));
  }
}

function addExecuteBits(stats: FsStat): FsStat {
  return { ...stats, mode: stats.mode | 0o111 };
}

/**
 * Returns a file system over the container's directory, with the same writable paths as in bubblewrap. just-bash's /bin and /dev are in memory.
 * An entry in `readOverrides` replaces the content of that path for the next read only.
 */
export function createContainerFs(job: ShellJob, readOverrides: Map<string, string>): IFileSystem {
  const DiskFs = IS_WINDOWS ? WindowsFs : ReadWriteFs;
  const diskFs = new DiskFs({ root: job.root, allowSymlinks: true, maxFileReadSize: 0 });
  const memoryFs = new InMemoryFs();
  const isSystemPath = (path: unknown) => /^\/(bin|usr|dev|proc)(\/|$)/.test(String(path));

  // For each mutating method, the indexes of the path arguments that it modifies. A method in `contentPathIndexes` follows a
  // symlink at that path. A method in `entryPathIndexes` acts on the symlink itself.
  const contentPathIndexes: Record<string, number[]> = {
    writeFile: [0],
    appendFile: [0],
    chmod: [0],
    utimes: [0],
    cp: [1],
  };
  const entryPathIndexes: Record<string, number[]> = {
    mkdir: [0],
    createExclusive: [0],
    rm: [0],
    mv: [0, 1],
    symlink: [1],
    link: [0, 1],
  };

  async function resolveRealPath(path: string): Promise<string> {
    return path === "/" ? "" : diskFs.realpath(path).catch(() => resolveEntryPath(path));
  }

  async function resolveEntryPath(path: string): Promise<string> {
    const lastSlashIndex = path.lastIndexOf("/");
    return `${await resolveRealPath(path.slice(0, lastSlashIndex) || "/")}${path.slice(lastSlashIndex)}`;
  }

  async function assertWritable(path: string, resolvePath: typeof resolveRealPath): Promise<void> {
    const [reservedCharacter] = (IS_WINDOWS && WINDOWS_RESERVED_CHARACTER.exec(path)) || [];
    if (reservedCharacter !== undefined) {
      reportUnsupported(`a file system that allows "${reservedCharacter}" in a name`);
      throw new Error(`EINVAL: invalid file name on Windows, '${path}'`);
    }
    const resolvedPath = await resolvePath(diskFs.resolvePath("/", path));
    // As with a mount point, a writable directory's contents can change, but the directory itself cannot be removed or renamed.
    const isWritable = (dir: string) =>
      resolvedPath.startsWith(`${dir}/`) || (resolvedPath === dir && resolvePath === resolveRealPath);
    if (resolvedPath.startsWith("/dev/") || job.writableDirs.some(isWritable)) return;
    // just-bash derives Python's errno from the word "permission" in the message.
    throw new Error(`${path}: Read-only file system (permission denied)`);
  }

  /** `ReadWriteFs` would create a missing parent directory, which would hide a script's missing `mkdir`. */
  async function assertParentExists(path: string): Promise<void> {
    if (isSystemPath(path) || (await diskFs.exists(diskFs.resolvePath(path, "..")))) return;
    throw new Error(`ENOENT: no such file or directory, open '${path}'`);
  }

  async function invokeMutation(method: string, args: string[]): Promise<unknown> {
    const [path = "", secondPath = ""] = args;
    const isExistingDirectory = method === "mkdir" && (await diskFs.exists(path));
    if (!isExistingDirectory) {
      for (const index of contentPathIndexes[method] ?? []) await assertWritable(args[index] ?? "", resolveRealPath);
      for (const index of entryPathIndexes[method] ?? []) await assertWritable(args[index] ?? "", resolveEntryPath);
    }
    if (method !== "mkdir" && method !== "rm") {
      for (const index of contentPathIndexes[method] ?? entryPathIndexes[method] ?? [])
        await assertParentExists(args[index] ?? "");
    }
    if (path === "/dev/null" && method === "cp") return diskFs.writeFile(secondPath, "");
    if (path === "/dev/null" && method !== "symlink") return undefined;
    if (method === "rm" && (await isEmptyDirectory(path))) return diskFs.rm(path, { recursive: true });
    return invoke(method, args, method === "symlink" ? secondPath : path);
  }

  /** `rmdir` calls a non-recursive `rm`, which `ReadWriteFs` rejects for every directory. */
  async function isEmptyDirectory(path: string): Promise<boolean> {
    const stats = await diskFs.lstat(path).catch(() => undefined);
    return stats?.isDirectory === true && (await diskFs.readdir(path)).length === 0;
  }

  function invoke(method: string, args: string[], path = args[0] ?? ""): unknown {
    const text = method === "readFile" ? readOverrides.get(path) : undefined;
    if (text !== undefined && readOverrides.delete(path)) return Promise.resolve(text);
    const target = isSystemPath(path) ? memoryFs : diskFs;
    return Reflect.get(target, method)?.apply(target, args);
  }

  // The proxy's target is `memoryFs`, because the shell creates /bin and /dev through its synchronous methods.
  return new Proxy(memoryFs, {
    get(_, method) {
      if (typeof method !== "string" || typeof Reflect.get(memoryFs, method) !== "function") return undefined;
      const isMutation = Object.hasOwn(contentPathIndexes, method) || Object.hasOwn(entryPathIndexes, method);
      return (...args: string[]) => (isMutation ? invokeMutation(method, args) : invoke(method, args));
    },
  });
}
