import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { computeDigest } from "../../src/skill/bundle/digest.js";
import { unzipBundle } from "../../src/skill/bundle/unzip.js";
import { createExampleProject } from "../lint/support.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory, writeTree } from "../support/directory.js";

const DIGEST = "sha256:73cd90844d9b9529a565d28501b40de336a4c00e2baa50b19c0cf63c52c4d8fe";
const DIGEST_TEST_FILES = { "SKILL.md": "---\nname: tea\ndescription: Brews tea.\n---\n", "notes/a.txt": "hi\n" };

test("the zip is named after the skill, and its content matches the digest", async () => {
  const root = createExampleProject({ ...DIGEST_TEST_FILES, ".env": "A=1", ".git/HEAD": "" });
  expect(await runCliJson(root, "pack --out dist/zips")).toMatchObject({
    code: 0,
    skills: [{ digest: DIGEST, zip: "dist/zips/tea.zip" }],
  });
  expect(readdirSync(join(root, "dist/zips"))).toEqual(["tea.zip"]);
  expect(computeDigest(await unzipBundle(readFileSync(join(root, "dist/zips/tea.zip"))))).toBe(DIGEST);
});

test("a zip is never written into a bundle, even if the project root is the skill", async () => {
  const root = createTempDirectory(DIGEST_TEST_FILES);
  await runCli(root, "pack");
  expect((await runCliJson(root, "pack")).skills).toMatchObject([{ digest: DIGEST, zip: ".skillkit/packs/tea.zip" }]);
  expect(await runCliJson(root, "pack --out dist")).toMatchObject({
    code: 2,
    error: { message: expect.stringContaining("inside tea") },
  });
  expect(existsSync(join(root, "dist"))).toBe(false);
  writeTree(root, { ".skillignore": "dist/\n" });
  expect((await runCli(root, "pack --out dist")).code).toBe(0);
});

test("a lint error blocks only that skill's zip, and does not affect --list", async () => {
  const root = createTempDirectory({
    ...createSkillFiles("tea"),
    "skills/pot/SKILL.md": createSkillMd("pot", "[a](a.md)"),
  });
  expect(await runCli(root, "pack --out dist")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("error[reference-missing]"),
  });
  expect(readdirSync(join(root, "dist"))).toEqual(["tea.zip"]);
  expect(await runCliJson(root, "pack --list")).toMatchObject({ code: 0, skills: [{ name: "pot" }, { name: "tea" }] });
});

test("--list shows the included files, the excluded files with reasons, the digest and the tokens", async () => {
  const root = createExampleProject({ ...DIGEST_TEST_FILES, ".env": "A=1", ".git/HEAD": "" });
  const { stdout } = await runCli(root, "pack --list");
  expect(stdout).toMatch(/3 B notes\/a.txt\n +Left out .env {2}\(may hold secrets\)\n +Left out .git\/ /);
  expect(stdout).toContain(DIGEST);
  expect(stdout).toMatch(/Tokens [1-9] always in context, 0 on trigger, [1-9] on demand {2}\(estimated\)/);
  expect(existsSync(join(root, ".skillkit"))).toBe(false);
});

test("--list says why a skill cannot be bundled", async () => {
  const { skills: listings } = await runCliJson(
    createExampleProject({ ...DIGEST_TEST_FILES, gone: { linkTo: "nowhere" } }),
    "pack --list",
  );
  expect(listings).toMatchObject([
    { digest: null, files: [{}, {}], problems: [expect.stringContaining("gone is a dangling or circular symlink")] },
  ]);
});

test("--inline includes the referenced text files, and warns about scripts and binary files", async () => {
  const files = { "a.md": "Then `b.py` and `c.png`.", "b.py": "print('<&>')\n", "c.png": "\0", "orphan.md": "Unseen" };
  const { code, stdout, stderr } = await runCli(
    createExampleProject(createSkillWithBody("Read `a.md`.", files)),
    "pack --inline",
  );
  expect(code).toBe(0);
  expect(Array.from(stdout.matchAll(/^<file-\w+ path="(.*)">$/gm), (match) => match[1])).toEqual([
    "SKILL.md",
    "a.md",
    "b.py",
  ]);
  expect(stdout).toContain("print('<&>')\n</file-");
  expect(stderr).toBe("warning: tea: a prompt cannot run b.py\nwarning: tea: omitted files that are not text: c.png\n");
});

test("a file that contains --inline delimiters cannot close its block", async () => {
  const root = createExampleProject(createSkillWithBody("Read `a.txt`.", { "a.txt": "Tea\n" }));
  const firstOutput = (await runCli(root, "pack --inline")).stdout;
  writeTree(root, { "skills/tea/a.txt": firstOutput });
  const secondOutput = (await runCli(root, "pack --inline")).stdout;
  const delimiterId = /^<skill-(\w+) /.exec(secondOutput)?.[1];
  expect(secondOutput).toContain(firstOutput);
  expect(firstOutput).not.toContain(delimiterId);
  expect(secondOutput.split(`</file-${delimiterId}>`)).toHaveLength(3);
});
