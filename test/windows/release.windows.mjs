import assert from "node:assert/strict";
import { closeSync, existsSync, openSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { LINUX_DIGEST, TEA_FILES } from "./fixture.mjs";
import { createProject, waitUntil } from "./support.mjs";

const LOCKFILE = ".skillkit/lockfile.skills.local.json";
const MENU = "resources/thé/menu.md";

const createSkillFiles = (names) =>
  Object.fromEntries(
    names.map((name) => [`skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: Use for ${name}.\n---\n\nGo.\n`]),
  );
const listPinnedSkills = (project) =>
  Object.entries(JSON.parse(project.read(LOCKFILE)).skills).flatMap(([name, { pins }]) =>
    pins.production ? name : [],
  );

test("a skill is published, rolled back, installed and pulled", async (t) => {
  const project = createProject(t);

  await t.test("publish rejects a failing script case", async () => {
    project.write({ "skills/tea/scripts/pour.sh": "#!/bin/bash\necho spilled\n" });
    const { error } = await project.run("publish --pin", { exitCode: 2 });
    assert.equal(error.code, "verification-failed");
    assert.match(error.message, /failed the case "brews"/);
  });

  await t.test("publish records the same digest as on Linux", async () => {
    project.write(TEA_FILES);
    const { results, pins } = await project.run("publish --pin");
    assert.deepEqual([results[0].digest, pins[0].to.number], [LINUX_DIGEST, 1]);
  });

  await t.test("publish reads a CRLF lockfile", async () => {
    project.write({ [LOCKFILE]: project.read(LOCKFILE), [`skills/tea/${MENU}`]: "# Menu\n\nMatcha\n" });
    assert.equal((await project.run("publish --pin")).pins[0].to.number, 2);
  });

  await t.test("install replaces its copy after a rollback", async () => {
    await project.run("install");
    assert.match(project.read(`.claude/skills/tea/${MENU}`), /Matcha/);
    await project.run("rollback tea");
    await project.run("install");
    assert.match(project.read(`.claude/skills/tea/${MENU}`), /Sencha/);
    assert.equal((await project.run("install")).results[0].action, "unchanged");
  });

  await t.test("pull restores the same digest as on Linux, and keeps evals/", async () => {
    await project.run("pull tea production");
    assert.equal((await project.run("pack tea --list")).skills[0].digest, LINUX_DIGEST);
    assert.ok(existsSync(join(project.root, "skills/tea/evals/cases.yaml")));
  });

  await t.test("pull restores names that differ only in case", async () => {
    const skillPath = (path) => join(project.root, "skills/tea", path);
    renameSync(skillPath("scripts/brew.py"), skillPath("scripts/Brew.py"));
    renameSync(skillPath("resources"), skillPath("Resources"));
    await project.run("pull tea production --force");
    assert.equal((await project.run("pack tea --list")).skills[0].digest, LINUX_DIGEST);
  });
});

test("concurrent publishes each record their skill", async (t) => {
  const names = ["cup", "kettle", "pot", "tray"];
  const project = createProject(t, createSkillFiles(names));
  await Promise.all(names.map((name) => project.run(`publish ${name} --pin`)));
  assert.deepEqual(listPinnedSkills(project), names);
  assert.deepEqual(readdirSync(join(project.root, ".skillkit/locks")), []);
});

test("a write waits while another process has the lockfile open, and a killed process's lock is taken over", async (t) => {
  const project = createProject(t, createSkillFiles(["cup", "pot"]));
  await project.run("publish --pin");
  const listTemporaryFiles = () => readdirSync(join(project.root, ".skillkit")).filter((name) => name.endsWith("-tmp"));
  const startBlockedUnpin = async (name) => {
    const descriptor = openSync(join(project.root, LOCKFILE), "r");
    const started = project.start(`unpin ${name}`);
    await waitUntil(
      () => listTemporaryFiles().length > 0,
      () => started.output.stdout,
    );
    await sleep(300);
    assert.equal(started.child.exitCode, null, started.output.stdout);
    return { ...started, closeLockfile: () => closeSync(descriptor) };
  };

  const first = await startBlockedUnpin("cup");
  first.closeLockfile();
  assert.deepEqual([(await first.closed)[0], listPinnedSkills(project)], [0, ["pot"]]);

  const second = await startBlockedUnpin("pot");
  second.child.kill();
  await second.closed;
  second.closeLockfile();
  assert.equal(readdirSync(join(project.root, ".skillkit/locks")).length, 1);
  await project.run("unpin pot");
  assert.deepEqual(listPinnedSkills(project), []);
});
