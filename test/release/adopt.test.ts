import { execFile } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { publishSkills } from "../../src/operations/publish.js";
import { pullSkill } from "../../src/operations/pull.js";
import { CLI_PATH } from "../support/cli.js";
import { createSkillMd, readText, writeTree } from "../support/directory.js";
import { createSymlink, getMode, requireCapability } from "../support/platform.js";
import { countUploads, createProjectWithApi, createSkillUpload, LOCKFILE } from "../support/project.js";
import { rejectDownloads } from "../support/server.js";

async function createRemoteSkill(api, name: string, ...bodies: string[]) {
  const { id } = await api.client.skills.create(await createSkillUpload(name, bodies[0]));
  for (const body of bodies.slice(1)) await api.client.skills.versions.create(id, await createSkillUpload(name, body));
  return { id, versions: await api.listVersionIds(id) };
}

const createClaudeLock = (resources, origin?) => ({
  "claude-lock.json": JSON.stringify({ version: 1, origin, resources }),
});

describe("import", () => {
  test("records all versions of a skill found by name, so that publish reuses them", async () => {
    const testProject = await createProjectWithApi();
    const { id, versions } = await createRemoteSkill(testProject.api, "tea", "One.", "Two.");
    await createRemoteSkill(testProject.api, "other", "One.");
    await testProject.runOk("import --dry-run");
    expect(existsSync(join(testProject.dir, LOCKFILE))).toBe(false);
    expect((await testProject.runOk("import")).results).toMatchObject([{ skill: "tea", skillId: id, unverified: 0 }]);
    expect(testProject.readLockEntry("tea").versions.map((version) => [version.number, version.id])).toEqual([
      [1, versions[0]],
      [2, versions[1]],
    ]);
    testProject.editSkill("tea", "One.");
    expect((await testProject.runOk("publish")).results).toMatchObject([
      { action: "unchanged", version: { number: 1 } },
    ]);
    const before = readText(testProject.dir, LOCKFILE);
    await testProject.runOk("import tea");
    expect(readText(testProject.dir, LOCKFILE)).toBe(before);
    expect((await testProject.runOk("import --all")).results.map(({ skill }) => skill)).toEqual(["tea", "other"]);
  });

  test("requires an id for an ambiguous name, and rejects a second id for the same name", async () => {
    const testProject = await createProjectWithApi();
    const [first, second] = [
      await createRemoteSkill(testProject.api, "tea", "One."),
      await createRemoteSkill(testProject.api, "tea", "Two."),
    ];
    expect((await testProject.runJson("import tea")).error.message).toContain(second.id);
    await testProject.runOk(`import ${first.id}`);
    expect((await testProject.runJson(`import ${second.id}`)).error.code).toBe("name-taken");
    expect((await testProject.runJson("import skill_01nothing")).error.code).toBe("skill-not-found");
    expect(testProject.readLockEntry("tea").id).toBe(first.id);
  });

  test("records null digests if downloads are denied, and fills them in once downloads succeed", async () => {
    const testProject = await createProjectWithApi();
    await createRemoteSkill(testProject.api, "tea", "One.", "Follow the steps.");
    testProject.api.intercept = rejectDownloads;
    expect((await testProject.run("import")).stderr).toContain("2 versions with no digest");
    expect((await testProject.runOk("status")).skills[0].state).toBe("unverified");
    testProject.api.intercept = (_, next) => next();
    expect((await testProject.runOk("publish")).results).toMatchObject([
      { action: "recorded", version: { number: 2 } },
    ]);
    expect(testProject.readLockEntry("tea").versions[0].digest).toBeNull();
    await testProject.runOk("import");
    expect([testProject.readLockEntry("tea").versions[0].digest, countUploads(testProject.api.requests)]).toEqual([
      expect.stringMatching(/^sha256:/),
      0,
    ]);
  });

  test("pins the version in claude-lock.json, and suggests a pin command for a legacy number", async () => {
    const testProject = await createProjectWithApi([]);
    const [tea, jam] = [
      await createRemoteSkill(testProject.api, "tea", "One.", "Two."),
      await createRemoteSkill(testProject.api, "jam", "One."),
    ];
    const legacyVersion = Date.parse((await testProject.api.client.skills.retrieve(jam.id)).created_at) * 1000;
    const resources = {
      "./agent.md": { kind: "agent", id: "agent_01", version: 3 },
      "./tea": { kind: "skill", id: tea.id, version: tea.versions[0], hash: "x" },
      "./jam": { kind: "skill", id: jam.id, version: String(legacyVersion), hash: "x" },
    };
    writeTree(testProject.dir, createClaudeLock(resources, { workspace_id: "wrkspc_other" }));
    expect((await testProject.runJson("import")).error.code).toBe("wrong-workspace");

    writeTree(testProject.dir, createClaudeLock(resources, { workspace_id: "wrkspc_01" }));
    expect(await testProject.runJson("import")).toMatchObject({
      code: 2,
      error: { help: expect.stringContaining("skillkit pin jam v1") },
    });
    expect([testProject.getPinnedNumber("tea"), testProject.getPinnedNumber("jam")]).toEqual([1, undefined]);
    await testProject.runOk("pin jam v1");
    await testProject.runOk("pin tea v2");
    await testProject.runOk("import");
    expect(testProject.getPinnedNumber("tea")).toBe(2);
  });
});

