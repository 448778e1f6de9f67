import { cpSync, existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyDirectoryPlan } from "../../../src/delivery/plugins/marketplace/apply.js";
import { observeMarketplace } from "../../../src/delivery/plugins/marketplace/observe.js";
import { planDirectory } from "../../../src/delivery/plugins/marketplace/plan.js";
import { diffBase } from "../../../src/operations/diff.js";
import { rollBackSkills } from "../../../src/operations/move-pins.js";
import { packMarketplace } from "../../../src/operations/pack/marketplace.js";
import { listPackContents } from "../../../src/operations/pack.js";
import { publishSkills } from "../../../src/operations/publish.js";
import {
  createSkillMd,
  createTempDirectory,
  type FileTree,
  readJson,
  readText,
  writeTree,
} from "../../support/directory.js";
import { createSymlink, getMode, setMode } from "../../support/platform.js";
import { createProjectWithApi, createTestProject, LOCKFILE } from "../../support/project.js";

const MARKETPLACE = { name: "acme", owner: { name: "Acme" } };
const KITCHEN = { skills: ["skills/*", "!mop"], description: "Cooks.", folder: "own" };
const PACKED_TEA = "plugins/kitchen/skills/tea/SKILL.md";
const NO_KEY = { ANTHROPIC_API_KEY: undefined };

const createConfig = (plugins: object = { kitchen: KITCHEN }, otherFields = {}) => ({
  "skillkit.config.json": JSON.stringify({ plugins, marketplace: MARKETPLACE, ...otherFields }),
});

async function createReleasedProject(tree: FileTree = {}) {
  const testProject = await createProjectWithApi(["tea", "jam", "mop"], {
    ...createConfig(),
    "own/commands/menu.md": "Show it.\n",
    ...tree,
  });
  testProject.runGit("init");
  testProject.commit("Add the skills");
  await testProject.callOk(publishSkills, { pin: "production" });
  const commitAndRelease = (options = {}) => {
    testProject.commit("Change the sources");
    return testProject.call(publishSkills, { pin: "production", ...options });
  };
  return {
    ...testProject,
    commitAndRelease,
    pack: (options = {}) => testProject.call(packMarketplace, options, NO_KEY),
  };
}

/** Returns each file's path, executable bit and content. */
function readFileStates(dir: string) {
  const paths = createTestProject(dir, {}).listFiles();
  const files = paths.filter((path) => !path.startsWith(".git") && statSync(join(dir, path)).isFile());
  return files.map((path) => [path, getMode(join(dir, path)) & 0o100, readFileSync(join(dir, path), "latin1")]);
}

test("the plugin version follows releases and rollbacks of its member skills, and --check lists stale files", async () => {
  const testProject = await createReleasedProject();
  const packAndGetVersion = async () => (await testProject.pack()).plugins[0].version;
  const firstVersion = await packAndGetVersion();
  expect(firstVersion).toMatch(/^1\.0\.0\+[0-9a-f]{12}$/);
  const fields = { name: "kitchen", version: firstVersion, description: "Cooks.", author: { name: "Acme" } };
  expect(readJson(testProject.dir, "plugins/kitchen/.claude-plugin/plugin.json")).toEqual(fields);
  expect(readJson(testProject.dir, "plugins/kitchen/plugin.json")).toEqual({
    $schema: "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json",
    ...fields,
  });
  expect(readJson(testProject.dir, ".claude-plugin/marketplace.json")).toEqual({
    ...MARKETPLACE,
    description: "The plugins of Acme.",
    plugins: [{ name: "kitchen", source: "./plugins/kitchen", description: "Cooks." }],
  });

  await testProject.release("mop", "Outside the plugin.");
  testProject.editSkill("tea", "Staged.");
  await testProject.callOk(publishSkills, { skills: ["tea"], pin: "staging" });
  expect(await testProject.pack({ check: true })).toMatchObject({
    ok: true,
    plugins: [{ version: firstVersion }],
    changes: [],
  });

  testProject.commit("Pack");
  await testProject.release("tea", "Second.");
  testProject.runGit("checkout", "plugins");
  const staleResult = await testProject.run("pack --env production --format marketplace --check", NO_KEY);
  expect([staleResult.code, readText(testProject.dir, PACKED_TEA)]).toEqual([1, createSkillMd("tea")]);
  expect(staleResult.stdout).toContain(`${PACKED_TEA} differs`);
  expect(await packAndGetVersion()).not.toBe(firstVersion);
  expect(readText(testProject.dir, PACKED_TEA)).toBe(createSkillMd("tea", "Second."));

  await testProject.callOk(rollBackSkills, { skills: ["tea"] });
  expect([await packAndGetVersion(), readText(testProject.dir, PACKED_TEA)]).toEqual([
    firstVersion,
    createSkillMd("tea"),
  ]);
  writeTree(testProject.dir, { "own/commands/menu.md": "Show all of it.\n" });
  expect(await packAndGetVersion()).toBe(firstVersion);
  await testProject.commitAndRelease();
  expect(await packAndGetVersion()).not.toBe(firstVersion);
});

