import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { isInside } from "../../../base/paths.js";
import { PERSISTENT_DIRS } from "../../layout.js";
import { SYSTEM_PATH } from "../linux.js";
import type { HostPython } from "./python.js";

/** The host paths that every sandbox mounts: only programs and libraries. /usr/src, /usr/local/etc and most of /etc are left out, because they may contain the user's own files. */
const SYSTEM_PATHS = [
  ...["bin", "sbin", "lib", "lib32", "lib64", "libexec", "share"].flatMap((name) => [
    `/${name}`,
    `/usr/${name}`,
    `/usr/local/${name}`,
  ]),
  ...["alternatives", "ld.so.cache", "fonts", "mime.types", "matplotlibrc"].map((name) => `/etc/${name}`),
];

/** Returns the bwrap arguments that isolate a process from the host, except for `SYSTEM_PATHS`. */
export function getIsolationArguments(): string[] {
  return [
    ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"],
    ...["--uid", "0", "--gid", "0", "--hostname", "container", "--proc", "/proc", "--dev", "/dev"],
    ...["--setenv", "PATH", SYSTEM_PATH],
    ...SYSTEM_PATHS.filter(existsSync).flatMap(getSystemMountArguments),
  ];
}

/** Mounts a Python's `files` read-only at their host paths, because a Python environment is not relocatable. */
export function getPythonMountArguments({ files }: HostPython): string[] {
  const unmountedPaths = files.filter((path) => !isUnderSystemPath(path));
  // If the Python is under a writable directory, a command could replace one of its parent directories with a symlink, which
  // the next bwrap would follow. A mount point cannot be replaced, so the topmost of those parents is mounted as a tmpfs.
  const parentDirectories = [...new Set(unmountedPaths.flatMap(findTopmostWritableAncestor))];
  return [
    ...parentDirectories.flatMap((dir) => ["--tmpfs", dir]),
    ...unmountedPaths.flatMap((path) =>
      isLinkToFile(path) ? ["--symlink", realpathSync(path), path] : ["--ro-bind", path, path],
    ),
    ...parentDirectories.flatMap((dir) => ["--remount-ro", dir]),
  ];
}

/** Returns the system's Python interpreters other than `executable`. */
export function listOtherSystemPythons({ executable, files }: HostPython): string[] {
  if (files.length === 0) return [];
  const installedPaths = ["/usr/bin/python3", "/usr/local/bin/python3"]
    .filter(existsSync)
    .map((path) => realpathSync(path));
  return installedPaths.filter((path) => path !== realpathSync(executable) && isUnderSystemPath(path));
}

function isUnderSystemPath(path: string): boolean {
  return SYSTEM_PATHS.some((dir) => isInside(dir, path));
}

function isLinkToFile(path: string): boolean {
  return lstatSync(path).isSymbolicLink() && lstatSync(realpathSync(path)).isFile();
}

function findTopmostWritableAncestor(path: string): string[] {
  const dir = PERSISTENT_DIRS.find((writableDirectory) => path.startsWith(`${writableDirectory}/`));
  return dir === undefined ? [] : [`${dir}/${path.slice(dir.length + 1).split("/")[0]}`];
}

/** On a merged-/usr system, /bin and /lib are symlinks, and are recreated as symlinks. */
function getSystemMountArguments(path: string): string[] {
  const isMerged = path.lastIndexOf("/") === 0 && lstatSync(path).isSymbolicLink();
  return isMerged ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path];
}
