import { expect, test, vi } from "vitest";
import { mergeLockfiles } from "../../../../src/operations/lock.js";
import { promoteSkills } from "../../../../src/operations/promote.js";
import { publishSkills } from "../../../../src/operations/publish.js";
import { getStatus } from "../../../../src/operations/status.js";
import { createSkillFiles, createTempDirectory, readText, writeTree } from "../../../support/directory.js";
import { ADMIN_KEY, createPluginUpload } from "../../../support/organisation.js";
import { createTestProject, LOCKFILE } from "../../../support/project.js";
import { API_KEY, createApiError, interceptFirst } from "../../../support/server.js";
import { CONFIG, createPluginProject, formatActions } from "./support.js";

const GROUP = "rbac_group_01tea";
const NO_SCAN = { scanMs: null };
const getSuggestedReplaceId = (error) => /--replace (\w+)/.exec(error.help)?.[1];

/** Returns an interceptor that applies `transform` to the response body of each GET request that matches `path`. */
const rewriteResponses = (path: RegExp, transform: (body) => object) => async (request, next) => {
  const response = await next();
  const matches = request.method === "GET" && path.test(new URL(request.url).pathname);
  return matches ? Response.json(transform(await response.json())) : response;
};

test("on the local target, deploy prints its plan, requires confirmation, and grants no access without --installation", async () => {
  const testProject = createTestProject(
    createTempDirectory({ ...createSkillFiles("tea"), "skillkit.config.json": CONFIG }),
    {
      SKILLKIT_TARGET: "local",
    },
  );
  await testProject.release("tea", "One.");
  const unconfirmedResult = await testProject.run("deploy --plugin kit");
  expect(unconfirmedResult.stdout).toMatch(
    /Plugin kit 1\.0\.0\+\w+ +\(tea v1\)\n +Create kit\n +Scan the upload\n +Serve the upload\n$/,
  );
  expect(unconfirmedResult.stderr).toMatch(/cannot be undone.*\nerror\[confirmation-required\]/);
  expect((await testProject.run("deploy --plugin kit --yes")).stderr).toContain(
    "no member gets kit; `skillkit deploy --plugin kit --installation available --target local`",
  );
  expect((await testProject.run("status")).stdout).toMatch(/\nkit +current +(\S+) +\1 +nobody\n/);
});

test("a dry run and a repeated deploy write nothing, and deploying a rollback uploads nothing", async () => {
  const testProject = await createPluginProject(NO_SCAN);
  expect([
    formatActions((await testProject.deploy({ dryRun: true })).steps),
    testProject.listWriteRequests(),
    testProject.readRecord(),
  ]).toEqual(["create scan serve", [], undefined]);
  await testProject.deployToAll();
  await testProject.deployToAll("Two.");
  await testProject.rollback();
  expect([formatActions((await testProject.deployToAll()).done), await testProject.readServedText()]).toEqual([
    "serve",
    "One.",
  ]);
  expect(await testProject.deploy({ yes: false })).toMatchObject({ ok: true, steps: [], recorded: false });
});

test("only the requested installation settings are applied, regardless of the marketplace default", async () => {
  const testProject = await createPluginProject({ defaultInstallation: "required" });
  await testProject.deploy({ installation: "available", groups: [GROUP] });
  expect([await testProject.readServedText(), await testProject.readServedText(GROUP)]).toEqual([undefined, "One."]);

  await testProject.release("tea", "Two.");
  const { done } = await testProject.deploy({ installation: "not_available", groups: [GROUP] });
  expect([done[0].action, await testProject.readServedText(), await testProject.readServedText(GROUP)]).toEqual([
    "set-installation",
    undefined,
    undefined,
  ]);
  for (const invalidOptions of [{ groups: [GROUP] }, { installation: "available", groups: ["organization"] }]) {
    expect((await testProject.deploy(invalidOptions)).error.code).toBe("usage");
  }
});

