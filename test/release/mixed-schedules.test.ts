import fc from "fast-check";
import { expect, test } from "vitest";
import { installSkills } from "../../src/operations/install.js";
import { rollBackSkills } from "../../src/operations/move-pins.js";
import { pruneTarget } from "../../src/operations/prune.js";
import { publishSkills } from "../../src/operations/publish.js";
import { createSkillMd, createTempDirectory, readJson, readText } from "../support/directory.js";
import { FaultyApi, faultArbitrary } from "../support/faulty-api.js";
import { createTestProject, LOCKFILE } from "../support/project.js";
import { getMountedVersion } from "../support/runtime.js";
import { API_KEY } from "../support/server.js";
import {
  createClaudeCodeSkillMd,
  createShipConfig,
  initGitProject,
  SHIP_BOTH,
  SHIP_CLAUDE_CODE,
} from "../support/ship.js";

const NAMES = ["pr", "tea"];
const SEED = Number(process.env.CONVERGENCE_SEED ?? 1000);
const SCHEDULE_COUNT = Math.ceil(Number(process.env.CONVERGENCE_SCHEDULES ?? 60) / 20);

const skillStateArbitrary = fc.record({
  body: fc.constantFrom("One.", "Two."),
  model: fc.constantFrom("opus", "haiku"),
  ship: fc.constantFrom(SHIP_CLAUDE_CODE, SHIP_BOTH, SHIP_BOTH),
});
const stepArbitrary = fc.record({
  op: fc.constantFrom("publish", "publish", "publish", "rollback", "prune"),
  forms: fc.record({ pr: skillStateArbitrary, tea: skillStateArbitrary }),
  name: fc.constantFrom(...NAMES),
  faults: fc.array(faultArbitrary, { maxLength: 5 }),
});

test("with API faults and changes of keys and `ship`, each surface gets the last released or restored content", async () => {
  const coveredOutcomes = new Set<string>();
  for (const steps of fc.sample(fc.array(stepArbitrary, { minLength: 8, maxLength: 8 }), {
    seed: SEED,
    numRuns: SCHEDULE_COUNT,
  })) {
    const testProject = initGitProject(
      createTestProject(createTempDirectory(), {
        ANTHROPIC_API_KEY: API_KEY,
        SKILLKIT_SETTLE_SECONDS: "0.05",
        GITHUB_ACTOR: "ci",
      }),
    );
    const api = new FaultyApi(createTempDirectory(), () => {});
    const call = (operation, options) =>
      testProject.call(
        (context, operationOptions) =>
          operation({ ...context, fetch: (url, init) => api.fetch(url, init) }, operationOptions),
        options,
      );
    /** The skill state that each version id was published from. */
    const stateByVersionId = new Map();
    const pinnedStates = new Map();

    for (const { op, forms, name, faults } of steps) {
      const files = NAMES.map((skillName) => [
        `skills/${skillName}/SKILL.md`,
        createClaudeCodeSkillMd(skillName, forms[skillName].body, forms[skillName].model),
      ]);
      testProject.commitFiles({
        ...Object.fromEntries(files),
        ...createShipConfig({ pr: forms.pr.ship, tea: forms.tea.ship }),
      });
      api.faults = [...faults];
      api.beginStep([]);
      const options = {
        publish: { pin: "production", allowDrift: true },
        // A hold would block every later publish in the schedule.
        rollback: { skills: [name], hold: false },
        prune: { olderThan: "0h", yes: true },
      };
      const { pins = [], results = [] } = await call(
        { publish: publishSkills, rollback: rollBackSkills, prune: pruneTarget }[op],
        options[op],
      );
      await api.endStep();
      api.faults = [];
      api.beginStep([]);
      for (const { action, store } of op === "publish" ? results : []) coveredOutcomes.add(`${action} in ${store}`);
      for (const { skill, outcome, to } of pins.filter(({ outcome }) => outcome !== "held")) {
        if (op === "publish") stateByVersionId.set(to.id, forms[skill]);
        pinnedStates.set(skill, stateByVersionId.get(to.id));
        coveredOutcomes.add(outcome);
      }
      if (pinnedStates.size === 0) continue;

      const to = createTempDirectory();
      expect((await call(installSkills, { to })).error).toBeUndefined();
      for (const [skill, { body, model, ship }] of pinnedStates) {
        expect(readText(to, `${skill}/SKILL.md`)).toBe(createClaudeCodeSkillMd(skill, body, model));
        const mounted = api.versions.get(getMountedVersion(readJson(testProject.dir, LOCKFILE), skill, "production"));
        expect(mounted && !mounted.deleted && mounted.text).toBe(
          ship.includes("api") ? createSkillMd(skill, body) : undefined,
        );
      }
    }
  }
  expect([...coveredOutcomes]).toEqual(expect.arrayContaining(["updated in git", "updated in api", "rolled-back"]));
});
