import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rollBackSkills, unpinSkill } from "../../src/operations/move-pins.js";
import { packPins } from "../../src/operations/pack/pins.js";
import { publishSkills } from "../../src/operations/publish.js";
import { unzipBundle } from "../../src/skill/bundle/unzip.js";
import { createSkillMd, readText, writeTree } from "../support/directory.js";
import { createSymlink } from "../support/platform.js";
import { createProjectWithApi } from "../support/project.js";

const ZIP_DIRECTORY = ".skillkit/packs/production/claude-ai";
const OPTIONS = { env: "production", surface: "claude-ai" };

test("pack --env zips the pinned versions instead of the working tree, and reports which zips changed", async () => {
  const surfaces = ["api", "claude-ai"];
  const testProject = await createProjectWithApi(["tea", "jam", "mop"], {
    "skillkit.config.json": JSON.stringify({ ship: { tea: surfaces, jam: surfaces } }),
  });
  const listChangedSkills = async (options = {}) =>
    (await testProject.call(packPins, { ...OPTIONS, ...options })).skills.flatMap(({ name, changed }) =>
      changed ? name : [],
    );
  const readTeaZip = () => readFileSync(join(testProject.dir, ZIP_DIRECTORY, "tea.zip"));
  await testProject.callOk(publishSkills, { pin: "production" });
  await testProject.release("tea", "Second.");
  expect(await listChangedSkills()).toEqual(["jam", "tea"]);
  expect(await testProject.call(packPins, { ...OPTIONS, check: true })).toMatchObject({ ok: true, retired: [] });

  await testProject.callOk(rollBackSkills, { skills: ["tea"] });
  await testProject.callOk(unpinSkill, { skill: "jam" });
  expect(await testProject.call(packPins, { ...OPTIONS, check: true })).toMatchObject({
    error: { code: "stale" },
    retired: [{ name: "jam" }],
  });
  const { stdout } = await testProject.run("pack --env production --surface claude-ai");
  expect(stdout).toMatch(/Packed tea v1 .*Retired jam.*to upload: tea\n/s);
  expect((await unzipBundle(readTeaZip()))[0].content.toString()).toBe(createSkillMd("tea"));
  const { skills } = await testProject.callOk(packPins, { ...OPTIONS, out: "copy" });
  expect(skills.map(({ name, zip }) => [name, readFileSync(join(testProject.dir, zip))])).toEqual([
    ["tea", readTeaZip()],
  ]);

  writeTree(testProject.dir, { [`${ZIP_DIRECTORY}/tea.zip`]: "Damaged.", "dist/mine": "Mine." });
  expect([await listChangedSkills(), await listChangedSkills()]).toEqual([["tea"], []]);

  createSymlink("mine", join(testProject.dir, "dist/tea.zip"));
  for (const [options, message] of [
    [{ out: "dist" }, "is a symbolic link"],
    [{ out: "skills/tea" }, "would be inside tea"],
    [{ skills: ["tea", "mop"] }, "mop does not ship to claude-ai"],
    [{ env: "prodution" }, "no skill is pinned in prodution"],
  ]) {
    expect((await testProject.call(packPins, { ...OPTIONS, ...options })).error?.message).toContain(message);
  }
  expect(readText(testProject.dir, "dist/mine")).toBe("Mine.");
  rmSync(join(testProject.dir, "skillkit.config.json"));
  expect(await listChangedSkills()).toEqual(["mop"]);
  expect((await testProject.runJson("pack --check")).error.message).toBe(
    "--check requires --env or --format marketplace",
  );
});
