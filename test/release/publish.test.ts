import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runCli, runCliJson } from "../support/cli.js";
import {
  createSkillFiles,
  createSkillMd,
  createTempDirectory,
  readJson,
  readText,
  writeTree,
} from "../support/directory.js";
import { countUploads, createProjectWithApi, createSkillUpload, LOCKFILE } from "../support/project.js";
import { rejectDownloads, startWorkspace } from "../support/server.js";

test("publishing twice and again after an edit creates one skill with two versions", async () => {
  const testProject = await createProjectWithApi(["tea"], { "skills/tea/notes/a.txt": "hi\n" });
  const first = await testProject.run("publish --pin");
  expect(first.stdout).toMatch(
    /Published tea v1 {2}\(2 files, \d+ B\)\n +Pinned tea production v1\nCommit lockfile.skills.json/,
  );
  const before = readText(testProject.dir, LOCKFILE);

  testProject.api.requests.length = 0;
  expect((await testProject.run("publish --pin")).stdout).toBe("   Unchanged tea v1\n");
  expect(testProject.api.requests).toEqual(["GET /v1/skills"]);
  expect(readText(testProject.dir, LOCKFILE)).toBe(before);

  testProject.editSkill("tea", "Steep longer.");
  const second = await testProject.runOk(["publish", "--pin", "tea", "--message", "Steep longer"]);
  expect(second).toMatchObject({ target: "anthropic", results: [{ action: "updated", version: { number: 2 } }] });
  const [id, ...otherIds] = await testProject.api.listSkillIds();
  const [v1, v2] = await testProject.api.listVersionIds(id);
  expect(otherIds).toEqual([]);
  expect(readJson(testProject.dir, LOCKFILE)).toMatchObject({
    workspaceId: "wrkspc_01",
    skills: {
      tea: {
        id,
        pins: { production: { version: v2, previous: [v1] } },
        versions: [
          { number: 1, id: v1 },
          { number: 2, id: v2, message: "Steep longer" },
        ],
      },
    },
  });
  expect((await testProject.runOk("pins")).skills).toEqual([{ type: "custom", skill_id: id, version: v2 }]);
});

test("publish sends one zip, named after the frontmatter name", async () => {
  const testProject = await createProjectWithApi([], {
    "skills/pot/SKILL.md": createSkillMd("constructor"),
    "skillkit.config.json": "{}",
  });
  let parts = [];
  testProject.api.intercept = async (request, next) => {
    if (request.method === "POST") parts = (await request.clone().formData()).getAll("files[]");
    return next();
  };
  await testProject.runOk("publish --pin");
  expect(parts.map(({ name, type }) => [name, type])).toEqual([["constructor.zip", "application/zip"]]);
  expect((await testProject.runOk("publish")).results).toMatchObject([{ skill: "constructor", action: "unchanged" }]);
});

test("a lint error fails all skills before any request", async () => {
  const testProject = await createProjectWithApi(["tea", "claude-notes"]);
  expect(await testProject.runJson("publish")).toMatchObject({ code: 1, error: { code: "lint-failed" }, results: [] });
  expect(testProject.api.requests).toEqual([]);
});

test("a dry run shows the plan and changes nothing", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.release("tea", "One.");
  testProject.editSkill("tea", "Two.");
  const before = readText(testProject.dir, LOCKFILE);
  testProject.api.requests.length = 0;
  expect(await testProject.runOk("publish --pin --dry-run")).toMatchObject({
    results: [
      { skill: "jam", action: "created", skillId: null, version: { number: 1, id: null } },
      { skill: "tea", action: "updated", version: { number: 2, id: null } },
    ],
    pins: [{ outcome: "moved" }, { from: { number: 1 }, to: { number: 2, id: null } }],
  });
  expect([countUploads(testProject.api.requests), readText(testProject.dir, LOCKFILE)]).toEqual([0, before]);
});

test("publish records metadata.version, the commit, and whether the directory was dirty", async () => {
  const testProject = await createProjectWithApi();
  writeTree(testProject.dir, {
    "skills/tea/SKILL.md": createSkillMd("tea").replace("\n---", '\nmetadata:\n  version: "1.10"\n---'),
  });
  testProject.runGit("init", "-q");
  testProject.commit("Add tea");
  await testProject.runOk("publish");
  await testProject.release("tea", "Edited.");
  const commit = testProject.runGit("rev-parse", "HEAD");
  expect(
    testProject
      .readLockEntry("tea")
      .versions.map((version) => [version.metadataVersion, version.commit, version.dirty]),
  ).toEqual([
    ["1.10", commit, undefined],
    [undefined, commit, true],
  ]);
  expect((await testProject.run("versions tea")).stdout).toMatch(
    /v2 +\d{4}-.* production +\w{7} \+ edits\nv1 .* 1\.10 +\w{7}\n/,
  );
});

