import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { startCli } from "../../support/cli.js";
import { createSkillFiles, createTempDirectory, writeTree } from "../../support/directory.js";
import { createTestProject } from "../../support/project.js";

test("SIGKILL during a store write leaves no partial skill, and a second publish converges", async () => {
  const names = Array.from({ length: 60 }, (_, i) => `skill-${i}`);
  const testProject = createTestProject(createTempDirectory(createSkillFiles(...names)), {});
  const countStoredSkills = () => readdirSync(join(testProject.dir, ".skillkit/local/skills")).length;
  const cli = startCli(testProject.dir, "publish --pin");
  await vi.waitFor(() => expect(countStoredSkills()).toBeGreaterThan(3), { timeout: 60_000, interval: 1 });
  cli.child.kill("SIGKILL");
  await cli.done;
  await testProject.runOk("publish --pin");
  await testProject.runOk("status --check");
  expect(countStoredSkills()).toBe(60);
});

test("store format version 1 opens, and a newer version is rejected", async () => {
  const testProject = createTestProject(createTempDirectory(createSkillFiles("tea")), {});
  await testProject.runOk("pack --out packed");
  const [skill, version] = ["skill_local0hv2k1m8q000123456789", "skver_local0hv2k1m8q01abcdef0123"];
  const created_at = "2026-12-01T09:00:00.000000Z";
  const recordDirectory = `.skillkit/local/skills/${skill}`;
  writeTree(testProject.dir, {
    ".skillkit/local/store.json": '{ "storeVersion": 1 }\n',
    [`${recordDirectory}/skill.json`]: JSON.stringify({ display_name: "tea", created_at }),
    [`${recordDirectory}/versions/${version}/version.json`]: JSON.stringify({
      type: "skill_version",
      id: version,
      skill_id: skill,
      name: "tea",
      description: "Tea.",
      created_at,
    }),
    [`${recordDirectory}/versions/${version}/bundle.zip`]: readFileSync(join(testProject.dir, "packed/tea.zip")),
  });
  expect((await testProject.runOk("publish")).results).toMatchObject([
    { action: "recorded", skillId: skill, version: { id: version } },
  ]);
  writeTree(testProject.dir, { ".skillkit/local/store.json": '{ "storeVersion": 2 }\n' });
  expect((await testProject.runJson("publish")).error).toMatchObject({
    code: "store-invalid",
    help: "upgrade skillkit-cli",
  });
});
