import { expect, test } from "vitest";
import { createSkillMd, createTempDirectory, writeTree } from "../support/directory.js";
import { createTestProject } from "../support/project.js";
import { createClaudeCodeClient, REPOSITORY_URL } from "./client.js";

const CONFIG = {
  ship: { tea: ["claude-code"], jam: ["api", "claude-code"] },
  plugins: { kitchen: { skills: ["tea", "jam"], folder: "kitchen" } },
  marketplace: { name: "acme", owner: { name: "Acme" } },
};
const HOOK = { type: "command", command: '"$CLAUDE_PLUGIN_ROOT"/hooks/greet' };

test("Claude Code installs the packed marketplace, and updates after a release and a rollback", async () => {
  const project = createTestProject(
    createTempDirectory({
      "skillkit.config.json": JSON.stringify(CONFIG),
      "skills/tea/SKILL.md": createSkillMd("tea", "Steep for three minutes."),
      "skills/jam/SKILL.md": createSkillMd("jam").replace("name: jam", "name: jam\nwhen_to_use: At breakfast."),
      // A byte-order mark and CRLF line endings, as written on Windows.
      "kitchen/commands/menu.md": "\uFEFF---\r\ndescription: Shows the menu.\r\n---\r\nShow it.\r\n",
      "kitchen/agents/taster.md": "---\r\nname: taster\r\ndescription: Tastes a brew.\r\n---\r\nTaste it.\r\n",
      "kitchen/hooks/hooks.json": `\uFEFF${JSON.stringify({ hooks: { SessionStart: [{ hooks: [HOOK] }] } })}`,
      "kitchen/hooks/greet": "#!/bin/sh\r\necho The kettle is on.\r\n",
    }),
    { SKILLKIT_TARGET: "local" },
  );
  const packMarketplace = async () => {
    const { plugins } = await project.runOk("pack --env production --format marketplace");
    project.commit("Pack the marketplace");
    return plugins[0].version;
  };
  project.runGit("init");
  project.commit("Add the skills");
  await project.runOk("publish --pin");
  const firstVersion = await packMarketplace();

  const client = createClaudeCodeClient(project.dir);
  for (const path of ["/marketplace", "/marketplace/plugins/kitchen"]) {
    expect(client.plugin("validate", "--strict", path)).toMatch(/Validation passed$/m);
  }
  client.plugin("marketplace", "add", REPOSITORY_URL);
  client.plugin("install", "kitchen@acme");
  const { before, after } = client.session("kitchen:tea");
  for (const text of [
    "kitchen:tea: Handles tea.",
    "kitchen:jam: Handles jam.",
    "At breakfast.",
    "kitchen:menu: Shows the menu.",
    "kitchen:taster: Tastes a brew.",
    "The kettle is on.",
  ]) {
    expect(before).toContain(text);
  }
  expect(before).not.toContain("Steep for");
  expect(after).toContain("Steep for three minutes.");

  const readSkillText = () => client.session("kitchen:tea").after.match(/Steep for \w+ minutes/g);
  const updatePlugin = () => {
    client.plugin("marketplace", "update", "acme");
    return client.plugin("update", "kitchen@acme");
  };
  project.editSkill("tea", "Steep for five minutes.");
  project.commit("Steep for longer");
  await project.runOk("publish --pin");
  const secondVersion = await packMarketplace();
  expect(updatePlugin()).toContain(`updated from ${firstVersion} to ${secondVersion}`);
  expect(readSkillText()).toEqual(["Steep for five minutes"]);

  await project.runOk("rollback tea");
  await packMarketplace();
  expect(updatePlugin()).toContain(`updated from ${secondVersion} to ${firstVersion}`);
  expect(readSkillText()).toEqual(["Steep for three minutes"]);

  // The client ignores new content under an unchanged version, which proves that the version triggered the updates
  // above.
  writeTree(project.dir, { "plugins/kitchen/skills/tea/SKILL.md": createSkillMd("tea", "Steep for nine minutes.") });
  project.commit("Edit the copy by hand");
  expect(updatePlugin()).not.toContain("updated from");
  expect(readSkillText()).toEqual(["Steep for three minutes"]);
});
