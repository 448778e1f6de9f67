import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { initProject } from "../../../src/operations/init.js";
import { rollBackSkills } from "../../../src/operations/move-pins.js";
import { packMarketplace } from "../../../src/operations/pack/marketplace.js";
import { getStatus } from "../../../src/operations/status.js";
import { createSkillMd, type FileTree, readJson, readText, writeTree } from "../../support/directory.js";
import { createSymlink } from "../../support/platform.js";
import {
  createAgent,
  createHooks,
  createHooksFile,
  createMarketplace,
  createRepository,
  PLUGIN_ROOT,
} from "../../support/plugins.js";

const CONFIG_PATH = "skillkit.config.json";
const MARKETPLACE_PATH = ".claude-plugin/marketplace.json";
const PACKED_DIRECTORY = ".claude-plugin/packed";
const EXTERNAL_ENTRY = { name: "garden", source: { source: "github", repo: "acme/garden" }, category: "outdoors" };

const ROOT_PLUGIN: FileTree = {
  ...createMarketplace([{ name: "kitchen", source: "./", version: "2.0.0", tags: ["food"] }, EXTERNAL_ENTRY], {
    metadata: { description: "Household plugins." },
  }),
  ".claude-plugin/plugin.json": JSON.stringify({
    name: "kitchen",
    version: "2.0.0",
    skills: "./skills",
    userConfig: {},
  }),
  "skills/tea/SKILL.md": createSkillMd("tea", "See [the list](../../tools/list.md)."),
  "skills/jam/SKILL.md": createSkillMd("jam"),
  "agents/taster.md": createAgent("taster"),
  "hooks/hooks.json": createHooksFile(`python3 ${PLUGIN_ROOT}/scripts/greet.py`),
  "scripts/greet.py": "import greetings\n",
  "greetings/__init__.py": "",
  "tools/list.md": "Tools.\n",
  "website/index.html": "",
};

async function adoptAndRelease(tree: FileTree) {
  const repository = createRepository(tree);
  const { warnings } = await repository.callOk(initProject);
  expect((await repository.commitAndRelease()).error).toBeUndefined();
  return { ...repository, warnings };
}

const listFiles = (repository: ReturnType<typeof createRepository>, plugin: string) =>
  Object.keys(readJson(repository.dir, `${PACKED_DIRECTORY}/${plugin}/.skillkit-packed.json`).files).filter(
    (path) => !path.endsWith("plugin.json"),
  );

test("init changes nothing that users install, and the first release moves the marketplace onto the pins", async () => {
  const repository = createRepository(ROOT_PLUGIN);
  expect((await repository.callOk(initProject)).adopted).toEqual({ marketplace: "acme", plugins: ["kitchen"] });
  expect(repository.runGit("diff", "--name-only")).toBe("");
  expect((await repository.callOk(initProject)).files.filter(({ action }) => action !== "unchanged")).toEqual([]);

  await repository.commitAndRelease({ pin: "staging" });
  expect(readText(repository.dir, MARKETPLACE_PATH)).toBe(ROOT_PLUGIN[MARKETPLACE_PATH]);
  expect((await repository.commitAndRelease()).error).toBeUndefined();
  expect(readJson(repository.dir, MARKETPLACE_PATH)).toEqual({
    name: "acme",
    owner: { name: "Acme" },
    metadata: { description: "Household plugins." },
    plugins: [
      { name: "kitchen", source: `./${PACKED_DIRECTORY}/kitchen`, description: expect.any(String), tags: ["food"] },
      EXTERNAL_ENTRY,
    ],
  });
  expect(listFiles(repository, "kitchen")).toEqual([
    "agents/taster.md",
    "greetings/__init__.py",
    "hooks/hooks.json",
    "scripts/greet.py",
    "skills/jam/SKILL.md",
    "skills/tea/SKILL.md",
    "tools/list.md",
  ]);
  const manifest = readJson(repository.dir, `${PACKED_DIRECTORY}/kitchen/.claude-plugin/plugin.json`);
  expect(manifest).toMatchObject({ version: expect.stringMatching(/^2\.0\.0\+/), userConfig: {} });

  repository.commit("Release");
  await repository.callOk(getStatus, { offline: true, check: true });
  await repository.callOk(packMarketplace, { check: true });
  expect((await repository.callOk(initProject)).files.filter(({ action }) => action !== "unchanged")).toEqual([]);
});

