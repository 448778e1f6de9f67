import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { unzipBundle } from "../../src/skill/bundle/unzip.js";
import { type Env, startCli } from "../support/cli.js";
import { createSkillMd, createTempDirectory, readText, writeTree } from "../support/directory.js";
import {
  createTallyFiles,
  PROMPT_CASE,
  readSkillAndAnswer,
  startWorkspaceWithModel,
  waitForever,
} from "../support/model.js";
import { createSymlink, interruptProcess } from "../support/platform.js";
import { countUploads, createProjectWithApi, createTestProject, LOCKFILE } from "../support/project.js";
import { createApiError } from "../support/server.js";
import { createMixedProject } from "../support/ship.js";

const WAIT_OPTIONS = { timeout: 60_000, interval: 20 };

async function startWatch(testProject, flags = "", env: Env = {}) {
  const cli = startCli(testProject.dir, `watch --json ${flags}`.trim(), { ...testProject.api.env, ...env });
  const listEvents = () =>
    cli.output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  /** Runs `action`, waits for a later event that matches `expectedEvent`, and returns the events since the call. */
  const runAndWaitForEvent = async (action: () => unknown, expectedEvent: object) => {
    const startIndex = listEvents().length;
    await action();
    await vi.waitFor(
      () => expect(listEvents().slice(startIndex)).toContainEqual(expect.objectContaining(expectedEvent)),
      WAIT_OPTIONS,
    );
    return listEvents().slice(startIndex);
  };
  await runAndWaitForEvent(() => {}, { event: "ready" });
  const stop = () => interruptProcess(cli.child) && cli.done;
  return { listEvents, runAndWaitForEvent, stop };
}

/** Returns the text of each version of the skill `id` on the target. */
async function downloadVersionTexts({ api }, id: string) {
  const download = (version: string) => api.client.beta.skills.versions.download(version, { skill_id: id });
  const texts = (await api.listVersionIds(id)).map(async (version) => {
    const files = await unzipBundle(Buffer.from(await (await download(version)).arrayBuffer()));
    return files.map(({ content }) => content).join("");
  });
  return Promise.all(texts);
}

test("a save lints the skill and updates its draft, but not the published skill or the lockfile", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.runOk("publish --pin");
  const lockfile = readText(testProject.dir, LOCKFILE);
  const watcher = await startWatch(testProject);
  const events = await watcher.runAndWaitForEvent(() => testProject.editSkill("tea", "Two."), { event: "uploaded" });
  expect(events).toMatchObject([
    { event: "linted", skill: "tea", ok: true, findings: [], target: "anthropic" },
    { event: "uploaded", skill: "tea", changed: true, draft: { type: "custom", version: "latest" } },
  ]);
  expect((await testProject.runOk("pins tea --draft")).skills).toEqual([events[1].draft]);

  const lintErrorEvents = await watcher.runAndWaitForEvent(
    () => writeTree(testProject.dir, { "skills/tea/SKILL.md": "---\nname: [\n" }),
    { ok: false },
  );
  await watcher.runAndWaitForEvent(() => testProject.editSkill("jam", "Two."), { event: "uploaded", skill: "jam" });
  expect(lintErrorEvents[0].findings[0].severity).toBe("error");
  expect(await downloadVersionTexts(testProject, events[1].draft.skill_id)).toEqual([createSkillMd("tea", "Two.")]);
  await watcher.runAndWaitForEvent(() => testProject.editSkill("tea", "Three."), { event: "uploaded", skill: "tea" });

  expect((await watcher.stop()).code).toBe(0);
  expect([
    readText(testProject.dir, LOCKFILE),
    await downloadVersionTexts(testProject, testProject.readLockEntry("tea").id),
  ]).toEqual([lockfile, [createSkillMd("tea")]]);
});

test("rapid saves are coalesced, uploads never overlap, and the last save wins", async () => {
  const testProject = await createProjectWithApi();
  const watcher = await startWatch(testProject);
  let [activeCount, maxActiveCount] = [0, 0];
  testProject.api.intercept = async (request, next) => {
    if (request.method !== "POST") return next();
    maxActiveCount = Math.max(maxActiveCount, ++activeCount);
    await sleep(400);
    return next().finally(() => activeCount--);
  };
  for (let save = 1; save <= 40; save++) {
    testProject.editSkill("tea", `Save ${save}.`);
    await sleep(save % 4 === 0 ? 90 : 7);
  }
  const { draft } = watcher.listEvents().find(({ event }) => event === "uploaded");
  await vi.waitFor(
    async () =>
      expect(await downloadVersionTexts(testProject, draft.skill_id)).toEqual([createSkillMd("tea", "Save 40.")]),
    WAIT_OPTIONS,
  );
  expect(maxActiveCount).toBe(1);
  expect(countUploads(testProject.api.requests)).toBeLessThan(20);
});

