import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { importRemoteSkills } from "../../src/operations/import.js";
import { getReleaseLog } from "../../src/operations/log.js";
import { pinSkill, rollBackSkills, unpinSkill } from "../../src/operations/move-pins.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { publishSkills } from "../../src/operations/publish.js";
import { getStatus } from "../../src/operations/status.js";
import { testSkills as runTests } from "../../src/operations/test.js";
import { createSkillMd, createTempDirectory, readText, writeTree } from "../support/directory.js";
import { createTextReply, startWorkspaceWithModel } from "../support/model.js";
import { countUploads, createTestProject, LOCKFILE } from "../support/project.js";

const RELEASE_OPTIONS = { pin: "production" };
const GATED_CONFIG = { environments: { production: { requireTests: true } } };
const SCRIPT_CASE = { name: "reads", run: "grep -q good /skills/tea/data.txt" };
const PROMPT_CASE = { name: "asks", prompt: "Tea?", expect: { triggered: false, text: { contains: ["yes"] } } };
const USES_LIB_CASE = { name: "uses-lib", run: "grep -q good /skills/lib/data.txt", skills: ["lib"] };
/** With this sandbox every script case ends in an error, so a pass proves that no script was run. */
const NO_SANDBOX = { SKILLKIT_SANDBOX: "podman", PATH: "" };

const createCases = (...cases: object[]) => ({ "skills/tea/evals/cases.yaml": JSON.stringify({ cases }) });
const createData = (skill: string, text: string) => ({ [`skills/${skill}/data.txt`]: `${text}\n` });

/** The skills tea and lib on a loopback workspace. The model returns `answers` in order, then repeats the last one. */
async function createProject(cases: object[], config?: object) {
  const api = await startWorkspaceWithModel();
  const setAnswers = (...answers: string[]) => {
    api.model.behaviour = () => {
      const answer = answers.length > 1 ? answers.shift() : answers[0];
      return createTextReply(answer, answer === "refusal" ? "refusal" : "end_turn");
    };
  };
  setAnswers("yes");
  const directory = createTempDirectory({
    ...(config && { "skillkit.config.json": JSON.stringify(config) }),
    "skills/tea/SKILL.md": createSkillMd("tea", "Read data.txt."),
    "skills/lib/SKILL.md": createSkillMd("lib", "Read data.txt."),
    ...createData("tea", "good"),
    ...createData("lib", "good"),
    ...createCases(...cases),
  });
  const createClone = () => {
    const clone = createTempDirectory();
    cpSync(directory, clone, { recursive: true, filter: (path) => !path.includes(".skillkit") });
    return createTestProject(clone, api.env);
  };
  return { api, setAnswers, createClone, ...createTestProject(directory, api.env) };
}

const getStatuses = ({ verification }, skill = "tea") =>
  verification.find((entry) => entry.skill === skill).cases.map(({ name, status }) => `${name} ${status}`);