test.each([
  ["with a committed record", (_, job) => job()],
  ["with no record", (testProject, job) => testProject.runUncommitted(job)],
])("%s, an administrator's rollback blocks a deploy until --replace names the served version", async (_, runJob) => {
  const testProject = await createPluginProject(NO_SCAN);
  await runJob(testProject, () => testProject.deployToAll());
  await testProject.release("tea", "Two.");
  await runJob(testProject, () => testProject.deployToAll());
  const { served_version_id } = await testProject.serve(0);
  expect((await testProject.deploy()).error.code).toBe("plugin-changed");
  await testProject.release("tea", "Three.");
  const { error } = await testProject.deploy({ replace: testProject.org.listPluginVersions()[1].id });
  expect([error.code, getSuggestedReplaceId(error), await testProject.readServedText()]).toEqual([
    "plugin-changed",
    served_version_id,
    "One.",
  ]);
  expect((await testProject.callOk(getStatus)).plugins).toMatchObject([
    { state: "blocked", served: { id: served_version_id } },
  ]);
  await testProject.deploy({ replace: served_version_id });
  expect(await testProject.readServedText()).toBe("Three.");
});

test("a merge keeps the later deploy record, which detects that an administrator reverted a rollback", async () => {
  const testProject = await createPluginProject(NO_SCAN);
  await testProject.deployToAll();
  await testProject.deployToAll("Two.");
  const earlierLockfile = readText(testProject.dir, LOCKFILE);
  await testProject.rollback();
  await testProject.deployToAll();
  const [laterLockfile, record] = [readText(testProject.dir, LOCKFILE), testProject.readRecord()];
  for (const [ours, theirs] of [
    [earlierLockfile, laterLockfile],
    [laterLockfile, earlierLockfile],
  ]) {
    writeTree(testProject.dir, { [LOCKFILE]: `<<<<<<< ours\n${ours}=======\n${theirs}>>>>>>> theirs\n` });
    await testProject.callOk(mergeLockfiles, { action: "merge" });
    expect(testProject.readRecord()).toEqual(record);
  }
  await testProject.serve(1);
  expect((await testProject.deploy()).error.code).toBe("plugin-changed");
});

test("a release of other skills does not change the record or hide an administrator's revert of a plugin file", async () => {
  const config = JSON.stringify({ plugins: { kit: { skills: ["tea"], folder: "kit" } } });
  const testProject = await createPluginProject(NO_SCAN, {
    "skillkit.config.json": config,
    "kit/commands/brew.md": "Brew.",
    ...createSkillFiles("jam"),
  });
  testProject.runGit("init");
  for (const text of ["Brew.", "Brew faster."]) {
    writeTree(testProject.dir, { "kit/commands/brew.md": text });
    testProject.commit("Edit the command");
    await testProject.release("tea", "One.");
    await testProject.deployToAll();
  }
  await testProject.release("jam", "Jam.");
  expect((await testProject.deployToAll()).recorded).toBe(false);
  await testProject.serve(0);
  expect((await testProject.deploy()).error.code).toBe("plugin-changed");
});

test("a member's edit is distinguished from a skillkit upload with the same version and release notes", async () => {
  const testProject = await createPluginProject(NO_SCAN);
  await testProject.deployToAll();
  const [{ plugin_id, manifest_version, release_notes }] = testProject.org.listPluginVersions();
  const editedZip = await createPluginUpload("kit", {}, { version: manifest_version });
  const { id } = await testProject.org.admin.versions.create(plugin_id, { ...editedZip, release_notes });
  await testProject.serve(1);
  const created_by = { type: "user_actor", user_id: "user_01", email_address: null };
  const attributeToMember = (versions) =>
    versions.map((version) => (version.id === id ? { ...version, created_by } : version));
  testProject.org.intercept = rewriteResponses(/versions$/, (page) => ({
    ...page,
    data: attributeToMember(page.data),
  }));
  expect((await testProject.deploy()).error.message).toContain("which user_01 saved in claude.ai");
});

test("deploy rejects an outdated checkout, another project and another environment", async () => {
  const testProject = await createPluginProject(NO_SCAN);
  await testProject.deployToAll();
  // The outdated lockfile has the new version, but not its pin.
  testProject.editSkill("tea", "Two.");
  await testProject.callOk(publishSkills);
  const outdatedLockfile = readText(testProject.dir, LOCKFILE);
  await testProject.deployToAll("Two.");
  await testProject.callOk(promoteSkills, { from: "production", to: "staging" });
  expect((await testProject.deploy({ env: "staging" })).error.message).toBe(
    "kit is served from production, not staging",
  );

  writeTree(testProject.dir, { [LOCKFILE]: outdatedLockfile });
  expect((await testProject.deploy()).error.code).toBe("plugin-not-ours");
  const otherProject = createTestProject(
    createTempDirectory({ ...createSkillFiles("jam"), "skillkit.config.json": CONFIG }),
    testProject.org.env,
  );
  await otherProject.release("jam", "Jam.");
  expect((await otherProject.runJson("deploy --plugin kit --yes")).error.code).toBe("plugin-not-ours");
  expect(await testProject.readServedText()).toBe("Two.");
});

