import { join } from "node:path";
import { expect, test } from "vitest";
import { rollBackSkills } from "../../../src/operations/move-pins.js";
import { packMarketplace } from "../../../src/operations/pack/marketplace.js";
import { publishSkills } from "../../../src/operations/publish.js";
import { readText, writeTree } from "../../support/directory.js";
import { getMode, setMode } from "../../support/platform.js";
import { createReleasedProject } from "../generated/support.js";

const CALENDAR = "BEGIN:VCALENDAR\r\nEND:VCALENDAR\r\n";
const PACKED_SKILL = "plugins/kit/skills/tea";
const isExecutable = (root: string, path: string) => (getMode(join(root, path)) & 0o100) !== 0;

test("released line endings and modes are preserved through a commit and a clone", async () => {
  const testProject = await createReleasedProject({ ".gitattributes": "* text=auto\n" });
  writeTree(testProject.dir, {
    "skills/tea/event.ics": CALENDAR,
    "skills/tea/brew": "echo tea\n",
    "skills/tea/notes.txt": "a\n",
  });
  setMode(join(testProject.dir, "skills/tea/brew"), 0o755);
  testProject.commit("Add files");
  await testProject.callOk(publishSkills, { pin: true });
  await testProject.callOk(packMarketplace);
  testProject.commit("Pack");

  for (const autocrlf of ["true", "false"]) {
    const clone = testProject.clone("-c", `core.autocrlf=${autocrlf}`);
    // The clone's skill source has different line endings, and there is no API key to download the release.
    await clone.callOk(packMarketplace);
    expect([
      readText(clone.dir, `${PACKED_SKILL}/event.ics`),
      readText(clone.dir, `${PACKED_SKILL}/notes.txt`),
    ]).toEqual([CALENDAR, "a\n"]);
    expect([isExecutable(clone.dir, `${PACKED_SKILL}/brew`), clone.runGit("diff", "--name-only")]).toEqual([true, ""]);
  }
});

test("a release that changes only a mode changes the plugin's version, and its rollback restores it", async () => {
  const testProject = await createReleasedProject({ "skills/tea/brew": "echo tea\n" });
  await testProject.generateAll();
  const originalFiles = testProject.readGenerated();
  setMode(join(testProject.dir, "skills/tea/brew"), 0o755);
  await testProject.callOk(publishSkills, { skills: ["tea"], pin: true, reupload: true });
  const getModes = () =>
    [`${PACKED_SKILL}/brew`, ".claude/skills/tea/brew"].map((path) => isExecutable(testProject.dir, path));
  expect(getModes()).toEqual([true, true]);
  expect(readText(testProject.dir, "plugins/kit/plugin.json")).not.toBe(originalFiles["plugins/kit/plugin.json"]);
  await testProject.callOk(rollBackSkills, { last: true });
  expect([getModes(), testProject.readGenerated()]).toEqual([[false, false], originalFiles]);
});

test("a release reports that users get no update of a plugin with an edited packed file", async () => {
  const testProject = await createReleasedProject({});
  await testProject.callOk(packMarketplace);
  const manifest = readText(testProject.dir, "plugins/kit/plugin.json");
  writeTree(testProject.dir, { [`${PACKED_SKILL}/SKILL.md`]: "Edited." });
  expect((await testProject.publishEdit("tea", "Two.")).error.help).toContain("users get no update");
  expect(readText(testProject.dir, "plugins/kit/plugin.json")).toBe(manifest);
});

test("pack and a release fail if git ignores a packed file, unless the whole output directory is ignored", async () => {
  const testProject = await createReleasedProject({
    ".gitignore": "/dist\n/plugins/**/*.csv\n",
    "skills/tea/menu.csv": "a,b\n",
  });
  expect(await testProject.run("pack --env production --format marketplace --out dist")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/marketplace\.json\nGit ignores the whole marketplace.*\n$/),
  });
  const expected = { code: "git-ignored", message: expect.stringContaining(`${PACKED_SKILL}/menu.csv`) };
  expect((await testProject.call(packMarketplace)).error).toMatchObject(expected);
  expect((await testProject.publishEdit("tea", "Two.")).error).toMatchObject(expected);
  testProject.runGit("add", "--force", PACKED_SKILL);
  await testProject.callOk(packMarketplace);
});
