import { createHash } from "node:crypto";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { Ajv } from "ajv";
import { parse as parseJsonc } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { getMode, requireCapability } from "../support/platform.js";
import { getMountedVersion } from "../support/runtime.js";
import { LOCKFILES } from "./support/harness.mjs";
import { openReleasedProject, PACKAGE_ROOT } from "./support/open.js";
import { computeShape, findShapeBreakingChanges } from "./support/shape.mjs";
import { createTeaFiles, SOURCES } from "./support/sources.mjs";
import { listFilesRecursively, listReleases } from "./support/stored.mjs";

// support/history.mjs describes the stored project.
describe.each(listReleases())("the project that %s wrote", (version) => {
  const outcomesDirectory = version === "0.1.0" ? ".skillkit/passes" : ".skillkit/outcomes";

  describe.each(Object.keys(LOCKFILES))("on the target %s", (target) => {
    const env = { SKILLKIT_TARGET: target };
    const openProject = async () => {
      const harness = await openReleasedProject(version);
      if (target !== "local") await harness.connect();
      return harness;
    };

    test("directory digests are unchanged, and a no-op publish leaves the lockfile byte-identical", async () => {
      const harness = await openProject();
      const before = harness.read(LOCKFILES[target]);
      const { results, pins } = await harness.runOk("publish tally tea --pin --env staging", env);
      const { skills } = JSON.parse(before);
      expect(results).toMatchObject([
        { action: "unchanged", version: { number: 2 }, digest: findVersion(skills.tally, 2).digest },
        { action: "unchanged", version: { number: 5 }, digest: findVersion(skills.tea, 5).digest },
      ]);
      expect(pins).toMatchObject([{ outcome: "unchanged" }, { outcome: "unchanged" }]);
      expect(harness.read(LOCKFILES[target])).toBe(before);
    });

    test("the gate accepts a pass from the outcome store or the lockfile, and rejects a version with none", async () => {
      const harness = await openProject();
      const before = harness.readLockfile(target);
      expect((await harness.runOk("publish jam --pin", env)).pins).toMatchObject([
        { outcome: "moved", to: { number: 2 } },
      ]);
      harness.remove(outcomesDirectory);
      expect((await harness.runOk("pin tally v2", env)).pins).toMatchObject([{ outcome: "moved", to: { number: 2 } }]);
      harness.write({ "skills/tea/evals/cases.yaml": "cases: [{ name: new-prompt, prompt: Tea }]\n" });
      expect((await harness.run("pin tea v5", env)).document.error.code).toBe("tests-required");
      expect(harness.model.requests).toBe(0);

      const after = harness.readLockfile(target);
      expect(after.workspaceId).toBe(before.workspaceId);
      expect(after.skills.tea).toMatchObject(before.skills.tea);
      expect(after.skills.tally.versions).toMatchObject(before.skills.tally.versions);
    });

    test("the stored batch resumes, and no new batch is created", async () => {
      const harness = await openProject();
      const batchesDirectory = join(
        harness.root,
        target === "local" ? "project" : "workspace",
        ".skillkit/local/batches",
      );
      const id = readdirSync(batchesDirectory)[0].replace("_local", target === "local" ? "_local" : "_01");
      const { code, document, stderr } = await harness.run("test tally --batch", env);
      expect(document.results.map(({ status }) => status)).toEqual(["passed", "passed", "passed"]);
      expect({ code, batchIds: [...new Set(stderr.match(/msgbatch_\w+/g))] }).toEqual({ code: 0, batchIds: [id] });
      // A finished run deletes its batches, so the stored batch would remain if a new one had been sent instead.
      expect(readdirSync(batchesDirectory)).toEqual([]);
      expect(harness.workspace?.requests.filter((line) => line.startsWith("POST")) ?? []).toEqual([]);
    });

    test("versions download with their digests, bytes and modes", async () => {
      const harness = await openProject();
      const { skills } = harness.readLockfile(target);
      harness.remove("skills");
      harness.remove(".claude");
      for (const [name, number] of [
        ["tally", 1],
        ["tea", 2],
      ]) {
        await harness.runOk(`pull ${name} v${number} --to ../${name}`, env);
        expect(computeDigest(join(harness.root, name))).toBe(findVersion(skills[name], number).digest);
      }
      expect(harness.read("../tally/data/units.csv")).toBe(SOURCES["skills/tally/data/units.csv"]);
      if (process.platform !== "win32") expect(getMode(join(harness.root, "tally/scripts/sum.sh")) & 0o100).toBe(0o100);
    });
  });

  test("rolled-back content stays held, even if pruned, and rollback restores the previous release", async () => {
    const harness = await openReleasedProject(version);
    const env = { SKILLKIT_TARGET: "local" };
    const before = harness.readLockfile("local");
    for (const [minutes, environment, number] of [
      [6, "staging", 6],
      [4, "production", 7],
    ]) {
      harness.write(createTeaFiles(minutes));
      const { pins } = await harness.runOk(`publish tea --pin --env ${environment}`, env);
      expect(pins).toMatchObject([{ outcome: "held", to: { number } }]);
    }
    // If the log records the last move as a rollback, `rollback` without `--to` is a no-op.
    await harness.runOk(before.skills.tea.log ? "rollback tea --to v2" : "rollback tea", env);
    expect(getMountedVersion(harness.readLockfile("local"), "tea", "production")).toBe(
      findVersion(before.skills.tea, 2).id,
    );
    expect(getMountedVersion(harness.readLockfile("local"), "tea", "staging")).toBe(
      findVersion(before.skills.tea, 5).id,
    );
  });

  test("a stored run works with --failed, --regrade and --against", async () => {
    const harness = await openReleasedProject(version);
    const noModel = { SKILLKIT_MODEL_URL: undefined };
    expect((await harness.runOk("test tally --failed", noModel)).results).toEqual([]);
    const { results } = await harness.runOk("test tally --regrade", noModel);
    expect(results).toMatchObject(Array(3).fill({ status: "passed", reused: expect.stringMatching(/-live$/) }));
    const { comparisons } = await harness.runOk(
      `test tally --scripts-only --against run:${results[0].reused}`,
      noModel,
    );
    expect(comparisons).toMatchObject([{ case: "script", verdict: "same" }]);
  });

  test("the recordings replay, with no key and no model", async () => {
    const harness = await openReleasedProject(version);
    const { results } = await harness.runOk("test jam tally --replay", { SKILLKIT_MODEL_URL: undefined });
    expect(results.map((result) => [result.case, result.status, result.replayed]).sort()).toEqual([
      ["adds-up", "passed", true],
      ["eval-1", "passed", true],
      ["script", "passed", false],
      ["trigger-1", "passed", true],
      ["unrelated", "passed", true],
    ]);
  });

  test("a new run has the same suite digests, preserves the stored run, and writes all of its fields", async () => {
    const harness = await openReleasedProject(version);
    const runs = join(harness.dir, ".skillkit/runs");
    const [storedRunId] = readdirSync(runs);
    const storedFiles = readFileTree(join(runs, storedRunId));
    const before = harness.readLockfile("local").skills;
    const [passFile] = listFilesRecursively(join(harness.dir, outcomesDirectory, "local/jam"));
    const storedOutcome = JSON.parse(readFileSync(passFile, "utf8"));
    const jamSuite = (storedOutcome.evidence ?? storedOutcome.pass).suite;
    harness.remove(outcomesDirectory);
    await harness.runOk("publish jam --target local");
    await harness.runOk("test --target local");

    const { skills } = harness.readLockfile("local");
    expect(findVersion(skills.jam, 2).tests.suite).toBe(jamSuite);
    expect(findVersion(skills.tea, 5).tests.suite).toBe(findVersion(before.tea, 3).tests.suite);
    expect(findVersion(skills.tally, 2).tests.suite).toBe(findVersion(before.tally, 2).tests.suite);

    expect(readFileTree(join(runs, storedRunId))).toEqual(storedFiles);
    const newRunFiles = readFileTree(
      join(
        runs,
        readdirSync(runs).find((name) => name !== storedRunId),
      ),
    );
    const documents = Object.keys(storedFiles).filter((path) => path.endsWith(".json"));
    expect(documents).toHaveLength(4);
    for (const path of documents) {
      const [storedShape, newShape] = [storedFiles, newRunFiles].map((files) =>
        computeShape(JSON.parse(files[path] ?? "{}")),
      );
      // The stored run is from a real target, whose Python version is null.
      delete storedShape.fields["results[].sandbox.python"];
      expect(findShapeBreakingChanges({ ...storedShape, values: {} }, newShape), path).toEqual([]);
    }
  });

  test("install recognises its stored copies and symlink, and detects an edit", async () => {
    requireCapability("symbolic links");
    const harness = await openReleasedProject(version);
    await harness.connect();
    const listActions = async (line: string) =>
      (await harness.runOk(line)).results.map(({ skill, action }) => [skill, action]);
    const installed = readFileTree(join(harness.dir, ".claude/skills"));
    expect(await listActions("install tally tea")).toEqual([
      ["tally", "unchanged"],
      ["tea", "unchanged"],
    ]);
    expect(await listActions("install jam --link")).toEqual([["jam", "unchanged"]]);
    expect(readFileTree(join(harness.dir, ".claude/skills"))).toEqual(installed);
    expect(readlinkSync(join(harness.dir, ".claude/skills/jam"))).toBe(join("../../skills/jam"));

    harness.write({ ".claude/skills/tally/data/units.csv": "edited\n" });
    expect((await harness.run("install tally --env staging")).code).toBe(2);
    expect(harness.read(".claude/skills/tally/data/units.csv")).toBe("edited\n");
    await harness.runOk("install tea --env staging");
    expect(harness.read(".claude/skills/tea/SKILL.md")).toBe(harness.read("skills/tea/SKILL.md"));
  });

  test("its config, cases and lockfiles match the current schemas", async () => {
    const harness = await openReleasedProject(version);
    const documents = {
      config: [parseJsonc(harness.read("skillkit.config.json"))],
      cases: ["tally", "tea"].map((name) => parseYaml(harness.read(`skills/${name}/evals/cases.yaml`))),
      lockfile: Object.keys(LOCKFILES).map(harness.readLockfile),
    };
    const ajv = new Ajv({ strict: false });
    for (const [name, instances] of Object.entries(documents)) {
      const validate = ajv.compile(
        JSON.parse(readFileSync(join(PACKAGE_ROOT, `dist/schemas/${name}.schema.json`), "utf8")),
      );
      for (const document of instances) expect(validate(document) ? [] : validate.errors, name).toEqual([]);
    }
  });
});

const findVersion = (entry, number: number) => entry.versions.find((version) => version.number === number);

function readFileTree(dir: string): Record<string, string> {
  const toRelativePath = (file: string) => relative(dir, file).replaceAll("\\", "/");
  return Object.fromEntries(
    listFilesRecursively(dir).map((file) => [toRelativePath(file), readFileSync(file, "latin1")]),
  );
}

/** Computes the digest as docs/formats.md defines it, independently of the code under test. */
function computeDigest(dir: string): string {
  const computeHash = (text: string) => createHash("sha256").update(text, "latin1").digest("hex");
  const lines = Object.entries(readFileTree(dir)).map(
    ([path, text]) => `${path}\0${computeHash(text.includes("\0") ? text : text.replaceAll("\r\n", "\n"))}\n`,
  );
  return `sha256:${computeHash(lines.sort().join(""))}`;
}
