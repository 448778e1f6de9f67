import type { ProcessEnv } from "../base/context.js";
import { SkillkitError } from "../base/error.js";
import { type Hint, hint, suggestCommand } from "../base/hint.js";
import { suggestAlternatives } from "../base/suggest.js";
import {
  type Bubblewrap,
  createSystemPythonSandbox,
  probeBubblewrap,
  probePython,
} from "./drivers/bubblewrap/probe.js";
import { createInvalidPythonError, getCondaPython, resolveNamedPython } from "./drivers/bubblewrap/python.js";
import { ENGINES, findEngine } from "./drivers/engine/engine.js";
import { probeEngine } from "./drivers/engine/probe.js";
import { runInJustBash } from "./drivers/just-bash/run.js";
import { type EngineName, isProbeFailure, type ProbeFailure, type Sandbox } from "./sandbox.js";
import { getSandboxCacheDirectory, readMarker, type SetupMarker } from "./setup/marker.js";
import { computeRecipeDigest, type SetupKind } from "./setup/recipe.js";

const SANDBOX_KINDS: readonly Sandbox["kind"][] = ["bubblewrap", ...ENGINES, "just-bash"];
const JUST_BASH_PYTHON_VERSION = "3.13.2";
const SETUP_COMMAND = suggestCommand("sandbox", "setup");

type Markers = Record<SetupKind, SetupMarker | undefined>;

const detectionCache = new Map<string, Promise<Sandbox>>();

/** Selects the sandbox for commands. The fallback is the bundled just-bash, so this fails only if a requested sandbox is unavailable. */
export async function detectSandbox(processEnv: ProcessEnv): Promise<Sandbox> {
  const cacheRoot = getSandboxCacheDirectory(processEnv);
  const markers: Markers = {
    bubblewrap: readMarker(cacheRoot, "bubblewrap"),
    docker: readMarker(cacheRoot, "docker"),
    podman: readMarker(cacheRoot, "podman"),
  };
  // Probes start real processes, so the result is cached. The key includes `markers`, so that `--watch` detects a new setup.
  const key = JSON.stringify([processEnv, markers]);
  const sandbox = detectionCache.get(key) ?? selectSandbox({ ...processEnv }, markers);
  detectionCache.set(key, sandbox);
  sandbox.catch(() => detectionCache.delete(key));
  return sandbox;
}

export function readForcedSandboxKind(processEnv: ProcessEnv): Sandbox["kind"] | undefined {
  const value = processEnv.SKILLKIT_SANDBOX;
  if (!value) return undefined;
  const kind = SANDBOX_KINDS.find((candidate) => candidate === value);
  if (kind) return kind;
  throw new SkillkitError("usage", `SKILLKIT_SANDBOX is "${value}", which is not a known sandbox`, {
    help: suggestAlternatives(value, SANDBOX_KINDS) ?? `set it to one of ${SANDBOX_KINDS.join(", ")}`,
  });
}

async function selectSandbox(processEnv: ProcessEnv, markers: Markers): Promise<Sandbox> {
  const requestedKind = readForcedSandboxKind(processEnv);
  if (processEnv.SKILLKIT_PYTHON)
    return createNamedPythonSandbox(processEnv.SKILLKIT_PYTHON, requestedKind, processEnv);
  if (requestedKind === "just-bash")
    return createJustBashSandbox({ reason: "SKILLKIT_SANDBOX is just-bash", help: "unset it" });
  if (requestedKind === "docker" || requestedKind === "podman") {
    const sandbox = await createEngineSandbox(requestedKind, markers[requestedKind], processEnv);
    return isProbeFailure(sandbox)
      ? throwSandboxUnavailable(sandbox, hint`run ${SETUP_COMMAND}, or unset SKILLKIT_SANDBOX`)
      : sandbox;
  }

  const bubblewrap = await probeBubblewrap(processEnv);
  const sandbox = isProbeFailure(bubblewrap)
    ? bubblewrap
    : await createBubblewrapSandbox(bubblewrap, markers.bubblewrap);
  if (!isProbeFailure(sandbox)) return sandbox;
  if (requestedKind)
    return throwSandboxUnavailable(sandbox, "on Linux, install bubblewrap and python3; or unset SKILLKIT_SANDBOX");

  const failureReasons = [sandbox.reason];
  for (const name of ENGINES.filter((engine) => markers[engine])) {
    const engineSandbox = await createEngineSandbox(name, markers[name], processEnv);
    if (!isProbeFailure(engineSandbox)) return engineSandbox;
    failureReasons.push(engineSandbox.reason);
  }
  return createJustBashSandbox({ ...sandbox, reason: failureReasons.join(", and ") });
}

