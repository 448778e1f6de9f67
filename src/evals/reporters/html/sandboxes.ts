import { API_PYTHON, isApiPython, type SandboxInfo } from "../../../platform/sandbox-info.js";
import type { TestResult } from "../../results/result.js";

/** Example: `bubblewrap, with Python 3.11.7`. */
export function describeSandbox({ name, python }: SandboxInfo): string {
  if (name === "target") return "the target's container";
  return python === null ? name : `${name}, with Python ${python}`;
}

/** Returns a sentence that names the sandbox of the script cases, or undefined if none ran. */
export function formatSandboxNote(results: readonly TestResult[]): string | undefined {
  const sandbox = results.find(({ kind, sandbox }) => kind === "script" && sandbox)?.sandbox;
  return sandbox ? `Script cases ran in ${describeSandbox(sandbox)}.` : undefined;
}

/** Returns a warning if a run passed on a different Python version from the API container's. */
export function formatPythonVersionWarning(results: readonly TestResult[]): string | undefined {
  const python = results
    .map(({ status, sandbox }) => (status === "passed" ? sandbox?.python : undefined))
    .find((version) => version && !isApiPython(version));
  return python ? `These passes are on Python ${python}, and the API's container has ${API_PYTHON}.` : undefined;
}
