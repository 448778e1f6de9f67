import { execFileSync } from "node:child_process";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { rollBackSkills } from "../../src/operations/move-pins.js";
import { containerSkills } from "../../src/runtime/index.js";
import { readJson, readText, writeTree } from "../support/directory.js";
import { requireCapability } from "../support/platform.js";
import { createProjectWithApi, LOCKFILE } from "../support/project.js";
import { createApiError } from "../support/server.js";

test("a repeated rollback goes further back only with --to, and only an explicit pin restores a rolled-back version", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.");
  expect((await testProject.call(rollBackSkills, { skills: ["tea"] })).error).toMatchObject({
    code: "no-previous",
    help: expect.stringContaining("skillkit unpin tea --env production"),
  });
  await testProject.release("tea", "Two.", "Three.");
  await testProject.runOk("pin tea latest --env staging");
  expect((await testProject.run("rollback tea --no-hold")).stdout).toContain("Rolled back tea production v3 → v2");
  expect((await testProject.run("rollback tea")).stdout).toMatch(/already rolled back.*--to <version>/);
  expect(testProject.getPinnedNumber("tea")).toBe(2);
  for (const outcome of ["rolled-back", "unchanged"]) {
    expect((await testProject.callOk(rollBackSkills, { skills: ["tea"], to: "v1", hold: false })).pins).toMatchObject([
      { outcome },
    ]);
  }

  expect((await testProject.run("publish --pin")).stdout).toContain(
    "Held tea production at v1, since v3 was rolled back",
  );
  expect((await testProject.runOk("publish --pin --reupload")).pins).toMatchObject([{ outcome: "held" }]);
  expect((await testProject.runOk("promote --from staging --to production")).pins).toMatchObject([{ outcome: "held" }]);
  expect(testProject.getPinnedNumber("tea")).toBe(1);

  await testProject.runOk("pin tea v3");
  const { pins, versions } = testProject.readLockEntry("tea");
  expect(pins.production).toEqual({
    version: versions[2].id,
    previous: [versions[0].id],
    rolledBack: [versions[1].id],
  });
});

test("pins move atomically, and never to a deleted version", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  for (const body of ["One.", "Two.", "Three."]) {
    for (const name of ["tea", "jam"]) testProject.editSkill(name, body);
    await testProject.runOk("publish --pin");
  }
  await testProject.runOk("pin tea v2 --env staging");
  await testProject.runOk("pin jam v2 --env staging");
  await testProject.api.client.skills.versions.delete(testProject.readLockEntry("tea").versions[1].id, {
    skill_id: testProject.readLockEntry("tea").id,
  });
  const before = readText(testProject.dir, LOCKFILE);
  for (const args of ["rollback jam tea", "promote --from staging --to production", "pin tea v2"]) {
    expect(await testProject.runJson(args)).toMatchObject({ code: 2, error: { code: "version-gone" } });
  }
  for (const args of ["rollback jam", "promote jam --from staging --to production", "pin jam v1", "unpin jam"]) {
    expect((await testProject.runOk(`${args} --dry-run`)).pins[0].from.number).toBe(3);
  }
  expect(readText(testProject.dir, LOCKFILE)).toBe(before);
  await testProject.runOk("rollback tea --to v1");
  expect(testProject.getPinnedNumber("tea")).toBe(1);
});

test("rollback --offline, unpin, pins and versions work during an outage", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.", "Two.");
  testProject.api.intercept = async () => createApiError(503, "api_error");
  expect((await testProject.runJson("rollback tea")).error.help).toContain("--offline");
  testProject.api.requests.length = 0;
  await testProject.runOk("rollback tea --offline");
  expect((await testProject.runOk("versions skills/tea")).versions).toMatchObject([
    { number: 2, pins: [], rolledBack: ["production"] },
    { number: 1, pins: ["production"] },
  ]);
  await testProject.runOk("pins");
  await testProject.runOk("unpin tea");
  expect([testProject.readLockEntry("tea").pins, testProject.api.requests]).toEqual([{}, []]);
});