describe("with no config", () => {
  test("publish --pin runs the script cases, sends no prompt, and reports what it did not verify", async () => {
    const project = await createProject([SCRIPT_CASE, PROMPT_CASE]);
    const { code, stdout } = await project.run("publish --pin");
    expect(code).toBe(0);
    expect(stdout.split("\n").slice(0, 2)).toEqual([
      "    Verified tea  (1 script case passed; 1 prompt case not run)",
      "  Unverified lib  (no cases)",
    ]);
    expect([project.getPinnedNumber("tea"), project.api.model.bodies]).toEqual([1, []]);
  });

  test("a skill with a failing script case is not uploaded or pinned, and the error includes the cause", async () => {
    const project = await createProject([{ name: "crashes", run: "python3 -c 'print(undefined_name)'" }]);
    const { error } = await project.call(publishSkills, RELEASE_OPTIONS);
    expect(error).toMatchObject({
      code: "verification-failed",
      message: expect.stringMatching(/"crashes".*NameError/),
    });
    expect([countUploads(project.api.requests), existsSync(join(project.dir, LOCKFILE))]).toEqual([0, false]);
  });

  test.each([
    ["pin", pinSkill, { skill: "tea", version: "v1" }],
    ["promote", promoteSkills, { from: "staging", to: "production" }],
    ["publish", publishSkills, RELEASE_OPTIONS],
    ["a dry run", publishSkills, { ...RELEASE_OPTIONS, dryRun: true }],
    ["import", importRemoteSkills, { skills: ["tea"], pin: true }],
  ])("%s rejects a published version that fails, in a clone with no results", async (_, operation, options) => {
    const project = await createProject([SCRIPT_CASE]);
    writeTree(project.dir, createData("tea", "bad"));
    await project.callOk(publishSkills, { pin: "staging", verify: false });
    const clone = project.createClone();
    expect((await clone.call(operation, options)).error.code).toBe("verification-failed");
    expect(readText(clone.dir, LOCKFILE)).toBe(readText(project.dir, LOCKFILE));
  });

  test("promote verifies the pinned bytes, and not the directory", async () => {
    const project = await createProject([SCRIPT_CASE]);
    await project.callOk(publishSkills, { pin: "staging", verify: false });
    writeTree(project.dir, createData("tea", "bad"));
    expect(getStatuses(await project.callOk(promoteSkills, { from: "staging", to: "production" }))).toEqual([
      "reads passed",
    ]);
  });

  test("a version with a failed prompt case is rejected in every clone, until the case is edited", async () => {
    const project = await createProject([PROMPT_CASE]);
    await project.callOk(publishSkills);
    project.setAnswers("no");
    await project.call(runTests, { skills: ["tea"] });
    for (const { call } of [project, project.createClone()])
      expect((await call(publishSkills, RELEASE_OPTIONS)).error.message).toContain('failed the case "asks"');
    writeTree(project.dir, createCases({ ...PROMPT_CASE, prompt: "Coffee?" }));
    const published = await project.callOk(publishSkills, RELEASE_OPTIONS);
    expect(getStatuses(published)).toEqual(["asks unverified"]);
    expect(published.warnings).toEqual([expect.stringContaining('failed "asks" before that case changed')]);
  });

  test("a version that failed is rejected after its directory is removed", async () => {
    const project = await createProject([{ name: "fails", run: "false" }]);
    await project.callOk(publishSkills, { pin: "staging", verify: false });
    await project.call(runTests, { skills: ["tea"] });
    rmSync(join(project.dir, "skills/tea"), { recursive: true });
    const { error } = await project.call(promoteSkills, { from: "staging", to: "production" });
    expect(error).toMatchObject({ code: "verification-failed", message: expect.stringContaining('"fails" on 20') });
  });

  test("a release reports the warnings of a case file", async () => {
    const project = await createProject([{ ...PROMPT_CASE, passRate: 0.9 }]);
    expect((await project.callOk(publishSkills, RELEASE_OPTIONS)).warnings).toEqual([
      expect.stringContaining("allows no failure"),
    ]);
  });

  test("a case that ends in an error does not block the pin, and is reported with its reason", async () => {
    const project = await createProject([SCRIPT_CASE]);
    const { verification } = await project.callOk(publishSkills, { ...RELEASE_OPTIONS, skills: ["tea"] }, NO_SANDBOX);
    expect(verification).toMatchObject([
      { cases: [{ status: "unverified", reason: expect.stringMatching(/podman/i) }] },
    ]);
  });

  test("a version with stored results starts no sandbox, even in another clone", async () => {
    const project = await createProject([SCRIPT_CASE]);
    await project.callOk(publishSkills, { pin: "staging" });
    const promoted = await project
      .createClone()
      .callOk(promoteSkills, { from: "staging", to: "production" }, NO_SANDBOX);
    expect(getStatuses(promoted)).toEqual(["reads passed"]);
  });

  test("a judged script case is run without its judge", async () => {
    const project = await createProject([{ ...SCRIPT_CASE, expect: { judge: ["It is fine"] } }]);
    expect(getStatuses(await project.callOk(publishSkills, RELEASE_OPTIONS))).toEqual(["reads unverified"]);
    writeTree(project.dir, createData("tea", "bad"));
    expect((await project.call(publishSkills, RELEASE_OPTIONS)).error.code).toBe("verification-failed");
    expect(project.api.model.bodies).toEqual([]);
  });

  test("a dry run stores no result", async () => {
    const project = await createProject([SCRIPT_CASE]);
    await project.callOk(publishSkills, { ...RELEASE_OPTIONS, dryRun: true });
    expect(existsSync(join(project.dir, ".skillkit/outcomes"))).toBe(false);
  });

  test("an interruption during a script moves no pin", async () => {
    const project = await createProject([{ name: "sleeps", run: "sleep 60" }]);
    await project.callOk(publishSkills);
    const interruptedPin = (context, options) => pinSkill({ ...context, signal: AbortSignal.timeout(300) }, options);
    expect((await project.call(interruptedPin, { skill: "tea", version: "v1" })).error.code).toBe("interrupted");
    expect(project.getPinnedNumber("tea")).toBeUndefined();
  });

  test("a case file that cannot be loaded is rejected, unless it is another tool's evals.json", async () => {
    const project = await createProject([{ name: "misspelt", rnu: "false" }]);
    expect((await project.call(publishSkills, RELEASE_OPTIONS)).error.code).toBe("cases-invalid");
    rmSync(join(project.dir, "skills/tea/evals/cases.yaml"));
    writeTree(project.dir, { "skills/tea/evals/evals.json": '{ "scenarios": 3 }' });
    const { verification } = await project.callOk(publishSkills, { ...RELEASE_OPTIONS, skills: ["tea"] });
    expect(verification).toEqual([{ skill: "tea", cases: [], loadError: expect.stringContaining("evals.json") }]);
  });

  test("a pinned skill that fails a new case blocks neither another skill's release nor a rollback", async () => {
    const project = await createProject([SCRIPT_CASE]);
    await project.release("tea", "One", "Two");
    writeTree(project.dir, createCases({ name: "new", run: "false" }));
    await project.call(runTests, { skills: ["tea"] });
    const { warnings } = await project.callOk(publishSkills, RELEASE_OPTIONS);
    expect(warnings).toEqual(['tea v2 failed the case "new" when it was last tested']);
    await project.callOk(rollBackSkills, { skills: ["tea"] });
    expect([project.getPinnedNumber("lib"), project.getPinnedNumber("tea")]).toEqual([1, 1]);
  });
});