describe("pull", () => {
  test("writes the version's files, and keeps files that do not ship", async () => {
    const testProject = await createProjectWithApi(["tea"], {
      "skills/tea/evals/cases.yaml": "cases: []",
      "skills/tea/old/a.txt": "a",
    });
    await testProject.release("tea", "One.");
    rmSync(join(testProject.dir, "skills/tea/old"), { recursive: true });
    writeTree(testProject.dir, { "skills/tea/old": "#!/bin/sh\n" });
    await testProject.release("tea", "Two.");
    await testProject.runOk("pull tea v1");
    expect(testProject.listFiles("skills/tea")).toEqual(["SKILL.md", "evals", "evals/cases.yaml", "old", "old/a.txt"]);
    expect((await testProject.runOk("status")).skills[0].version.number).toBe(1);
    rmSync(join(testProject.dir, "skills"), { recursive: true });
    await testProject.runOk("pull tea");
    expect([
      readText(testProject.dir, "skills/tea/SKILL.md"),
      getMode(join(testProject.dir, "skills/tea/old")) & 0o100,
    ]).toEqual([createSkillMd("tea", "Two."), 0o100]);
  });

  test("overwrites local changes only with --force", async () => {
    const testProject = await createProjectWithApi();
    await testProject.release("tea", "One.");
    testProject.editSkill("tea", "Mine.");
    writeTree(testProject.dir, { "skills/tea/idea.md": "Mine too.", "notes/SKILL.txt": "unrelated" });
    expect(await testProject.runJson("pull tea")).toMatchObject({
      code: 2,
      error: { code: "local-changes" },
      atRisk: ["SKILL.md", "idea.md"],
    });
    await testProject.runOk("pull tea --force --dry-run");
    await testProject.runOk("pull tea --to notes");
    expect([readText(testProject.dir, "skills/tea/idea.md"), testProject.listFiles("notes")]).toEqual([
      "Mine too.",
      ["SKILL.md", "SKILL.txt"],
    ]);
    await testProject.runOk("pull tea --force");
    expect(testProject.listFiles("skills/tea")).toEqual(["SKILL.md"]);
  });

  test("does not hide or replace another skill, and changes nothing after a partial write", async () => {
    const testProject = await createProjectWithApi([], {
      "tea/SKILL.md": createSkillMd("tea"),
      "tea/a.md": "a",
      "jam/SKILL.md": createSkillMd("jam"),
    });
    await testProject.runOk("publish tea");
    rmSync(join(testProject.dir, "tea"), { recursive: true });
    await testProject.runOk("pull tea");
    expect((await testProject.runJson("pull tea --to jam --force")).error.message).toContain("another skill");

    await testProject.api.client.skills.versions.create(
      testProject.readLockEntry("tea").id,
      await createSkillUpload("tea", "Two.", { "z.txt": "z".repeat(9000) }),
    );
    requireCapability("a POSIX shell");
    const shellArgs = ["-c", 'trap "" XFSZ; ulimit -f 4; exec "$0" "$1" pull tea', process.execPath, CLI_PATH];
    await expect(
      promisify(execFile)("sh", shellArgs, { cwd: testProject.dir, env: { ...process.env, ...testProject.api.env } }),
    ).rejects.toMatchObject({ code: 2 });
    expect([testProject.listFiles("tea"), readText(testProject.dir, "tea/SKILL.md")]).toEqual([
      ["SKILL.md", "a.md"],
      createSkillMd("tea"),
    ]);
  });

  test("an untrusted archive cannot add a git hook, replace an unshipped file or write through a symbolic link", async () => {
    const testProject = await createProjectWithApi(["tea"], { "skills/tea/.env": "MINE=1", "shared/rates.md": "ours" });
    await testProject.runOk("publish");
    const uploadVersion = async (files) =>
      testProject.api.client.skills.versions.create(
        testProject.readLockEntry("tea").id,
        await createSkillUpload("tea", undefined, files),
      );
    await uploadVersion({ ".GIT/hooks/pre-commit": "evil", ".env": "THEIRS=1" });
    expect(await testProject.runJson("pull tea")).toMatchObject({
      code: 2,
      atRisk: [".env"],
      skipped: [".GIT/hooks/pre-commit"],
    });
    await uploadVersion({ "a.md": "1", "A.md": "2" });
    expect((await testProject.runJson("pull tea")).error.code).toBe("archive-invalid");
    createSymlink("../../shared", join(testProject.dir, "skills/tea/data"));
    await uploadVersion({ "data/rates.md": "theirs" });
    expect((await testProject.runJson("pull tea --force")).error.code).toBe("pull-blocked");
    expect([readText(testProject.dir, "shared/rates.md"), readText(testProject.dir, "skills/tea/.env")]).toEqual([
      "ours",
      "MINE=1",
    ]);
  });
});

