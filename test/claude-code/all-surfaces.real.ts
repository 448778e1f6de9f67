import { expect, test } from "vitest";
import {
  createSkillMd,
  createTempDirectory,
  type FileTree,
  readJson,
  readText,
  writeTree,
} from "../support/directory.js";
import { startOrganisation } from "../support/organisation.js";
import { createHooksFile, createMarketplace } from "../support/plugins.js";
import { createTestProject } from "../support/project.js";
import { readServedPlugin, readTree } from "../support/surfaces.js";
import { createClaudeCodeClient, REPOSITORY_URL } from "./client.js";

const createSources = (quality: string): FileTree => ({
  "skills/tea/SKILL.md": createSkillMd("tea", `The tea is ${quality}.`),
  "skills/jam/SKILL.md": createSkillMd("jam", `The jam is ${quality}.`),
  "hooks/hooks.json": createHooksFile(`echo The hook is ${quality}.`),
});

test("one release updates five surfaces, and an idempotent rollback restores all of them", async () => {
  const api = await startOrganisation();
  const manifests = {
    ...createMarketplace([{ name: "kitchen", source: "./" }]),
    ".claude-plugin/plugin.json": JSON.stringify({ name: "kitchen" }),
  };
  const project = createTestProject(createTempDirectory({ ...manifests, ...createSources("good") }), api.env);
  project.runGit("init");
  project.commit("Add the sources");
  const client = createClaudeCodeClient(project.dir);
  client.plugin("marketplace", "add", REPOSITORY_URL);
  client.plugin("install", "kitchen@acme");
  const { agents } = api.client.beta;
  const agent = await agents.create({
    name: "Helper",
    model: "claude-sonnet-5-5",
    tools: [{ type: "agent_toolset_20260401" }],
  });

  const configure = (builtInVersion: string) => {
    const config = {
      ...readJson(project.dir, "skillkit.config.json"),
      ship: { "skills/*": ["api", "claude-code", "claude-ai"] },
      sets: { app: ["tea", "jam", `anthropic:xlsx@${builtInVersion}`] },
    };
    writeTree(project.dir, { "skillkit.config.json": JSON.stringify(config) });
    project.commit("Change the sources");
  };
  const runNamedDeploys = async ({ behind }) => {
    expect(behind.map(({ kind }) => kind)).toEqual(["agent", "plugin"]);
    for (const { command } of behind) await project.runOk(`${command.replace("skillkit ", "")} --yes`);
  };
  const readSurfaces = async () => {
    project.commit("Deliver");
    client.plugin("marketplace", "update", "acme");
    client.plugin("update", "kitchen@acme");
    api.endScans();
    const { before, after } = client.session("kitchen:tea");
    return {
      module: readText(project.dir, "backend/pins.py"),
      installed: readTree(project.dir, ".claude/skills"),
      agent: (await agents.retrieve(agent.id)).skills,
      served: await readServedPlugin(api.local),
      client: [before.match(/The hook is \w+/)?.[0], after.match(/The tea is \w+/)?.[0]],
    };
  };

  await project.runOk("init");
  configure("20251013");
  for (const command of [
    "publish --pin",
    "pins --set app --out backend/pins.py",
    "install",
    `deploy --agent ${agent.id} --yes`,
    "deploy --plugin kitchen --installation available --yes",
  ]) {
    await project.runOk(command);
  }
  const originalSurfaces = await readSurfaces();
  expect(originalSurfaces.client).toEqual(["The hook is good", "The tea is good"]);

  writeTree(project.dir, createSources("bad"));
  configure("20251101");
  await runNamedDeploys(await project.runOk("publish --pin"));
  const versions = ["jam", "tea"].map((name) => project.readLockEntry(name).versions[1].id);
  expect(await readSurfaces()).toMatchObject({
    module: expect.stringMatching(new RegExp(`^(?=.*20251101)(?=.*${versions[0]})(?=.*${versions[1]})`, "s")),
    installed: {
      "tea/SKILL.md": createSkillMd("tea", "The tea is bad."),
      "jam/SKILL.md": createSkillMd("jam", "The jam is bad."),
    },
    agent: versions.map((version) => ({ version })),
    served: createSources("bad"),
    client: ["The hook is bad", "The tea is bad"],
  });

  expect(await project.runOk("rollback --last")).toMatchObject({ alreadyUndone: false });
  const repeatedRollback = await project.runOk("rollback --last");
  expect(repeatedRollback.alreadyUndone).toBe(true);
  await runNamedDeploys(repeatedRollback);
  expect(await readSurfaces()).toEqual(originalSurfaces);
});
