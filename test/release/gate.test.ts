import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as skillkit from "../../src/index.js";
import { startCli } from "../support/cli.js";
import {
  createSkillFiles,
  createSkillMd,
  createTempDirectory,
  readJson,
  readText,
  writeTree,
} from "../support/directory.js";
import { createTextReply, startWorkspaceWithModel } from "../support/model.js";
import { createSymlink, setMode } from "../support/platform.js";
import { createTestProject, LOCKFILE } from "../support/project.js";

const CASES_FILE = "skills/tea/evals/cases.yaml";
const DATA_FILE = "skills/tea/data.txt";
const SCRIPT_CASE = { name: "reads", run: "grep -qx leaf /skills/tea/data.txt && test -x /skills/tea/data.txt" };
const PROMPT_CASE = { name: "asks", prompt: "Tea?", expect: { triggered: false, text: { contains: ["yes"] } } };
const TESTS_REQUIRED = { code: "tests-required" };
const createConfig = (requireTests: unknown = true, otherSettings = {}) => ({
  "skillkit.config.json": JSON.stringify({ environments: { production: { requireTests } }, ...otherSettings }),
});

afterEach(() => vi.unstubAllEnvs());

/** A project with `requireTests` on a loopback workspace, whose model replies with `api.answer`. */
async function createGatedProject(cases: object[], tree = {}) {
  const api = await startWorkspaceWithModel();
  for (const [name, value] of Object.entries(api.env)) vi.stubEnv(name, value);
  api.answer = "yes";
  api.model.behaviour = () => createTextReply(api.answer);
  const cwd = createTempDirectory({
    ...createConfig(),
    "skills/tea/SKILL.md": createSkillMd("tea", "Read data.txt."),
    [DATA_FILE]: "leaf\n",
    [CASES_FILE]: JSON.stringify({ cases }),
    ...tree,
  });
  setMode(join(cwd, DATA_FILE), 0o755);
  return {
    api,
    cwd,
    pin: (version = "v1", directory = cwd) => skillkit.pin({ cwd: directory, skill: "tea", version }),
  };
}

async function collectNotices(operation, options) {
  const notices = [];
  await operation({ ...options, onNotice: ({ message }) => notices.push(message) });
  return notices;
}

function cloneProject(cwd: string) {
  const clone = createTempDirectory();
  cpSync(cwd, clone, { recursive: true, filter: (path) => !path.includes(".skillkit") });
  return clone;
}