test("an existing plugin with the same name is replaced only with --replace, and is pinned before the upload", async () => {
  const testProject = await createPluginProject({ defaultInstallation: "available" });
  const existingPlugin = await testProject.org.admin.create(await createPluginUpload("kit"));
  const { error } = await testProject.deploy();
  expect([error.code, getSuggestedReplaceId(error)]).toEqual(["plugin-not-ours", existingPlugin.served_version_id]);
  const takeOver = () => testProject.deploy({ replace: existingPlugin.served_version_id });

  testProject.org.intercept = rewriteResponses(/marketplaces/, (marketplace) => ({ ...marketplace, source: "github" }));
  expect((await takeOver()).error.message).toContain("from a repository");
  testProject.org.intercept = rewriteResponses(/plugins$/, (page) => ({
    ...page,
    data: [{ ...existingPlugin, id: "plugin_01twin", served_version_id: "pluginver_01twin" }, ...page.data],
  }));
  expect([(await testProject.deploy()).error.message, testProject.listWriteRequests()]).toEqual([
    expect.stringContaining("several plugins"),
    [],
  ]);

  const { intercept } = testProject.org;
  const servedIds = new Set();
  testProject.org.intercept = (request, next) =>
    intercept(request, next).finally(() => servedIds.add(testProject.org.getMemberVersion()?.id));
  expect(formatActions((await takeOver()).steps)).toBe("pin upload scan serve");
  expect([...servedIds]).toEqual(testProject.org.listPluginVersions().map(({ id }) => id));
});

test("a deleted plugin is recreated only with --replace, and manually uploaded identical files are not uploaded again", async () => {
  const testProject = await createPluginProject(NO_SCAN);
  const { served } = await testProject.deployToAll();
  const archive = testProject.org.local.organisation.store.readArchive(testProject.org.listPluginVersions()[0]);
  await testProject.org.admin.delete(served.pluginId);
  const { error } = await testProject.deploy();
  expect([error.code, getSuggestedReplaceId(error)]).toEqual(["plugin-changed", served.pluginId]);
  expect(formatActions((await testProject.deploy({ replace: served.pluginId, dryRun: true })).steps)).toBe(
    "create scan serve",
  );

  await testProject.org.admin.create({ files: [new File([archive], "kit.zip")] });
  expect(await testProject.deploy()).toMatchObject({ pinsForGood: true, done: [{ action: "serve" }] });
});

test.each([
  ["in the organisation", "plugin-changed", (testProject) => testProject.serve(0), "One."],
  ["in this checkout", "lockfile-changed", (testProject) => testProject.rollback(), "Two."],
])("a rollback %s during the upload stops the deploy", async (_, code, undo, text) => {
  const testProject = await createPluginProject(NO_SCAN);
  await testProject.deployToAll();
  await testProject.deployToAll("Two.");
  await testProject.release("tea", "Three.");
  testProject.org.intercept = interceptFirst("POST", (_, next) => next().finally(() => undo(testProject)));
  expect([(await testProject.deploy()).error.code, await testProject.readServedText()]).toEqual([code, text]);
});

test("an upload that is not yet listed is not repeated", async () => {
  const testProject = await createPluginProject(NO_SCAN);
  await testProject.deployToAll();
  let staleResponseCount = 2;
  testProject.org.intercept = rewriteResponses(/versions$/, (page) =>
    staleResponseCount-- > 0 ? { ...page, data: page.data.slice(-1) } : page,
  );
  await testProject.deployToAll("Two.");
  expect(testProject.org.listPluginVersions()).toHaveLength(2);
});

test("a pending registration is recorded, and completed by the next deploy", async () => {
  const testProject = await createPluginProject(NO_SCAN);
  await testProject.deployToAll();
  await testProject.release("tea", "Two.");
  testProject.org.options.shouldRegister = () => false;
  testProject.org.intercept = (_, next) =>
    next().then(
      (response) =>
        new Response(response.body, {
          status: response.status,
          headers: { "content-type": "application/json", "retry-after-ms": "1" },
        }),
    );
  expect((await testProject.deploy()).error.help).toContain("deploy again later");
  testProject.org.options.shouldRegister = () => true;
  expect([formatActions((await testProject.deployToAll()).steps), await testProject.readServedText()]).toEqual([
    "upload scan serve",
    "Two.",
  ]);
  expect(testProject.readRecord().unregistered).toBeUndefined();
});