describe("--no-verify", () => {
  test("pins a failing skill, and logs the move as unverified", async () => {
    const project = await createProject([{ name: "fails", run: "false" }]);
    await project.callOk(publishSkills, { ...RELEASE_OPTIONS, skills: ["lib"] });
    expect((await project.run("publish tea --pin --no-verify")).code).toBe(0);
    const { entries } = await project.callOk(getReleaseLog);
    expect(entries.map(({ skill, unverified }) => `${skill} ${unverified}`)).toEqual(["tea true", "lib false"]);
  });

  test("does not override requireTests", async () => {
    const project = await createProject([{ name: "fails", run: "false" }], GATED_CONFIG);
    const { error } = await project.call(publishSkills, { ...RELEASE_OPTIONS, skills: ["tea"], verify: false });
    expect(error.code).toBe("tests-required");
  });
});

describe("with requireTests", () => {
  const TEA_OPTIONS = { ...RELEASE_OPTIONS, skills: ["tea"] };

  test("script cases are run, and an error or a prompt with no result is rejected", async () => {
    const project = await createProject([SCRIPT_CASE, PROMPT_CASE], GATED_CONFIG);
    expect((await project.call(publishSkills, TEA_OPTIONS, NO_SANDBOX)).error.message).toContain(
      'no passing result for "reads", "asks"',
    );
    expect((await project.call(publishSkills, TEA_OPTIONS)).error.message).toMatch(/no passing result for "asks"$/);
    await project.callOk(runTests, { skills: ["tea"], cases: ["asks"] });
    expect(getStatuses(await project.callOk(publishSkills, TEA_OPTIONS))).toEqual(["reads passed", "asks passed"]);
  });

  test("editing one case keeps the passes of the others", async () => {
    const project = await createProject([SCRIPT_CASE, PROMPT_CASE], GATED_CONFIG);
    await project.callOk(runTests, { skills: ["tea"] });
    writeTree(project.dir, createCases({ ...SCRIPT_CASE, run: "true" }, PROMPT_CASE));
    await project.callOk(publishSkills, TEA_OPTIONS);
  });

  test.each([
    ["--model", { model: "claude-opus-5-5" }],
    ["--tool-version", { toolVersions: ["code_execution_20260120"] }],
    ["--together", { together: true }],
  ])("a result under %s counts only for that configuration", async (_, configuration) => {
    const project = await createProject([PROMPT_CASE], GATED_CONFIG);
    const countChangedRuns = async (options = {}) =>
      (await project.callOk(runTests, { ...options, skills: ["tea"], changed: true })).results.length;
    expect([await countChangedRuns(configuration), await countChangedRuns(configuration)]).toEqual([1, 0]);
    expect((await project.call(publishSkills, TEA_OPTIONS)).error.code).toBe("tests-required");
    expect(await countChangedRuns()).toBe(1);
    project.setAnswers("no");
    await project.call(runTests, { ...configuration, skills: ["tea"] });
    await project.callOk(publishSkills, TEA_OPTIONS);
  });

  test("an exempt skill is still verified", async () => {
    const config = { environments: { production: { requireTests: { except: ["tea"] } } } };
    const project = await createProject([{ name: "fails", run: "false" }], config);
    expect((await project.call(publishSkills, TEA_OPTIONS)).error.code).toBe("verification-failed");
  });
});

