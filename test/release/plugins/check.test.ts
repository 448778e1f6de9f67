import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pinSkill, rollBackSkills } from "../../../src/operations/move-pins.js";
import { packMarketplace } from "../../../src/operations/pack/marketplace.js";
import { promoteSkills } from "../../../src/operations/promote.js";
import { MISSING_SERVER_SCRIPT, UNLOADABLE_PLUGINS } from "../../support/broken-plugins.js";
import { createSkillMd, type FileTree, readText, writeTree } from "../../support/directory.js";
import {
  createAgent,
  createHooks,
  createHooksFile,
  createMarketplace,
  createRepository,
  PLUGIN_ROOT,
} from "../../support/plugins.js";
import { LOCKFILE } from "../../support/project.js";

const createConfig = (fields: object) => ({
  "skillkit.config.json": JSON.stringify({
    ship: { "*": ["claude-code"] },
    environments: { staging: {}, production: {} },
    plugins: { kitchen: { skills: ["tea"], ...fields } },
    marketplace: { name: "acme", owner: { name: "Acme" } },
  }),
});
const createTea = (body: string) => ({ "skills/tea/SKILL.md": createSkillMd("tea", body) });
const createPluginFiles = (tree: FileTree): FileTree => ({
  ...createConfig({ folder: "own" }),
  ...Object.fromEntries(Object.entries(tree).map(([path, content]) => [`own/${path}`, content])),
});
const createHookPlugin = (command: string) => createPluginFiles({ "hooks/hooks.json": createHooksFile(command) });
const createProject = (tree: FileTree) => createRepository({ ...createConfig({}), ...createTea("Steep."), ...tree });

const TOOLS = { ...createTea("See [the list](../../tools/list.md)."), "tools/list.md": "Tools.\n" };
const BEARER_TOKEN = `Bearer ${"k9Lm2xQp7Rt4".repeat(3)}`;
const createServers = (authorization: string) => ({
  mcpServers: { pantry: { type: "http", url: "https://example.com/mcp", headers: { Authorization: authorization } } },
});

test.each<[string, FileTree, string]>([
  ...UNLOADABLE_PLUGINS.map(([title, tree, message]): [string, FileTree, string] => [
    title,
    createPluginFiles(tree),
    message,
  ]),
  [
    "a server with a missing script",
    createPluginFiles({ ".mcp.json": MISSING_SERVER_SCRIPT }),
    "/server.py in .mcp.json",
  ],
  ["a hook with a missing program", createHookPlugin(`"${PLUGIN_ROOT}"/hooks/greet now`), "/hooks/greet in hooks/"],
  ["a hook with a missing script", createHookPlugin(`cd /tmp && node "${PLUGIN_ROOT}/a b.js"`), "/a b.js in hooks/"],
  [
    "an inline hook with a missing program",
    createConfig({ entry: { hooks: createHooks(`${PLUGIN_ROOT}/greet`) } }),
    "/greet in its",
  ],
  [
    "a server that git ignores",
    createPluginFiles({ ".mcp.json": MISSING_SERVER_SCRIPT, "server.py": "", ".gitignore": "*.py" }),
    "server.py",
  ],
  [
    "a Bearer token in .mcp.json",
    createPluginFiles({ ".mcp.json": JSON.stringify(createServers(BEARER_TOKEN)) }),
    ".mcp.json",
  ],
  [
    "a Bearer token in the manifest",
    createPluginFiles({ ".claude-plugin/plugin.json": JSON.stringify(createServers(BEARER_TOKEN)) }),
    "plugin.json contains",
  ],
  ["a Bearer token in the config", createConfig({ manifest: createServers(BEARER_TOKEN) }), "skillkit.config.json"],
  ["a skill's link to a shared directory", TOOLS, "would lose 1 path that it refers to: tools/list.md"],
  [
    "a link from a shared file to another",
    {
      ...TOOLS,
      ...createConfig({ folder: ".", include: ["tools"] }),
      "tools/list.md": "[More](../docs/more.md)",
      "docs/more.md": "",
    },
    "tools/list.md refers to docs/more.md",
  ],
  [
    "a skill's path from the plugin root",
    { ...createTea(`Run \`${PLUGIN_ROOT}/bin/brew\`.`), "bin/brew": "" },
    "refers to: bin/brew",
  ],
  [
    "a link to a skill that is not a member",
    { ...createTea("See [jam](../jam/SKILL.md)."), "skills/jam/SKILL.md": createSkillMd("jam") },
    "refers to: skills/jam/SKILL.md",
  ],
  [
    "an import in a hook's script",
    {
      ...createConfig({ folder: ".", include: ["hooks"] }),
      "hooks/hooks.json": createHooksFile(`node ${PLUGIN_ROOT}/hooks/greet.js`),
      "hooks/greet.js": 'require("../lib/text");\n',
      "lib/text.js": "",
    },
    "refers to: lib/text.js",
  ],
  [
    "agents beside a manifest",
    { ".claude-plugin/plugin.json": "{}", "agents/taster.md": createAgent("taster") },
    "would lose agents/taster.md",
  ],
  [
    "agents of a marketplace entry",
    { ...createMarketplace([{ name: "kitchen", source: "./" }]), "agents/taster.md": createAgent("taster") },
    "would lose agents/taster.md",
  ],
  [
    "commands outside include",
    { ...createConfig({ folder: ".", include: [] }), ".claude-plugin/plugin.json": "{}", "commands/menu.md": "" },
    "would lose commands/menu.md",
  ],
])("a release rejects %s, and records nothing", async (_, tree, message) => {
  const project = createProject(tree);
  const { error } = await project.commitAndRelease();
  expect(error?.message).toContain(message);
  expect(JSON.stringify(error)).not.toContain("k9Lm2xQp7Rt4k9");
  expect(existsSync(join(project.dir, LOCKFILE))).toBe(false);
});

