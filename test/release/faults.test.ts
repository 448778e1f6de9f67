import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { deleteTrackedSkill } from "../../src/operations/delete.js";
import { publishSkills } from "../../src/operations/publish.js";
import { getStatus } from "../../src/operations/status.js";
import { startCli } from "../support/cli.js";
import { readJson } from "../support/directory.js";
import { interruptProcess } from "../support/platform.js";
import { countUploads, createProjectWithApi, createSkillUpload, LOCKFILE } from "../support/project.js";
import { API_KEY, createApiError, dropResponse, interceptFirst, rejectDownloads } from "../support/server.js";

const WAIT_OPTIONS = { timeout: 60_000 };

test("a lost upload response creates no duplicate skill or version", async () => {
  const testProject = await createProjectWithApi();
  for (const body of ["One.", "Two."]) {
    testProject.api.intercept = interceptFirst("POST", dropResponse);
    await testProject.release("tea", body);
  }
  expect([countUploads(testProject.api.requests), testProject.getPinnedNumber("tea")]).toEqual([2, 2]);
  expect(await testProject.api.listVersionIds(testProject.readLockEntry("tea").id)).toEqual(
    testProject.readLockEntry("tea").versions.map(({ id }) => id),
  );
});

test("an upload with a lost response is not repeated if it cannot be verified, even with --allow-drift", async () => {
  const testProject = await createProjectWithApi();
  await testProject.runOk("publish");
  testProject.editSkill("tea", "Two.");
  testProject.api.intercept = interceptFirst("POST", dropResponse, 1, rejectDownloads);
  expect((await testProject.runJson("publish --allow-drift")).error.code).toBe("drift");
  expect(countUploads(testProject.api.requests)).toBe(2);
});

test("publish waits for retry-after, and reports the delay", async () => {
  const testProject = await createProjectWithApi();
  const requestTimes = [];
  const throttle = interceptFirst("POST", async () =>
    createApiError(429, "rate_limit_error", { "retry-after-ms": "", "retry-after": "1" }),
  );
  testProject.api.intercept = (request, next) => {
    if (request.method === "POST") requestTimes.push(Date.now());
    return throttle(request, next);
  };
  expect(await testProject.run("publish")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("trying again in 1 s"),
  });
  expect(requestTimes[1] - requestTimes[0]).toBeGreaterThanOrEqual(990);
});

test.each([
  [
    "a spend limit",
    () => createApiError(429, "rate_limit_error", {}, "enforced_spend_limit_reached"),
    1,
    "spend-limit",
  ],
  [
    "a retry-after above the maximum",
    () => createApiError(429, "rate_limit_error", { "retry-after-ms": "3600000" }),
    1,
    "rate-limited",
  ],
  ["a 400 response", () => createApiError(400, "invalid_request_error"), 1, "api-refused"],
  ["a persistent outage", () => createApiError(529, "overloaded_error"), 4, "api-unavailable"],
])("%s fails with its cause and request id, and no stack trace", async (_, createResponse, attempts, code) => {
  const testProject = await createProjectWithApi();
  testProject.api.intercept = interceptFirst("POST", async () => createResponse(), 99);
  const { stderr, code: exitCode } = await testProject.run("publish --pin");
  expect(stderr).toMatch(
    new RegExp(`error\\[${code}\\]: cannot upload tea: .*req_scripted.*\nhelp: .*\n0 new versions recorded`),
  );
  expect([exitCode, countUploads(testProject.api.requests)]).toEqual([2, attempts]);
});

test("retries are not nested if the target fails during an upload", async () => {
  const testProject = await createProjectWithApi();
  testProject.api.intercept = async (_, next) =>
    countUploads(testProject.api.requests) > 0 ? createApiError(503, "api_error") : next();
  expect((await testProject.runJson("publish")).error.code).toBe("api-unavailable");
  expect(testProject.api.requests.map((request) => request.split(" ")[0]).join(" ")).toBe("GET POST GET GET GET GET");
});

test("a server's error message has its control characters escaped and the API key redacted", async () => {
  const testProject = await createProjectWithApi();
  testProject.api.intercept = async () =>
    Response.json({ error: { message: `bad \x1b[2J\x9b ${API_KEY}` } }, { status: 400 });
  for (const args of ["publish", "publish --json"]) {
    const { stdout, stderr } = await testProject.run(args);
    expect(stdout + stderr).toContain("bad \\u001b[2J\\u009b [ANTHROPIC_API_KEY]");
  }
});

test("an HTML response from a proxy creates no lockfile", async () => {
  const testProject = await createProjectWithApi();
  testProject.api.intercept = async () => new Response("<html>Sign in</html>");
  expect((await testProject.runJson("publish")).error.code).toBe("unexpected-answer");
  expect(existsSync(join(testProject.dir, LOCKFILE))).toBe(false);
});