/** Produces the lockfile that the first release would have written. */
function removeChecksums(cwd: string) {
  writeTree(cwd, { [LOCKFILE]: readText(cwd, LOCKFILE).replace(/, "checksum": "[^"]+"/g, "") });
}

describe.each([
  [
    "CRLF in a data file",
    (cwd) => writeTree(cwd, { [DATA_FILE]: "leaf\r\n" }),
    (cwd) => writeTree(cwd, { [DATA_FILE]: "leaf\n" }),
  ],
  ["no executable bit", (cwd) => setMode(join(cwd, DATA_FILE), 0o644), (cwd) => setMode(join(cwd, DATA_FILE), 0o755)],
])("v1 has %s, and the directory is fixed without changing the digest", (_, breakFile, fixFile) => {
  test.each(["with", "without"])(
    "only the bytes that passed are pinned, %s a recorded checksum",
    async (checksumMode) => {
      const { cwd, pin } = await createGatedProject([SCRIPT_CASE]);
      breakFile(cwd);
      await skillkit.publish({ cwd });
      if (checksumMode === "without") removeChecksums(cwd);
      fixFile(cwd);

      expect((await skillkit.test({ cwd })).ok).toBe(true);
      const expectedError = { ...TESTS_REQUIRED, help: expect.stringContaining("--reupload") };
      await expect(pin()).rejects.toMatchObject(expectedError);
      await expect(skillkit.publish({ cwd, pin: "production" })).rejects.toMatchObject(expectedError);
      expect((await skillkit.test({ cwd, version: "v1" })).results).toMatchObject([{ status: "failed" }]);
      await expect(pin()).rejects.toMatchObject(expectedError);

      const { pins } = await skillkit.publish({ cwd, pin: "production", reupload: true });
      expect(pins).toMatchObject([{ outcome: "moved", to: { number: 2 } }]);

      // Breaking the file again is rejected too, both with the upload and in a later pin.
      breakFile(cwd);
      await expect(skillkit.publish({ cwd, pin: "production", reupload: true })).rejects.toMatchObject(TESTS_REQUIRED);
      await skillkit.publish({ cwd, reupload: true });
      await expect(skillkit.publish({ cwd, pin: "production" })).rejects.toMatchObject(TESTS_REQUIRED);
    },
  );
});

test("a version with no checksum uses its directory's pass if a download has the same bytes", async () => {
  const { cwd, pin } = await createGatedProject([SCRIPT_CASE]);
  await skillkit.publish({ cwd });
  removeChecksums(cwd);
  await skillkit.test({ cwd });
  expect((await pin()).pins).toMatchObject([{ outcome: "moved" }]);
  expect(readJson(cwd, LOCKFILE).skills.tea.versions[0]).toMatchObject({
    checksum: expect.stringMatching(/^sha256:/),
    tests: { sandbox: { name: expect.stringMatching(/bubblewrap|just-bash/), python: expect.stringMatching(/^3\./) } },
  });
});

test("if a version with no checksum cannot be downloaded, its scripts run on the directory and record no pass", async () => {
  const { api, cwd } = await createGatedProject([SCRIPT_CASE]);
  await skillkit.publish({ cwd });
  removeChecksums(cwd);
  api.intercept = (request) => (request.url.includes("/content") ? Response.json({}, { status: 403 }) : undefined);
  const { ok, gate, warnings } = await skillkit.test({ cwd, version: "v1" });
  expect({ ok, passed: gate.passed }).toEqual({ ok: true, passed: [] });
  expect(warnings).toEqual([expect.stringContaining("exact bytes of v1")]);
});

describe("a failure after a pass keeps blocking the pin", () => {
  async function createPassingProject(tree = {}) {
    const fixture = await createGatedProject([PROMPT_CASE, SCRIPT_CASE], tree);
    await skillkit.test({ cwd: fixture.cwd, target: "anthropic" });
    await skillkit.publish({ cwd: fixture.cwd, target: "anthropic" });
    fixture.api.answer = "no";
    return fixture;
  }

  test.each([
    ["the full suite", {}],
    ["one case", { cases: ["asks"] }],
    ["on the suite's model, passed explicitly", { model: "claude-sonnet-5-5" }],
    ["as a baseline", { against: "v1", cases: ["asks"] }],
  ])("in the clone that passed, when another clone fails %s", async (_, options) => {
    const { cwd, pin } = await createPassingProject();
    const otherClone = cloneProject(cwd);
    if ("against" in options) writeTree(otherClone, { [DATA_FILE]: "other\n" });
    await skillkit.test({ cwd: otherClone, ...options });
    writeTree(cwd, { [LOCKFILE]: readText(otherClone, LOCKFILE) });
    await expect(pin()).rejects.toMatchObject({
      ...TESTS_REQUIRED,
      message: expect.stringContaining('failed the case "asks"'),
    });
    await expect(skillkit.publish({ cwd, pin: "production" })).rejects.toMatchObject(TESTS_REQUIRED);
  });

  test("when --match copies the version from another target's lockfile", async () => {
    const { cwd } = await createPassingProject(createConfig(true, { targets: { eu: {} } }));
    await skillkit.publish({ cwd, target: "anthropic", pin: "staging" });
    await skillkit.publish({ cwd, target: "eu" });
    const otherClone = cloneProject(cwd);
    await skillkit.test({ cwd: otherClone, target: "eu" });
    const match = { target: "anthropic", env: "staging" };
    await expect(
      skillkit.publish({ cwd: cloneProject(otherClone), target: "eu", pin: "production", match }),
    ).rejects.toMatchObject(TESTS_REQUIRED);
  });

  test("after a pass on a different model, until it passes on the same model", async () => {
    const { api, cwd, pin } = await createPassingProject();
    await skillkit.test({ cwd });
    api.answer = "yes";
    expect(await skillkit.test({ cwd, model: "claude-opus-5-5" })).toMatchObject({ ok: true, gate: { passed: [] } });
    await expect(pin()).rejects.toMatchObject(TESTS_REQUIRED);
    await skillkit.test({ cwd });
    expect((await pin("v1", cloneProject(cwd))).ok).toBe(true);
  });

  test("after a pass with --together", async () => {
    const { api, cwd, pin } = await createPassingProject(createSkillFiles("jam"));
    await skillkit.test({ cwd });
    api.answer = "yes";
    expect(await skillkit.test({ cwd, together: true })).toMatchObject({ ok: true, gate: { passed: [] } });
    await expect(pin()).rejects.toMatchObject(TESTS_REQUIRED);
  });

  test("while the new case that failed is in the suite", async () => {
    const { cwd, pin } = await createPassingProject();
    const cases = readText(cwd, CASES_FILE);
    writeTree(cwd, {
      [CASES_FILE]: JSON.stringify({ cases: [PROMPT_CASE, SCRIPT_CASE, { ...PROMPT_CASE, name: "newer" }] }),
    });
    await skillkit.test({ cwd, cases: ["newer"] });
    await expect(pin()).rejects.toThrow('failed the case "newer"');
    writeTree(cwd, { [CASES_FILE]: cases });
    expect((await pin("v1", cloneProject(cwd))).pins).toMatchObject([{ outcome: "moved" }]);
  });

  test("after the cases are edited and then restored", async () => {
    const { cwd, pin } = await createPassingProject();
    const [otherClone, cases] = [cloneProject(cwd), readText(cwd, CASES_FILE)];
    await skillkit.test({ cwd: otherClone });
    writeTree(otherClone, { [CASES_FILE]: JSON.stringify({ cases: [SCRIPT_CASE] }) });
    await skillkit.test({ cwd: otherClone });
    writeTree(cwd, { [LOCKFILE]: readText(otherClone, LOCKFILE), [CASES_FILE]: cases });
    await expect(pin()).rejects.toMatchObject(TESTS_REQUIRED);
  });

  test("when the pass has a timestamp in the future", async () => {
    const { cwd, pin } = await createPassingProject();
    const otherClone = cloneProject(cwd);
    writeTree(otherClone, { [LOCKFILE]: readText(cwd, LOCKFILE).replace(/"at": "\d{4}/, '"at": "2999') });
    await skillkit.test({ cwd: otherClone });
    await expect(pin("v1", otherClone)).rejects.toMatchObject(TESTS_REQUIRED);
  });

  test("when requireTests was off at the time of the failure", async () => {
    const { cwd, pin } = await createPassingProject(createConfig(false));
    await skillkit.test({ cwd });
    writeTree(cwd, createConfig());
    await expect(pin("v1", cloneProject(cwd))).rejects.toMatchObject(TESTS_REQUIRED);
  });

  test("when the failure's outcome file is corrupt", async () => {
    const { cwd, pin } = await createPassingProject();
    const lockfile = readText(cwd, LOCKFILE);
    await skillkit.test({ cwd });
    const files = readdirSync(join(cwd, ".skillkit"), { recursive: true }).filter((path) =>
      path.endsWith(".failure.json"),
    );
    writeTree(cwd, { [LOCKFILE]: lockfile, ...Object.fromEntries(files.map((path) => [`.skillkit/${path}`, "{"])) });
    await expect(pin()).rejects.toMatchObject({ code: "outcome-invalid" });
  });

  test("when the test run was killed after it reported the failure", async () => {
    const { api, cwd, pin } = await createGatedProject([
      PROMPT_CASE,
      { ...PROMPT_CASE, name: "slow", prompt: "Later?" },
    ]);
    await skillkit.publish({ cwd });
    await skillkit.test({ cwd });
    let requestCount = 0;
    api.model.behaviour = () => (++requestCount === 1 ? createTextReply("no") : new Promise(() => {}));
    const cli = startCli(cwd, "test --concurrency 1", api.env);
    await expect.poll(() => cli.output.stdout, { timeout: 60_000 }).toContain("Failed");
    cli.child.kill("SIGKILL");
    await expect(pin()).rejects.toMatchObject(TESTS_REQUIRED);
  });
});

test("a prompt case's pass on one API target applies to all API targets, and a local model's pass to none", async () => {
  const { api, cwd } = await createGatedProject([PROMPT_CASE], createConfig(true, { targets: { eu: {} } }));
  await skillkit.test({ cwd, target: "local", modelUrl: api.model.url });
  expect((await skillkit.publish({ cwd, target: "local", pin: "production" })).ok).toBe(true);
  await expect(skillkit.publish({ cwd, target: "anthropic", pin: "production" })).rejects.toMatchObject(TESTS_REQUIRED);
  await skillkit.test({ cwd, target: "eu" });
  expect((await skillkit.publish({ cwd, target: "anthropic", pin: "production" })).ok).toBe(true);
});

test("without requireTests, tests run even if the lockfile has conflict markers", async () => {
  const { cwd } = await createGatedProject([SCRIPT_CASE], { ...createConfig(false), [LOCKFILE]: "<<<<<<< HEAD\n" });
  expect((await skillkit.test({ cwd })).ok).toBe(true);
});

test("a rollback is never gated, but warns if the restored version has a failure", async () => {
  const { api, cwd } = await createGatedProject([PROMPT_CASE]);
  for (const content of ["green", "black"]) {
    writeTree(cwd, { [DATA_FILE]: content });
    await skillkit.test({ cwd });
    await skillkit.publish({ cwd, pin: "production" });
  }
  api.answer = "no";
  await skillkit.test({ cwd, version: "v1" });
  const notices = [];
  const { pins } = await skillkit.rollback({ cwd, skills: ["tea"], onNotice: ({ message }) => notices.push(message) });
  expect(pins).toMatchObject([{ to: { number: 1 } }]);
  expect(notices).toEqual(['tea v1 failed the case "asks" when it was last tested']);
});

test.each([["jam"], ["j*"], ["skills/jam"], ["skills/j*"]])(
  "the requireTests exception %s exempts only the matching skill",
  async (pattern) => {
    const cwd = createTempDirectory({ ...createSkillFiles("tea", "jam"), ...createConfig({ except: [pattern] }) });
    const notices = [];
    const options = { cwd, target: "local", pin: "production", onNotice: ({ message }) => notices.push(message) };
    await expect(skillkit.publish(options)).rejects.toThrow("tea has no cases");
    expect((await skillkit.publish({ ...options, skills: ["jam"] })).pins).toMatchObject([{ outcome: "moved" }]);
    expect(notices).toContain("jam is exempt from the tests that production requires");
  },
);

test.each([[{ exempt: ["jam"] }], [{ except: "jam" }], ["always"]])(
  "requireTests: %j is rejected, not treated as false",
  async (rule) => {
    const cwd = createTempDirectory({ ...createSkillFiles("jam"), ...createConfig(rule) });
    await expect(skillkit.publish({ cwd, target: "local", pin: "production" })).rejects.toMatchObject({
      code: "config-invalid",
    });
  },
);

test("a version's files are read from its commit, with that commit's links and ignore files, without a download", async () => {
  const { api, cwd } = await createGatedProject(
    [{ name: "reads", run: "cd /skills/tea && cat shared/note.txt && test -x data.txt && ! ls *.tmp" }],
    {
      "common/note.txt": "Steep.\n",
      "skills/.skillignore": "*.tmp\n",
      "skills/tea/draft.tmp": "",
    },
  );
  createSymlink("../../common", join(cwd, "skills/tea/shared"));
  const repository = createTestProject(cwd, api.env);
  repository.runGit("init", "-q");
  repository.commit("First");
  await skillkit.publish({ cwd, pin: "staging" });
  writeTree(cwd, { "common/note.txt": "Boil.\n", "skills/.skillignore": "" });
  api.requests.length = 0;

  expect(await skillkit.test({ cwd, env: "staging" })).toMatchObject({
    results: [{ answer: expect.stringContaining("Steep.") }],
    gate: { passed: ["tea"] },
  });
  await skillkit.install({ cwd, env: "staging" });
  expect(readText(cwd, ".claude/skills/tea/shared/note.txt")).toBe("Steep.\n");
  expect((await skillkit.diff({ cwd, skill: "tea", from: "v1" })).files.map(({ path }) => path)).toEqual([
    "draft.tmp",
    "shared/note.txt",
  ]);
  expect(api.requests).toEqual([]);

  // Without the commit or the installed copy, the version is downloaded.
  for (const directory of [".git", ".claude"]) rmSync(join(cwd, directory), { recursive: true });
  await skillkit.install({ cwd, env: "staging", to: "elsewhere" });
  expect(api.requests.join()).toContain("/content");
});

test("a pass on another model does not satisfy the gate, and status reports a pinned version that later failed", async () => {
  const { api, cwd } = await createGatedProject([PROMPT_CASE]);
  await skillkit.test({ cwd, model: "claude-opus-5-5" });
  await expect(skillkit.publish({ cwd, pin: "production" })).rejects.toMatchObject(TESTS_REQUIRED);
  await skillkit.test({ cwd });
  await skillkit.publish({ cwd, pin: "production" });
  api.answer = "no";
  await skillkit.test({ cwd });
  expect(await skillkit.status({ cwd, check: true })).toMatchObject({ ok: false, skills: [{ state: "pin-failing" }] });
  expect((await createTestProject(cwd, api.env).run("versions tea")).stdout).toContain('failed "asks"');
});

test("no pass is recorded if an input file is edited during the run", async () => {
  const cases = [PROMPT_CASE, { name: "later", prompt: "More?", files: ["in.txt"], expect: { triggered: false } }];
  const { api, cwd } = await createGatedProject(cases, { "skills/tea/evals/in.txt": "hard" });
  api.model.behaviour = () => {
    writeTree(cwd, { "skills/tea/evals/in.txt": "easy" });
    return createTextReply("yes");
  };
  const { results, gate } = await skillkit.test({ cwd, concurrency: 1 });
  expect([results[1].reason.code, gate.passed]).toEqual(["file-changed", []]);
});

test("a requireTests rule that does not apply causes an error or a warning", async () => {
  const publishOptions = { target: "local", pin: "production" };
  const configBelowRoot = createTempDirectory({
    ...createSkillFiles("tea"),
    ".git/HEAD": "",
    "skills/skillkit.config.json": createConfig()["skillkit.config.json"],
  });
  await expect(skillkit.publish({ cwd: configBelowRoot, ...publishOptions })).rejects.toThrow(
    "requires tests, but it is not read",
  );
  const configAboveRoot = createTempDirectory({
    ...createSkillFiles("tea"),
    ...createConfig(),
    "skills/tea/.git/HEAD": "",
  });
  await expect(skillkit.publish({ cwd: join(configAboveRoot, "skills/tea"), ...publishOptions })).rejects.toThrow(
    "is not read",
  );
  const similarNameProject = createTempDirectory({
    ...createSkillFiles("tea"),
    "skillkit.config.json": '{ "environments": { "prod": { "requireTests": true } } }',
  });
  expect(await collectNotices(skillkit.publish, { cwd: similarNameProject, ...publishOptions })).toEqual([
    expect.stringContaining("none for production"),
  ]);
});
