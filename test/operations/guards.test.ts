import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as exported from "../../src/index.js";
import { runCliJson } from "../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory, readText, writeTree } from "../support/directory.js";

const skillkit = { ...exported };
const target = "local";
const LOCKFILE = ".skillkit/lockfile.skills.local.json";

describe.each(["skills/", ""])("two skills with the same name, under '%s'", (prefix) => {
  const duplicatePath = `${prefix}b/tea`;
  async function createDuplicateSkills() {
    const cwd = createTempDirectory({
      [`${prefix}a/tea/SKILL.md`]: createSkillMd("tea"),
      "skillkit.config.json": "{}",
    });
    await skillkit.publish({ cwd, target, pin: "production" });
    writeTree(cwd, {
      [`${duplicatePath}/SKILL.md`]: createSkillMd("tea", "Another skill."),
      [`${duplicatePath}/evals/cases.yaml`]: "cases: [{ name: runs, run: 'true' }]",
    });
    return cwd;
  }

  test("publishing one by its path does not move the other's pin", async () => {
    const cwd = await createDuplicateSkills();
    const before = readText(cwd, LOCKFILE);
    const { ok, error } = await runCliJson(cwd, `publish ${duplicatePath} --pin --target local`);
    expect({ ok, code: error.code }).toEqual({ ok: false, code: prefix ? "lint-failed" : "duplicate-name" });
    expect(readText(cwd, LOCKFILE)).toBe(before);
  });

  test("every library function rejects the duplicate's directory", async () => {
    const cwd = await createDuplicateSkills();
    const before = readText(cwd, LOCKFILE);
    const options = { cwd, target, skill: duplicatePath, skills: [duplicatePath], version: "v1", yes: true };
    const extraOptionsByFunction = {
      ...{ test: {}, pin: {}, unpin: {}, rollback: {}, versions: {}, diff: {}, pull: {}, prune: {}, delete: {} },
      ...{ pins: {}, install: { link: true }, deploy: { agent: "agent_1" }, promote: { from: "production", to: "qa" } },
    };
    for (const [name, extraOptions] of Object.entries(extraOptionsByFunction)) {
      await expect(skillkit[name]({ ...options, ...extraOptions }), name).rejects.toMatchObject({
        code: "duplicate-name",
      });
    }
    expect((await skillkit.import(options).catch((error) => error)).code).toBe("duplicate-name");
    expect(await skillkit.status({ ...options, check: true })).toMatchObject({
      ok: false,
      skills: [{ state: "invalid" }],
    });
    await expect(skillkit.diff({ cwd, target, skill: "tea" })).rejects.toMatchObject({ code: "skill-ambiguous" });
    expect(readText(cwd, LOCKFILE)).toBe(before);
  });

  test("unpin needs only the lockfile, so it still works by name", async () => {
    const cwd = await createDuplicateSkills();
    expect((await skillkit.unpin({ cwd, target, skill: "tea" })).pins).toMatchObject([{ outcome: "removed" }]);
  });
});

describe("the library's lint and pack agree with the CLI", () => {
  const formatFinding = ({ rule, skill }) => `${skill} ${rule}`;

  test.each([
    [
      "duplicate names",
      { "skills/b/tea/SKILL.md": createSkillMd("tea", "Another.") },
      ["skills/b/tea"],
      ["tea name-duplicate"],
      [],
    ],
    [
      "one of two skills has a lint error",
      { "skills/jam/SKILL.md": createSkillMd("jam", "[a](a.md)") },
      [],
      ["jam reference-missing"],
      ["tea"],
    ],
  ])("%s", async (_, tree, selectors, findings, packedNames) => {
    const cwd = createTempDirectory({ ...createSkillFiles("tea"), ...tree });
    const [cli, library] = [
      await runCliJson(cwd, ["pack", ...selectors]),
      await skillkit.pack({ cwd, skills: selectors }),
    ];
    for (const result of [cli, library]) {
      expect(result.ok).toBe(false);
      expect(result.findings.map(formatFinding)).toEqual(findings);
      expect(result.skills.map(({ name }) => name)).toEqual(packedNames);
    }
    expect((await skillkit.lint({ cwd, skills: selectors })).findings.map(formatFinding)).toEqual(findings);
  });

  test("an unknown name in lint.skills is rejected", async () => {
    const cwd = createTempDirectory({
      ...createSkillFiles("tea"),
      "skillkit.config.json": '{ "lint": { "skills": { "tae": {} } } }',
    });
    for (const name of ["lint", "pack", "publish"]) {
      await expect(skillkit[name]({ cwd, target }), name).rejects.toMatchObject({ code: "config-invalid" });
    }
    expect((await runCliJson(cwd, "pack")).error.code).toBe("config-invalid");
  });
});