describe("after a prompt case has failed", () => {
  async function createFailedProject(settings = {}) {
    const project = await createProject([{ ...PROMPT_CASE, ...settings }]);
    project.setAnswers("no");
    await project.call(runTests, { skills: ["tea"] });
    const runWithAnswers = (answers: string, options = {}) => {
      project.setAnswers(...answers.split(" "));
      return project.call(runTests, { skills: ["tea"], concurrency: 1, ...options });
    };
    const isAdmitted = async () => (await project.call(publishSkills, { ...RELEASE_OPTIONS, dryRun: true })).ok;
    return { runWithAnswers, isAdmitted };
  }

  test("test makes five runs, and all of them must pass", async () => {
    const { runWithAnswers, isAdmitted } = await createFailedProject();
    expect((await runWithAnswers("yes yes yes yes no", { failed: true })).results).toHaveLength(5);
    expect(await isAdmitted()).toBe(false);
    expect((await runWithAnswers("yes")).results).toHaveLength(5);
    expect(await isAdmitted()).toBe(true);
    expect((await runWithAnswers("yes")).results).toHaveLength(1);
  });

  test("fewer runs do not clear the failure", async () => {
    const { runWithAnswers, isAdmitted } = await createFailedProject();
    expect((await runWithAnswers("yes", { repeat: 4 })).warnings).toEqual([expect.stringContaining("needs 5 runs")]);
    expect(await isAdmitted()).toBe(false);
  });

  test("passRate applies to the five runs", async () => {
    const { runWithAnswers, isAdmitted } = await createFailedProject({ repeat: 3, passRate: 0.66 });
    await runWithAnswers("yes yes yes no no");
    expect(await isAdmitted()).toBe(false);
    await runWithAnswers("no yes");
    expect(await isAdmitted()).toBe(true);
  });
});

test("a refusal is an error until the case has passed on those bytes, and then a failure", async () => {
  const project = await createProject([PROMPT_CASE]);
  const runWithAnswer = async (answer: string) => {
    project.setAnswers(answer);
    return (await project.call(runTests, { skills: ["tea"] })).results[0].status;
  };
  expect([await runWithAnswer("refusal"), await runWithAnswer("yes"), await runWithAnswer("refusal")]).toEqual([
    "error",
    "passed",
    "failed",
  ]);
  expect((await project.call(publishSkills, RELEASE_OPTIONS)).error.code).toBe("verification-failed");
});

