import type { ProcessEnv } from "../../base/context.js";
import { SkillkitError } from "../../base/error.js";
import { readForcedSandboxKind } from "../detect.js";
import { probeBubblewrap } from "../drivers/bubblewrap/probe.js";
import { ENGINES, findEngine } from "../drivers/engine/engine.js";
import { tryProgram } from "../programs.js";
import { type EngineName, isProbeFailure } from "../sandbox.js";
import { createCondaInstaller } from "./conda.js";
import { createImageInstaller } from "./image.js";
import type { Installer } from "./installer.js";
import { readMarker } from "./marker.js";
import { getEnginePlatform } from "./platform.js";
import { readDefaultBaseImage } from "./recipe.js";

/** Returns the installer for the sandbox that `detectSandbox` would select after the setup. */
export async function chooseInstaller(
  processEnv: ProcessEnv,
  cacheRoot: string,
  baseImage?: string,
): Promise<Installer> {
  const requestedKind = readForcedSandboxKind(processEnv);
  if (requestedKind === "just-bash") {
    throw new SkillkitError("usage", "SKILLKIT_SANDBOX is just-bash, which does not support installing libraries", {
      help: "unset it",
    });
  }
  if (baseImage !== undefined && !/^\w[\w.:/@-]*$/.test(baseImage)) {
    throw new SkillkitError("usage", `--base "${baseImage}" is not a valid image name`);
  }
  const failureReasons: string[] = [];
  const helpTexts: string[] = [];
  if (requestedKind === undefined || requestedKind === "bubblewrap") {
    const bubblewrap = await probeBubblewrap(processEnv);
    if (!isProbeFailure(bubblewrap)) {
      if (baseImage === undefined) return createCondaInstaller(bubblewrap, cacheRoot, processEnv);
      throw new SkillkitError("usage", "--base applies only to Docker and Podman, but the sandbox is bubblewrap", {
        help: "omit --base, or set SKILLKIT_SANDBOX to docker or podman",
      });
    }
    failureReasons.push(bubblewrap.reason);
    if (bubblewrap.help) helpTexts.push(bubblewrap.help);
  }

  const engineNames = ENGINES.filter((name) => requestedKind === undefined || name === requestedKind);
  // Prefer an engine that is already set up, so that a second setup does not also build for the other engine.
  for (const name of engineNames.toSorted(
    (a, b) => Number(!readMarker(cacheRoot, a)) - Number(!readMarker(cacheRoot, b)),
  )) {
    const engineInfo = await queryEngineInfo(name, processEnv);
    if (typeof engineInfo === "string") failureReasons.push(engineInfo);
    else
      return createImageInstaller(
        engineInfo.engine,
        baseImage ?? readMarker(cacheRoot, name)?.base ?? readDefaultBaseImage(),
        engineInfo.platform,
      );
  }
  helpTexts.push(
    requestedKind === "bubblewrap" ? "unset SKILLKIT_SANDBOX" : `install and start ${engineNames.join(" or ")}`,
  );
  throw new SkillkitError("sandbox-unavailable", `there is no sandbox to set up: ${failureReasons.join("; ")}`, {
    help: helpTexts.join("; or "),
  });
}

/** Runs only `info`, because there is no image yet. `probeEngine` starts a container after the build. */
async function queryEngineInfo(name: EngineName, processEnv: ProcessEnv) {
  const engine = findEngine(name, processEnv);
  if (engine === undefined) return `${name} is not installed`;
  const { stdout, failure } = await tryProgram(engine.program, ["info"], processEnv);
  if (failure !== undefined) return `${name} is not responding (${failure})`;
  return { engine, platform: getEnginePlatform(stdout, name === "docker" ? processEnv : {}) };
}
