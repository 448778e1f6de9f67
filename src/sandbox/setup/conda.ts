import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { ProcessEnv } from "../../base/context.js";
import { SkillkitError } from "../../base/error.js";
import { findProgram, isExecutable } from "../../base/process.js";
import { type Bubblewrap, probePython } from "../drivers/bubblewrap/probe.js";
import { getCondaPython } from "../drivers/bubblewrap/python.js";
import { isProbeFailure } from "../sandbox.js";
import { type Installer, runInstaller } from "./installer.js";
import { getHostPlatform } from "./platform.js";
import { CONDA_CHANNEL } from "./recipe.js";

const PACKAGE_MANAGERS = ["micromamba", "mamba", "conda"];
const MANAGED_DIRECTORY_NAME = /^python-[0-9a-f]{8}(\.downloads)?$/;

/**
 * Installs a conda environment for bubblewrap. An environment is not relocatable, so each attempt uses a new directory.
 * An installer process that outlives a killed setup therefore writes to a directory that is never used.
 */
export function createCondaInstaller(bubblewrap: Bubblewrap, cacheRoot: string, processEnv: ProcessEnv): Installer {
  return {
    kind: "bubblewrap",
    getProgram: () => findPackageManager(processEnv),
    platform: getHostPlatform(processEnv),
    async install(packages, progress) {
      const manager = findPackageManager(processEnv);
      const prefix = join(cacheRoot, `python-${randomBytes(4).toString("hex")}`);
      const downloadDirectory = `${prefix}.downloads`;
      const args = ["create", "--yes", "--prefix", prefix, "--override-channels", "--channel", CONDA_CHANNEL];
      if (basename(manager) === "conda") args.push("--no-default-packages");
      // The download directory is removed after the setup, unless the user sets CONDA_PKGS_DIRS. conda must therefore not create symlinks into it.
      const env = {
        CONDA_PKGS_DIRS: downloadDirectory,
        ...processEnv,
        CONDA_ALWAYS_SOFTLINK: "false",
        CONDA_REGISTER_ENVS: "false",
      };
      await runInstaller(manager, [...args, ...packages], env, progress);
      await tryRemoveDirectory(downloadDirectory);
      return prefix;
    },
    async open(prefix) {
      const sandbox = await probePython(bubblewrap, getCondaPython(prefix), "setup");
      if (isProbeFailure(sandbox)) throw new SkillkitError("setup-failed", `the new Python ${sandbox.reason}`);
      return sandbox;
    },
    async cleanUp(activeLocation) {
      const directories = readdirSync(cacheRoot).filter(
        (name) => MANAGED_DIRECTORY_NAME.test(name) && join(cacheRoot, name) !== activeLocation,
      );
      for (const name of directories) await tryRemoveDirectory(join(cacheRoot, name));
    },
  };
}

/** After shell initialization a package manager is a shell function, and its path is in MAMBA_EXE or CONDA_EXE. */
function findPackageManager(processEnv: ProcessEnv): string {
  const candidates = [
    ...PACKAGE_MANAGERS.map((name) => findProgram(name, processEnv)),
    processEnv.MAMBA_EXE,
    processEnv.CONDA_EXE,
  ];
  const manager = candidates.find((path) => path !== undefined && isExecutable(path));
  if (manager) return manager;
  throw new SkillkitError("setup-failed", "setup needs micromamba, mamba or conda, and none is installed", {
    help: "install micromamba, or set SKILLKIT_SANDBOX to docker or podman to build an image instead",
  });
}

/** Ignores errors: a directory that is still being written to is removed by the next setup. */
async function tryRemoveDirectory(directory: string): Promise<void> {
  await rm(directory, { recursive: true, force: true, maxRetries: 2 }).catch(() => {});
}