test("watch detects added, renamed and deleted skills, even after the skills directory is recreated", async () => {
  const testProject = await createProjectWithApi();
  const watcher = await startWatch(testProject, "--no-upload");
  const createReadyEvent = (...paths: string[]) => ({
    event: "ready",
    skills: paths.map((path) => expect.objectContaining({ path })),
  });
  await watcher.runAndWaitForEvent(() => testProject.editSkill("jam", "New."), { event: "linted", skill: "jam" });
  const renameEvents = await watcher.runAndWaitForEvent(
    () => renameSync(join(testProject.dir, "skills/tea"), join(testProject.dir, "skills/chai")),
    {
      path: "skills/chai",
    },
  );
  expect(renameEvents).toContainEqual(expect.objectContaining(createReadyEvent("skills/jam", "skills/chai")));
  await watcher.runAndWaitForEvent(() => testProject.editSkill("chai", "Renamed."), { skill: "chai", findings: [] });

  await watcher.runAndWaitForEvent(() => writeTree(testProject.dir, { "skills/copy/SKILL.md": createSkillMd("jam") }), {
    path: "skills/jam",
    ok: false,
  });
  await watcher.runAndWaitForEvent(() => rmSync(join(testProject.dir, "skills/copy"), { recursive: true }), {
    path: "skills/jam",
    ok: true,
  });

  await watcher.runAndWaitForEvent(
    () => rmSync(join(testProject.dir, "skills"), { recursive: true }),
    createReadyEvent(),
  );
  await watcher.runAndWaitForEvent(() => testProject.editSkill("fresh", "One."), { event: "linted", skill: "fresh" });
  await watcher.runAndWaitForEvent(() => testProject.editSkill("fresh", "Two."), { event: "linted", skill: "fresh" });
  expect(testProject.api.requests).toEqual([]);
});

test("watch detects changes to linked files, .skillignore and the config, and survives an invalid config", async () => {
  const testProject = await createProjectWithApi([], {
    "skills/tea/SKILL.md": createSkillMd("tea", "Read [rates](rates.md)."),
    "shared/rates.md": "One",
  });
  createSymlink("../../shared/rates.md", join(testProject.dir, "skills/tea/rates.md"));
  const watcher = await startWatch(testProject);
  const saveAtomically = (text: string) => {
    writeTree(testProject.dir, { "shared/.rates.tmp": text });
    renameSync(join(testProject.dir, "shared/.rates.tmp"), join(testProject.dir, "shared/rates.md"));
  };
  await watcher.runAndWaitForEvent(() => saveAtomically("Two"), { event: "uploaded", changed: true });
  await watcher.runAndWaitForEvent(() => rmSync(join(testProject.dir, "shared/rates.md")), { ok: false });
  await watcher.runAndWaitForEvent(() => saveAtomically("Three"), { event: "uploaded", changed: true });

  await watcher.runAndWaitForEvent(() => writeTree(testProject.dir, { ".skillignore": "rates.md\n" }), { ok: false });
  await watcher.runAndWaitForEvent(() => writeTree(testProject.dir, { "skillkit.config.json": '{ "lint": ' }), {
    event: "error",
    step: "watch",
  });
  mkdirSync(join(testProject.dir, "more"));
  const config = { skills: ["skills", "more"], lint: { rules: { "reference-ignored": "off" } } };
  await watcher.runAndWaitForEvent(
    () => writeTree(testProject.dir, { "skillkit.config.json": JSON.stringify(config) }),
    {
      skill: "tea",
      ok: true,
    },
  );
  await watcher.runAndWaitForEvent(() => writeTree(testProject.dir, { "more/jam/SKILL.md": createSkillMd("jam") }), {
    event: "uploaded",
    skill: "jam",
  });
});

