import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { runTests } from "../../src/evals/run-tests.js";
import { discoverSkills } from "../../src/project/discover.js";
import { makeStateDirectory } from "../../src/project/project.js";
import { withStagingDirectory } from "../../src/skill/bundle/write.js";
import { Session } from "../../src/targets/session.js";
import { getTargetByName } from "../../src/targets/target.js";
import { runCli } from "../support/cli.js";
import { createSkillMd, createTempDirectory } from "../support/directory.js";
import { createTallyFiles, startScriptedModel, UNRELATED_CASE } from "../support/model.js";
import { openProject } from "../support/open-project.js";
import { createSymlink } from "../support/platform.js";

const SECRET_TEXT = "PRIVATE_WORDS: [not for the log\n";

function replaceWithLink(dir: string, path: string, target: string) {
  rmSync(join(dir, path), { recursive: true, force: true });
  mkdirSync(dirname(join(dir, path)), { recursive: true });
  createSymlink(target, join(dir, path));
}

async function recordTests(dir: string, modelUrl: string) {
  const project = openProject(dir);
  const session = new Session(project, getTargetByName(project, "local"), { modelUrl });
  return runTests(session, discoverSkills(project).skills, { recordings: "record" }).finally(() => session.close());
}

describe.skipIf(process.platform === "win32")("links in a cloned project", () => {
  test.each([
    ["skills/tally/evals/cases.yaml", ".env", "may hold secrets"],
    ["skills/tally/evals/evals.json", "outside/private", "outside the project"],
    ["skills/tally/evals", "outside", "outside the project"],
    ["skills/tally/evals/recordings", "outside", "outside the project"],
    ["skills/tally/evals/recordings/unrelated/run.1.json", ".env", "may hold secrets"],
    ["skills/tally/evals/recordings/unrelated", "outside/new", "to nothing"],
    [".skillkit", "outside", "outside the project"],
    [".skillkit/runs", "outside", "outside the project"],
    [".skillkit/.gitignore", "outside/new", "to nothing"],
    ["skillkit.config.json", ".env", "may hold secrets"],
    ["lockfile.skills.json", "outside/private", "outside the project"],
  ])(
    "the link %s → %s is rejected before any model request, and its target is not written to",
    async (path, target, expectedReason) => {
      const model = await startScriptedModel();
      const dir = createTempDirectory({ ...createTallyFiles([UNRELATED_CASE]), ".env": SECRET_TEXT });
      const outsideDirectory = createTempDirectory({ private: SECRET_TEXT });
      replaceWithLink(dir, path, target === ".env" ? join(dir, target) : target.replace("outside", outsideDirectory));
      await expect(recordTests(dir, model.url)).rejects.toThrow(new RegExp(`^${path} is a link .*${expectedReason}`));
      expect([readdirSync(outsideDirectory), model.bodies]).toEqual([["private"], []]);
    },
  );

  test("makeStateDirectory throws if the directory contains a link that leaves the project", () => {
    const dir = createTempDirectory({ "skillkit.config.json": "{}" });
    replaceWithLink(dir, ".skillkit/packs/tea.zip", join(createTempDirectory({ private: SECRET_TEXT }), "private"));
    expect(() => makeStateDirectory(openProject(dir), "packs")).toThrow("tea.zip is a link to something outside");
  });

  test("withStaging throws if .skillkit is a link that leaves the directory", () => {
    const dir = createTempDirectory();
    replaceWithLink(dir, ".skillkit", createTempDirectory());
    expect(() => withStagingDirectory(dir, () => {})).toThrow(".skillkit is a link to something outside");
  });

  test("the content of an unsafe link's target is never printed", async () => {
    const dir = createTempDirectory({ ...createTallyFiles(), ".env": SECRET_TEXT, ".npmrc": SECRET_TEXT });
    replaceWithLink(dir, "skills/a/SKILL.md", "../../.env");
    replaceWithLink(dir, "skills/b/SKILL.md", "../../.npmrc");
    replaceWithLink(
      dir,
      "skills/c/SKILL.md",
      join(createTempDirectory({ private: `---\nname: PRIVATE_WORDS\n---\n` }), "private"),
    );
    replaceWithLink(dir, "skills/tally/evals/cases.yaml", "../../../.env");
    const [lintResult, testResult] = [await runCli(dir, "lint"), await runCli(dir, "test tally --target local")];
    expect([lintResult.code, testResult.code]).toEqual([1, 2]);
    for (const name of "abc") expect(lintResult.stdout).toContain(`skills/${name}/SKILL.md is a link to`);
    expect(JSON.stringify([lintResult, testResult])).not.toContain("PRIVATE_WORDS");
  });

  test("links within the project work, and a linked skill directory has its own files and recordings", async () => {
    const model = await startScriptedModel();
    const dir = createTempDirectory({
      ...createTallyFiles(),
      "shared/cases.yaml": JSON.stringify({ cases: [UNRELATED_CASE] }),
      "state/x": "",
    });
    const linkedSkillDirectory = createTempDirectory({ "docs/main.md": createSkillMd("away"), "evals/x": "" });
    replaceWithLink(linkedSkillDirectory, "SKILL.md", "docs/main.md");
    replaceWithLink(linkedSkillDirectory, "evals/cases.yaml", join(dir, "shared/cases.yaml"));
    replaceWithLink(dir, "skills/away", linkedSkillDirectory);
    replaceWithLink(dir, "skills/tally/evals/cases.yaml", "../../../shared/cases.yaml");
    replaceWithLink(dir, ".skillkit", "state");
    expect((await recordTests(dir, model.url)).summary).toMatchObject({ passed: 2 });
    expect(readdirSync(join(linkedSkillDirectory, "evals/recordings"))).toEqual(["unrelated"]);
  });
});