test("invalid arguments produce specific errors", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.runOk("publish tea --pin");
  const expectedMessages = {
    "pins jam": "jam has no pin in production",
    "pins --env stagin": "no skill is pinned in stagin",
    "pin jam v1": "jam is not in lockfile.skills.json",
    "pin tae v1": 'did you mean "tea"',
    "pin tea v9": 'no version or pinned environment called "v9"',
    "pin tea prodution --env staging": 'did you mean "production"',
    "pin tea skver_01unknown": "does not record",
    "pin tea v1 --env v2": "reserved",
    "promote jam --from production --to staging": "not in lockfile",
    "promote --from production --to production": "are both production",
    "promote --from production --to production --dry-run --offline": "are both production",
    "publish --env staging": "--env staging requires --pin",
  };
  for (const [args, message] of Object.entries(expectedMessages)) {
    expect(await testProject.run(args), args).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
});

test("every output format of pins matches the runtime", async () => {
  const testProject = await createProjectWithApi(["tea", "2-jam"]);
  await testProject.runOk("publish --pin");
  const expected = containerSkills(readJson(testProject.dir, LOCKFILE));
  const printPins = async (format: string) => (await testProject.run(`pins --format ${format}`)).stdout;
  expect(JSON.parse(await printPins("json"))).toEqual(expected);

  const { code } = transformSync(await printPins("ts"), { loader: "ts" });
  const module = await import(`data:text/javascript,${encodeURIComponent(code)}`);
  expect([module.skills, module.pins.tea]).toEqual([expected, expected[1]]);

  requireCapability("a POSIX shell");
  writeTree(testProject.dir, { "pins.env": await printPins("env") });
  const output = execFileSync("sh", ["-c", '. ./pins.env; echo "$SKILL_2_JAM_ID $SKILL_TEA_VERSION"'], {
    cwd: testProject.dir,
  });
  expect(output.toString()).toBe(`${expected[0].skill_id} ${expected[1].version}\n`);

  const python = await printPins("python");
  expect(
    JSON.parse(python.replace(/^.*?from typing import Any\n\nPINS: dict\[str, Any\] = |,\n}.*$/gs, "").concat("}")),
  ).toEqual({
    "2-jam": expected[0],
    tea: expected[1],
  });
  expect(python).toContain("SKILLS = list(PINS.values())");
});

test("a pin to a version that is missing from the lockfile is detected offline", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.", "Two.");
  const merged = readJson(testProject.dir, LOCKFILE);
  merged.skills.tea.versions.pop();
  writeTree(testProject.dir, { [LOCKFILE]: JSON.stringify(merged) });
  expect(() => containerSkills(merged)).toThrow("does not list");
  expect((await testProject.runJson("pins")).error.code).toBe("version-gone");
  expect((await testProject.runOk("status --offline")).skills[0].state).toBe("pin-deleted");
  expect((await testProject.runJson("doctor --offline")).code).toBe(1);
  await testProject.runOk("rollback tea --offline");
  await testProject.runOk("pins");
});

test("a misspelled environment causes a warning, and cannot bypass the gate", async () => {
  const testProject = await createProjectWithApi();
  await testProject.runOk("publish --pin --env staging");
  expect((await testProject.run("pin tea v1 --env stagin")).stderr).toContain('did you mean "staging"');
  const configure = (environments: object) =>
    writeTree(testProject.dir, { "skillkit.config.json": JSON.stringify({ environments }) });
  configure({ prodution: { requireTests: true } });
  for (const args of ["publish --pin", "promote --from staging --to production"]) {
    expect((await testProject.runJson(args)).error.message).toContain('requires tests for "prodution"');
  }
  configure({ prodution: { requireTests: true }, production: {} });
  await testProject.runOk("publish --pin");
});

test("an empty argument, as from an unset shell variable, is a usage error", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.", "Two.");
  for (const args of [
    ["rollback", ""],
    ["publish", "--target", ""],
    ["install", "--to="],
    ["deploy", "--agent", ""],
  ]) {
    expect((await testProject.runJson(args)).error).toMatchObject({
      code: "usage",
      message: expect.stringContaining("is empty"),
    });
  }
  await testProject.runOk(["publish", "--message", ""]);
  expect(testProject.getPinnedNumber("tea")).toBe(2);
});
