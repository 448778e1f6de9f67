import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { SkillkitError } from "../../../base/error.js";
import { spawnProcess } from "../../../base/process.js";
import { type ExecutionResult, KILLED_EXIT_CODE, type SandboxJob } from "../../execution.js";
import { WORKING_DIR } from "../../layout.js";
import { MAX_STREAM_BYTES } from "../../limits.js";
import { findErrorLine, tryProgram } from "../../programs.js";
import { ensureContainerFiles, getLinuxContainerEnv, listMounts, readLimitedStream, ULIMIT_COMMAND } from "../linux.js";
import { type Engine, getRunArguments, IMAGE_PYTHON } from "./engine.js";

export interface EngineImage {
  engine: Engine;
  image: string;
  /** The "uid:gid", inside a container, that owns the user's files. */
  user: string;
}

/** Any stderr before this marker is from the engine. If the marker is absent, the container did not start. */
const START_MARKER = "[skillkit: started]\n";
/** Precedes the command's exit code. The client's exit code is not used, because `docker` on Podman's service always reports 0. */
const EXIT_MARKER = "[skillkit: exited]";
const MAX_ENGINE_MESSAGE_BYTES = 10_000;
const STOP_GRACE_PERIOD_MS = 2000;

/**
 * PID 1 of the container, whose exit kills all other processes. It reads the command from stdin, and exits when stdin
 * closes. The container therefore stops when skillkit closes stdin, and also when skillkit is killed.
 */
const SUPERVISOR_SCRIPT = [
  `IFS= read -r -d '' command || exit ${KILLED_EXIT_CODE}`,
  `echo '${START_MARKER.trim()}' >&2`,
  `trap 'exit ${KILLED_EXIT_CODE}' USR1`,
  "{ read -r; kill -USR1 $$; } <&0 &>/dev/null &",
  // `trap -` restores SIGINT and SIGQUIT, which bash makes a background job ignore.
  `(trap - INT QUIT; ${ULIMIT_COMMAND}; exec bash -c "$command") </dev/null &`,
  "wait $! 2>/dev/null",
  `echo "${EXIT_MARKER}$?" >&2`,
].join("\n");

/** Each command runs in a new engine container, so that none of its processes outlives it. */
export async function runInEngine({ engine, image, user }: EngineImage, job: SandboxJob): Promise<ExecutionResult> {
  const { command, layout, signal } = job;
  ensureContainerFiles(layout, IMAGE_PYTHON, user);
  const name = `skillkit-${randomBytes(8).toString("hex")}`;
  const envAssignments = Object.entries(getLinuxContainerEnv(layout, IMAGE_PYTHON)).map((pair) => pair.join("="));
  const args = [
    ...getRunArguments(engine, user, listMounts(layout)),
    ...["--interactive", "--name", name, "--workdir", WORKING_DIR],
    ...[image, "-i", ...envAssignments, "bash", "--norc", "-c", SUPERVISOR_SCRIPT],
  ];
  // The client is detached so that it does not receive Ctrl-C, which the caller handles. On Windows it is not, because detaching opens a console window.
  const detached = process.platform !== "win32";
  const client = spawnProcess(engine.program, args, { env: engine.processEnv, detached });
  // Write errors are ignored: a client that fails to start closes stdin, and reports the cause on stderr.
  client.stdin.on("error", () => {});
  client.stdin.write(`${command}\0`);

  const removeContainer = () => tryProgram(engine.program, ["rm", "--force", name], engine.processEnv);
  let timer: NodeJS.Timeout | undefined;
  let removal: Promise<unknown> | undefined;
  const stopContainer = () => {
    client.stdin.end();
    // A command can kill the process that monitors stdin, so force-remove the container after the grace period.
    timer ??= setTimeout(() => {
      removal = removeContainer().then(() => client.kill("SIGKILL"));
    }, STOP_GRACE_PERIOD_MS);
  };
  signal.addEventListener("abort", stopContainer);
  try {
    const [[clientExitCode], stdout, rawStderr] = await Promise.all([
      once(client, "close"),
      readLimitedStream(client.stdout, stopContainer),
      readLimitedStream(client.stderr, stopContainer, MAX_STREAM_BYTES + MAX_ENGINE_MESSAGE_BYTES),
    ]);
    // A killed client leaves its container behind, possibly one that was still being created.
    if (clientExitCode === null) await removeContainer();
    const { started, stderr, exitCode } = parseStderr(rawStderr);
    const wasStopped = timer !== undefined;
    if (exitCode === undefined && !wasStopped)
      throw started
        ? createEngineError(engine, "container exited before its command had finished")
        : createEngineError(engine, `could not start a container: ${findErrorLine(String(rawStderr)) ?? "no message"}`);
    const overflowed = Math.max(stdout.length, stderr.length) > MAX_STREAM_BYTES;
    return { stdout, stderr, exitCode: exitCode ?? KILLED_EXIT_CODE, overflowed };
  } finally {
    signal.removeEventListener("abort", stopContainer);
    clearTimeout(timer);
    client.stdin.destroy();
    await removal;
  }
}

/** Separates the command's stderr from what the engine and the supervisor wrote there. */
function parseStderr(rawStderr: Buffer): { started: boolean; stderr: Buffer; exitCode?: number } {
  const start = rawStderr.indexOf(START_MARKER);
  if (start === -1) return { started: false, stderr: Buffer.alloc(0) };
  const stderr = rawStderr.subarray(start + START_MARKER.length);
  const end = stderr.lastIndexOf(EXIT_MARKER);
  const [, code] = /^(\d+)\n/.exec(end === -1 ? "" : String(stderr.subarray(end + EXIT_MARKER.length))) ?? [];
  if (code === undefined) return { started: true, stderr };
  return { started: true, stderr: stderr.subarray(0, end), exitCode: Number(code) };
}

function createEngineError({ name }: Engine, reason: string): SkillkitError {
  return new SkillkitError("sandbox-unavailable", `${name} ${reason}`, { help: `check that \`${name} run\` works` });
}
