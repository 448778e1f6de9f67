import { mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { toPosix } from "../../src/base/paths.js";
import { discoverSkills } from "../../src/project/discover.js";
import { createSkillFiles, createSkillMd, createTempDirectory } from "../support/directory.js";
import { openProject } from "../support/open-project.js";
import { createSymlink, setMode } from "../support/platform.js";

const listSkillPaths = (dir: string, ...selectors: string[]) =>
  discoverSkills(openProject(dir), selectors).skills.map((skill) => toPosix(relative(dir, skill.dir)));

test("discovery searches the config's globs, else skills/, else the project root", () => {
  const otherSkills = { ".claude/skills/b/SKILL.md": createSkillMd("b"), "team/-c/SKILL.md": createSkillMd("c") };
  expect(listSkillPaths(createTempDirectory({ ...createSkillFiles("a"), ...otherSkills }))).toEqual(["skills/a"]);
  expect(listSkillPaths(createTempDirectory(otherSkills))).toEqual([".claude/skills/b", "team/-c"]);
  const config = { "skillkit.config.json": '{ "skills": ["./team/", "skills/*", "!skills/z"] }' };
  expect(listSkillPaths(createTempDirectory({ ...createSkillFiles("a", "z"), ...otherSkills, ...config }))).toEqual([
    "team/-c",
    "skills/a",
  ]);
});

test("a skill is selected by its frontmatter name, its directory, its SKILL.md or an ancestor directory", () => {
  const dir = createTempDirectory({
    ...createSkillFiles("a"),
    "skills/pot/SKILL.md": createSkillMd("test"),
    "test/notes.txt": "",
  });
  expect(listSkillPaths(dir, "test")).toEqual(["skills/pot"]);
  expect(listSkillPaths(dir, "skills/pot/", "skills/pot/SKILL.md")).toEqual(["skills/pot"]);
  expect(listSkillPaths(dir, "skills")).toEqual(["skills/a", "skills/pot"]);
  expect(() => listSkillPaths(dir, "tset")).toThrow(expect.objectContaining({ help: 'did you mean "test"?' }));
});

test("discovery skips nested examples, dependencies, caches and installed copies", () => {
  const dir = createTempDirectory({
    "a/SKILL.md": createSkillMd("a"),
    "a/assets/demo/SKILL.md": createSkillMd("demo"),
    "node_modules/x/SKILL.md": createSkillMd("x"),
    ".skillkit/y/SKILL.md": createSkillMd("y"),
    ".claude/skills/a/SKILL.md": createSkillMd("a"),
    ".claude/skills/own/skill.md": createSkillMd("own"),
    ".claude/skills/.skillkit-installed.json": '{ "installVersion": 1, "skills": [{ "name": "a" }] }',
  });
  expect(listSkillPaths(dir)).toEqual([".claude/skills/own", "a"]);
});

test("symbolic links cause no duplicates or loops, and a dangling link is reported", () => {
  const dir = createTempDirectory({ "real/a/SKILL.md": createSkillMd("a") });
  for (const name of ["alias", "broken"]) mkdirSync(join(dir, name));
  createSymlink("real/a", join(dir, "a-link"));
  createSymlink("..", join(dir, "real/up"));
  createSymlink("../real/a/SKILL.md", join(dir, "alias/SKILL.md"));
  createSymlink("nowhere", join(dir, "broken/SKILL.md"));
  expect(listSkillPaths(dir)).toEqual(["real/a"]);
  expect(discoverSkills(openProject(dir)).skipped).toMatchObject([{ path: join(dir, "broken/SKILL.md") }]);
});

test("a symbolic link loop under skills/ is reported as skipped", () => {
  const dir = createTempDirectory(createSkillFiles("a"));
  createSymlink("loop", join(dir, "skills/loop"));
  expect(discoverSkills(openProject(dir)).skipped).toMatchObject([{ path: join(dir, "skills/loop") }]);
});

test.skipIf(process.getuid?.() === 0)(
  "an unreadable directory under skills/ is discovered as a skill with an error",
  () => {
    const dir = createTempDirectory(createSkillFiles("a", "b"));
    setMode(join(dir, "skills/b"), 0);
    const [, unreadableSkill] = discoverSkills(openProject(dir)).skills;
    setMode(join(dir, "skills/b"), 0o755);
    expect(unreadableSkill).toMatchObject({
      name: "b",
      source: { message: expect.stringContaining("permission denied") },
    });
  },
);

test("discovery throws if it finds no skills", () => {
  expect(() => listSkillPaths(createTempDirectory({ "skills/a/notes.md": "" }))).toThrow("found no SKILL.md");
  expect(() => listSkillPaths(createTempDirectory({ "skillkit.config.json": '{ "skills": ["skils/*"] }' }))).toThrow(
    "its directory does not exist",
  );
});
