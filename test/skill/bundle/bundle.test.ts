import { execFileSync } from "node:child_process";
import { truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import yauzl from "yauzl";
import { readSkillDirectory } from "../../../src/project/skill-directory.js";
import { computeDigest } from "../../../src/skill/bundle/digest.js";
import { selectFiles } from "../../../src/skill/bundle/select.js";
import { zipBundle } from "../../../src/skill/bundle/zip.js";
import { readSkill } from "../../../src/skill/read.js";
import { createTempDirectory, readText } from "../../support/directory.js";
import { openProject } from "../../support/open-project.js";
import { createSymlink, requireCapability, setMode } from "../../support/platform.js";

const TEA = "---\nname: tea\ndescription: Brews tea.\n---\n";
const EXPECTED_DIGEST = "sha256:73cd90844d9b9529a565d28501b40de336a4c00e2baa50b19c0cf63c52c4d8fe";

const loadBundle = (dir: string) =>
  readSkill(openProject(dir), readSkillDirectory(join(dir, "tea/SKILL.md"), process.cwd())).bundle();
const selectTeaFiles = (dir: string) => selectFiles(openProject(dir), join(dir, "tea"));
const listPaths = (entries: { path: string }[]) => entries.map(({ path }) => path);

test("the digest matches the test vector for both Linux and Windows checkouts", () => {
  expect(loadBundle(createTempDirectory({ "tea/SKILL.md": TEA, "tea/notes/a.txt": "hi\n" })).digest).toBe(
    EXPECTED_DIGEST,
  );
  const windowsText = `\ufeff${TEA.replaceAll("\n", "\r\n")}`;
  const dir = createTempDirectory({ "tea/SKILL.md": windowsText, "tea/notes/a.txt": "hi\r\n" });
  expect(loadBundle(dir).digest).toBe(EXPECTED_DIGEST);
  expect(readText(dir, "tea/SKILL.md")).toBe(windowsText);
});

test("the digest depends on the line endings of a binary file, but not on the Unicode normalization of a path", () => {
  const hashFile = (path: string, text: string) => computeDigest([{ path, content: Buffer.from(text) }]);
  expect(hashFile("a", "\0\r\n")).not.toBe(hashFile("a", "\0\n"));
  expect(hashFile("e\u0301", "x")).toBe(hashFile("\u00e9", "x"));
});

test("scripts ship with LF line endings, and other files ship unchanged", () => {
  const dir = createTempDirectory({
    "tea/SKILL.md": TEA,
    "tea/a.sh": "ls\r\n",
    "tea/b": "#!/bin/sh\r\n",
    "tea/c.csv": "\ufeffa\r\n",
  });
  expect(loadBundle(dir).files.map(({ content }) => content.toString())).toEqual([
    TEA,
    "ls\n",
    "#!/bin/sh\n",
    "\ufeffa\r\n",
  ]);
});

test("excluded paths are listed with their reasons", () => {
  const names = [".git/HEAD", ".env.local", "evals/cases.yaml", "docs/evals/a.md", "s/__pycache__/a.pyc", ".DS_Store"];
  const dir = createTempDirectory({
    ...Object.fromEntries(
      [...names, "SKILL.md", "a.log", "keep.log", "A.LOG", "wip/x"].map((name) => [`tea/${name}`, ""]),
    ),
    ".skillignore": "\ufeff*.log\r\ntea/wip/\r\n",
    "tea/.skillignore": "!keep.log\n",
  });
  const { files, excluded } = selectTeaFiles(dir);
  expect(listPaths(files)).toEqual(["A.LOG", "SKILL.md", "docs/evals/a.md", "keep.log"]);
  expect(listPaths(excluded).join(" ")).toBe(
    ".DS_Store .env.local .git/ .skillignore a.log evals/ s/__pycache__/ wip/",
  );
  expect(excluded.find(({ path }) => path === "a.log")?.reason).toContain(".skillignore");
});

test("a symlink to an included path in the project ships as a copy", () => {
  const dir = createTempDirectory({ "tea/SKILL.md": TEA, "shared/rates.md": "rates", "shared/.env": "KEY=1" });
  createSymlink("../shared/rates.md", join(dir, "tea/rates.md"));
  createSymlink("../shared", join(dir, "tea/more"));
  const shippedFiles = loadBundle(dir).files.map(({ path, content }) => `${path}=${content}`);
  expect(shippedFiles.slice(1)).toEqual(["more/rates.md=rates", "rates.md=rates"]);
});

test.each([
  ["nowhere", "dangling"],
  ["link", "dangling or circular symlink"],
  ["..", "a directory that contains it"],
  ["../.env", "may hold secrets"],
  ["../private/a.md", ".skillignore"],
  ["evals/cases.yaml", "tests"],
  [process.execPath, "outside the project"],
])("a symlink to %s is rejected", (target, message) => {
  const dir = createTempDirectory({
    "tea/SKILL.md": TEA,
    "tea/evals/cases.yaml": "",
    ".env": "",
    ".skillignore": "private/",
    "private/a.md": "",
  });
  createSymlink(target, join(dir, "tea/link"));
  expect(() => loadBundle(dir)).toThrow(message);
});

test("a named pipe, an oversized file and excessive nesting are rejected without being read", () => {
  requireCapability("a POSIX shell");
  const pipeProject = createTempDirectory({ "tea/SKILL.md": TEA });
  execFileSync("mkfifo", [join(pipeProject, "tea/pipe")]);
  expect(() => loadBundle(pipeProject)).toThrow("not a regular file");
  const hugeFileProject = createTempDirectory({ "tea/SKILL.md": TEA, "tea/film.mov": "" });
  truncateSync(join(hugeFileProject, "tea/film.mov"), 4e9);
  expect(() => loadBundle(hugeFileProject)).toThrow("4.0 GB, over the API's limit of 30.0 MB");
  expect(() => loadBundle(createTempDirectory({ "tea/SKILL.md": TEA, [`tea/${"d/".repeat(33)}x`]: "" }))).toThrow(
    "32 directories deep",
  );
});

test("the zip is reproducible, has the skill's name as its top directory, and uses modes 644 and 755", async () => {
  const dir = createTempDirectory({
    "tea/SKILL.md": TEA.replace("tea", "brew"),
    "tea/z/run": "#!/bin/sh\n",
    "tea/bin": "",
    "tea/a": "",
  });
  setMode(join(dir, "tea/bin"), 0o700);
  const firstArchive = await zipBundle(loadBundle(dir));
  utimesSync(join(dir, "tea/a"), 1, 1);
  expect(await zipBundle(loadBundle(dir))).toEqual(firstArchive);
  const entries = [];
  for await (const entry of (await yauzl.fromBufferPromise(firstArchive)).eachEntry()) {
    entries.push(`${entry.fileName} ${((entry.externalFileAttributes >>> 16) & 0o777).toString(8)}`);
  }
  expect(entries).toEqual(["brew/SKILL.md 644", "brew/a 644", "brew/bin 755", "brew/z/run 755"]);
});
