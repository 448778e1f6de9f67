import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { type CliResult, type Env, NODE_FLAGS, startInPool } from "./cli-pool.js";

export type { Env };

export const CLI_PATH = fileURLToPath(new URL("../../dist/cli/launch.cjs", import.meta.url));

const toArgv = (args: string | string[]) => (typeof args === "string" ? args.split(" ") : args);

/** Starts the built CLI in a new process, for tests of launch, signals and stdin. A string `args` is split at spaces. */
export function startCli(cwd: string, args: string | string[], env: Env = {}) {
  const child = spawn(process.execPath, [...NODE_FLAGS, CLI_PATH, ...toArgv(args)], {
    cwd,
    env: { ...process.env, ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const done = once(child, "close").then(([code]): CliResult => ({ code, ...output }));
  return { child, output, done };
}

/** Like `startCli`, but in a reused process. Use `child` only until `done` resolves. */
export const startPooledCli = (cwd: string, args: string | string[], env: Env = {}) =>
  startInPool(resolve(cwd), toArgv(args), { ...process.env, ...env });

/** Runs the built CLI to completion in a reused process. */
export const runCli = (cwd: string, args: string | string[], env: Env = {}) => startPooledCli(cwd, args, env).done;

/** Runs the CLI with `--json`, and returns the document's fields and the exit `code`. */
export async function runCliJson(cwd: string, args: string | string[], env: Env = {}) {
  const result = await runCli(cwd, [...toArgv(args), "--json"], env);
  return { ...JSON.parse(result.stdout), code: result.code };
}