describe("a case that mounts another skill", () => {
  test("rejects an edit of that skill which breaks it, and accepts one that does not", async () => {
    const project = await createProject([SCRIPT_CASE, USES_LIB_CASE]);
    await project.callOk(publishSkills, RELEASE_OPTIONS);
    writeTree(project.dir, createData("lib", "bad"));
    const { error } = await project.call(publishSkills, { ...RELEASE_OPTIONS, skills: ["lib"] });
    expect(error.message).toContain('with this version of lib, the pinned tea failed the case "uses-lib"');
    expect((await project.callOk(getStatus, { skills: ["tea"] })).skills).toMatchObject([{ state: "current" }]);

    writeTree(project.dir, createData("lib", "good again"));
    const { verification } = await project.callOk(publishSkills, RELEASE_OPTIONS);
    expect(verification.at(-1)).toMatchObject({ skill: "tea", affectedBy: ["lib"], cases: [{ name: "uses-lib" }] });
  });

  test("causes a warning when that skill is unpinned", async () => {
    const project = await createProject([USES_LIB_CASE]);
    await project.callOk(publishSkills, RELEASE_OPTIONS);
    expect((await project.callOk(unpinSkill, { skill: "lib" })).warnings).toEqual([
      "production still pins tea, whose cases mount lib",
    ]);
  });

  test("runs with that skill's pinned version, not its directory", async () => {
    const project = await createProject([USES_LIB_CASE]);
    writeTree(project.dir, createData("lib", "bad"));
    await project.callOk(publishSkills, { ...RELEASE_OPTIONS, skills: ["lib"] });
    writeTree(project.dir, createData("lib", "good"));
    await project.callOk(runTests, { skills: ["tea"] });
    expect((await project.call(publishSkills, { ...RELEASE_OPTIONS, skills: ["tea"] })).error.code).toBe(
      "verification-failed",
    );
    await project.callOk(publishSkills, RELEASE_OPTIONS);
  });

  test("is rejected if it needs a skill that the environment would not pin", async () => {
    const project = await createProject([USES_LIB_CASE]);
    const { error } = await project.call(publishSkills, { ...RELEASE_OPTIONS, skills: ["tea"] });
    expect(error.help).toContain("its cases mount lib, which production would not pin");
  });

  test("is rejected while its last test run is a failure, regardless of that skill's pinned version", async () => {
    const project = await createProject([{ ...PROMPT_CASE, skills: ["lib"] }]);
    project.setAnswers("no");
    await project.call(runTests, { skills: ["tea"] });
    expect((await project.call(publishSkills, { ...RELEASE_OPTIONS, skills: ["tea"] })).error.code).toBe(
      "verification-failed",
    );
    writeTree(project.dir, createData("lib", "fixed"));
    await project.callOk(publishSkills, RELEASE_OPTIONS);
  });

  test("needs a new pass of its prompt under requireTests when that skill changes", async () => {
    const config = { environments: { production: { requireTests: { except: ["lib"] } } } };
    const project = await createProject([{ ...PROMPT_CASE, skills: ["lib"] }], config);
    await project.callOk(runTests, { skills: ["tea"] });
    await project.callOk(publishSkills, RELEASE_OPTIONS);
    writeTree(project.dir, createData("lib", "edited"));
    expect((await project.call(publishSkills, RELEASE_OPTIONS)).error.help).toContain(
      "skillkit test tea --version production",
    );
    await project.callOk(runTests, { skills: ["tea"], version: "production" });
    await project.callOk(publishSkills, RELEASE_OPTIONS);
  });
});

test("a failure under --set blocks each member of the set, until it passes there", async () => {
  const project = await createProject([PROMPT_CASE], { sets: { kitchen: ["tea", "lib"] } });
  const setOptions = { set: "kitchen", together: true };
  await project.callOk(runTests, { skills: ["tea"] });
  project.setAnswers("no");
  await project.call(runTests, setOptions);
  for (const skill of ["tea", "lib"])
    expect((await project.call(publishSkills, { ...RELEASE_OPTIONS, skills: [skill] })).error.message).toContain(
      "the set kitchen",
    );
  project.setAnswers("yes");
  await project.callOk(runTests, setOptions);
  await project.callOk(publishSkills, RELEASE_OPTIONS);
});

test("status does not report pin-failing for a case that has since been edited", async () => {
  const project = await createProject([SCRIPT_CASE], GATED_CONFIG);
  await project.callOk(publishSkills, { ...RELEASE_OPTIONS, skills: ["tea"] });
  const getState = async () => (await project.callOk(getStatus, { skills: ["tea"] })).skills[0].state;
  writeTree(project.dir, createCases({ ...SCRIPT_CASE, expect: { text: { contains: ["a wrong expectation"] } } }));
  await project.call(runTests, { skills: ["tea"] });
  expect(await getState()).toBe("pin-failing");
  writeTree(project.dir, createCases(SCRIPT_CASE));
  expect(await getState()).toBe("current");
});
