import { describe, expect, test } from "vitest";
import * as skillkit from "../../dist/index.js";
import { REMOVED_RULE_IDS } from "../../src/lint/removed-rules.js";
import { updateBuild } from "../support/build.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createTempDirectory } from "../support/directory.js";
import { requireCapability } from "../support/platform.js";
import { applyDocumentedBreaks } from "./support/documented-breaks.js";
import { findCommandBreakingChanges, readCommands } from "./support/help.mjs";
import { openReleasedProject, PACKAGE_ROOT } from "./support/open.js";
import { compileConsumer, readPackage } from "./support/package.mjs";
import { runScenario } from "./support/scenarios.mjs";
import { findShapeBreakingChanges } from "./support/shape.mjs";
import { listReleases, readInterface } from "./support/stored.mjs";

describe.each(listReleases())("the public interface of %s is preserved", (version) => {
  const releasedInterface = readInterface(version);

  test("commands, arguments and flags, with their choices and defaults", async () => {
    const dir = createTempDirectory();
    const current = await readCommands(
      async (args) => (await runCli(dir, args)).stdout,
      Object.keys(releasedInterface.commands),
    );
    expect(findCommandBreakingChanges(releasedInterface.commands, current)).toEqual([]);
  });

  test("rule ids", async () => {
    const { rules } = await runCliJson(createTempDirectory(), "rules");
    const acceptedIds = [...rules.map(({ id }) => id), ...REMOVED_RULE_IDS];
    expect(releasedInterface.rules.filter((id) => !acceptedIds.includes(id))).toEqual([]);
  });

  test("the package's bin, exports and schemas", async () => {
    const current = await readPackage(PACKAGE_ROOT);
    for (const [kind, names] of Object.entries(releasedInterface.package))
      expect(current[kind], kind).toEqual(expect.arrayContaining(names));
  });

  test("type names and signatures", () => {
    updateBuild("types");
    expect(compileConsumer(PACKAGE_ROOT, releasedInterface.types)).toEqual({ status: 0, stdout: "" });
  });

  test.each(Object.keys(releasedInterface.tour))("JSON fields and exit codes: %s", async (scenario) => {
    if (["failing", "watching"].includes(scenario)) requireCapability("signals");
    const current = await runScenario(scenario, await openReleasedProject(version), skillkit);
    const breakingChanges = Object.entries(releasedInterface.tour[scenario]).flatMap(([step, shape]) =>
      (current[step]
        ? findShapeBreakingChanges(applyDocumentedBreaks(version, scenario, step, shape), current[step])
        : ["the step did not run"]
      ).map((change) => `${step}: ${change}`),
    );
    expect(breakingChanges).toEqual([]);
  });
});