test.each<[string, FileTree]>([
  ["a guarded hook", createHookPlugin(`[ -f ${PLUGIN_ROOT}/local.sh ] && ${PLUGIN_ROOT}/local.sh`)],
  ["a hook that writes a file", createHookPlugin(`date > ${PLUGIN_ROOT}/last-run.txt`)],
  ["a hook that builds what it runs", createHookPlugin(`make && node ${PLUGIN_ROOT}/dist/main.js`)],
  ["a hook that runs an installed dependency", createHookPlugin(`${PLUGIN_ROOT}/node_modules/.bin/tsx`)],
  [
    "a hook that runs a member's file",
    { ...createHookPlugin(`sh ${PLUGIN_ROOT}/skills/tea/brew.sh`), "skills/tea/brew.sh": "" },
  ],
  ["hooks modules", createPluginFiles({ "hooks/hooks.json": '{ "modules": ["./a.js"] }', "hooks/a.js": "" })],
  [
    "a token from a variable",
    createPluginFiles({ ".mcp.json": JSON.stringify(createServers("Bearer $PANTRY_TOKEN")) }),
  ],
  ["an included shared directory", { ...TOOLS, ...createConfig({ folder: ".", include: ["tools"] }) }],
  ["a relative path in a code block", { ...TOOLS, ...createTea("```sh\ncat ../../tools/list.md\n```") }],
  [
    "a README's link out of the plugin",
    { ...createPluginFiles({ "README.md": "[Tools](../tools/list.md)" }), "tools/list.md": "" },
  ],
  [
    "a shared file's link to repository metadata",
    {
      ...TOOLS,
      ...createConfig({ folder: ".", include: ["tools"] }),
      "tools/list.md": "[Propose one](../.github/tool.md)",
      ".github/tool.md": "",
    },
  ],
  ["agents that no manifest ships", { "agents/taster.md": createAgent("taster") }],
  [
    "agents that .skillignore lists",
    { ".claude-plugin/plugin.json": "{}", "agents/taster.md": createAgent("taster"), ".skillignore": "/agents/" },
  ],
])("a release and pack accept %s", async (_, tree) => {
  const project = createProject(tree);
  expect((await project.commitAndRelease()).error).toBeUndefined();
  await project.callOk(packMarketplace);
});

test("a git-ignored file is excluded from the plugin", async () => {
  const project = createProject(
    createPluginFiles({ "commands/menu.md": "Show it.\n", "customers.csv": "a,b\n", ".gitignore": "*.csv\n" }),
  );
  expect((await project.commitAndRelease()).error).toBeUndefined();
  await project.callOk(packMarketplace);
  expect(project.listFiles("plugins/kitchen")).toContain("commands/menu.md");
  expect(project.listFiles("plugins/kitchen")).not.toContain("customers.csv");
});

test("a promotion that would separate a hook from a member's script is rejected", async () => {
  const project = createProject({
    ...createHookPlugin(`sh ${PLUGIN_ROOT}/skills/tea/old.sh`),
    "skills/tea/old.sh": "",
  });
  await project.commitAndRelease();
  project.runGit("mv", "skills/tea/old.sh", "skills/tea/new.sh");
  writeTree(project.dir, createHookPlugin(`sh ${PLUGIN_ROOT}/skills/tea/new.sh`));
  await project.commitAndRelease({ pin: "staging" });
  const { error } = await project.call(promoteSkills, {
    skills: ["plugin:kitchen"],
    from: "staging",
    to: "production",
  });
  expect(error?.message).toContain("/skills/tea/new.sh in hooks/hooks.json");
});

test("pack rejects a broken plugin, but only warns after a rollback", async () => {
  const project = createProject(createPluginFiles({ "commands/menu.md": "Show it.\n" }));
  await project.commitAndRelease();
  writeTree(project.dir, { ...createHookPlugin(`sh ${PLUGIN_ROOT}/skills/tea/brew.sh`), "skills/tea/brew.sh": "" });
  await project.commitAndRelease();
  await project.callOk(rollBackSkills, { skills: ["tea"] });
  expect((await project.callOk(packMarketplace)).warnings).toEqual([expect.stringContaining("skills/tea/brew.sh")]);

  await project.callOk(pinSkill, { skill: "tea", version: "v2" });
  await project.call(pinSkill, { skill: "tea", version: "v1", hold: false });
  expect((await project.call(packMarketplace)).error?.message).toContain("skills/tea/brew.sh");
});

test("a lockfile whose plugin name is a path is rejected, since pack would write there", async () => {
  const project = createProject({});
  await project.commitAndRelease();
  writeTree(project.dir, {
    [LOCKFILE]: readText(project.dir, LOCKFILE).replace("plugin:kitchen", "plugin:../kitchen"),
  });
  expect((await project.call(packMarketplace)).error?.message).toContain("is not a valid plugin name");
});

test("pack writes the released hook, regardless of the working tree and the config", async () => {
  const project = createProject(createHookPlugin("echo good"));
  const readHook = async () => {
    await project.callOk(packMarketplace);
    return readText(project.dir, "plugins/kitchen/hooks/hooks.json");
  };
  await project.commitAndRelease();
  writeTree(project.dir, createHookPlugin("echo bad"));
  expect(await readHook()).toBe(createHooksFile("echo good"));
  await project.commitAndRelease();
  expect(await readHook()).toBe(createHooksFile("echo bad"));

  await project.callOk(rollBackSkills, { last: true });
  writeTree(project.dir, { "skillkit.config.json": "{}" });
  project.runGit("rm", "-rq", "own");
  expect(await readHook()).toBe(createHooksFile("echo good"));
});
