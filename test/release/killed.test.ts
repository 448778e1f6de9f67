import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { initProject } from "../../src/operations/init.js";
import { installSkills } from "../../src/operations/install.js";
import { lintSkills } from "../../src/operations/lint.js";
import { pinSkill } from "../../src/operations/move-pins.js";
import { publishSkills } from "../../src/operations/publish.js";
import { CLI_PATH } from "../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory, readText, writeTree } from "../support/directory.js";
import { createProjectWithApi, createTestProject } from "../support/project.js";

const PRELOAD = fileURLToPath(new URL("../support/kill-at.cjs", import.meta.url));

/** Runs the CLI, and returns whether it was killed at the file operation `operationIndex` (1-based). */
async function runUntilKilled(cwd: string, args: string[], operationIndex: number, extraEnv = {}): Promise<boolean> {
  const env = { ...process.env, ...extraEnv, KILL_AT: `${operationIndex}` };
  const child = spawn(process.execPath, ["--require", PRELOAD, CLI_PATH, ...args], { cwd, env, stdio: "ignore" });
  const [exitCode, signal] = await once(child, "close");
  if (signal === null) expect(exitCode).toBe(0);
  return signal !== null;
}

const listPaths = (directory: string) => readdirSync(directory, { recursive: true, encoding: "utf8" });
const findTemporaryPaths = (directory: string) => listPaths(directory).filter((path) => /-tmp|staging-/.test(path));

function readTree(directory: string) {
  const paths = listPaths(directory).filter(
    (path) => !path.startsWith(".") && statSync(join(directory, path)).isFile(),
  );
  return Object.fromEntries(paths.map((path) => [path, readText(directory, path)]));
}

describe.skipIf(process.platform === "win32")("after kill -9", () => {
  const V1 = { "SKILL.md": createSkillMd("tea", "One."), "a.txt": "1", "evals/notes.txt": "Mine." };
  const V2 = { ...V1, "SKILL.md": createSkillMd("tea", "Two."), "a.txt": "2", "b/c.txt": "2" };

  /** Returns a function that copies a project that has published V1 and V2, and whose directory contains V2. */
  async function publishVersions() {
    const testProject = await createProjectWithApi();
    for (const tree of [V1, V2]) {
      writeTree(join(testProject.dir, "skills/tea"), tree);
      await testProject.callOk(publishSkills, { pin: true });
    }
    testProject.runGit("init", "-q");
    testProject.commit("Start");
    return () => {
      const copy = createTestProject(createTempDirectory(), testProject.api.env);
      cpSync(testProject.dir, copy.dir, { recursive: true });
      return { ...copy, env: testProject.api.env, skillDirectory: join(copy.dir, "skills/tea") };
    };
  }

  test.each([
    ["the project's root", "."],
    ["the skill's directory", "skills/tea"],
  ])("pull from %s leaves the old skill or the new one", { timeout: 180_000 }, async (_, cwd) => {
    const createCopy = await publishVersions();
    const outcomes = new Set<string>();
    for (let index = 1; ; index++) {
      const copy = createCopy();
      const wasKilled = await runUntilKilled(join(copy.dir, cwd), ["pull", "tea", "v1"], index, copy.env);
      if (existsSync(join(copy.skillDirectory, "SKILL.md")))
        expect([V1, V2]).toContainEqual(readTree(copy.skillDirectory));
      expect(copy.runGit("status", "--porcelain", "-uall")).not.toContain(".skillkit");

      const { results } = await copy.callOk(publishSkills, { dryRun: true });
      expect(results).toMatchObject([{ action: "unchanged" }]);
      expect([V1, V2]).toContainEqual(readTree(copy.skillDirectory));
      expect(findTemporaryPaths(join(copy.dir, "skills"))).toEqual([]);
      if (!wasKilled) break;
      outcomes.add(readText(copy.skillDirectory, "a.txt"));
    }
    expect([...outcomes]).toEqual(["2", "1"]);
  });

  test("recovery from a killed pull keeps a directory that the user restored, and backs up the moved files", async () => {
    const copy = (await publishVersions())();
    writeTree(copy.skillDirectory, { "evals/untracked.txt": "Only copy." });
    // The journal, the staged tree and the old directory are renamed before the new directory.
    await runUntilKilled(copy.dir, ["pull", "tea", "v1"], 4, copy.env);
    copy.runGit("checkout", "-q", "--", ".");
    const { warnings } = await copy.call(lintSkills);
    expect(readTree(copy.skillDirectory)).toEqual(V2);
    const backup = /left the previous files in (.*)/.exec(warnings.join("\n"))?.[1];
    expect(readText(copy.dir, `${backup}/tea/evals/untracked.txt`)).toBe("Only copy.");
  });

  describe.each([
    ["init", ["init"], initProject, {}],
    ["lint --fix", ["lint", "--fix"], lintSkills, { fix: true }],
  ])("%s", (_, args, operation, options) => {
    const createProject = () => {
      const tree = {
        ...createSkillFiles("tea"),
        "skills/tea/SKILL.md": createSkillMd("tea", "Read [it](A.md)."),
        "skills/tea/a.md": "A\n",
      };
      return createTestProject(createTempDirectory(tree), {});
    };

    test("leaves nothing in a git working tree, and the next write removes the temporary file", async () => {
      const testProject = createProject();
      testProject.runGit("init", "-q");
      testProject.commit("Start");
      expect(await runUntilKilled(testProject.dir, args, 1)).toBe(true);
      expect(testProject.runGit("status", "--porcelain", "--ignored")).toBe("");
      await testProject.callOk(operation, options);
      expect(findTemporaryPaths(testProject.dir)).toEqual([]);
    });

    test("outside git, the next run removes the temporary file", async () => {
      const testProject = createProject();
      expect(await runUntilKilled(testProject.dir, args, 1)).toBe(true);
      expect(findTemporaryPaths(testProject.dir)).toHaveLength(1);
      await testProject.callOk(operation, options);
      expect(findTemporaryPaths(testProject.dir)).toEqual([]);
    });
  });

  test("a second install completes the first, and leaves no temporary file", async () => {
    const testProject = await createProjectWithApi(["tea"]);
    await testProject.release("tea", "One.", "Two.");
    await testProject.callOk(pinSkill, { skill: "tea", version: "v1", env: "staging" });
    let operationIndex = 0;
    let wasKilled = true;
    while (wasKilled) {
      await testProject.callOk(installSkills, { env: "staging" });
      wasKilled = await runUntilKilled(testProject.dir, ["install"], ++operationIndex, testProject.api.env);
      await testProject.callOk(installSkills);
      expect(testProject.listFiles(".claude/skills")).toEqual([".skillkit-installed.json", "tea", "tea/SKILL.md"]);
      expect(readText(testProject.dir, ".claude/skills/tea/SKILL.md")).toBe(createSkillMd("tea", "Two."));
    }
    expect(operationIndex).toBeGreaterThan(5);
  }, 180_000);
});
