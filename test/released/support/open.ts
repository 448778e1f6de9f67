import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { startPooledCli } from "../../support/cli.js";
import { openHarness } from "./harness.mjs";

export const PACKAGE_ROOT = fileURLToPath(new URL("../../..", import.meta.url));

/** Opens a copy of the project that `version` wrote, in a harness that runs the current CLI. */
export async function openReleasedProject(version: string, fixture?: string) {
  const harness = await openHarness(startPooledCli, version, fixture);
  onTestFinished(harness.close);
  return harness;
}
