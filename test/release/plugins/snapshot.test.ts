import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { expect, test } from "vitest";
import {
  isSamePluginSnapshot,
  listPluginSnapshotChanges,
  PluginSnapshot,
} from "../../../src/lockfile/plugin-snapshot.js";
import { createEmptyLockfile } from "../../../src/lockfile/schema.js";
import { openProject } from "../../../src/project/project.js";
import { loadPluginFiles } from "../../../src/release/plugins/load.js";
import { snapshotPlugin, snapshotPluginsAt } from "../../../src/release/plugins/snapshot.js";
import { createSkillMd, createTempDirectory, type FileTree, writeTree } from "../../support/directory.js";
import { createSymlink, setMode } from "../../support/platform.js";
import { createTestProject } from "../../support/project.js";

const createConfig = (fields: object = {}) => ({
  "skillkit.config.json": JSON.stringify({
    skills: ["."],
    plugins: { kitchen: { skills: ["tea"], folder: "own", ...fields } },
  }),
});
const openTestProject = (cwd: string) => openProject({ cwd, processEnv: {} });
const takeSnapshot = (directory: string) =>
  snapshotPlugin(openTestProject(directory), createEmptyLockfile(), "kitchen");

async function loadFiles(directory: string, snapshot: PluginSnapshot) {
  const files = await loadPluginFiles(openTestProject(directory), "kitchen", snapshot);
  return Object.fromEntries(files.map(({ path, content, executable }) => [path, [content.toString(), executable]]));
}

function createRepository(tree: FileTree = {}) {
  const defaults = { ...createConfig(), "skills/tea/SKILL.md": createSkillMd("tea"), "own/commands/menu.md": "One.\n" };
  const repository = createTestProject(createTempDirectory({ ...defaults, ...tree }), {});
  repository.runGit("init");
  repository.commit("Add the plugin");
  return repository;
}

function cloneRepository(repository: ReturnType<typeof createTestProject>, ...flags: string[]) {
  const directory = createTempDirectory();
  repository.runGit("clone", ...flags, `file://${repository.dir}`, directory);
  return directory;
}

test("a snapshot is valid JSON, and changes only with the plugin's fields, members and files", async () => {
  const repository = createRepository({ "skills/jam/SKILL.md": createSkillMd("jam") });
  const firstSnapshot = await takeSnapshot(repository.dir);
  expect(v.parse(PluginSnapshot, JSON.parse(JSON.stringify(firstSnapshot)))).toStrictEqual(firstSnapshot);

  repository.editSkill("tea", "Edited.");
  repository.commit("Edit a member");
  expect(isSamePluginSnapshot(firstSnapshot, await takeSnapshot(repository.dir))).toBe(true);

  writeTree(repository.dir, { ...createConfig({ skills: ["jam"], license: "MIT" }), "own/commands/menu.md": "Two.\n" });
  repository.commit("Edit the plugin");
  const changes = listPluginSnapshotChanges(firstSnapshot, await takeSnapshot(repository.dir));
  expect(changes).toEqual(["files", "license", "+jam", "-tea"]);
});

test("a clone loads the exact bytes and modes after a squash merge and the directory's removal", async () => {
  const repository = createRepository();
  repository.runGit("checkout", "-b", "feature");
  writeTree(repository.dir, { "own/data.ics": "A\r\n", "own/tool": "binary", "shared/notes.md": "Shared.\n" });
  setMode(join(repository.dir, "own/tool"), 0o755);
  createSymlink("../shared/notes.md", join(repository.dir, "own/notes.md"));
  repository.commit("Add files");
  const snapshot = await takeSnapshot(repository.dir);
  repository.runGit("checkout", "main");
  repository.runGit("merge", "--squash", "feature");
  repository.commit("Squash");
  repository.runGit("branch", "-D", "feature");
  rmSync(join(repository.dir, "own"), { recursive: true });
  repository.commit("Remove the directory");

  expect(await loadFiles(cloneRepository(repository, "-c", "core.autocrlf=true"), snapshot)).toEqual({
    "commands/menu.md": ["One.\n", false],
    "data.ics": ["A\r\n", false],
    "notes.md": ["Shared.\n", false],
    tool: ["binary", true],
  });
  await expect(loadFiles(cloneRepository(repository, "--depth=1"), snapshot)).rejects.toMatchObject({
    code: "version-gone",
    help: expect.stringContaining("--unshallow"),
  });
});

test("a checkout that converts line endings records the committed bytes", async () => {
  const repository = createRepository();
  const clone = cloneRepository(repository, "-c", "core.autocrlf=true");
  expect(await takeSnapshot(clone)).toEqual(await takeSnapshot(repository.dir));
});

test.each([
  ["an edit", "own/commands/menu.md differs", (root: string) => writeTree(root, { "own/commands/menu.md": "Two.\n" })],
  ["an untracked file", "own/new.md differs", (root: string) => writeTree(root, { "own/new.md": "New.\n" })],
  ["a mode change", "uncommitted mode", (root: string) => setMode(join(root, "own/commands/menu.md"), 0o755)],
  ["a missing repository", "is not committed", (root: string) => rmSync(join(root, ".git"), { recursive: true })],
])("%s is rejected, because git could not restore the files", async (_, message, modify) => {
  const { dir } = createRepository();
  modify(dir);
  await expect(takeSnapshot(dir)).rejects.toMatchObject({
    code: "uncommitted",
    message: expect.stringContaining(message),
  });
});

test("a directory of 2 GB is rejected by its size, before a file is read", async () => {
  const { dir } = createRepository();
  writeTree(dir, { "own/model.bin": "" });
  // Node cannot read a file of over 2 GiB into a buffer, so a read would fail with another error.
  truncateSync(join(dir, "own/model.bin"), 2_200_000_000);
  await expect(takeSnapshot(dir)).rejects.toMatchObject({
    code: "plugin-invalid",
    message: expect.stringContaining("2.2 GB"),
  });
});

test("a plugin at the project root ships what it includes, and no skill or packed file", async () => {
  const { dir } = createRepository({
    ...createConfig({ folder: ".", include: ["tools", "skills", "teams"], skills: ["tea", "jam"] }),
    ".claude-plugin/plugin.json": "{}",
    ".claude-plugin/marketplace.json": "{}",
    ".claude-plugin/.skillkit-packed.json": "{}",
    "teams/food/jam/SKILL.md": createSkillMd("jam"),
    "skills/mop/SKILL.md": createSkillMd("mop"),
    "skills/shared/style.md": "Style.\n",
    "tools/list.md": "Tools.\n",
  });
  writeTree(dir, { "src/uncommitted.js": "" });
  const snapshot = await takeSnapshot(dir);
  expect(snapshot.skillPaths).toEqual({ jam: "teams/food/jam" });
  const expectedPaths = [".claude-plugin/plugin.json", "skills/shared/style.md", "tools/list.md"];
  expect(Object.keys(await loadFiles(dir, snapshot))).toEqual(expectedPaths);
});

test("snapshotPluginsAt takes the fields and the files from the commit, and not from the working tree", async () => {
  const repository = createRepository();
  const expected = await takeSnapshot(repository.dir);
  writeTree(repository.dir, { ...createConfig({ license: "MIT" }), "own/commands/menu.md": "Two.\n" });
  repository.commit("Edit the plugin");
  const takeSnapshotsAt = (ref: string) =>
    snapshotPluginsAt(openTestProject(repository.dir), createEmptyLockfile(), ref);
  expect((await takeSnapshotsAt("HEAD~"))?.plugins.get("kitchen")).toEqual(expected);
  expect(await takeSnapshotsAt("unknown")).toBeUndefined();
});
