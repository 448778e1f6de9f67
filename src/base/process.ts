// The only module that imports node:child_process. It resolves program names itself, because the operating system could
// run a file from a cloned project: Windows searches the working directory first, as POSIX does for a relative PATH entry.
import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type SpawnOptions,
  spawn,
  spawnSync,
} from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Readable } from "node:stream";
import type { ProcessEnv } from "./context.js";

export type { ChildProcess };

const IS_WINDOWS = process.platform === "win32";
/** The limit for each of stdout and stderr. A process that prints more is killed. */
const MAX_OUTPUT_BYTES = 200_000_000;

export interface ProcessOptions {
  cwd?: string;
  /** The child's entire environment. Default: `process.env`. */
  env?: ProcessEnv;
}

type StreamOptions = ProcessOptions & Pick<SpawnOptions, "detached" | "serialization">;

export interface ProcessResult {
  /** Null if the process did not start, or was ended by a signal. */
  exitCode: number | null;
  stdout: Buffer;
  stderr: Buffer;
  timedOut: boolean;
  /** Why the process did not start, or why its output was not read. */
  error?: Error;
}

/** Returns the path of the executable `name` in the first absolute PATH entry of `processEnv` that contains it. */
export function findProgram(name: string, processEnv: ProcessEnv): string | undefined {
  return (getSearchPath(processEnv) ?? "")
    .split(delimiter)
    .map((entry) => (IS_WINDOWS ? entry.replaceAll('"', "") : entry))
    .filter(isAbsolute)
    .map((directory) => join(directory, IS_WINDOWS ? `${name}.exe` : name))
    .find(isExecutable);
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Starts `program`, an absolute path or a name on the PATH, without a shell. Throws ENOENT if it is not on the PATH. */
export function spawnProcess(
  program: string,
  args: readonly string[],
  options: StreamOptions,
): ChildProcessWithoutNullStreams;
export function spawnProcess(
  program: string,
  args: readonly string[],
  options: StreamOptions & Pick<SpawnOptions, "stdio">,
): ChildProcess;
export function spawnProcess(program: string, args: readonly string[], options: StreamOptions): ChildProcess {
  return spawn(resolveProgram(program, options), args, { ...options, windowsHide: true });
}

/** Runs `program` to completion with `input` on its stdin, and kills it after `timeoutMs`. Never rejects. */
export async function runProcess(
  program: string,
  args: readonly string[],
  { input = "", timeoutMs, ...options }: ProcessOptions & { input?: string; timeoutMs?: number } = {},
): Promise<ProcessResult> {
  const noOutput = { exitCode: null, stdout: Buffer.of(), stderr: Buffer.of() };
  let timedOut = false;
  let timer: NodeJS.Timeout | undefined;
  try {
    const child = spawnProcess(program, args, options);
    await once(child, "spawn");
    // EPIPE means that the child exited without reading `input`; its exit code reports that.
    child.stdin.on("error", () => {}).end(input);
    // Destroying the pipes ends the wait below, even if a grandchild keeps them open.
    const onTimeout = () => {
      timedOut = true;
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    };
    if (timeoutMs !== undefined) timer = setTimeout(onTimeout, timeoutMs);
    const [[exitCode], stdout, stderr] = await Promise.all([
      once(child, "close"),
      readOutput(child.stdout),
      readOutput(child.stderr),
    ]).finally(() => child.kill("SIGKILL"));
    return { exitCode, stdout, stderr, timedOut };
  } catch (error) {
    return timedOut ? { ...noOutput, timedOut } : { ...noOutput, timedOut, error: error as Error };
  } finally {
    clearTimeout(timer);
  }
}

/** Runs `program` to completion and returns its stdout. Throws if it does not start or does not exit with 0. */
export function runProcessSync(program: string, args: readonly string[], options: ProcessOptions): string {
  const { error, status, stdout, stderr } = spawnSync(resolveProgram(program, options), args, {
    ...options,
    encoding: "utf8",
    maxBuffer: MAX_OUTPUT_BYTES,
    windowsHide: true,
  });
  if (status === 0) return stdout;
  throw error ?? new Error(`${program} exited with status ${status}: ${stderr.trim()}`);
}

async function readOutput(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let byteCount = 0;
  for await (const chunk of stream) {
    byteCount += chunk.length;
    if (byteCount > MAX_OUTPUT_BYTES) throw new Error(`the output exceeds ${MAX_OUTPUT_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Searches the PATH of `env`, or that of `process.env` if `env` has none. */
function resolveProgram(program: string, { env }: ProcessOptions): string {
  if (isAbsolute(program)) return program;
  const path = findProgram(program, env && getSearchPath(env) !== undefined ? env : process.env);
  if (path !== undefined) return path;
  throw Object.assign(new Error(`${program} is not on the PATH`), { code: "ENOENT", syscall: `spawn ${program}` });
}

/** Returns PATH. On Windows it is usually spelled `Path`, and a copy of `process.env` is case-sensitive, so any case matches. */
function getSearchPath(processEnv: ProcessEnv): string | undefined {
  if (processEnv.PATH !== undefined || !IS_WINDOWS) return processEnv.PATH;
  return Object.entries(processEnv).find(([name]) => name.toUpperCase() === "PATH")?.[1];
}