test("Ctrl-C records in-flight uploads, starts no new ones and moves no pin", async () => {
  const testProject = await createProjectWithApi(Array.from({ length: 20 }, (_, index) => `skill-${index}`));
  let unblockUploads: () => void;
  const unblocked = new Promise<void>((resolve) => (unblockUploads = resolve));
  testProject.api.intercept = interceptFirst("POST", (_, next) => unblocked.then(next), 99);
  const cli = startCli(testProject.dir, "publish --pin", testProject.api.env);
  await vi.waitFor(() => expect(countUploads(testProject.api.requests)).toBe(16), WAIT_OPTIONS);
  interruptProcess(cli.child);
  await vi.waitFor(() => expect(cli.output.stderr).toContain("Stopping"), WAIT_OPTIONS);
  unblockUploads();
  expect(await cli.done).toMatchObject({ code: 2, stderr: expect.stringContaining("16 new versions recorded") });
  const entries = Object.values(readJson(testProject.dir, LOCKFILE).skills);
  expect(entries.map(({ id }) => id).sort()).toEqual((await testProject.api.listSkillIds()).sort());
  expect(entries.flatMap(({ pins }) => Object.keys(pins))).toEqual([]);
});

test("after kill -9 during an upload, the next run takes over the lock and records the completed uploads", async () => {
  const testProject = await createProjectWithApi(["a", "b", "c"]);
  let storedCount = 0;
  testProject.api.intercept = interceptFirst(
    "POST",
    (_, next) => next().then((response) => (++storedCount === 1 ? response : new Promise(() => {}))),
    3,
  );
  const cli = startCli(testProject.dir, "publish --pin", testProject.api.env);
  await vi.waitFor(
    () => expect([storedCount, Object.keys(readJson(testProject.dir, LOCKFILE).skills).length]).toEqual([3, 1]),
    WAIT_OPTIONS,
  );
  cli.child.kill("SIGKILL");
  await cli.done;

  const { results } = await testProject.runOk("publish --pin");
  expect(results.map(({ action }) => action).sort()).toEqual(["recorded", "recorded", "unchanged"]);
  expect([countUploads(testProject.api.requests), (await testProject.api.listSkillIds()).length]).toEqual([3, 3]);
  expect(["a", "b", "c"].map((name) => testProject.getPinnedNumber(name))).toEqual([1, 1, 1]);
});

test("eight concurrent publishes in one checkout upload each skill once and record every id", async () => {
  const names = Array.from({ length: 8 }, (_, index) => `own-${index}`);
  const testProject = await createProjectWithApi([...names, "shared"]);
  await Promise.all(names.map((name) => testProject.runOk(`publish ${name} shared --pin`)));
  const entries = Object.values(readJson(testProject.dir, LOCKFILE).skills);
  expect(entries.map(({ id }) => id).sort()).toEqual((await testProject.api.listSkillIds()).sort());
  expect([entries.length, countUploads(testProject.api.requests)]).toEqual([9, 9]);
  expect(entries.every(({ pins, versions }) => pins.production.version === versions[0].id)).toBe(true);
});

/** Responds with 504 immediately, and forwards the upload after `delayMs`. */
const delayUpload = (delayMs: number, pendingUploads: Promise<unknown>[]) => async (request: Request) => {
  const { url, method, headers } = request;
  const body = await request.arrayBuffer();
  pendingUploads.push(sleep(delayMs).then(() => fetch(url, { method, headers, body })));
  return createApiError(504, "timeout_error");
};

test("an upload that completes after its 504 is awaited, not repeated", async () => {
  const testProject = await createProjectWithApi();
  const pendingUploads = [];
  testProject.api.intercept = interceptFirst("POST", delayUpload(700, pendingUploads));
  const { results } = await testProject.callOk(publishSkills, { pin: true }, { SKILLKIT_SETTLE_SECONDS: "60" });
  await Promise.all(pendingUploads);
  expect([results[0].action, await testProject.api.listSkillIds()]).toEqual([
    "recorded",
    [testProject.readLockEntry("tea").id],
  ]);
});

test("status lists a duplicate from a delayed upload, and delete accepts an unrecorded id only for a duplicate", async () => {
  const testProject = await createProjectWithApi();
  await testProject.callOk(publishSkills, { pin: true });
  const duplicate = await testProject.api.client.skills.create(await createSkillUpload("tea"));
  const unrelatedSkill = await testProject.api.client.skills.create(await createSkillUpload("jam"));
  expect(await testProject.call(getStatus, { check: true })).toMatchObject({
    ok: false,
    skills: [{ state: "duplicated", duplicates: [duplicate.id] }],
  });
  expect((await testProject.run("status")).stdout).toContain(`skillkit delete ${duplicate.id}`);

  expect((await testProject.call(deleteTrackedSkill, { skill: unrelatedSkill.id, yes: true })).error.code).toBe(
    "skill-not-found",
  );
  await testProject.callOk(deleteTrackedSkill, { skill: duplicate.id, yes: true });
  await testProject.callOk(getStatus, { check: true });
});

test("an HTML response to a DELETE and a repeating page cursor are both errors", async () => {
  const testProject = await createProjectWithApi();
  await testProject.callOk(publishSkills);
  testProject.api.intercept = interceptFirst(
    "DELETE",
    async () => new Response("<html>Sign in</html>", { headers: { "content-type": "text/html" } }),
    99,
  );
  expect((await testProject.call(deleteTrackedSkill, { skill: "tea", yes: true })).error.code).toBe(
    "unexpected-answer",
  );
  expect(testProject.readLockEntry("tea")).toBeDefined();

  testProject.api.intercept = async () => Response.json({ data: [], next_page: "again" });
  expect((await testProject.call(getStatus)).error.code).toBe("unexpected-answer");
});