test("while the marketplace is unpinned, rollback moves the pins but fails, and status fails too", async () => {
  const repository = createRepository({
    ...createMarketplace([{ name: "kitchen", source: "./" }]),
    "skills/tea/SKILL.md": createSkillMd("tea", "Good."),
    [CONFIG_PATH]:
      '{\n  // Our own comment.\n  "ship": { "tea": ["claude-code"] },\n  "environments": { "staging": {} }\n}\n',
  });
  for (const body of ["Good.", "Bad."]) {
    repository.editSkill("tea", body);
    for (const pin of ["staging", "production"])
      expect((await repository.commitAndRelease({ pin })).error).toBeUndefined();
  }
  await repository.callOk(rollBackSkills, { skills: ["tea"], env: "staging" });
  const expectedError = { code: "marketplace-unpinned", help: expect.stringContaining("skillkit init") };
  expect(await repository.call(rollBackSkills, { last: true })).toMatchObject({
    error: expectedError,
    pins: [{ to: { number: 1 } }],
  });
  expect(await repository.call(rollBackSkills, { last: true })).toMatchObject({
    error: expectedError,
    alreadyUndone: true,
  });
  expect((await repository.call(getStatus, { offline: true })).error).toMatchObject(expectedError);
  const { code, stderr } = await repository.run("rollback --last");
  expect([code, stderr]).toEqual([2, expect.stringContaining("users of kitchen do not get production's pins")]);

  await repository.callOk(initProject);
  expect(readText(repository.dir, CONFIG_PATH)).toContain("// Our own comment.");
  expect((await repository.call(getStatus, { offline: true })).error.help).toContain("publish --pin");
  await repository.commitAndRelease();
  expect(readText(repository.dir, `${PACKED_DIRECTORY}/kitchen/skills/tea/SKILL.md`)).toBe(
    createSkillMd("tea", "Good."),
  );
  await repository.callOk(getStatus, { offline: true });
});

test("a first release of a subset of the skills does not change marketplace.json", async () => {
  const repository = createRepository(ROOT_PLUGIN);
  await repository.callOk(initProject);
  const { error, warnings } = await repository.commitAndRelease({ skills: ["tea"] });
  expect([error, warnings]).toEqual([undefined, [expect.stringContaining("from the working tree")]]);
  expect((await repository.call(packMarketplace)).error?.message).toContain("jam");
  expect(readText(repository.dir, MARKETPLACE_PATH)).toBe(ROOT_PLUGIN[MARKETPLACE_PATH]);
});

test("a rollback of the first release restores the original marketplace, and fails because that is not pinned", async () => {
  const repository = await adoptAndRelease(ROOT_PLUGIN);
  expect((await repository.call(rollBackSkills, { last: true })).error?.code).toBe("marketplace-unpinned");
  expect(readText(repository.dir, MARKETPLACE_PATH)).toBe(ROOT_PLUGIN[MARKETPLACE_PATH]);
  expect(existsSync(join(repository.dir, PACKED_DIRECTORY, "kitchen"))).toBe(false);
});

test("an entry that is added between init and the first release is not overwritten", async () => {
  const repository = createRepository(ROOT_PLUGIN);
  await repository.callOk(initProject);
  const editedMarketplace = createMarketplace([
    { name: "kitchen", source: "./" },
    { ...EXTERNAL_ENTRY, name: "shed" },
  ]);
  writeTree(repository.dir, editedMarketplace);
  await repository.commitAndRelease();
  expect((await repository.call(packMarketplace)).error?.help).toContain("skillkit init");
  expect(readText(repository.dir, MARKETPLACE_PATH)).toBe(editedMarketplace[MARKETPLACE_PATH]);

  await repository.callOk(initProject);
  await repository.commitAndRelease();
  expect(readJson(repository.dir, MARKETPLACE_PATH).plugins).toMatchObject([
    { source: `./${PACKED_DIRECTORY}/kitchen` },
    { name: "shed" },
  ]);
});

test("plugins in subdirectories keep all their files, and nested skills keep their paths", async () => {
  const repository = await adoptAndRelease({
    ...createMarketplace(
      [
        { name: "kitchen", source: "./plugins/kitchen" },
        { name: "shed", source: "shed" },
      ],
      { name: "Acme_Tools", metadata: { pluginRoot: "./plugins" } },
    ),
    "plugins/kitchen/.claude-plugin/plugin.json": JSON.stringify({ name: "cooking", skills: ["./skills/drinks/tea"] }),
    "plugins/kitchen/skills/drinks/tea/SKILL.md": createSkillMd("tea", "See [the style](../../shared/style.md)."),
    "plugins/kitchen/skills/drafts/pie/SKILL.md": createSkillMd("pie"),
    "plugins/kitchen/skills/shared/style.md": "Style.\n",
    "plugins/kitchen/data/prices.csv": "",
    "plugins/shed/commands/sweep.md": "Sweep.\n",
  });
  expect(listFiles(repository, "kitchen")).toEqual([
    "data/prices.csv",
    "skills/drinks/tea/SKILL.md",
    "skills/shared/style.md",
  ]);
  expect(listFiles(repository, "shed")).toEqual(["commands/sweep.md"]);
  const manifest = readJson(repository.dir, `${PACKED_DIRECTORY}/kitchen/.claude-plugin/plugin.json`);
  expect(manifest).toMatchObject({ name: "cooking", skills: ["./skills/drinks/tea"] });
  expect(readJson(repository.dir, MARKETPLACE_PATH).name).toBe("Acme_Tools");
});