/** Throws on any failure: if SKILLKIT_PYTHON is set, falling back to a different Python would be wrong. */
async function createNamedPythonSandbox(
  value: string,
  requestedKind: string | undefined,
  processEnv: ProcessEnv,
): Promise<Sandbox> {
  if (requestedKind !== undefined && requestedKind !== "bubblewrap") {
    throw createInvalidPythonError(
      value,
      `requires the bubblewrap sandbox, but SKILLKIT_SANDBOX is ${requestedKind}`,
      "unset SKILLKIT_PYTHON or SKILLKIT_SANDBOX",
    );
  }
  const bubblewrap = await probeBubblewrap(processEnv);
  if (isProbeFailure(bubblewrap)) {
    throw createInvalidPythonError(
      value,
      `requires the bubblewrap sandbox, but ${bubblewrap.reason}`,
      bubblewrap.help ?? "unset SKILLKIT_PYTHON",
    );
  }
  const sandbox = await probePython(bubblewrap, await resolveNamedPython(value, processEnv), "SKILLKIT_PYTHON");
  if (isProbeFailure(sandbox)) throw createInvalidPythonError(value, sandbox.reason);
  return sandbox;
}

async function createBubblewrapSandbox(
  bubblewrap: Bubblewrap,
  marker: SetupMarker | undefined,
): Promise<Sandbox | ProbeFailure> {
  if (marker === undefined) return createSystemPythonSandbox(bubblewrap);
  const sandbox = await probePython(bubblewrap, getCondaPython(marker.location), "setup");
  if (isProbeFailure(sandbox))
    throwSandboxUnavailable(
      { reason: `the Python in ${marker.location} ${sandbox.reason}` },
      hint`run ${SETUP_COMMAND}`,
    );
  return addSetupState(sandbox, marker, "bubblewrap");
}

async function createEngineSandbox(
  name: EngineName,
  marker: SetupMarker | undefined,
  processEnv: ProcessEnv,
): Promise<Sandbox | ProbeFailure> {
  const engine = findEngine(name, processEnv);
  if (engine === undefined) return { reason: `${name} is not installed`, help: `install ${name}` };
  if (marker === undefined) return { reason: `the image for ${name} has not been built` };
  const sandbox = await probeEngine(engine, marker.location);
  return isProbeFailure(sandbox) ? sandbox : addSetupState(sandbox, marker, name);
}

function addSetupState(sandbox: Sandbox, { recipe, omittedLibraries }: SetupMarker, kind: SetupKind): Sandbox {
  return { ...sandbox, isOutdated: recipe !== computeRecipeDigest(kind), omittedLibraries };
}

function createJustBashSandbox(fallback: ProbeFailure): Sandbox {
  return {
    kind: "just-bash",
    pythonVersion: JUST_BASH_PYTHON_VERSION,
    pythonSource: "built-in",
    fallback,
    run: runInJustBash,
  };
}

function throwSandboxUnavailable({ reason, help }: ProbeFailure, defaultHelp: Hint): never {
  throw new SkillkitError("sandbox-unavailable", `there is no sandbox to run commands in: ${reason}`, {
    help: help ?? defaultHelp,
  });
}
