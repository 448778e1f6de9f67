// Loading the CLI costs several times more than a typical command, so commands run in processes that are reused.
// A process runs one command at a time, with real stdout and stderr pipes, and keeps its loaded modules between commands.
import { type ChildProcess, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

const WORKER_PATH = fileURLToPath(new URL("cli-worker.mjs", import.meta.url));
const MAX_IDLE_WORKERS = 4;
/** Variables that Node reads only when it starts. */
const STARTUP_VARIABLE = /^(NODE_|TZ$|LANG|LC_)/;

/** Stops Node from optimising its HTTP parser's WebAssembly in the background, which only slows a short run. */
export const NODE_FLAGS = ["--liftoff-only"];

export type Env = Record<string, string | undefined>;

export interface CliResult {
  /** Null if a signal ended the process. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Least recently used first. */
const idleWorkers: { child: ChildProcess; startupKey: string }[] = [];

/** Starts the built CLI in a pooled process. `env` is its entire environment. */
export function startInPool(cwd: string, argv: string[], env: Env) {
  const startupVariables = Object.entries(env).filter(([name, value]) => value && STARTUP_VARIABLE.test(name));
  const startupKey = JSON.stringify(startupVariables.sort());
  const child = acquireWorker(startupKey, env);
  const endMarker = randomUUID();
  const output = { stdout: "", stderr: "" };
  let isRunning = true;
  onTestFinished(() => void (isRunning && child.kill("SIGKILL")));

  const readUntilMarker = (name: "stdout" | "stderr") =>
    new Promise<number>((resolve) =>
      child[name].on("data", (text) => {
        output[name] += text;
        const [, exitCode] = new RegExp(`${endMarker}(\\d+)\n$`).exec(output[name].slice(-64)) ?? [];
        if (exitCode === undefined) return;
        output[name] = output[name].slice(0, output[name].lastIndexOf(endMarker));
        resolve(Number(exitCode));
      }),
    );
  const done = new Promise<CliResult>((resolve) => {
    child.on("close", (code) => resolve({ code, ...output }));
    void Promise.all([readUntilMarker("stdout"), readUntilMarker("stderr")]).then(([code]) => {
      isRunning = false;
      releaseWorker(child, startupKey);
      resolve({ code, ...output });
    });
  });
  child.send({ argv, cwd, env, endMarker });
  return { child, output, done };
}

function acquireWorker(startupKey: string, env: Env): ChildProcess {
  const index = idleWorkers.findLastIndex((worker) => worker.startupKey === startupKey && worker.child.connected);
  if (index >= 0) return idleWorkers.splice(index, 1)[0].child;
  const child = fork(WORKER_PATH, { env, execArgv: NODE_FLAGS, silent: true });
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8");
  // An idle worker must not keep this process alive. It exits when its IPC channel closes.
  for (const handle of [child, child.channel, ...(child.stdio.slice(0, 3) as Socket[])]) handle.unref();
  return child;
}

function releaseWorker(child: ChildProcess, startupKey: string): void {
  child.removeAllListeners("close");
  for (const stream of [child.stdout, child.stderr]) stream.removeAllListeners("data");
  idleWorkers.push({ child, startupKey });
  if (idleWorkers.length > MAX_IDLE_WORKERS) idleWorkers.shift().child.kill("SIGKILL");
}
