import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMAND_NAMES, COMMON_COMMAND_NAMES } from "../../src/cli/catalog.js";
import { runCli, runCliJson, startCli } from "../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory } from "../support/directory.js";
import { countUploads, createProjectWithApi, LOCKFILE } from "../support/project.js";

test("new, lint, test and publish --pin work in an empty directory, on the local target and over HTTP", async () => {
  const testProject = await createProjectWithApi([]);
  const noKey = { ANTHROPIC_API_KEY: undefined };
  for (const args of ["new report-writer", "lint --strict", "test"]) await testProject.runOk(args, noKey);
  for (const [env, file] of [
    [noKey, ".skillkit/lockfile.skills.local.json"],
    [{}, LOCKFILE],
  ]) {
    const [firstResult] = (await testProject.runOk("publish --pin", env)).results;
    expect((await testProject.runOk("publish --pin", env)).results).toMatchObject([{ action: "unchanged" }]);
    testProject.editSkill("report-writer", `Edited for ${file.length}.`);
    expect((await testProject.runOk("publish --pin", env)).results).toMatchObject([
      { skillId: firstResult.skillId, version: { number: 2 } },
    ]);
    expect(testProject.getPinnedNumber("report-writer", "production", file)).toBe(2);
  }
  expect(countUploads(testProject.api.requests)).toBe(2);
});

test("the catalog lists every command", () => {
  expect(readdirSync("src/cli/commands").sort()).toEqual(COMMAND_NAMES.map((name) => `${name}.ts`).sort());
});

test("--help lists at most 14 commands, and help --all lists every command", async () => {
  const readHelp = async (args: string) => (await runCli(".", args)).stdout;
  const listCommands = (help: string) => [...help.matchAll(/^ {2}([a-z]+) {2,}\S/gm)].map(([, name]) => name);
  const shortHelp = await readHelp("--help");
  expect(listCommands(shortHelp).length).toBeLessThanOrEqual(14);
  expect(listCommands(shortHelp)).toEqual([...COMMON_COMMAND_NAMES]);
  expect(shortHelp).toContain("skillkit help --all");
  expect(listCommands(await readHelp("help --all")).sort()).toEqual([...COMMAND_NAMES, "help"].sort());
  expect(await readHelp("help unpin")).toContain("Usage: skillkit unpin");
});

test.each([
  ["publsh", "did you mean publish"],
  ["unpinn", "did you mean unpin"],
  ["publish --pn", "did you mean --pin"],
  ["pin tea", "skillkit pin --help"],
  ["rollback", "skillkit rollback --help"],
  ["prune --older-than 30", "skillkit prune --help"],
  ["versions tea jam", "skillkit versions --help"],
])("`%s` is a usage error, in JSON too", async (args, help) => {
  expect(await runCliJson(createTempDirectory(), args)).toMatchObject({
    ok: false,
    code: 2,
    error: { code: "usage", help: expect.stringContaining(help) },
  });
});

test("--json is recognized in any position, but not as the value of another flag", async () => {
  const dir = createTempDirectory(createSkillFiles("tea"));
  expect(JSON.parse((await runCli(dir, "--json lint")).stdout).ok).toBe(true);
  expect(JSON.parse((await runCli(dir, "lint jam --format json")).stdout).error.code).toBe("skill-not-found");
  expect((await runCli(dir, "publish --dry-run --message --json")).stdout).toContain("Would upload");
});

test("colour is off for a pipe unless FORCE_COLOR is set, and NO_COLOR takes precedence", async () => {
  const dir = createTempDirectory({ "skills/tea/SKILL.md": createSkillMd("Tea") });
  const hasColour = async (env) => (await runCli(dir, "lint", env)).stdout.includes("\x1b[");
  expect([
    await hasColour({}),
    await hasColour({ FORCE_COLOR: "1" }),
    await hasColour({ FORCE_COLOR: "1", NO_COLOR: "1" }),
  ]).toEqual([false, true, false]);
});

test("a closed stdout pipe does not interrupt a publish", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  const cli = startCli(testProject.dir, "publish --pin", testProject.api.env);
  cli.child.stdout.destroy();
  expect([await cli.done, testProject.getPinnedNumber("tea"), testProject.getPinnedNumber("jam")]).toMatchObject([
    { code: 0, stderr: "" },
    1,
    1,
  ]);
});

test.each([
  ["film.mov", "publish"],
  ["notes.md", "pack"],
  ["SKILL.md", "lint"],
  ["evals/cases.yaml", "test"],
])("a 4 GB %s is rejected by %s with a 256 MB heap", async (file, command) => {
  const dir = createTempDirectory({ [`skills/tea/${file}`]: "", ...createSkillFiles("tea") });
  truncateSync(join(dir, "skills/tea", file), 4e9);
  const { code, stdout, stderr } = await runCli(dir, command, { NODE_OPTIONS: "--max-old-space-size=256" });
  expect([code, stdout + stderr]).toEqual([expect.toBeOneOf([1, 2]), expect.stringContaining("4.0 GB")]);
});

test("UTF-16 encoding is reported for a bundled file and for .skillignore", async () => {
  const utf16 = Buffer.from("\ufeffnotes\n", "utf16le");
  const tree = {
    "skills/tea/SKILL.md": createSkillMd("tea", "Read [the guide](guide.md)."),
    "skills/tea/guide.md": utf16,
  };
  expect((await runCliJson(createTempDirectory(tree), "lint")).findings).toMatchObject([
    { rule: "file-unparsed", help: "save it as UTF-8" },
  ]);
  const projectWithIgnoreFile = createTempDirectory({ ...tree, ".skillignore": utf16 });
  expect((await runCliJson(projectWithIgnoreFile, "lint")).findings).toMatchObject([
    { message: ".skillignore is not UTF-8 text" },
  ]);
  expect((await runCli(projectWithIgnoreFile, "pack --list")).code).toBe(1);
});
