import { expect, test } from "vitest";
import { MISSING_SERVER_SCRIPT, UNLOADABLE_PLUGINS } from "../support/broken-plugins.js";
import { createSkillMd, type FileTree } from "../support/directory.js";
import { createHooksFile, createMarketplace, createRepository, PLUGIN_ROOT } from "../support/plugins.js";
import { createClaudeCodeClient, REPOSITORY_URL } from "./client.js";

function installPlugin(tree: FileTree) {
  const { dir } = createRepository({
    ...createMarketplace([{ name: "kitchen", source: "./" }]),
    "skills/tea/SKILL.md": createSkillMd("tea"),
    ...tree,
  });
  const client = createClaudeCodeClient(dir);
  client.plugin("marketplace", "add", REPOSITORY_URL);
  return { client, installOutput: client.tryPlugin("install", "kitchen@acme") };
}

test.each(UNLOADABLE_PLUGINS)("Claude Code does not load %s", (_, tree, __, clientError) => {
  const { client, installOutput } = installPlugin(tree);
  expect(installOutput + client.plugin("list", "--json")).toContain(clientError);
});

test("Claude Code cannot start a server whose script is missing", () => {
  const { client } = installPlugin({ ".mcp.json": MISSING_SERVER_SCRIPT });
  expect(client.listServers()).toMatchObject([{ name: "plugin:kitchen:pantry", status: "failed" }]);
});

test("Claude Code loads hooks that are nested under the hooks key", () => {
  const { client } = installPlugin({
    "hooks/hooks.json": createHooksFile(`cat ${PLUGIN_ROOT}/greeting.txt`),
    "greeting.txt": "The kettle is on.",
  });
  expect(JSON.parse(client.plugin("list", "--json")).flatMap(({ errors = [] }) => errors)).toEqual([]);
  expect(client.session("kitchen:tea").before).toContain("The kettle is on.");
});
