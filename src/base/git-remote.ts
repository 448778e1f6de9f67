import { once } from "node:events";
import { text } from "node:stream/consumers";
import { isCi, type ProcessEnv } from "./context.js";
import { createInterruptedError, SkillkitError } from "./error.js";
import { spawnProcess } from "./process.js";

const DEFAULT_TIMEOUT_MS = 120_000;
const USES_PROCESS_GROUPS = process.platform !== "win32";

export interface GitCommandContext {
  cwd: string;
  processEnv: ProcessEnv;
  signal?: AbortSignal;
  timeoutMs?: number;
}

/**
 * Runs a git command that may contact a remote, with credential prompts disabled, and returns its stdout. Throws
 * `git-failed` with git's reason if the command fails or times out.
 */
export async function runGitUnattended(context: GitCommandContext, args: string[], input = ""): Promise<string> {
  const { cwd, processEnv, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = context;
  const env = {
    ...processEnv,
    GIT_TERMINAL_PROMPT: "0",
    GCM_INTERACTIVE: "never",
    // In CI, askpass stays enabled because it supplies the job's credentials. Elsewhere it would open a dialog.
    ...(!isCi(processEnv) && { GIT_ASKPASS: "", SSH_ASKPASS_REQUIRE: "never" }),
  };
  const timeout = AbortSignal.timeout(timeoutMs);
  const abortSignal = AbortSignal.any(signal ? [signal, timeout] : [timeout]);
  try {
    abortSignal.throwIfAborted();
    // `detached` starts a new session with no controlling terminal, so ssh cannot prompt for a passphrase or a host key.
    const child = spawnProcess("git", args, { cwd, env, detached: USES_PROCESS_GROUPS });
    child.stdin.on("error", () => {}).end(input);
    const completion = Promise.all([
      once(child, "close", { signal: abortSignal }),
      text(child.stdout),
      text(child.stderr),
    ]);
    const [[exitCode], stdout, stderr] = await completion.catch((error) => {
      if (child.pid !== undefined) terminateProcess(child.pid);
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      throw error;
    });
    if (exitCode === 0) return stdout;
    throw new Error(stderr.trim().split("\n")[0] || `exit code ${exitCode}`);
  } catch (cause) {
    if (signal?.aborted) throw createInterruptedError();
    const reason = timeout.aborted ? `timed out after ${timeoutMs / 1000} s` : (cause as Error).message;
    throw new SkillkitError("git-failed", `\`git ${args[0]}\` failed: ${reason}`, { cause });
  }
}

function terminateProcess(pid: number): void {
  try {
    // SIGTERM lets git remove its lock files. The group includes ssh and any credential helper.
    process.kill(USES_PROCESS_GROUPS ? -pid : pid, "SIGTERM");
  } catch {
    // The process has already exited.
  }
}