test("entries with strict: false keep their own skills, hooks and servers", async () => {
  const components = { hooks: createHooks("echo hello"), mcpServers: { pantry: { command: "pantry" } } };
  const repository = await adoptAndRelease({
    ...createMarketplace([
      { name: "drinks", source: "./", strict: false, skills: ["./skills/tea"], ...components },
      { name: "spreads", source: "./", strict: false, skills: ["./skills/jam"] },
    ]),
    "skills/tea/SKILL.md": createSkillMd("tea"),
    "skills/jam/SKILL.md": createSkillMd("jam"),
  });
  expect(["drinks", "spreads"].map((name) => listFiles(repository, name))).toEqual([
    ["skills/tea/SKILL.md"],
    ["skills/jam/SKILL.md"],
  ]);
  const [entry] = readJson(repository.dir, MARKETPLACE_PATH).plugins;
  expect([entry.hooks, entry.strict, entry.skills]).toEqual([components.hooks, undefined, undefined]);
  expect(readJson(repository.dir, `${PACKED_DIRECTORY}/drinks/.claude-plugin/plugin.json`).mcpServers).toEqual(
    components.mcpServers,
  );
});

test("a skill whose directory is the plugin root stays at the root, and is current after the release", async () => {
  const repository = await adoptAndRelease({
    ...createMarketplace([{ name: "kitchen", source: "./tea" }]),
    "tea/.claude-plugin/plugin.json": '{ "name": "kitchen", "license": "MIT" }',
    "tea/SKILL.md": createSkillMd("tea"),
    "tea/agents/taster.md": createAgent("taster"),
  });
  expect(listFiles(repository, "kitchen")).toEqual(["SKILL.md", "agents/taster.md"]);
  expect(readJson(repository.dir, `${PACKED_DIRECTORY}/kitchen/.claude-plugin/plugin.json`)).toMatchObject({
    license: "MIT",
    skills: ["./"],
  });
  await repository.callOk(getStatus, { offline: true, check: true });
});

test("a skill that skills/ links to is packed at the link's path", async () => {
  const repository = createRepository({
    ...createMarketplace([{ name: "kitchen", source: "./" }]),
    "library/tea/SKILL.md": createSkillMd("tea"),
  });
  createSymlink("library", join(repository.dir, "skills"));
  await repository.callOk(initProject);
  await repository.commitAndRelease();
  expect(listFiles(repository, "kitchen")).toEqual(["skills/tea/SKILL.md"]);
});

test("a plugin that cannot be adopted keeps its entry, and a skill with a lint error stays in its plugin", async () => {
  const shedEntry = { name: "shed", source: "./shed" };
  const tree = {
    ...createMarketplace([{ name: "kitchen", source: "./kitchen" }, shedEntry]),
    "kitchen/skills/tea/SKILL.md": createSkillMd("tea", "Read [this](missing.md)."),
    "shed/skills/tea/SKILL.md": createSkillMd("tea", "Another."),
  };
  const repository = createRepository(tree);
  const { warnings } = await repository.callOk(initProject);
  expect(warnings.join("\n")).toMatch(
    /kitchen\/skills\/tea is in a plugin, and blocks.*the plugin shed is not adopted/s,
  );
  expect((await repository.commitAndRelease()).ok).toBe(false);
  expect(readText(repository.dir, MARKETPLACE_PATH)).toBe(tree[MARKETPLACE_PATH]);

  writeTree(repository.dir, { "kitchen/skills/tea/missing.md": "Found.\n" });
  await repository.commitAndRelease();
  expect(readJson(repository.dir, MARKETPLACE_PATH).plugins).toMatchObject([
    { source: `./${PACKED_DIRECTORY}/kitchen` },
    shedEntry,
  ]);
});

test("init adds the plugin's skills and files to an existing config, and does not change a config for another marketplace", async () => {
  const config = {
    skills: ["skills/tea"],
    ship: { tea: ["api"] },
    plugins: { kitchen: { skills: ["tea"], license: "MIT" } },
  };
  const repository = createRepository({ ...ROOT_PLUGIN, [CONFIG_PATH]: JSON.stringify(config) });
  await repository.callOk(initProject, { github: true });
  expect(readJson(repository.dir, CONFIG_PATH)).toMatchObject({
    skills: ["skills/tea", "skills/jam"],
    ship: { tea: ["api", "claude-code"], jam: ["claude-code"] },
    plugins: { kitchen: { skills: ["tea", "jam"], license: "MIT", folder: "." } },
  });

  const otherConfig = JSON.stringify({ marketplace: { name: "other", owner: { name: "Acme" } } });
  const otherRepository = createRepository({ ...ROOT_PLUGIN, [CONFIG_PATH]: otherConfig });
  expect((await otherRepository.callOk(initProject)).warnings).toEqual([
    expect.stringContaining("rename that to acme"),
  ]);
  expect(otherRepository.runGit("status", "--porcelain")).toBe("");
});
