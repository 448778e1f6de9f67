import { expect, test } from "vitest";
import { MAX_LOGGED_MOVES } from "../../src/lockfile/log.js";
import { getReleaseLog } from "../../src/operations/log.js";
import { pinSkill, rollBackSkills, setHolds, unpinSkill } from "../../src/operations/move-pins.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { pruneTarget } from "../../src/operations/prune.js";
import { publishSkills } from "../../src/operations/publish.js";
import { readJson, writeTree } from "../support/directory.js";
import { listRenderedTags } from "../support/markdown.js";
import { createProjectWithApi, LOCKFILE } from "../support/project.js";
import { API_KEY } from "../support/server.js";

const summarizeEntries = ({ entries }) =>
  entries.map(
    ({ action, skill, env, from, to }) => `${action} ${skill} ${env} ${from?.number ?? "-"}>${to?.number ?? "-"}`,
  );

test("log shows the time, user, message and release of every move, without an API key", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  const createActorEnv = (name: string) => ({ GITHUB_ACTOR: name });
  await testProject.callOk(publishSkills, { pin: "staging", message: "First brew" }, createActorEnv("author"));
  await testProject.callOk(promoteSkills, { from: "staging", to: "production" }, createActorEnv("approver"));
  await testProject.release("tea", "Two.");
  await testProject.callOk(rollBackSkills, { skills: ["tea"], message: "Too weak" }, createActorEnv("on-call"));
  await testProject.callOk(pinSkill, { skill: "tea", version: "v2", env: "staging" });
  await testProject.callOk(unpinSkill, { skill: "jam", env: "staging" });
  await testProject.callOk(setHolds, { skills: ["jam"] });

  const result = await testProject.runOk("log", { ANTHROPIC_API_KEY: undefined });
  expect(summarizeEntries(result)).toEqual([
    "hold jam production 1>1",
    "unpin jam staging 1>-",
    "pin tea staging 1>2",
    "rollback tea production 2>1",
    "publish tea production 1>2",
    "promote jam production ->1",
    "promote tea production ->1",
    "publish jam staging ->1",
    "publish tea staging ->1",
  ]);
  const { entries } = result;
  expect(entries[3]).toMatchObject({ by: "on-call", message: "Too weak" });
  expect(entries[5]).toMatchObject({ by: "approver", message: "First brew", release: entries[6].release });
  expect(new Set(entries.map(({ release }) => release)).size).toBe(7);
  expect(Date.now() - Date.parse(entries[0].at)).toBeLessThan(120_000);

  expect(summarizeEntries(await testProject.callOk(getReleaseLog, { skills: ["j*"], env: "staging" }))).toEqual([
    "unpin jam staging 1>-",
    "publish jam staging ->1",
  ]);
  expect((await testProject.callOk(getReleaseLog, { env: "production", limit: 4 })).entries).toHaveLength(5);
  expect((await testProject.run("log tea --env production")).stdout).toMatch(
    /^Rolled back in production {2}\d{4}-.* UTC {2}by on-call {2}release \w{8}\n {2}> Too weak\n {4}tea +v2 → v1/,
  );
});

test("outside CI, the log records the git author", async () => {
  const testProject = await createProjectWithApi();
  testProject.runGit("init", "-q");
  testProject.runGit("config", "user.name", "Release Team");
  testProject.runGit("config", "user.email", "release@example.com");
  await testProject.callOk(publishSkills, { pin: true });
  expect((await testProject.callOk(getReleaseLog)).entries[0].by).toBe("Release Team <release@example.com>");
});

test("a command that changes no pin is not logged, and an older lockfile has an empty log", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.", "Two.", "Two.");
  await testProject.callOk(rollBackSkills, { last: true, dryRun: true });
  expect((await testProject.callOk(getReleaseLog)).entries).toHaveLength(2);

  const document = readJson(testProject.dir, LOCKFILE);
  delete document.skills.tea.log;
  writeTree(testProject.dir, { [LOCKFILE]: JSON.stringify(document) });
  expect((await testProject.callOk(getReleaseLog)).entries).toEqual([]);
  expect((await testProject.call(rollBackSkills, { last: true })).error).toMatchObject({
    code: "no-previous",
    help: expect.stringContaining("needs no log"),
  });
  await testProject.callOk(rollBackSkills, { skills: ["tea"] });
});

test("the log is truncated per environment, and messages are truncated and redacted", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.");
  for (let index = 0; index < MAX_LOGGED_MOVES + 2; index++) {
    await testProject.callOk(
      setHolds,
      { skills: ["tea"], env: "staging", off: index % 2 === 1, message: `${API_KEY} ${"é".repeat(900)}` },
      { GITHUB_ACTOR: "ci" },
    );
  }
  const { entries } = await testProject.callOk(getReleaseLog);
  expect(entries.map(({ env }) => env)).toEqual([...Array(MAX_LOGGED_MOVES).fill("staging"), "production"]);
  expect(entries[0].message).toMatch(/^\[ANTHROPIC_API_KEY\] é{479}…$/);
});

test("a pruned version keeps its number in the log", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.", "Two.");
  await testProject.callOk(rollBackSkills, { skills: ["tea"], hold: false });
  await testProject.release("tea", "Three.");
  await testProject.callOk(pruneTarget, { olderThan: "0h", yes: true });
  expect((await testProject.callOk(getReleaseLog)).entries[1].from).toEqual({ number: 2, id: null, digest: null });
});

test("log --base --format markdown lists only new moves, has no lines that git strips, and escapes messages", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  testProject.runGit("init", "-q");
  await testProject.release("jam", "One.");
  testProject.commit("Jam");
  await testProject.callOk(
    publishSkills,
    { pin: true, message: "# Big\n<img src=x> [a](http://x.example) @all" },
    { GITHUB_ACTOR: "`<b>" },
  );

  const { stdout } = await testProject.run("log --base HEAD --format markdown");
  expect(stdout).toMatch(/^- tea: none → v1 `\w+`$/m);
  expect(stdout).not.toMatch(/jam|^#|@all/m);
  expect(listRenderedTags(stdout)).toEqual(["code", "li", "p", "strong", "ul"]);
});