test("import --pin pins the latest version, and keeps an existing pin", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.callOk(publishSkills, { skills: ["jam"], pin: true });
  await testProject.api.client.skills.versions.create(
    testProject.readLockEntry("jam").id,
    await createSkillUpload("jam", "Newer."),
  );
  const { id } = await testProject.api.client.skills.create(await createSkillUpload("tea"));
  await testProject.api.client.skills.versions.create(id, await createSkillUpload("tea", "Live."));
  await testProject.runOk("import --pin");
  expect([testProject.getPinnedNumber("tea"), testProject.getPinnedNumber("jam")]).toEqual([2, 1]);
});

test("pull changes nothing if a directory conflicts with a file, or after Ctrl-C", async () => {
  const testProject = await createProjectWithApi(["tea"], { "skills/tea/a.md": "One.", "skills/tea/notes": "A file." });
  await testProject.callOk(publishSkills);
  rmSync(join(testProject.dir, "skills/tea/notes"));
  writeTree(testProject.dir, {
    "skills/tea/a.md": "Two.",
    "skills/tea/notes/b.md": "In a folder.",
    "skills/tea/notes/.env": "Not shipped.",
  });
  await testProject.callOk(publishSkills);
  expect((await testProject.call(pullSkill, { skill: "tea", version: "v1", force: true })).error.code).toBe(
    "pull-blocked",
  );

  rmSync(join(testProject.dir, "skills/tea/notes/.env"));
  const controller = new AbortController();
  testProject.api.intercept = (request, next) =>
    next().finally(() => request.url.includes("/content") && controller.abort());
  const interruptiblePull = (context, options) => pullSkill({ ...context, signal: controller.signal }, options);
  expect((await testProject.call(interruptiblePull, { skill: "tea", version: "v1" })).error.code).toBe("interrupted");
  expect(readText(testProject.dir, "skills/tea/a.md")).toBe("Two.");

  await testProject.callOk(pullSkill, { skill: "tea", version: "v1" });
  expect(["a.md", "notes"].map((path) => readText(testProject.dir, `skills/tea/${path}`))).toEqual(["One.", "A file."]);
});