test("a version whose scan warns is served with a warning, and a scan that never finishes times out", async () => {
  const testProject = await createPluginProject();
  expect((await testProject.deployToAll("local-scan: warn")).warnings).toEqual([
    expect.stringContaining("passed with a warning"),
  ]);
  await testProject.release("tea", "Two.");
  testProject.org.options.scanMs = 1e12;
  const { error } = await testProject
    .deploy({ onScan: () => vi.setSystemTime(Date.now() + 3_600_000) })
    .finally(vi.useRealTimers);
  expect([error.code, await testProject.readServedText()]).toEqual(["timeout", "local-scan: warn"]);
});

test("a skill name conflict is explained, and an invalid file name is rejected before any write", async () => {
  const testProject = await createPluginProject({ skills: ["tea"] });
  expect((await testProject.deploy()).error.help).toContain("rename that skill");
  writeTree(testProject.dir, { "skills/tea/a&b.txt": "a" });
  await testProject.release("tea", "Read a&b.txt.");
  expect([(await testProject.deploy()).error.code, testProject.listWriteRequests().length]).toEqual([
    "plugin-invalid",
    1,
  ]);
});

test("only the Admin key is sent to the organisation, and the error for a wrong key states the required scope", async () => {
  const testProject = await createPluginProject(NO_SCAN);
  const getErrorForKey = async (key: string) => (await testProject.deploy({}, { SKILLKIT_ADMIN_KEY: key })).error;
  testProject.org.requests.length = 0;
  expect([(await getErrorForKey("")).message, testProject.org.requests]).toEqual([
    expect.stringContaining("is not set"),
    [],
  ]);
  for (const [key, expectedHelp] of [
    ["dummy-key-of-nobody", "a workspace API key is not accepted"],
    [API_KEY, "a workspace API key is not accepted"],
    ["dummy-admin-key-that-reads", "a read-only key"],
    ["dummy-admin-key-of-console", "Claude Console organisations"],
  ]) {
    expect((await getErrorForKey(key)).help).toMatch(new RegExp(`Claude Enterprise.*write:plugins.*${expectedHelp}`));
  }
  testProject.org.intercept = async () =>
    Response.json({ data: [] }, { headers: { "anthropic-workspace-id": "wrkspc_local" } });
  expect((await getErrorForKey(ADMIN_KEY)).code).toBe("wrong-workspace");
  testProject.org.intercept = async () => createApiError(400, `about ${ADMIN_KEY}`);
  expect((await getErrorForKey(ADMIN_KEY)).message).toContain("about [SKILLKIT_ADMIN_KEY]");
});

test("status compares the served version with the pins, using the API or, without an Admin key, the record", async () => {
  const testProject = await createPluginProject(NO_SCAN);
  const getPluginStatuses = async (options = {}, env = {}) => (await testProject.call(getStatus, options, env)).plugins;
  expect(await getPluginStatuses()).toEqual([]);
  const { plugin } = await testProject.deployToAll();
  await testProject.release("tea", "Two.");
  const outdatedStatus = { plugin: "kit", state: "outdated", served: { version: plugin.version } };
  expect(await testProject.call(getStatus, { check: true })).toMatchObject({
    error: { message: "1 plugin is not current" },
    plugins: [{ ...outdatedStatus, isLive: true, installations: [{ installation: "available" }] }],
  });
  expect(await getPluginStatuses({}, { SKILLKIT_ADMIN_KEY: "" })).toMatchObject([{ ...outdatedStatus, isLive: false }]);
  expect(await getPluginStatuses({}, { SKILLKIT_ADMIN_KEY: API_KEY })).toMatchObject([
    { state: "unknown", error: { code: "permission" } },
  ]);

  // The pinned files are now neither in the directory nor in git.
  testProject.editSkill("tea", "Three.");
  testProject.org.requests.length = 0;
  expect([(await getPluginStatuses({ offline: true }))[0].state, testProject.org.requests]).toEqual(["unknown", []]);
});
