import { readFile } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import { resolvePackagePath } from "../../../base/package.js";
import { type ExecutionResult, KILLED_EXIT_CODE, type SandboxJob } from "../../execution.js";
import { getContainerEnv, listWritableDirs, WORKING_DIR } from "../../layout.js";
import { MAX_STREAM_BYTES } from "../../limits.js";
import type { ShellJob, ShellResult } from "./messages.js";

/** The build output of worker.ts, bundled with just-bash. */
const WORKER_PATH = "dist/just-bash/dist/bundle/chunks/shell.js";

const PYTHON_WASM_PATH = "dist/just-bash/vendor/cpython-emscripten/python.wasm";
const MAX_HEAP_MB = 2048;

declare const WebAssembly: { compile(bytes: Uint8Array): Promise<object> };

/** Holding a compiled module lets V8 share it. Otherwise each Python start recompiles the WebAssembly. */
let compiledPython: Promise<object> | undefined;

/** Runs each command in its own worker thread, because just-bash patches globals and can abort only between statements. */
export async function runInJustBash({ command, layout, signal }: SandboxJob): Promise<ExecutionResult> {
  compiledPython ??= readFile(resolvePackagePath(PYTHON_WASM_PATH)).then((bytes) => WebAssembly.compile(bytes));
  await compiledPython;
  if (signal.aborted)
    return { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0), exitCode: KILLED_EXIT_CODE, overflowed: false };
  const job: ShellJob = {
    command,
    root: layout.root,
    writableDirs: listWritableDirs(layout),
    cwd: WORKING_DIR,
    env: getContainerEnv(layout),
  };
  const worker = new Worker(resolvePackagePath(WORKER_PATH), {
    workerData: job,
    env: {},
    execArgv: [],
    stdout: true,
    stderr: true,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });
  const createKilledResult = (stderr = ""): ShellResult => ({
    stdout: "",
    stderr,
    exitCode: KILLED_EXIT_CODE,
    overflowed: false,
  });
  const terminateWorker = () => worker.terminate();
  signal.addEventListener("abort", terminateWorker);
  const result = await new Promise<ShellResult>((resolve) => {
    worker.on("message", resolve);
    worker.on("error", (error) => resolve(createKilledResult(`just-bash: ${error.message}\n`)));
    worker.on("exit", () => resolve(createKilledResult()));
  });
  signal.removeEventListener("abort", terminateWorker);
  await terminateWorker();

  const stdout = Buffer.from(result.stdout);
  const stderr = Buffer.from(result.stderr);
  const overflowed = result.overflowed || Math.max(stdout.length, stderr.length) > MAX_STREAM_BYTES;
  return { ...result, stdout, stderr, overflowed };
}
