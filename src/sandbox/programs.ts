import type { ProcessEnv } from "../base/context.js";
import { runProcess } from "../base/process.js";

// Helpers for running the host programs that the drivers use.

/** Long enough for the virtual machine of Docker or Podman to resume from sleep. */
const PROBE_TIMEOUT_MS = 60_000;

/** Runs a short command. If it fails, `failure` is a one-line reason. */
export async function tryProgram(
  program: string,
  args: readonly string[],
  env: ProcessEnv,
): Promise<{ stdout: string; failure?: string }> {
  const result = await runProcess(program, args, { env, timeoutMs: PROBE_TIMEOUT_MS });
  const stdout = result.stdout.toString();
  if (result.exitCode === 0) return { stdout };
  if (result.timedOut) return { stdout, failure: "it timed out after 60 s" };
  const failure = findErrorLine(result.stderr.toString()) ?? result.error?.message ?? "it failed with no message";
  return { stdout, failure };
}

/** Returns the line of `stderr` that states the cause. Docker and Podman surround it with warnings and tips. */
export function findErrorLine(stderr: string): string | undefined {
  const lines = stderr.split(/\r?\n/).filter((line) => line.trim() !== "");
  return (lines.find((line) => /^(?:docker: |error\b)/i.test(line)) ?? lines[0])?.trim();
}
