import type { SandboxInfo } from "../platform/sandbox-info.js";
import type { ExecutionResult, SandboxJob } from "./execution.js";

export type EngineName = "docker" | "podman";

/** A driver that passed its probe on this machine, and the Python that it runs. */
export interface Sandbox {
  kind: Exclude<SandboxInfo["name"], "target">;
  pythonVersion: string;
  /** `setup` is the Python that `skillkit sandbox setup` installed. `built-in` is the system's Python, or just-bash's. */
  pythonSource: "SKILLKIT_PYTHON" | "setup" | "built-in";
  /** Whether `sandbox setup` installed this sandbox from a different package list than this skillkit version would use. */
  isOutdated?: boolean;
  /** The pip names of the libraries that setup omitted, because conda-forge has no build for the platform. */
  omittedLibraries?: readonly string[];
  /** The reason for falling back to just-bash. */
  fallback?: ProbeFailure;
  run(job: SandboxJob): Promise<ExecutionResult>;
}

/** Why a driver cannot be used. */
export interface ProbeFailure {
  /** A clause to embed in an error message, such as "bubblewrap is not installed". */
  reason: string;
  /** Set if there is a specific fix. */
  help?: string;
}

export function isProbeFailure(result: object): result is ProbeFailure {
  return "reason" in result;
}
