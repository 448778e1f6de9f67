import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { diffBase } from "../../src/operations/diff.js";
import { setHolds } from "../../src/operations/move-pins.js";
import { publishSkills } from "../../src/operations/publish.js";
import { createSkillMd, writeTree } from "../support/directory.js";
import { listRenderedTags } from "../support/markdown.js";
import { createSymlink } from "../support/platform.js";
import { createProjectWithApi } from "../support/project.js";

/** A project on a branch from a released main, in which tea and jam share a file. */
async function createBranchProject() {
  const testProject = await createProjectWithApi(["tea", "jam", "pie"], { "shared/style.md": "Be brief.\n" });
  for (const name of ["tea", "jam"])
    createSymlink("../../shared/style.md", join(testProject.dir, `skills/${name}/style.md`));
  testProject.runGit("init", "-q");
  testProject.commit("Skills");
  await testProject.callOk(publishSkills, { pin: true });
  testProject.commit("Release");
  testProject.runGit("switch", "-qc", "change");
  testProject.api.requests.length = 0;
  return { ...testProject, review: () => testProject.callOk(diffBase, { base: "main" }) };
}

test("diff --base shows only changed skills and what a merge would release, without an API key", async () => {
  const testProject = await createBranchProject();
  writeTree(testProject.dir, {
    "skills/tea/SKILL.md": createSkillMd("tea", "Run `scripts/brew.py`, and wait for it.").replace("Handles", "Brews"),
    "skills/tea/scripts/brew.py": "print(1)\n",
    "skills/jam/evals/cases.yaml": "cases: []",
  });
  testProject.commit("Brew");
  // Later commits on main are not changes of this branch.
  testProject.runGit("switch", "-q", "main");
  testProject.editSkill("pie", "On main.");
  testProject.commit("Pie");
  testProject.runGit("switch", "-q", "change");

  const { skills } = await testProject.review();
  expect(skills).toMatchObject([
    {
      skill: "tea",
      change: "modified",
      description: { before: expect.stringMatching(/^Handles/), after: expect.stringMatching(/^Brews/) },
      files: [{ path: "SKILL.md" }, { path: "scripts/brew.py" }],
      newScripts: ["scripts/brew.py"],
      release: { outcome: "moved", from: { number: 1 }, to: { number: 2, id: null } },
    },
  ]);
  expect(skills[0].tokens.after.onTrigger).toBeGreaterThan(skills[0].tokens.before.onTrigger);

  const { stdout, code } = await testProject.run("diff --base main --format markdown", {
    ANTHROPIC_API_KEY: undefined,
  });
  for (const fragment of [
    "| tea | modified | 2 | releases v1 → v2 |",
    "+ Brews tea.",
    "**New scripts:** scripts/brew.py",
    "on trigger",
    "+print(1)",
  ]) {
    expect(stdout).toContain(fragment);
  }
  expect([code, testProject.api.requests]).toEqual([0, []]);
});

test("an edit to a shared file lists each affected skill, and a held skill is not released", async () => {
  const testProject = await createBranchProject();
  writeTree(testProject.dir, { "shared/style.md": "Be kind.\n" });
  await testProject.callOk(setHolds, { skills: ["jam"] });
  expect(await testProject.review()).toMatchObject({
    skills: [
      { skill: "jam", sharedFiles: ["shared/style.md"], release: { outcome: "held" } },
      { skill: "tea", sharedFiles: ["shared/style.md"], files: [{ path: "style.md" }], release: { outcome: "moved" } },
    ],
    moves: [{ skill: "jam", action: "hold" }],
  });
  expect((await testProject.run("diff --base main --format markdown")).stdout).toContain(
    "`shared/style.md` touches jam, tea",
  );

  await testProject.callOk(publishSkills, { skills: ["tea"] });
  expect(testProject.readLockEntry("tea").versions.map(({ dirty }) => dirty)).toEqual([undefined, true]);
});

test("added, removed, renamed and invalid skills are each reported with their outcome", async () => {
  const testProject = await createBranchProject();
  renameSync(join(testProject.dir, "skills/pie"), join(testProject.dir, "skills/tart"));
  testProject.editSkill("tart", "Follow the steps.");
  rmSync(join(testProject.dir, "skills/jam"), { recursive: true });
  createSymlink("nowhere", join(testProject.dir, "skills/tea/dead.md"));
  expect(
    (await testProject.review()).skills.map(({ skill, change, release }) => `${skill} ${change} ${release.outcome}`),
  ).toEqual(["jam removed stays-pinned", "pie removed stays-pinned", "tart added moved", "tea modified invalid"]);
  expect((await testProject.call(diffBase, { base: "--output=x" })).error.code).toBe("ref-unknown");
});

test("a skill's content and file names are escaped in Markdown output", async () => {
  const testProject = await createBranchProject();
  const markup = "</details><img src=x> [a](http://x.example) www.x.example @all";
  writeTree(testProject.dir, {
    "skills/tea/SKILL.md": `---\nname: tea\ndescription: |\n  \`\`\`\n  ${markup}\n---\n\`\`\`\`\n${markup}\r\`\`\`\`\`\n# ${markup}\n`,
    "skills/tea/scripts/<img src=x>`[a](b)|@all.py": "print(1)\n",
  });
  const { stdout } = await testProject.run("diff --base main --format markdown");
  expect(stdout).toContain(markup);
  expect(listRenderedTags(stdout).filter((tag) => ["a", "img", "h1"].includes(tag))).toEqual([]);
});