test("a checkout with CRLF and different modes packs identical bytes, and --check accepts the committed output", async () => {
  const pdf = "%PDF-1.4\r\nxref\r\n";
  const testProject = await createReleasedProject({
    "skills/tea/notes.txt": "a\nb\n",
    "skills/tea/form.pdf": pdf,
    "own/hooks/run": "#!/bin/sh\n",
    "own/hooks/run.cmd": "echo\r\n",
    "own/.env": "TOKEN=1\n",
  });
  await testProject.pack();
  testProject.commit("Pack");
  const clone = createTestProject(createTempDirectory(), testProject.api.env);
  testProject.runGit("clone", "-c", "core.autocrlf=true", testProject.dir, clone.dir);
  setMode(join(clone.dir, "own/commands/menu.md"), 0o755);
  writeTree(clone.dir, { "own/commands/menu.md": "\uFEFFShow it.\r\n" });
  expect(readText(clone.dir, "skills/tea/notes.txt")).toBe("a\r\nb\r\n");
  await clone.callOk(packMarketplace, { check: true }, NO_KEY);
  await clone.callOk(packMarketplace, { out: "dist" }, NO_KEY);

  const packedFiles = readFileStates(join(clone.dir, "dist/plugins/kitchen"));
  expect(packedFiles).toEqual(readFileStates(join(testProject.dir, "plugins/kitchen")));
  expect(packedFiles).toContainEqual(["hooks/run", 0o100, "#!/bin/sh\n"]);
  expect(packedFiles).toContainEqual(["hooks/run.cmd", 0, "echo\r\n"]);
  expect(packedFiles).toContainEqual(["skills/tea/form.pdf", 0, pdf]);
  expect(packedFiles.flat()).not.toContain(".env");
  setMode(join(testProject.dir, "plugins/kitchen/hooks/run"), 0o644);
  expect((await testProject.pack({ check: true })).changes).toEqual([
    { path: "plugins/kitchen/hooks/run", change: "changed" },
  ]);
});

test("pack removes content that left the config and keeps foreign files, and discovery ignores packed copies", async () => {
  const searchRootConfig = { skills: ["."] };
  const testProject = await createReleasedProject({
    ...createConfig({ kitchen: KITCHEN, shed: { skills: ["mop"] } }, searchRootConfig),
    ".claude-plugin/plugin.json": "{}",
  });
  await testProject.pack();
  testProject.commit("Pack");
  expect((await testProject.callOk(listPackContents)).skills.map(({ name }) => name)).toEqual(["jam", "mop", "tea"]);

  cpSync(join(testProject.dir, "plugins/shed"), join(testProject.dir, "plugins/shed-backup"), { recursive: true });
  writeTree(testProject.dir, {
    ...createConfig({ kitchen: { skills: ["tea"] } }, searchRootConfig),
    "plugins/kitchen/NOTES.md": "Mine.",
  });
  await testProject.commitAndRelease();
  testProject.runGit("checkout", "plugins/shed");
  const { plugins, warnings } = await testProject.pack();
  expect(plugins).toMatchObject([{ name: "kitchen" }, { name: "shed", version: null, changed: true }]);
  expect(warnings).toEqual([expect.stringContaining("plugins/kitchen/NOTES.md ships with its plugin")]);
  const exists = (path: string) => existsSync(join(testProject.dir, path));
  expect(["plugins/shed", "plugins/kitchen/skills/jam", "plugins/kitchen/commands"].filter(exists)).toEqual([]);
  expect(["plugins/shed-backup/skills/mop/SKILL.md", ".claude-plugin/plugin.json"].every(exists)).toBe(true);
  expect(await testProject.pack({ check: true })).toMatchObject({
    error: { code: "stale" },
    changes: [{ path: "plugins/kitchen/NOTES.md", change: "foreign" }],
  });
  expect((await testProject.callOk(diffBase, { base: "HEAD" })).skills).toEqual([]);
});