describe("publish planning", () => {
  test("an unrecorded skill with the same content is recorded, regardless of its display name", async () => {
    const testProject = await createProjectWithApi();
    const remoteSkill = await testProject.api.client.skills.create({
      ...(await createSkillUpload("tea")),
      display_name: "Hot drinks",
    });
    await testProject.api.client.skills.create({ ...(await createSkillUpload("jam")), display_name: "tea" });
    await testProject.api.client.skills.create({
      ...(await createSkillUpload("tea", "Wip.")),
      display_name: "skillkit draft: tea (someone)",
    });
    expect((await testProject.runOk("publish")).results).toMatchObject([
      { action: "recorded", skillId: remoteSkill.id },
    ]);
    expect(countUploads(testProject.api.requests)).toBe(0);
  });

  test.each([
    ["has different content", ["Other."]],
    ["exists twice", [undefined, undefined]],
  ])("publish fails if an unrecorded skill with the same name %s", async (_, bodies) => {
    const testProject = await createProjectWithApi();
    for (const body of bodies) await testProject.api.client.skills.create(await createSkillUpload("tea", body));
    expect(await testProject.runJson("publish")).toMatchObject({
      code: 2,
      error: { code: "name-taken", help: expect.stringContaining("import") },
    });
    expect([countUploads(testProject.api.requests), existsSync(join(testProject.dir, LOCKFILE))]).toEqual([0, false]);
  });

  test("a deleted skill is not recreated, and no pin moves", async () => {
    const testProject = await createProjectWithApi(["tea", "jam"]);
    await testProject.runOk("publish --pin");
    await testProject.api.client.skills.delete(testProject.readLockEntry("jam").id);
    testProject.editSkill("tea", "Two.");
    expect(await testProject.runJson("publish --pin")).toMatchObject({
      code: 2,
      results: [{ action: "failed", error: { code: "skill-gone" } }, { action: "updated" }],
      pins: [],
    });
    expect([
      testProject.readLockEntry("tea").versions.length,
      testProject.getPinnedNumber("tea"),
      (await testProject.api.listSkillIds()).length,
    ]).toEqual([2, 1, 1]);
  });

  test("an existing version with the same content is reused, unless it was deleted or --reupload is passed", async () => {
    const testProject = await createProjectWithApi();
    await testProject.release("tea", "One.", "Two.");
    testProject.editSkill("tea", "One.");
    expect((await testProject.run("publish")).stdout).toContain("Unchanged tea v1  (latest is v2)");
    const { id, versions } = testProject.readLockEntry("tea");
    await testProject.api.client.skills.versions.delete(versions[0].id, { skill_id: id });
    expect((await testProject.runOk("publish")).results).toMatchObject([{ action: "updated", version: { number: 3 } }]);
    expect((await testProject.runOk("publish --reupload")).results).toMatchObject([
      { action: "updated", version: { number: 4 } },
    ]);
    expect((await testProject.runOk("publish")).results).toMatchObject([
      { action: "unchanged", version: { number: 4 } },
    ]);
  });

  test("an unrecorded latest version is recorded if it matches, and is drift if it differs or cannot be downloaded", async () => {
    const testProject = await createProjectWithApi();
    await testProject.runOk("publish");
    const { id } = testProject.readLockEntry("tea");
    const unrecordedVersion = await testProject.api.client.skills.versions.create(
      id,
      await createSkillUpload("tea", "Two."),
    );
    testProject.editSkill("tea", "Two.");
    testProject.api.intercept = rejectDownloads;
    expect((await testProject.runJson("publish")).error).toMatchObject({
      code: "drift",
      message: expect.stringContaining("cannot be downloaded"),
    });
    testProject.api.intercept = (_, next) => next();
    expect((await testProject.runOk("publish")).results).toMatchObject([
      { action: "recorded", version: { number: 2, id: unrecordedVersion.id } },
    ]);

    await testProject.api.client.skills.versions.create(id, await createSkillUpload("tea", "Theirs."));
    testProject.editSkill("tea", "Ours.");
    expect((await testProject.run("publish")).stderr).toMatch(/error\[drift\].*\nhelp: .*diff.*import.*--allow-drift/);
    expect((await testProject.runOk("publish --allow-drift")).results).toMatchObject([
      { action: "updated", version: { number: 3 } },
    ]);
  });

  test.each(["skill", "version"])(
    "a %s created concurrently with the upload is reported as a race, and the upload is recorded",
    async (kind) => {
      const testProject = await createProjectWithApi();
      if (kind === "version") await testProject.release("tea", "One.");
      testProject.editSkill("tea", "Ours.");
      const concurrentUpload = await createSkillUpload("tea", "Theirs.");
      testProject.api.intercept = async (request, next) => {
        const { skills: remoteSkills } = testProject.api.client;
        if (request.method === "POST")
          await (kind === "skill"
            ? remoteSkills.create(concurrentUpload)
            : remoteSkills.versions.create(testProject.readLockEntry("tea").id, concurrentUpload));
        return next();
      };
      const result = await testProject.runJson("publish --pin");
      expect(result).toMatchObject({ code: 2, error: { code: "race" }, pins: [] });
      expect(testProject.readLockEntry("tea").versions.at(-1).id).toBe(result.results[0].version.id);
    },
  );
});

