import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { SkillkitError } from "../../base/error.js";
import type { Engine } from "../drivers/engine/engine.js";
import { probeEngine } from "../drivers/engine/probe.js";
import { tryProgram } from "../programs.js";
import { isProbeFailure } from "../sandbox.js";
import { type Installer, runInstaller } from "./installer.js";
import { computeRecipeDigest, getContainerfilePath } from "./recipe.js";

const REPOSITORY = "localhost/skillkit-sandbox";

/** Builds the image for Docker or Podman. The engine tags an image only after the build is complete. */
export function createImageInstaller(engine: Engine, base: string, platform: string): Installer {
  const { name, program, processEnv } = engine;
  const tag = createHash("sha256")
    .update(`${computeRecipeDigest(name)} ${base}`)
    .digest("hex")
    .slice(0, 12);
  const image = `${REPOSITORY}:${tag}`;
  return {
    kind: name,
    getProgram: () => program,
    base,
    platform,
    async install(packages, progress) {
      const file = getContainerfilePath();
      const buildArgs = [`BASE=${base}`, `PACKAGES=${packages.join(" ")}`].flatMap((value) => ["--build-arg", value]);
      const args = ["build", "--force-rm", "--file", file, "--tag", image, ...buildArgs, dirname(file)];
      await runInstaller(program, args, processEnv, progress);
      return image;
    },
    async open(location) {
      const sandbox = await probeEngine(engine, location);
      if (isProbeFailure(sandbox)) throw new SkillkitError("setup-failed", sandbox.reason, { help: sandbox.help });
      return sandbox;
    },
    async cleanUp(activeLocation, previousMarker) {
      const previousImage = previousMarker?.location;
      // `rmi` fails, harmlessly, while a container is still running on the previous image.
      if (previousImage !== activeLocation && previousImage?.startsWith(`${REPOSITORY}:`))
        await tryProgram(program, ["rmi", previousImage], processEnv);
    },
  };
}