test("pack rejects foreign files, edits and links in the output, and then changes nothing", async () => {
  const testProject = await createReleasedProject();
  const packedDirectory = createTempDirectory();
  await testProject.pack({ out: packedDirectory });
  writeTree(testProject.dir, { "own/agents/cook.md": "Cook.\n" });
  await testProject.commitAndRelease();
  const outsideDirectory = createTempDirectory({ file: "Theirs." });
  const replaceWithLink = (path: string, to: string) => (out: string) => {
    rmSync(join(out, path), { recursive: true });
    createSymlink(to, join(out, path));
  };
  const addFiles = (tree: FileTree) => (out: string) => writeTree(out, tree);
  const removeFile = (path: string) => (out: string) => rmSync(join(out, path));
  const recordPath = ".claude-plugin/.skillkit-packed.json";
  const cases: [string, (out: string) => void, boolean?][] = [
    ["file-exists", removeFile(recordPath)],
    ["file-exists", removeFile("plugins/kitchen/.skillkit-packed.json")],
    ["file-exists", addFiles({ "plugins/kitchen/agents/cook.md": "Mine." })],
    ["file-exists", addFiles({ "plugins/kitchen/agents": "Mine." })],
    ["file-exists", addFiles({ [recordPath]: readText(packedDirectory, recordPath).replace("acme", "other") }), true],
    ["local-changes", addFiles({ [PACKED_TEA]: "Edited." }), true],
    ["local-changes", addFiles({ ".claude-plugin/marketplace.json": "{}" }), true],
    ["pack-record-invalid", addFiles({ [recordPath]: `<<<<<<< HEAD\n${readText(packedDirectory, recordPath)}` })],
    ["unsafe-link", replaceWithLink(PACKED_TEA, join(outsideDirectory, "file"))],
    ...["plugins", "plugins/kitchen", "plugins/kitchen/skills", ".claude-plugin"].map((path) => [
      "unsafe-link",
      replaceWithLink(path, outsideDirectory),
    ]),
  ];
  for (const [code, modifyOutput, succeedsWithForce = false] of cases) {
    const out = createTempDirectory();
    cpSync(packedDirectory, out, { recursive: true });
    modifyOutput(out);
    const originalFiles = readFileStates(out);
    expect([(await testProject.pack({ out })).error?.code, readFileStates(out)]).toEqual([code, originalFiles]);
    expect((await testProject.pack({ out, force: true })).ok).toBe(succeedsWithForce);
  }
  expect(readFileStates(outsideDirectory)).toEqual([["file", 0, "Theirs."]]);
});

test("a pack that fails at any file keeps the old version, and a rerun recovers, even with different pins", () => {
  const toBundleFiles = (tree: Record<string, string>) =>
    Object.entries(tree).map(([path, text]) => ({ path, content: Buffer.from(text), executable: false }));
  const oldFiles = toBundleFiles({ "plugin.json": "1", a: "1", b: "1", "c/d": "1" });
  const newFiles = toBundleFiles({ "plugin.json": "2", a: "2", b: "2", c: "2", e: "2" });
  const createPlan = (out: string, desiredFiles) => {
    const state = observeMarketplace(out, ["plugins/p"], out).get("plugins/p");
    return planDirectory("plugins/p", desiredFiles, state, { out, cwd: out, marketplace: "acme" });
  };
  const packFiles = (desiredFiles, out = createTempDirectory()) => {
    applyDirectoryPlan(out, createPlan(out, desiredFiles));
    return out;
  };
  for (const { path } of newFiles) {
    for (const desiredFiles of [oldFiles, newFiles]) {
      const out = packFiles(oldFiles);
      const plan = createPlan(out, newFiles);
      // A name that is too long for any file system makes the write fail at this file.
      const filesToWrite = plan.filesToWrite.map((file) =>
        file.path === path ? { ...file, path: "x".repeat(300) } : file,
      );
      expect(() => applyDirectoryPlan(out, { ...plan, filesToWrite })).toThrow("ENAMETOOLONG");
      expect(readText(out, "plugins/p/plugin.json")).toBe("1");
      cpSync(join(out, "plugins/p/a"), join(out, "plugins/p/.a.0123.skillkit-tmp"));
      expect(readFileStates(packFiles(desiredFiles, out))).toEqual(readFileStates(packFiles(desiredFiles)));
    }
  }
});

