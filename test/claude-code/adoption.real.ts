import { expect, test } from "vitest";
import { createSkillMd, type FileTree, writeTree } from "../support/directory.js";
import {
  createAgent,
  createHooks,
  createHooksFile,
  createMarketplace,
  createRepository,
  PLUGIN_ROOT,
} from "../support/plugins.js";
import { createClaudeCodeClient, REPOSITORY_URL } from "./client.js";

const createVersion = (version: string, greeting: string, minutes: string): FileTree => ({
  ".claude-plugin/plugin.json": JSON.stringify({ name: "kitchen", version }),
  "scripts/greet.sh": `#!/bin/sh\necho ${greeting}\ncat "$CLAUDE_PLUGIN_ROOT/tools/list.md"\n`,
  "skills/tea/SKILL.md": createSkillMd("tea", `Steep for ${minutes} minutes. See [the list](../../tools/list.md).`),
});

test("an installed marketplace keeps working through adoption, a release and a rollback", async () => {
  const repository = createRepository({
    ...createMarketplace([
      { name: "kitchen", source: "./", version: "2.0.0" },
      {
        name: "shed",
        source: "./plugins/shed",
        strict: false,
        skills: ["./more/mop"],
        hooks: createHooks("echo The shed is open."),
      },
    ]),
    ...createVersion("2.0.0", "The kettle is on.", "three"),
    "agents/taster.md": createAgent("taster"),
    "commands/menu.md": "---\ndescription: Shows the menu.\n---\nShow it.\n",
    "hooks/hooks.json": createHooksFile(`sh "${PLUGIN_ROOT}/scripts/greet.sh"`),
    "tools/list.md": "A whisk and a strainer.\n",
    "plugins/shed/more/mop/SKILL.md": createSkillMd("mop"),
  });
  const client = createClaudeCodeClient(repository.dir);
  client.plugin("marketplace", "add", REPOSITORY_URL);
  for (const name of ["kitchen", "shed"]) client.plugin("install", `${name}@acme`);

  /** Commits, updates the client, and returns the greeting and the skill text that its model receives. */
  const readDelivered = () => {
    repository.commit("Deliver");
    client.plugin("marketplace", "update", "acme");
    for (const name of ["kitchen", "shed"]) client.plugin("update", `${name}@acme`);
    const { before, after } = client.session("kitchen:tea");
    for (const text of [
      "kitchen:taster: Acts as",
      "kitchen:menu: Shows the menu.",
      "A whisk and a strainer.",
      "shed:mop: Handles mop.",
      "The shed is open.",
    ]) {
      expect(before).toContain(text);
    }
    return [before.match(/The kettle is [\w ]+/)?.[0], after.match(/Steep for \w+/)?.[0]];
  };
  const originalContent = ["The kettle is on", "Steep for three"];
  expect(readDelivered()).toEqual(originalContent);
  await repository.runOk("init");
  expect(readDelivered()).toEqual(originalContent);
  await repository.runOk("publish --pin");
  expect(readDelivered()).toEqual(originalContent);
  expect(client.plugin("validate", "/marketplace")).toContain("Validation passed");

  writeTree(repository.dir, createVersion("2.1.0", "The kettle is broken.", "nine"));
  expect(readDelivered()).toEqual(originalContent);
  await repository.runOk("publish --pin");
  expect(readDelivered()).toEqual(["The kettle is broken", "Steep for nine"]);

  await repository.runOk("rollback --last");
  await repository.runOk("rollback --last");
  expect(readDelivered()).toEqual(originalContent);
});
