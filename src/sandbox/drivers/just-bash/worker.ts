// Entry point of the worker thread that run.ts starts. The build bundles it with just-bash, separately from the rest of skillkit.
import { parentPort, workerData } from "node:worker_threads";
import { runShell } from "./shell.js";

void runShell(workerData).then((result) => parentPort?.postMessage(result));
