import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openProject } from "../../../src/project/project.js";
import { selectFiles } from "../../../src/skill/bundle/select.js";
import { createSkillFiles, createTempDirectory, type FileTree, writeTree } from "../../support/directory.js";
import { createSymlink, setMode } from "../../support/platform.js";

function runGit(root: string, ...args: string[]): string {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  return execFileSync("git", [...identity, ...args], { cwd: root, encoding: "utf8", stdio: "pipe" });
}

/** Creates a repository with the skill `tea`, which contains `paths`. */
function createRepository(paths: string[], tree: FileTree = {}): string {
  const files = Object.fromEntries(paths.map((path) => [`skills/tea/${path}`, "x"]));
  const root = createTempDirectory({ ...createSkillFiles("tea"), ...files, ...tree });
  runGit(root, "init", "-q");
  return root;
}

function selectSkillFiles(root: string, extraEnv = {}, directory = "skills/tea") {
  return selectFiles(openProject({ cwd: root, processEnv: { ...process.env, ...extraEnv } }), join(root, directory));
}

function listShipped(...args: Parameters<typeof selectSkillFiles>): string[] {
  const { files, errors, fatalError } = selectSkillFiles(...args);
  expect([errors, fatalError]).toEqual([[], undefined]);
  return files.map(({ path }) => path).filter((path) => path !== "SKILL.md");
}

test("the selection equals git's listing, for any nested .gitignore files and tracked files", () => {
  const paths = ["a.csv", "b.txt", "dist/a.js", "dist/x/a.csv", "x/dist/b.txt", "x/a.csv", "x/[a] b.txt", "é/dist"];
  const patterns = String.raw`*.csv|dist|dist/|/dist|dist/*|dist/**|x/|**/x/*.csv|x/**/b.txt|a.*|?.txt|[ab].csv|\[a\]*|é|*/|skills/tea/x|# x|b.txt  `;
  const line = fc.tuple(fc.constantFrom("", "", "!"), fc.constantFrom(...patterns.split("|")));
  const text = fc.array(line, { maxLength: 4 }).map((lines) => lines.map((parts) => parts.join("")).join("\r\n"));
  const root = createRepository(paths);
  runGit(root, "add", "skills/tea/SKILL.md", "skills/tea/x/a.csv");
  const files = [".git/info/exclude", ".gitignore", "skills/tea/.gitignore", "skills/tea/x/.gitignore"];
  fc.assert(
    fc.property(fc.tuple(text, text, text, text), (texts) => {
      writeTree(root, Object.fromEntries(files.map((file, index) => [file, `\ufeff${texts[index]}\r\n`])));
      const listing = runGit(join(root, "skills/tea"), "ls-files", "-z", "-co", "--exclude-standard").split("\0");
      expect(listShipped(root).sort()).toEqual(listing.filter((path) => paths.includes(path)).sort());
    }),
    { numRuns: 150 },
  );
});

test("the reason names the pattern and its file", () => {
  const root = createRepository(["customers.csv", "out/a"], { ".gitignore": "*.csv\n", ".git/info/exclude": "out\n" });
  expect(selectSkillFiles(root).excluded).toEqual([
    { path: "customers.csv", reason: "ignored by git: *.csv in .gitignore" },
    { path: "out/", reason: "ignored by git: out in .git/info/exclude" },
  ]);
});

test("the global excludes file applies, at its default path and at core.excludesFile", () => {
  const root = createRepository(["a.csv", "b.log"]);
  const HOME = createTempDirectory({ ".config/git/ignore": "*.csv\n", excludes: "*.log\n" });
  expect(listShipped(root, { HOME })).toEqual(["b.log"]);
  writeTree(HOME, { ".gitconfig": "[core]\n\texcludesFile = ~/excludes\n" });
  expect(listShipped(root, { HOME })).toEqual(["a.csv"]);
});

test("core.ignoreCase determines whether patterns are case-sensitive", () => {
  const root = createRepository(["Customers.CSV"], { ".gitignore": "*.csv\n" });
  runGit(root, "config", "core.ignoreCase", "false");
  expect(listShipped(root)).toEqual(["Customers.CSV"]);
  runGit(root, "config", "core.ignoreCase", "true");
  expect(listShipped(root)).toEqual([]);
});

test("a linked worktree uses the main repository's info/exclude", () => {
  const root = createRepository([], { ".git/info/exclude": "*.csv\n" });
  runGit(root, "add", "-A");
  runGit(root, "commit", "-qm", "Start");
  const worktree = join(createTempDirectory(), "worktree");
  runGit(root, "worktree", "add", "-q", worktree);
  writeTree(worktree, { "skills/tea/a.csv": "x", "skills/tea/b.txt": "x" });
  expect(listShipped(worktree)).toEqual(["b.txt"]);
});

test("a nested repository uses only its own patterns", () => {
  const root = createRepository(["a.csv", "b.log"], { ".gitignore": "*.csv\n", "skills/tea/.gitignore": "*.log\n" });
  runGit(join(root, "skills/tea"), "init", "-q");
  expect(listShipped(root)).toEqual(["a.csv"]);
});