test("the library's delete requires the yes option", async () => {
  const cwd = createTempDirectory(createSkillFiles("tea"));
  await skillkit.publish({ cwd, target });
  await expect(skillkit.delete({ cwd, target, skill: "tea" })).rejects.toMatchObject({ code: "confirmation-required" });
  expect(await skillkit.delete({ cwd, target, skill: "tea", yes: true })).toMatchObject({ ok: true, versions: 1 });
});

test.each([
  ["pin", { skill: "tea", version: "v1", env: "v2" }],
  ["promote", { from: "staging" }],
  ["rollback", { skills: [] }],
  ["prune", { olderThan: "30" }],
  ["lock", { action: "split" }],
  ["test", { repeat: 0 }],
  ["test", { toolVersions: ["newest"] }],
  ["new", { name: "jam", from: "a.md", template: "script" }],
  ["watch", { onEvent() {} }],
])("%s rejects %j, which the CLI's flag parser would have caught", async (name, options) => {
  await expect(
    skillkit[name]({ cwd: createTempDirectory(createSkillFiles("tea")), target, ...options }),
  ).rejects.toMatchObject({
    code: "usage",
  });
});

test("paths in results and messages are relative to the cwd option", async () => {
  const cwd = join(createTempDirectory({ ...createSkillFiles("tea"), "skillkit.config.json": "{}" }), "skills");
  expect((await skillkit.status({ cwd, target })).skills).toMatchObject([{ path: "tea" }]);
  await expect(skillkit.versions({ cwd, target, skill: "tea" })).rejects.toThrow(`tea is not in ../${LOCKFILE}`);
});

test("a suggested command includes the requested --target", async () => {
  const cwd = createTempDirectory(createSkillFiles("tea"));
  await skillkit.publish({ cwd, target, pin: "production" });
  const getDeleteHelp = (options) => skillkit.delete({ cwd, skill: "tea", ...options }).catch(({ help }) => help);
  expect(await getDeleteHelp({ target })).toContain("`skillkit unpin tea --env production --target local`");
  expect(await getDeleteHelp({})).toContain("`skillkit unpin tea --env production`");
  const { text } = await skillkit.pins({ cwd, target, skills: ["tea"], format: "python" });
  expect(text).toContain("`skillkit pins tea --env production --format python --target local`");
});

test("~ expands to the home directory, even if the shell did not expand it", async () => {
  const [cwd, home] = [createTempDirectory(createSkillFiles("tea")), process.env.HOME];
  await skillkit.publish({ cwd, target, pin: "production" });
  await skillkit.install({ cwd, target, to: "~/installed" });
  await skillkit.pull({ cwd, target, skill: "tea", to: "~/pulled/tea" });
  expect((await runCliJson(cwd, "pack ~/pulled/tea --out=~/packed")).ok).toBe(true);
  for (const path of ["installed/tea/SKILL.md", "packed/tea.zip"])
    expect(existsSync(join(home, path)), path).toBe(true);
  expect(existsSync(join(cwd, "~"))).toBe(false);
});
