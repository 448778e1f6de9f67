import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { initProject } from "../../src/operations/init.js";
import { publishSkills } from "../../src/operations/publish.js";
import {
  createSkillFiles,
  createSkillMd,
  createTempDirectory,
  readJson,
  readText,
  writeTree,
} from "../support/directory.js";
import { createProjectWithApi, createTestProject } from "../support/project.js";

const CONFIG_PATH = "skillkit.config.json";
const WORKFLOW_PATH = ".github/workflows/skills-review.yml";

test("init configures the existing skill locations, and excludes skills that would block the first release", async () => {
  const testProject = createTestProject(
    createTempDirectory({
      "teams/finance/tax/SKILL.md": createSkillMd("tax"),
      "teams/ops [eu]/tea/SKILL.md": createSkillMd("tea"),
      ".agents/skills/tea/SKILL.md": createSkillMd("tea"),
      "teams/finance/broken/SKILL.md": createSkillMd("broken", "[gone](gone.md)"),
    }),
    {},
  );
  await testProject.runOk("init --dry-run");
  expect(existsSync(join(testProject.dir, CONFIG_PATH))).toBe(false);

  const { leftOut } = await testProject.callOk(initProject);
  expect(leftOut.map(({ path }) => path).sort()).toEqual([".agents/skills/tea", "teams/finance/broken"]);
  const { results } = await testProject.callOk(publishSkills, { pin: "staging", target: "local" });
  expect(results.map(({ skill }) => skill).sort()).toEqual(["tax", "tea"]);
  expect(existsSync(join(testProject.dir, readJson(testProject.dir, CONFIG_PATH).$schema))).toBe(true);
});

test("init ships skills with Claude Code keys or in a plugin to claude-code, and keeps api for uploaded skills", async () => {
  const createClaudeCodeSkill = (name: string) => createSkillMd(name).replace("\n---", "\nargument-hint: kind\n---");
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.callOk(publishSkills, { skills: ["tea"] });
  writeTree(testProject.dir, {
    "skills/tea/SKILL.md": createClaudeCodeSkill("tea"),
    "skills/pr/SKILL.md": createClaudeCodeSkill("pr"),
    "plugins/ops/.claude-plugin/plugin.json": '{ "name": "ops" }',
    "plugins/ops/skills/page/SKILL.md": createSkillMd("page"),
  });
  expect((await testProject.callOk(initProject)).leftOut).toEqual([]);
  expect(readJson(testProject.dir, CONFIG_PATH).ship).toEqual({
    "plugins/ops/skills/*": ["claude-code"],
    pr: ["claude-code"],
    tea: ["api", "claude-code"],
  });
  testProject.runGit("init", "-q");
  testProject.commit("Adopt skillkit");
  expect((await testProject.callOk(publishSkills, { pin: "staging" })).pins).toHaveLength(4);
});

test("init keeps an existing config, and replaces an edited workflow only with --force", async () => {
  const testProject = createTestProject(
    createTempDirectory({ ...createSkillFiles("tea"), [CONFIG_PATH]: "{ /* mine */ }" }),
    {},
  );
  expect((await testProject.call(initProject, { github: true })).error.help).toContain("git init");
  testProject.runGit("init", "-q");
  await testProject.callOk(initProject, { github: true });
  expect(
    (await testProject.callOk(initProject, { github: true })).files.filter(({ action }) => action !== "unchanged"),
  ).toEqual([]);

  writeTree(testProject.dir, { [WORKFLOW_PATH]: "# Edited\n" });
  expect([
    (await testProject.call(initProject, { github: true })).error.code,
    readText(testProject.dir, WORKFLOW_PATH),
  ]).toEqual(["file-exists", "# Edited\n"]);
  await testProject.callOk(initProject, { github: true, force: true });
  expect([
    readText(testProject.dir, WORKFLOW_PATH).includes("pull_request"),
    readText(testProject.dir, CONFIG_PATH),
  ]).toEqual([true, "{ /* mine */ }"]);
});

test("init --github rejects an environment with no target, and a branch name with shell metacharacters", async () => {
  const testProject = createTestProject(
    createTempDirectory({ ...createSkillFiles("tea"), [CONFIG_PATH]: '{ "targets": { "eu": {} } }' }),
    {},
  );
  testProject.runGit("init", "-q", "-b", "x$(id)");
  expect((await testProject.call(initProject, { github: true })).error.code).toBe("config-invalid");
  writeTree(testProject.dir, { [CONFIG_PATH]: "{}" });
  expect((await testProject.call(initProject, { github: true })).error.code).toBe("usage");
  expect(existsSync(join(testProject.dir, ".github"))).toBe(false);
});
