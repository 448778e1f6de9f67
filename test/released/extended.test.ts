import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PIN_MODULES } from "./support/extended-history.mjs";
import { createReviewFiles, createTeaFiles, EXTENDED_SOURCES } from "./support/extended-sources.mjs";
import { openReleasedProject } from "./support/open.js";
import { PROPOSED_DESCRIPTION } from "./support/servers.mjs";
import { createSkillMd } from "./support/sources.mjs";
import { FIXTURES, getReleaseDirectory, listReleases } from "./support/stored.mjs";

// support/extended-history.mjs describes the stored project.
describe.each(listReleases(FIXTURES.extended))("the extended project that %s wrote", (version) => {
  const openProject = async () => {
    const harness = await openReleasedProject(version, FIXTURES.extended);
    await harness.connect();
    return harness;
  };

  test("a lockfile rewrite keeps the log, holds, sets, gitSkills, plugins, tests and failures", async () => {
    const harness = await openProject();
    const before = harness.readLockfile("anthropic");
    await harness.runOk("pin jam v1 --env staging");
    const after = harness.readLockfile("anthropic");
    expect(after.skills.jam.pins.staging.version).toBe(before.skills.jam.versions[0].id);
    expect(after.skills.jam.versions).toMatchObject(before.skills.jam.versions);
    expect(after).toMatchObject({
      skills: { tea: before.skills.tea },
      gitSkills: before.gitSkills,
      plugins: before.plugins,
      sets: { production: { kitchen: ["anthropic:xlsx@20251013", "jam", "tea"] } },
    });
  });

  test("log lists the stored releases, newest first", async () => {
    const harness = await openProject();
    const { entries } = await harness.runOk("log --env production");
    expect([...new Set(entries.map(({ message }) => message))]).toEqual(["Regression", "Third", "Approved", "First"]);
  });

  test("a stored hold blocks a routine release, and a git version is read from its commit", async () => {
    const harness = await openProject();
    expect((await harness.runOk("publish review --pin")).pins).toMatchObject([{ outcome: "held" }]);
    await harness.runOk("pull review v1 --to ../review");
    expect(harness.read("../review/SKILL.md")).toBe(createReviewFiles(1)["skills/review/SKILL.md"]);
    expect((await harness.runOk("pin review v1")).pins).toMatchObject([{ outcome: "moved", to: { number: 1 } }]);
  });

  test("pins --set resolves the stored set", async () => {
    const harness = await openProject();
    const { jam, tea } = harness.readLockfile("anthropic").skills;
    const { stdout } = await harness.start("pins --set kitchen").done;
    expect(JSON.parse(stdout)).toEqual([
      { type: "anthropic", skill_id: "xlsx", version: "20251013" },
      { type: "custom", skill_id: jam.id, version: jam.versions[0].id },
      { type: "custom", skill_id: tea.id, version: tea.versions[1].id },
    ]);
  });

  test.each([
    ["a script failure in the lockfile", "pin tea v3", "has-a-number", true],
    ["a prompt failure in the lockfile", "pin jam v2", "names-the-fruit", true],
    ["a script failure in .skillkit/outcomes", "publish toast --pin", "has-a-number", false],
    ["a prompt failure in .skillkit/outcomes", "publish scone --pin", "names-the-fruit", false],
  ])("%s rejects the pin", async (_title, command, caseName, removeOutcomes) => {
    const harness = await openProject();
    if (removeOutcomes) harness.remove(".skillkit/outcomes");
    const pinsBefore = (await harness.start("pins").done).stdout;
    const { code, document } = await harness.run(command);
    expect(code).not.toBe(0);
    expect(document.error.message).toContain(caseName);
    expect((await harness.start("pins").done).stdout).toBe(pinsBefore);
    expect(harness.model.requests).toBe(0);
  });

  test("--changed skips a skill with a stored pass, and --failed runs the stored failures", async () => {
    const harness = await openProject();
    expect((await harness.runOk("test tea review --changed")).results).toEqual([]);
    const { document } = await harness.run("test toast scone --failed");
    const failures = new Set(document.results.map((result) => `${result.skill}/${result.case}: ${result.status}`));
    expect(failures).toEqual(new Set(["scone/names-the-fruit: failed", "toast/has-a-number: failed"]));
  });

  test("the lint baseline hides its finding, and no other", async () => {
    const harness = await openProject();
    expect((await harness.runOk("lint notes")).findings).toEqual([]);
    const body = "Read [the guide](references/guide.md).\n\nRead [the index](references/index.md).";
    harness.write({ "skills/notes/SKILL.md": createSkillMd("notes", body) });
    const { document } = await harness.run("lint notes");
    expect(document.findings).toMatchObject([
      { rule: "reference-missing", message: expect.stringContaining("references/index.md") },
    ]);
  });

  test("the packed marketplace is current, and pack updates it after a rollback", async () => {
    const harness = await openProject();
    await harness.runOk("pack --env production --format marketplace --check");
    await harness.runOk("rollback tea");
    await harness.runOk("pack --env production --format marketplace");
    expect(harness.read("plugins/kitchen/skills/tea/SKILL.md")).toBe(createTeaFiles(1)["skills/tea/SKILL.md"]);
    expect(harness.read("plugins/kitchen/skills/review/SKILL.md")).toBe(createReviewFiles(2)["skills/review/SKILL.md"]);
    for (const path of ["commands/brew.md", "agents/taster.md", "hooks/hooks.json"])
      expect(harness.read(`plugins/kitchen/${path}`)).toBe(EXTENDED_SOURCES[`extras/kitchen/${path}`]);
  });

  test("the pack record detects an edit to a packed file", async () => {
    const harness = await openProject();
    harness.write({ "plugins/kitchen/commands/brew.md": "Edited.\n" });
    const { code, document } = await harness.run("pack --env production --format marketplace");
    expect(code).toBe(2);
    expect(document.error.message).toContain("commands/brew.md");
    expect(harness.read("plugins/kitchen/commands/brew.md")).toBe("Edited.\n");
  });

  test("each pins module is current, and pins --out replaces it after a rollback", async () => {
    const harness = await openProject();
    const [firstVersion, secondVersion] = harness.readLockfile("anthropic").skills.tea.versions;
    const modules = Object.entries(PIN_MODULES);
    for (const [file, flags] of modules) await harness.runOk(`pins --out ${file}${flags} --check`);
    await harness.runOk("rollback tea");
    for (const [file, flags] of modules) {
      await harness.runOk(`pins --out ${file}${flags}`);
      expect(harness.read(file), file).toContain(firstVersion.id);
      expect(harness.read(file), file).not.toContain(secondVersion.id);
    }
  });

  test("install recognises its copies, including that of a git version", async () => {
    const harness = await openProject();
    const { results } = await harness.runOk("install tea review");
    expect(results.map(({ action }) => action)).toEqual(["unchanged", "unchanged"]);
  });

  test("the stored agent and plugin are current, and deploy updates both after a rollback", async () => {
    const harness = await openProject();
    const { adminEnv, requests, send } = harness.workspace;
    const [storedId] = readdirSync(join(harness.root, "workspace/.skillkit/local/agents"));
    const agentId = storedId.replace("_local", "_01");
    const deployAll = async () => {
      await harness.runOk(`deploy --agent ${agentId} --yes`);
      await harness.runOk("deploy --plugin kitchen --yes", adminEnv);
    };
    const { plugins, skills } = harness.readLockfile("anthropic");
    await deployAll();
    expect(requests.filter((line) => !line.startsWith("GET"))).toEqual([]);

    await harness.runOk("rollback tea");
    await deployAll();
    const agent = await (await send("GET", `/v1/agents/${agentId}`)).json();
    expect(agent.skills).toContainEqual({
      type: "custom",
      skill_id: skills.tea.id,
      version: skills.tea.versions[0].id,
    });
    const { kitchen } = harness.readLockfile("anthropic").plugins;
    expect(kitchen.id).toBe(plugins.kitchen.id);
    expect(kitchen.served.version).not.toBe(plugins.kitchen.served.version);
  });

  test("the local target's plugin is current", async () => {
    const harness = await openProject();
    const { plugins } = harness.readLockfile("local");
    await harness.runOk("deploy --plugin kitchen --env staging --target local --yes");
    expect(harness.readLockfile("local").plugins.kitchen).toMatchObject({
      id: plugins.kitchen.id,
      served: { id: plugins.kitchen.served.id },
    });
  });

  test("tune resumes from the journal, with its runs and its candidate", async () => {
    const harness = await openProject();
    const [name] = readdirSync(join(getReleaseDirectory(version), FIXTURES.extended, "project/.skillkit/tuning"));
    const journal = JSON.parse(harness.read(`.skillkit/tuning/${name}`));
    const { code, document, stderr } = await harness.run("tune kettle");
    expect(stderr).toContain(`Resuming: ${Object.keys(journal.fired).length} runs`);
    expect({ code, ...document }).toMatchObject({ code: 0, candidates: [{ description: PROPOSED_DESCRIPTION }] });
    // Each run is one request, so a new proposal would be one request more.
    expect(harness.model.requests).toBe(document.spent.runs);
    expect(existsSync(join(harness.dir, ".skillkit/tuning", name))).toBe(false);
  });
});
