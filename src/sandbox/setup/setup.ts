import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ProcessEnv } from "../../base/context.js";
import { createInterruptedError, SkillkitError } from "../../base/error.js";
import { acquireLock } from "../../base/lock.js";
import { PROGRAMS } from "../../platform/inventory.js";
import { API_PYTHON, isApiPython } from "../../platform/sandbox-info.js";
import { findMissingDependencies } from "../dependency-check.js";
import { chooseInstaller } from "./choose-installer.js";
import type { Installer, ProgressOptions } from "./installer.js";
import { assertMarkerVersionSupported, getSandboxCacheDirectory, readMarker, writeMarker } from "./marker.js";
import {
  CONDA_CHANNEL,
  computeRecipeDigest,
  DISK_BYTES,
  DOWNLOAD_BYTES,
  getOmittedLibraries,
  listLibraries,
  listPackages,
  type SetupKind,
} from "./recipe.js";

/** What a setup would download, and why. */
export interface SetupPlan {
  /** `outdated`: the inventory or the base image has changed. `damaged`: the installation no longer works. */
  reason: "missing" | "outdated" | "damaged";
  /** The program that downloads: micromamba, mamba, conda, docker or podman. */
  installer: string;
  /** The base image, which is pulled unless the engine already has it. Null for bubblewrap. */
  base: string | null;
  channel: string;
  packages: string[];
  /** Both sizes are estimates. */
  downloadBytes: number;
  diskBytes: number;
}

export interface SetupOutcome {
  status: "installed" | "unchanged" | "planned";
  sandbox: SetupKind;
  cache: string;
  /** The environment's directory or the image's name. `location` and `python` are null if `status` is `planned`. */
  location: string | null;
  python: string | null;
  /** The conda platform, such as `linux-aarch64`. */
  platform: string;
  /** The libraries that conda-forge has no build of for `platform`. */
  omittedLibraries: string[];
  /** Null if `status` is `unchanged`. */
  plan: SetupPlan | null;
}

export type SetupStep = "waiting" | "installing" | "checking";

export interface SetupOptions extends ProgressOptions {
  base?: string;
  dryRun?: boolean;
  /** Called before anything is downloaded. Throw to cancel the setup. */
  confirm(plan: SetupPlan): Promise<void>;
  onStep?(step: SetupStep): void;
}

interface Installation {
  location: string;
  python: string;
}

/** Installs Python 3.11 with the inventory's libraries and programs, unless a valid installation exists. */
export async function setupSandbox(processEnv: ProcessEnv, options: SetupOptions): Promise<SetupOutcome> {
  const cache = getSandboxCacheDirectory(processEnv);
  const installer = await chooseInstaller(processEnv, cache, options.base);
  const { kind, platform } = installer;
  const commonFields = { sandbox: kind, cache, platform, omittedLibraries: getOmittedLibraries(platform) };
  const state = await inspectInstallation(installer, cache, options);
  if (typeof state !== "string") return { status: "unchanged", ...commonFields, ...state, plan: null };

  const plan = createPlan(installer, state);
  if (options.dryRun) return { status: "planned", ...commonFields, location: null, python: null, plan };
  await options.confirm(plan);

  mkdirSync(cache, { recursive: true });
  const onWait = () => options.onStep?.("waiting");
  const lockFile = join(cache, `${kind}.lock`);
  const releaseLock = await acquireLock(lockFile, cache, { signal: options.signal, onWait, timeoutMs: Infinity });
  try {
    // Another setup may have finished while this one waited.
    const currentState = await inspectInstallation(installer, cache, options);
    if (typeof currentState !== "string") return { status: "unchanged", ...commonFields, ...currentState, plan: null };
    return { status: "installed", ...commonFields, ...(await installAndVerify(installer, cache, options)), plan };
  } finally {
    releaseLock();
  }
}

async function inspectInstallation(
  installer: Installer,
  cache: string,
  options: ProgressOptions,
): Promise<Installation | SetupPlan["reason"]> {
  assertMarkerVersionSupported(cache, installer.kind);
  const marker = readMarker(cache, installer.kind);
  if (marker === undefined) return "missing";
  if (marker.recipe !== computeRecipeDigest(installer.kind) || marker.base !== installer.base) return "outdated";
  if (!isDeepStrictEqual(marker.omittedLibraries, getOmittedLibraries(installer.platform))) return "outdated";
  try {
    return await verifyInstallation(installer, marker.location, options);
  } catch (error) {
    if (options.signal?.aborted || !(error instanceof SkillkitError)) throw error;
    return "damaged";
  }
}

/** The previous installation stays active until the new one has been verified. */
async function installAndVerify(installer: Installer, cache: string, options: SetupOptions): Promise<Installation> {
  const { kind, base } = installer;
  const omittedLibraries = getOmittedLibraries(installer.platform);
  const previousMarker = readMarker(cache, kind);
  await installer.cleanUp(previousMarker?.location);
  try {
    options.onStep?.("installing");
    const location = await installer.install(listPackages(omittedLibraries), options);
    options.onStep?.("checking");
    const installation = await verifyInstallation(installer, location, options);
    writeMarker(cache, kind, { recipe: computeRecipeDigest(kind), location, base, omittedLibraries });
    return installation;
  } finally {
    await installer.cleanUp(readMarker(cache, kind)?.location, previousMarker);
  }
}

/** Imports every library and locates every program, inside the sandbox. */
async function verifyInstallation(
  installer: Installer,
  location: string,
  { signal }: ProgressOptions,
): Promise<Installation> {
  const sandbox = await installer.open(location);
  const python = sandbox.pythonVersion;
  if (!isApiPython(python))
    throw new SkillkitError("setup-failed", `setup installed Python ${python}, expected ${API_PYTHON}`);
  const expected = {
    modules: listLibraries(getOmittedLibraries(installer.platform)).flatMap(({ modules }) => modules),
    programs: PROGRAMS.filter(({ conda }) => conda).map(({ name }) => name),
    nodePackages: [],
  };
  const { modules, programs } = await findMissingDependencies(sandbox, expected, signal).catch((error) => {
    throw signal?.aborted ? createInterruptedError() : error;
  });
  if (modules.length + programs.length === 0) return { location, python };
  throw new SkillkitError("setup-failed", `the new installation is missing ${[...modules, ...programs].join(", ")}`, {
    help: "run the command again; nothing was set up",
  });
}

function createPlan(installer: Installer, reason: SetupPlan["reason"]): SetupPlan {
  return {
    reason,
    installer: basename(installer.getProgram(), ".exe"),
    base: installer.base ?? null,
    channel: CONDA_CHANNEL,
    packages: listPackages(getOmittedLibraries(installer.platform)),
    downloadBytes: DOWNLOAD_BYTES,
    diskBytes: DISK_BYTES,
  };
}