test("an error in the config, the flags or the plugin directory is reported, and nothing is written", async () => {
  const testProject = await createReleasedProject();
  writeTree(testProject.dir, { "skills/pie/SKILL.md": createSkillMd("pie") });
  const createKitchenConfig = (fields: object, otherFields = {}) =>
    createConfig({ kitchen: { ...KITCHEN, ...fields } }, otherFields);
  const createPluginDirectory = (name: string, tree: FileTree) => ({
    ...createKitchenConfig({ folder: name }),
    ...Object.fromEntries(Object.entries(tree).map(([path, text]) => [`${name}/${path}`, text])),
  });
  const packCases: [object, string][] = [
    [{ env: "prodution" }, "no skill is pinned in prodution"],
    [{ out: "skills/tea" }, "would be inside tea"],
    [{ out: "own" }, "would be inside the source directory of kitchen"],
  ];
  for (const [options, message] of packCases)
    expect((await testProject.pack(options)).error?.message).toContain(message);
  const cases: [FileTree, string][] = [
    [createConfig({ My_Kitchen: KITCHEN }), "should be at most 64 characters of a-z"],
    [createKitchenConfig({ skills: ["tee"] }), 'has "tee", which matches no skill'],
    [createKitchenConfig({ skills: ["tea"] }, { ship: { tea: ["api"] } }), "names tea, which ships to neither"],
    [createKitchenConfig({ folder: "gone" }), "does not exist"],
    [createKitchenConfig({ folder: ".." }), "is not below the project's root"],
    [createPluginDirectory("a", { "hooks/hooks.json": "{,}" }), "a/hooks/hooks.json is not valid JSON"],
    [createPluginDirectory("c", { "SKILL.md": createSkillMd("c") }), "would ship as a skill with no pin"],
    [createPluginDirectory("d", { "commands/a.md": Buffer.from("\uFEFFHi", "utf16le") }), "is not UTF-8 text"],
    [
      createPluginDirectory("e", { ".mcp.json": JSON.stringify({ token: `ghp_${"aB3dE6gH9jK2".repeat(3)}` }) }),
      ".mcp.json",
    ],
    [createPluginDirectory("f", { "hooks/.netrc": "machine a login b password k9Lm2xQp" }), "hooks/.netrc"],
  ];
  const lockfile = readText(testProject.dir, LOCKFILE);
  for (const [tree, message] of cases) {
    writeTree(testProject.dir, tree);
    expect((await testProject.commitAndRelease()).error?.message).toContain(message);
  }
  expect(readText(testProject.dir, LOCKFILE)).toBe(lockfile);
  expect(existsSync(join(testProject.dir, "plugins"))).toBe(false);

  writeTree(
    testProject.dir,
    createConfig({ "claude-tools": { skills: ["tea"] } }, { marketplace: { ...MARKETPLACE, name: "agent-skills" } }),
  );
  await testProject.commitAndRelease();
  expect((await testProject.pack()).warnings.join()).toMatch(
    /marketplace called agent-skills.*plugin name claude-tools/,
  );
});

test("a plugin cannot be packed before it is released, or released before its required skills", async () => {
  const testProject = await createReleasedProject({ "skillkit.config.json": "{}" });
  expect((await testProject.pack()).error?.message).toContain('has no "marketplace"');
  writeTree(testProject.dir, {
    ...createConfig({ kitchen: { skills: ["tea", "pie"] } }),
    "skills/pie/SKILL.md": createSkillMd("pie"),
  });
  expect((await testProject.pack()).error?.message).toContain("has not been released in production");
  expect((await testProject.commitAndRelease({ skills: ["tea"] })).warnings.join()).toContain("has no pin for pie");
  expect((await testProject.pack()).error?.message).toContain("names pie, which has no pin in production");
  await testProject.commitAndRelease();
  expect((await testProject.pack()).plugins[0].skills).toMatchObject([{ name: "pie" }, { name: "tea" }]);
});

test("pack warns about each omitted skill, and succeeds without a skill that a rollback withdrew", async () => {
  const testProject = await createReleasedProject({ "own/skills/loose/SKILL.md": createSkillMd("loose") });
  await testProject.release("pie", "Bake.");
  await testProject.callOk(rollBackSkills, { last: true, hold: false });
  rmSync(join(testProject.dir, "skills/mop"), { recursive: true });
  writeTree(
    testProject.dir,
    createConfig({ kitchen: { skills: ["pie", "skills/*"], folder: "own" } }, { ship: { jam: ["api"] } }),
  );
  await testProject.commitAndRelease({ skills: ["plugin:kitchen"] });
  expect((await testProject.pack()).plugins[0].skills).toMatchObject([{ name: "mop" }, { name: "tea" }]);

  // Simulates an old lockfile, whose versions have no `path`.
  const lockfile = readJson(testProject.dir, LOCKFILE);
  delete lockfile.skills.mop.versions[0].path;
  writeTree(testProject.dir, { [LOCKFILE]: JSON.stringify(lockfile) });
  await testProject.commitAndRelease({ skills: ["plugin:kitchen"] });
  const { plugins, warnings } = await testProject.pack();
  expect(plugins[0].skills).toMatchObject([{ name: "tea", version: { number: 1 } }]);
  expect(testProject.listFiles("plugins/kitchen/skills")).toEqual(["tea", "tea/SKILL.md"]);
  expect(warnings.map((warning) => warning.replace("the plugin kitchen leaves out ", ""))).toEqual([
    "pie, which has no pin in production",
    "jam, which ships to neither claude-code nor claude-ai",
    "mop, which is pinned, but has no directory for a path pattern to match",
    "own/skills/loose, since its skills come only from pins",
  ]);
});