test("outside a repository git ignores nothing", () => {
  expect(
    listShipped(createTempDirectory({ ...createSkillFiles("tea"), ".gitignore": "*.csv\n", "skills/tea/a.csv": "x" })),
  ).toEqual(["a.csv"]);
});

describe("a skill whose entire directory is git-ignored", () => {
  test.each(["skills/", "tea", "*", "skills/**", "/skills/tea/*", "SKILL.md"])(
    "%s is skipped, and other patterns apply",
    (line) => {
      const root = createRepository(["a.txt", "x/b.txt", "x/customers.csv"], { ".gitignore": `*.csv\n${line}\n` });
      expect(listShipped(root)).toEqual(["a.txt", "x/b.txt"]);
    },
  );

  test("ships only tracked files once its SKILL.md is tracked", () => {
    const root = createRepository(["a.txt", "b.txt"], { ".gitignore": "skills/\n" });
    runGit(root, "add", "-f", "skills/tea/SKILL.md", "skills/tea/a.txt");
    expect(listShipped(root)).toEqual(["a.txt"]);
  });
});

test("a plugin's directory follows the same rules", () => {
  const tree = { ".gitignore": "*.local.json\n", "kit/hooks/hooks.json": "{}", "kit/config.local.json": "{}" };
  expect(listShipped(createRepository([], tree), {}, "kit")).toEqual(["hooks/hooks.json"]);
  const ignoredRoot = createRepository([], { ...tree, ".git/info/exclude": "kit/\n" });
  expect(listShipped(ignoredRoot, {}, "kit")).toEqual(["hooks/hooks.json"]);
});

describe.each(["dist/", "**/dist/*", "/skills/tea/dist/**"])("with %s and *.local.json in .gitignore", (pattern) => {
  test.each([
    ["", []],
    ["!dist/", ["dist/app.js", "dist/lib/x.js"]],
    ["!dist/**", ["dist/app.js", "dist/lib/x.js"]],
    ["!dist/app.js", ["dist/app.js"]],
    ["!/dist/lib/*.js", ["dist/lib/x.js"]],
    ["!dist/\ndist/lib/", ["dist/app.js"]],
    ["!dist/a.local.json", ["dist/a.local.json"]],
    ["!b.local.json", ["b.local.json"]],
    ["*\n!*/\n!**", []],
  ])("the .skillignore %j ships %j", (lines, expected) => {
    const paths = ["b.local.json", "dist/a.local.json", "dist/app.js", "dist/lib/x.js"];
    const tree = { ".gitignore": `${pattern}\n*.local.json\n`, "skills/tea/.skillignore": lines };
    expect(listShipped(createRepository(paths, tree))).toEqual(expected);
  });
});

test("a `!` line in the project's .skillignore applies to its skills", () => {
  const tree = { ".gitignore": "dist/\n", ".skillignore": "!skills/*/dist/app.js\n" };
  expect(listShipped(createRepository(["dist/app.js", "dist/b.js"], tree))).toEqual(["dist/app.js"]);
});

test.skipIf(process.platform === "win32")("a symlink does not ship what git ignores at its target", () => {
  const tree = { ".gitignore": "/shared/*.csv\nlib/\n", "shared/a.txt": "x", "shared/customers.csv": "x" };
  const root = createRepository([], tree);
  createSymlink("../../shared", join(root, "skills/tea/data"));
  expect(listShipped(root)).toEqual(["data/a.txt"]);
  createSymlink("../../shared/customers.csv", join(root, "skills/tea/list.txt"));
  expect(selectSkillFiles(root).errors).toMatchObject([
    { kind: "symlink", message: expect.stringContaining("ignored by git") },
  ]);
});

test("without git, ignored files are excluded and tracked files ship", () => {
  const root = createRepository(["customers.csv", "rates.csv"], { ".gitignore": "*.csv\n" });
  runGit(root, "add", "-f", "skills/tea/SKILL.md", "skills/tea/rates.csv");
  expect(listShipped(root, { PATH: root })).toEqual(["rates.csv"]);
  runGit(root, "update-index", "--index-version", "4");
  expect(selectSkillFiles(root, { PATH: root }).errors[0]?.message).toContain("cannot determine whether git tracks");
});

test.skipIf(process.platform === "win32")("the number of git processes does not depend on the number of skills", () => {
  const names = ["a", "b", "c", "d"];
  const files = Object.fromEntries(names.map((name) => [`skills/${name}/a.csv`, "x"]));
  const root = createRepository([], { ...createSkillFiles(...names), ...files, ".gitignore": "*.csv\n" });
  const bin = createTempDirectory({ git: `#!/bin/sh\necho >> "$0.log"\nPATH='${process.env.PATH}' exec git "$@"\n` });
  setMode(join(bin, "git"), 0o755);
  const project = openProject({ cwd: root, processEnv: { ...process.env, PATH: bin } });
  for (const name of names) expect(selectFiles(project, join(root, "skills", name)).files).toHaveLength(1);
  expect(readFileSync(join(bin, "git.log"), "utf8")).toBe("\n\n");
});