test("watch retries the upload after an API outage, and in CI deletes its draft on exit", async () => {
  const testProject = await createProjectWithApi();
  const watcher = await startWatch(testProject, "tea", { CI: "true" });
  testProject.api.intercept = async () => createApiError(503, "api_error");
  await watcher.runAndWaitForEvent(() => testProject.editSkill("tea", "During."), {
    event: "error",
    step: "upload",
    retrying: true,
  });
  const [{ draft }] = (
    await watcher.runAndWaitForEvent(() => (testProject.api.intercept = (_, next) => next()), { event: "uploaded" })
  ).slice(-1);
  expect(await downloadVersionTexts(testProject, draft.skill_id)).toEqual([createSkillMd("tea", "During.")]);
  await watcher.stop();
  expect([await testProject.api.listSkillIds(), existsSync(join(testProject.dir, LOCKFILE))]).toEqual([[], false]);
});

test("--test reruns script cases on each save of the skill or its cases, and sends no prompt", async () => {
  const createCaseFile = (word: string) => ({
    "skills/tea/evals/cases.yaml": JSON.stringify({
      cases: [
        { name: "says", run: "cat /skills/tea/SKILL.md", expect: { text: { contains: [word] } } },
        { name: "asks", prompt: "Brew tea" },
      ],
    }),
  });
  const testProject = await createProjectWithApi(["tea"], createCaseFile("Steep"));
  const watcher = await startWatch(testProject, "--test");
  const createTestedEvent = (status: string) => ({
    event: "tested",
    results: [expect.objectContaining({ case: "says", status })],
  });
  await watcher.runAndWaitForEvent(() => testProject.editSkill("tea", "Steep it."), createTestedEvent("passed"));
  await watcher.runAndWaitForEvent(
    () => writeTree(testProject.dir, createCaseFile("Boil")),
    createTestedEvent("failed"),
  );
  expect(testProject.api.requests).not.toContain("POST /v1/messages");
});

test("a newer save cancels prompt cases, and a pass does not change the lockfile", async () => {
  const api = await startWorkspaceWithModel();
  const requireTestsConfig = { environments: { production: { requireTests: true } } };
  const testProject = {
    api,
    ...createTestProject(createTempDirectory(createTallyFiles([PROMPT_CASE], requireTestsConfig)), api.env),
  };
  await testProject.runOk("publish");
  const [lockfile, publishedText] = [
    readText(testProject.dir, LOCKFILE),
    readText(testProject.dir, "skills/tally/SKILL.md"),
  ];
  const watcher = await startWatch(testProject, "--test-prompts");
  expect(api.messageRequests).toEqual([]);

  api.model.behaviour = waitForever;
  writeTree(testProject.dir, { "skills/tally/SKILL.md": `${publishedText}Slowly.\n` });
  await vi.waitFor(() => expect(api.model.bodies).toHaveLength(1), WAIT_OPTIONS);
  api.model.behaviour = readSkillAndAnswer;
  await watcher.runAndWaitForEvent(() => writeTree(testProject.dir, { "skills/tally/SKILL.md": publishedText }), {
    event: "tested",
    ok: true,
  });
  expect(watcher.listEvents().filter(({ event }) => event === "tested")).toHaveLength(1);
  await watcher.stop();
  expect([readText(testProject.dir, LOCKFILE), await api.listStoredFiles()]).toEqual([lockfile, []]);
});

test("watch prints plain lines to a pipe", async () => {
  const testProject = await createProjectWithApi();
  const cli = startCli(testProject.dir, "watch", testProject.api.env);
  await vi.waitFor(() => expect(cli.output.stdout).toContain("Watching"), WAIT_OPTIONS);
  expect(cli.output.stdout).toMatch(
    /^ +Linted tea: clean\n +Uploaded tea draft {2}\{"type":"custom".*"latest"\}\n +Watching 1 skill\n$/,
  );
});

test("only a skill that ships to the API gets a draft, without Claude Code's keys", async () => {
  const testProject = await createMixedProject();
  const watcher = await startWatch(testProject);
  await watcher.stop();
  const drafts = watcher.listEvents().filter(({ event }) => event === "uploaded");
  expect(drafts.map(({ skill }) => skill).sort()).toEqual(["jam", "tea"]);
  const { draft } = drafts.find(({ skill }) => skill === "tea");
  expect(await downloadVersionTexts(testProject, draft.skill_id)).toEqual([createSkillMd("tea", "One.")]);
});
