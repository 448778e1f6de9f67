import { expect, test } from "vitest";
import { deleteTrackedSkill } from "../../src/operations/delete.js";
import { rollBackSkills, unpinSkill } from "../../src/operations/move-pins.js";
import { getPins } from "../../src/operations/pins.js";
import { publishSkills } from "../../src/operations/publish.js";
import { testSkills as runTests } from "../../src/operations/test.js";
import { containerSkills } from "../../src/runtime/index.js";
import {
  createSkillFiles,
  createSkillMd,
  createTempDirectory,
  readJson,
  readText,
  writeTree,
} from "../support/directory.js";
import { createTextReply, startWorkspaceWithModel } from "../support/model.js";
import { countUploads, createProjectWithApi, createTestProject, LOCKFILE } from "../support/project.js";

const XLSX = { type: "anthropic", skill_id: "xlsx", version: "20251013" };
const FINANCE = ["teams/finance/*", "tea", "anthropic:xlsx@20251013"];
const TREE = { "teams/finance/tax/SKILL.md": createSkillMd("tax") };
const createConfig = (finance: string[]) => ({
  "skillkit.config.json": JSON.stringify({ skills: ["skills/*", "teams/*/*"], sets: { finance } }),
});

async function createReleasedProject() {
  const testProject = await createProjectWithApi(["tea", "jam"], { ...TREE, ...createConfig(FINANCE) });
  await testProject.callOk(publishSkills, { pin: true });
  const getContainerSkill = (name: string) => ({
    type: "custom",
    skill_id: testProject.readLockEntry(name).id,
    version: testProject.readLockEntry(name).pins.production.version,
  });
  const getMounted = () => containerSkills(readJson(testProject.dir, LOCKFILE), { set: "finance" });
  return { ...testProject, getContainerSkill, getMounted };
}

test("pins, the generated modules and the runtime return a set's skills, including built-in skills", async () => {
  const testProject = await createReleasedProject();
  const expected = [XLSX, testProject.getContainerSkill("tax"), testProject.getContainerSkill("tea")];
  expect((await testProject.runOk("pins --set finance")).skills).toEqual(expected);
  expect(testProject.getMounted()).toEqual(expected);
  for (const format of ["ts", "python", "env"]) {
    const { text } = await testProject.callOk(getPins, { set: "finance", format });
    expect([
      text.includes("20251013"),
      text.includes(testProject.readLockEntry("tax").id),
      text.includes(testProject.readLockEntry("jam").id),
    ]).toEqual([true, true, false]);
  }
  expect((await testProject.call(getPins, { set: "finanse" })).error).toMatchObject({
    code: "set-unknown",
    help: expect.stringContaining("finance"),
  });
  expect(() => containerSkills(readJson(testProject.dir, LOCKFILE), { set: "finance", env: "staging" })).toThrow(
    "has no set",
  );
});

test("a set with an unpinned member is not changed, and a rollback removes a withdrawn skill from it", async () => {
  const testProject = await createReleasedProject();
  writeTree(testProject.dir, { ...createConfig([...FINANCE, "pie"]), ...createSkillFiles("pie") });
  testProject.editSkill("tea", "Two.");
  expect((await testProject.callOk(publishSkills, { skills: ["tea"], pin: true })).warnings).toEqual([
    expect.stringContaining("no pin for pie"),
  ]);
  expect([
    testProject.getMounted().length,
    (await testProject.callOk(getPins, { set: "finance" })).skills.length,
  ]).toEqual([3, 3]);

  await testProject.callOk(publishSkills, { pin: true });
  expect(testProject.getMounted()).toHaveLength(4);
  await testProject.callOk(rollBackSkills, { last: true });
  expect([
    testProject.getMounted().length,
    (await testProject.callOk(getPins, { set: "finance" })).skills.length,
  ]).toEqual([3, 3]);
});

test("unpin and delete reject a member of a set until the config removes it", async () => {
  const testProject = await createReleasedProject();
  for (const skill of ["tea", "tax"]) expect((await testProject.call(unpinSkill, { skill })).error.code).toBe("in-set");
  writeTree(testProject.dir, createConfig([...FINANCE, "!tax"]));
  await testProject.callOk(unpinSkill, { skill: "tax" });
  expect(testProject.getMounted()).toEqual([XLSX, testProject.getContainerSkill("tea")]);

  writeTree(testProject.dir, createConfig(["tax"]));
  expect((await testProject.call(deleteTrackedSkill, { skill: "tax", yes: true })).error.code).toBe("in-set");
});

test.each([
  [["s*", "anthropic:xlsx@20251013"], "has 21 skills"],
  [["s1", "anthropic:xlsx@latest"], "at a fixed version"],
  [["s1", "anthropic:xlsx"], "at a fixed version"],
  [["anthropic:xlsx@20251013", "anthropic:xlsx@20251014"], "two versions"],
])("the set %j is rejected before any upload", async (members, message) => {
  const testProject = await createProjectWithApi(
    Array.from({ length: 20 }, (_, index) => `s${index}`),
    { ...TREE, ...createConfig(members) },
  );
  expect([
    (await testProject.call(publishSkills, { pin: true })).error.message,
    countUploads(testProject.api.requests),
  ]).toEqual([expect.stringContaining(message), 0]);
});

test("--check detects a stale module, and --out overwrites only files that pins generated", async () => {
  const testProject = await createReleasedProject();
  const options = { set: "finance", out: "app/pins.py" };
  expect((await testProject.call(getPins, { ...options, check: true })).error.code).toBe("stale");
  await testProject.callOk(getPins, options);
  writeTree(testProject.dir, {
    "app/pins.py": readText(testProject.dir, "app/pins.py").replaceAll("\n", "\r\n"),
    ".env": "TOKEN=mine\n",
  });
  await testProject.release("jam", "Not in the set.");
  await testProject.callOk(getPins, { ...options, check: true });

  const staleText = readText(testProject.dir, "app/pins.py");
  await testProject.release("tea", "Two.");
  writeTree(testProject.dir, { "app/pins.py": staleText });
  const { code, error } = await testProject.runJson("pins --set finance --out app/pins.py --check");
  expect([code, error.code]).toEqual([1, "stale"]);
  await testProject.runOk(/`skillkit (.*)`/.exec(error.help)[1]);
  expect(readText(testProject.dir, "app/pins.py")).toContain(testProject.readLockEntry("tea").versions[1].id);
  expect([(await testProject.call(getPins, { out: ".env" })).error.code, readText(testProject.dir, ".env")]).toEqual([
    "file-exists",
    "TOKEN=mine\n",
  ]);
});

test("test --together mounts the set and no other skill", async () => {
  const api = await startWorkspaceWithModel(() => createTextReply("No."));
  const cases = "cases: [{ name: other, prompt: Hello, expect: { triggered: false } }]";
  const tree = {
    ...createSkillFiles("tea", "jam"),
    ...TREE,
    ...createConfig(FINANCE),
    "skills/tea/evals/cases.yaml": cases,
    "skills/jam/evals/cases.yaml": cases,
  };
  const testProject = createTestProject(createTempDirectory(tree), api.env);
  await testProject.callOk(publishSkills);
  await testProject.call(runTests, { set: "finance", together: true });
  expect(api.messageRequests.map(({ container }) => container.skills.map(({ skill_id }) => skill_id).sort())).toEqual([
    [testProject.readLockEntry("tax").id, testProject.readLockEntry("tea").id, "xlsx"].sort(),
  ]);
});
