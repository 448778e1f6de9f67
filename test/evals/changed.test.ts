import { expect, test } from "vitest";
import { testSkills as runTests } from "../../src/operations/test.js";
import { writeTree } from "../support/directory.js";
import { createProjectWithApi } from "../support/project.js";

const createCaseFile = (name: string, overrides = {}) => ({
  [`skills/${name}/evals/cases.yaml`]: JSON.stringify({
    cases: [{ name: "reads", run: `grep steps /skills/${name}/SKILL.md`, ...overrides }],
  }),
});

test("--changed runs only skills whose current bundle has not passed the current suite, and succeeds if there are none", async () => {
  const testProject = await createProjectWithApi(["tea", "jam", "pie"], {
    ...createCaseFile("tea"),
    ...createCaseFile("jam"),
  });
  const runChanged = async () =>
    (await testProject.call(runTests, { changed: true })).results.map(({ skill, status }) => `${skill} ${status}`);
  expect(await runChanged()).toEqual(["jam passed", "tea passed"]);
  expect(await testProject.run("test --changed")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("3 skills not run"),
  });

  testProject.editSkill("tea", "Broken.");
  writeTree(testProject.dir, createCaseFile("jam", { expect: { text: { contains: ["Follow"] } } }));
  expect(await runChanged()).toEqual(["jam passed", "tea failed"]);
  expect(await runChanged()).toEqual(["tea failed"]);
});

test("--changed --tag succeeds if all tagged cases have passed, and fails for an unknown tag", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"], {
    ...createCaseFile("tea", { tags: ["smoke"] }),
    ...createCaseFile("jam"),
  });
  await testProject.callOk(runTests, { skills: ["tea"] });
  expect(await testProject.call(runTests, { changed: true, tags: ["smoke"] })).toMatchObject({ ok: true, results: [] });
  expect((await testProject.run("test --changed --tag smoek")).code).toBe(2);
});

test("--changed reruns a case when its companion changes", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"], createCaseFile("tea", { skills: ["jam"] }));
  await testProject.callOk(runTests, { changed: true });
  expect((await testProject.callOk(runTests, { changed: true, dryRun: true })).runs).toEqual([]);
  testProject.editSkill("jam", "Changed.");
  expect((await testProject.callOk(runTests, { changed: true, dryRun: true })).runs).toHaveLength(1);
});
