import { once } from "node:events";
import { closeSync, constants, existsSync, openSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type ChildProcess, runProcessSync, spawnProcess } from "../../../base/process.js";
import { getErrnoCode } from "../../../base/system-error.js";
import { type ExecutionResult, KILLED_EXIT_CODE, type SandboxJob } from "../../execution.js";
import { type ContainerLayout, WORKING_DIR } from "../../layout.js";
import { MAX_STREAM_BYTES } from "../../limits.js";
import {
  ensureContainerFiles,
  getLinuxContainerEnv,
  listMounts,
  PYTHON_LAUNCHER_FILE,
  readLimitedStream,
  SYSTEM_PATH,
  ULIMIT_COMMAND,
} from "../linux.js";
import { getIsolationArguments, getPythonMountArguments, listOtherSystemPythons } from "./mounts.js";
import type { HostPython } from "./python.js";

export async function runInBubblewrap(bwrap: string, python: HostPython, job: SandboxJob): Promise<ExecutionResult> {
  const { command, layout, signal } = job;
  ensureContainerFiles(layout, python);
  if (!existsSync(join(layout.hostDirectory, "stdout"))) {
    runProcessSync("mkfifo", ["stdout", "stderr"], { cwd: layout.hostDirectory, env: { PATH: SYSTEM_PATH } });
  }
  const stdout = openPipe(join(layout.hostDirectory, "stdout"));
  const stderr = openPipe(join(layout.hostDirectory, "stderr"));
  const args = [...getIsolationArguments(), ...getContainerArguments(layout, python), "--info-fd", "3"];
  const child = spawnProcess(bwrap, [...args, "bash", "-c", `${ULIMIT_COMMAND}; exec bash -c "$0"`, command], {
    // The environment is empty, because bubblewrap is PID 1 inside the sandbox, and any command can read that process's environment from /proc.
    env: {},
    stdio: ["ignore", stdout.writer, stderr.writer, "pipe"],
    // A separate process group does not receive Ctrl-C, which the caller handles.
    detached: true,
  });
  closeSync(stdout.writer);
  closeSync(stderr.writer);

  const killSandbox = createKillFunction(child);
  signal.addEventListener("abort", killSandbox);
  try {
    const [[exitCode], stdoutBytes, stderrBytes] = await Promise.all([
      once(child, "close"),
      readLimitedStream(stdout.reader, killSandbox),
      readLimitedStream(stderr.reader, killSandbox),
    ]);
    const overflowed = Math.max(stdoutBytes.length, stderrBytes.length) > MAX_STREAM_BYTES;
    return { stdout: stdoutBytes, stderr: stderrBytes, exitCode: exitCode ?? KILLED_EXIT_CODE, overflowed };
  } finally {
    signal.removeEventListener("abort", killSandbox);
  }
}

function getContainerArguments(layout: ContainerLayout, python: HostPython): string[] {
  const launcher = join(layout.root, PYTHON_LAUNCHER_FILE);
  return [
    ...listMounts(layout).flatMap(({ source, target, writable }) => [
      writable ? "--bind" : "--ro-bind",
      source,
      target,
    ]),
    // These must follow the writable directories, because the Python may be under /home or /tmp.
    ...getPythonMountArguments(python),
    // Mount the launcher over the system's Pythons. Otherwise a script that starts with `#!/usr/bin/python3` would run on a different Python than the reported one.
    ...listOtherSystemPythons(python).flatMap((path) => ["--ro-bind", launcher, path]),
    ...Object.entries(getLinuxContainerEnv(layout, python)).flatMap(([name, value]) => ["--setenv", name, value]),
    ...["--remount-ro", "/", "--chdir", WORKING_DIR],
  ];
}

/** Uses a FIFO because Node's own pipes are sockets, which a script cannot reopen as /dev/stdout or /dev/stderr. */
function openPipe(fifo: string): { reader: Socket; writer: number } {
  const fd = openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(fifo, constants.O_WRONLY);
  return { reader: new Socket({ fd, readable: true, writable: false }), writer };
}

/** Returns a function that kills the sandbox's PID 1. The kernel then kills all its other processes before bubblewrap exits. */
function createKillFunction(child: ChildProcess): () => Promise<void> {
  const infoJson = text(child.stdio[3] as Readable).catch(() => "");
  return async () => {
    const pid = /"child-pid": *(\d+)/.exec(await infoJson)?.[1];
    if (pid === undefined || child.exitCode !== null) return;
    try {
      process.kill(Number(pid), "SIGKILL");
    } catch (error) {
      if (getErrnoCode(error) !== "ESRCH") child.kill("SIGKILL");
    }
  };
}