describe("workspaces and targets", () => {
  test.each([
    ["reveals", (_, next) => next()],
    [
      "hides",
      async (_, next) => new Response((await next()).body, { headers: { "content-type": "application/json" } }),
    ],
  ])("another workspace's key writes nothing, when the API %s the workspace", async (_, intercept) => {
    const testProject = await createProjectWithApi(["tea", "jam"]);
    const otherWorkspace = await startWorkspace({ idMark: "02" });
    testProject.api.intercept = intercept;
    otherWorkspace.intercept = async (request, next) =>
      request.url.includes("/skills/") ? next() : intercept(request, next);
    await testProject.runOk("publish tea");
    const before = readText(testProject.dir, LOCKFILE);
    expect(await testProject.runJson("publish jam", otherWorkspace.env)).toMatchObject({
      code: 2,
      error: { code: "wrong-workspace" },
    });
    expect([countUploads(otherWorkspace.requests), readText(testProject.dir, LOCKFILE)]).toEqual([0, before]);
  });

  test("a named target uses its own lockfile and workspace header, and --match publishes only pinned content", async () => {
    const config = { targets: { staging: { workspaceId: "wrkspc_01" }, prod: { workspaceId: "wrkspc_02" } } };
    const testProject = await createProjectWithApi(["tea"], { "skillkit.config.json": JSON.stringify(config) });
    const prod = await startWorkspace({ idMark: "02" });
    const workspaceHeaders = new Set();
    prod.intercept = (request, next) => workspaceHeaders.add(request.headers.get("anthropic-workspace-id")) && next();
    const publishCommand = "publish --target prod --match staging:production --pin";

    expect((await testProject.runJson(publishCommand, prod.env)).error.message).toContain(
      "no pin in staging:production",
    );
    await testProject.runOk("publish --pin", { SKILLKIT_TARGET: "staging" });
    expect((await testProject.runJson(publishCommand)).error.code).toBe("wrong-workspace");
    await testProject.runOk(publishCommand, prod.env);
    expect([
      testProject.getPinnedNumber("tea", "production", "lockfile.skills.prod.json"),
      [...workspaceHeaders],
    ]).toEqual([1, ["wrkspc_02"]]);
    testProject.editSkill("tea", "Untested.");
    expect((await testProject.runJson(publishCommand, prod.env)).error.code).toBe("mismatch");
    expect(countUploads(prod.requests)).toBe(1);
    expect((await testProject.runJson("publish --target prd")).error.help).toContain('did you mean "prod"');
  });

  test("a new project without a key uses the local target, whose ids stay out of committed files", async () => {
    const dir = createTempDirectory(createSkillFiles("tea"));
    const { code, stderr } = await runCli(dir, "publish --pin");
    expect([code, stderr]).toEqual([0, expect.stringContaining("uses the local target")]);
    expect(await runCliJson(dir, "pins")).toMatchObject({
      target: "local",
      skills: [{ skill_id: expect.stringMatching(/^skill_local/) }],
    });
    expect([existsSync(join(dir, LOCKFILE)), readText(dir, ".skillkit/.gitignore")]).toEqual([false, "*\n"]);

    const localServer = await startWorkspace({ idMark: "local" });
    expect((await runCliJson(dir, "publish", localServer.env)).error.message).toContain("points to a local target");
    expect(countUploads(localServer.requests)).toBe(0);
  });

  test("missing or invalid credentials are an error, except in a new project outside CI", async () => {
    const testProject = await createProjectWithApi();
    const noKey = { ANTHROPIC_API_KEY: undefined };
    const credentialsFailure = {
      code: 2,
      target: "anthropic",
      error: { code: "credentials", help: expect.stringContaining("ANTHROPIC_API_KEY") },
    };
    expect(await testProject.runJson("publish", { ...noKey, CI: "true" })).toMatchObject(credentialsFailure);
    expect(await testProject.runJson("publish", { ANTHROPIC_API_KEY: "wrong" })).toMatchObject(credentialsFailure);
    expect(await testProject.runJson("publish", { ...noKey, ANTHROPIC_PROFILE: "absent" })).toMatchObject(
      credentialsFailure,
    );
    await testProject.runOk("publish");
    expect(await testProject.runJson("publish", noKey)).toMatchObject(credentialsFailure);
    rmSync(join(testProject.dir, LOCKFILE));
    writeTree(testProject.dir, { "skillkit.config.json": '{ "targets": { "prod": {} } }' });
    expect(await testProject.runJson("publish", noKey)).toMatchObject(credentialsFailure);
  });
});
