import { machine } from "node:os";
import type { ProcessEnv } from "../../base/context.js";

// Packages are installed for a conda platform, such as `linux-64`. It is always Linux: macOS and Windows use an image.

const CONDA_ARCHITECTURES: Record<string, string> = { x86_64: "64", amd64: "64", arm64: "aarch64" };

/** The platform that a conda package manager on this Linux host solves for. */
export function getHostPlatform(processEnv: ProcessEnv): string {
  return processEnv.CONDA_SUBDIR || toCondaPlatform(machine());
}

/**
 * The platform of the images that Docker or Podman builds, from the output of its `info` command. It can differ from
 * this process's: Node may be an x64 build under Rosetta, and DOCKER_DEFAULT_PLATFORM selects emulation.
 */
export function getEnginePlatform(infoOutput: string, processEnv: ProcessEnv): string {
  const architecture =
    processEnv.DOCKER_DEFAULT_PLATFORM?.split("/")[1] ?? /^\s*(?:Architecture|arch): (\w+)/m.exec(infoOutput)?.[1];
  return toCondaPlatform(architecture ?? machine());
}

function toCondaPlatform(architecture: string): string {
  return `linux-${CONDA_ARCHITECTURES[architecture] ?? architecture}`;
}
