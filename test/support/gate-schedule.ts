import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { SkillkitError } from "../../src/base/error.js";
import { mergeLockfiles } from "../../src/operations/lock.js";
import { pinSkill } from "../../src/operations/move-pins.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { publishSkills } from "../../src/operations/publish.js";
import { testSkills as runTests } from "../../src/operations/test.js";
import { unzipBundle } from "../../src/skill/bundle/unzip.js";
import { createLocalApi } from "../../src/targets/local/api.js";
import { createSkillMd, readJson, readText, writeTree } from "./directory.js";
import { openProject } from "./open-project.js";
import { setMode } from "./platform.js";

const TARGETS = ["eu", "us"];
const CONFIG = { targets: { eu: {}, us: {} }, environments: { production: { requireTests: { except: ["lib"] } } } };
const DEFAULT_MODEL = "claude-sonnet-5-5";
const CONFIGURATIONS = { default: {}, model: { model: "claude-opus-5-5" }, together: { together: true } };
/** The model's successive answers in one test run. The last one repeats. */
const ANSWERS = { passing: ["yes"], failing: ["no"], flaky: ["yes", "yes", "no", "yes"] };
const RELEASED_SKILLS = ["lib", "tea"];
const getLockfileName = (target: string) => `lockfile.skills.${target}.json`;

const target = fc.constantFrom("eu", "eu", "us");
const defineStep = (weight: number, op: string, fields = {}) => ({
  weight,
  arbitrary: fc.record({ op: fc.constant(op), clone: fc.nat(1), ...fields }),
});

/**
 * Two clones and two workspaces. Every edit of tea preserves its digest, so its versions differ only by checksum.
 * Its case mounts lib, and `--together` adds jam.
 */
export const gateScheduleArbitrary = fc.array(
  fc.oneof(
    defineStep(2, "edit", { crlf: fc.boolean(), executable: fc.boolean() }),
    defineStep(1, "editCases", { suite: fc.nat(1) }),
    defineStep(1, "editLib", { variant: fc.nat(1) }),
    defineStep(9, "test", {
      target,
      answers: fc.constantFrom("passing", "passing", "failing", "flaky"),
      configuration: fc.constantFrom("default", "default", "default", "default", "model", "together"),
      repeat: fc.constantFrom(undefined, undefined, 1),
      pick: fc.option(fc.nat(9), { freq: 2 }),
    }),
    defineStep(4, "publish", {
      target,
      env: fc.constantFrom("production", "production", "staging"),
      reupload: fc.boolean(),
    }),
    defineStep(4, "pin", { target, pick: fc.nat(9) }),
    defineStep(1, "promote", { target }),
    defineStep(4, "merge"),
    defineStep(1, "recloneProject"),
  ),
  { minLength: 10, maxLength: 20, size: "max" },
);

/**
 * Runs `steps` and checks the invariant: production moves only to versions of tea and lib that passed the current case
 * together, with no other skill, on the default model. After a failure known to the clone, that takes five passing runs.
 */
export async function runGateSchedule(steps, eventCounts: Record<string, number>) {
  const dir = mkdtempSync(join(tmpdir(), "skillkit-gate-"));
  try {
    const simulation = new GateSimulation(dir, eventCounts);
    await simulation.initialize();
    for (const action of steps) await simulation.runStep(action);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

class GateSimulation {
  /** Every test run in order: what the server was asked to run, and the outcome. */
  runs = [];
  origin = { lockfiles: {}, failures: new Set() };
  answers: string[] = [];
  lastRequest;

  constructor(
    readonly dir: string,
    readonly eventCounts: Record<string, number>,
  ) {
    const model = async () => ({
      content: [{ type: "text", text: this.answers.length > 1 ? this.answers.shift() : this.answers[0] }],
      stop_reason: "end_turn",
      usage: { input_tokens: 1, output_tokens: 1 },
    });
    this.apis = Object.fromEntries(
      TARGETS.map((name, index) => {
        writeTree(dir, { [`${name}/skillkit.config.json`]: "{}" });
        return [name, createLocalApi(openProject(join(dir, name)), { idMark: `0${index}`, model })];
      }),
    );
    // `localFailures` are in the clone's state directory, and `mergedFailures` in its lockfiles.
    this.clones = [0, 1].map((index) => ({
      cwd: join(dir, `clone${index}`),
      suite: 0,
      base: {},
      localFailures: new Set(),
      mergedFailures: new Set(),
    }));
  }

  countEvent = (event: string) => (this.eventCounts[event] = (this.eventCounts[event] ?? 0) + 1);
  readTeaEntry = (clone, targetName: string) => readJson(clone.cwd, getLockfileName(targetName)).skills.tea;
  pickVersion = (clone, targetName: string, index: number) =>
    this.readTeaEntry(clone, targetName).versions.at(
      -1 - (index % this.readTeaEntry(clone, targetName).versions.length),
    );

  createContext({ cwd }, targetName: string) {
    const fetch = (url, init) => {
      if (String(url).endsWith("/v1/messages")) this.lastRequest = JSON.parse(init.body);
      return this.apis[targetName].fetch(new Request(url, init));
    };
    return { cwd, processEnv: process.env, fetch };
  }

  /** Downloads the content and mode of `data.txt`, so that the comparison does not depend on the hashes under test. */
  async downloadData(targetName: string, skillId: string, id: string) {
    const response = await this.apis[targetName].fetch(
      new Request(`http://localhost/v1/skills/${skillId}/versions/${id}/content`),
    );
    const file = (await unzipBundle(Buffer.from(await response.arrayBuffer()))).find(({ path }) => path === "data.txt");
    return JSON.stringify([file.content.toString(), file.executable]);
  }

  async initialize() {
    const [first, second] = this.clones;
    writeTree(first.cwd, {
      "skillkit.config.json": JSON.stringify(CONFIG),
      ...Object.fromEntries(
        ["jam", ...RELEASED_SKILLS].map((name) => [`skills/${name}/SKILL.md`, createSkillMd(name, "Read data.txt.")]),
      ),
      "skills/jam/data.txt": "",
    });
    this.edit(first, {});
    this.editLib(first, { variant: 0 });
    this.editCases(first, { suite: 0 });
    for (const name of TARGETS) {
      await publishSkills(this.createContext(first, name), { target: name, skills: ["tea"] });
      await publishSkills(this.createContext(first, name), { target: name, skills: ["lib"], pin: "production" });
    }
    for (const name of TARGETS) this.origin.lockfiles[name] = readText(first.cwd, getLockfileName(name));
    cpSync(first.cwd, second.cwd, { recursive: true });
    for (const clone of this.clones) clone.base = { ...this.origin.lockfiles };
  }

  async runStep({ op, clone: index, ...action }) {
    const clone = this.clones[index];
    const getPins = () => JSON.stringify(action.target && this.getProductionPins(clone, action.target));
    const pinsBefore = getPins();
    try {
      await this[op](clone, action);
    } catch (error) {
      if (!(error instanceof SkillkitError)) throw error;
      this.countEvent(`refused: ${error.message.replace(/ ".*/, "")}`);
    }
    if (getPins() === pinsBefore || !this.readTeaEntry(clone, action.target).pins.production) return;
    this.countEvent("pinned");
    const key = await this.getRunKey(clone, action.target, DEFAULT_MODEL, this.getProductionPins(clone, action.target));
    expect(this.findLatestRun(clone, key)?.passes, `the latest outcome of ${key}`).toBe(true);
  }

  /** Returns the pins in the format of `container.skills`. */
  getProductionPins(clone, targetName: string) {
    const { skills } = readJson(clone.cwd, getLockfileName(targetName));
    return RELEASED_SKILLS.map((skill) => ({
      skill_id: skills[skill].id,
      version: skills[skill].pins.production?.version,
    }));
  }

  async getRunKey(clone, targetName: string, model: string, mountedSkills) {
    const contents = await Promise.all(
      mountedSkills.map(({ skill_id, version }) => this.downloadData(targetName, skill_id, version)),
    );
    return JSON.stringify([clone.suite, model, contents]);
  }

  /** Searches all passing runs, and the failing runs that are known to `clone`. */
  findLatestRun(clone, key: string) {
    return this.runs.findLast(
      (run) => run.key === key && (run.passes || clone.localFailures.has(run) || clone.mergedFailures.has(run)),
    );
  }

  editLib({ cwd }, { variant }) {
    writeTree(cwd, { "skills/lib/data.txt": `variant ${variant}\n` });
  }

  edit({ cwd }, { crlf = false, executable = false }) {
    writeTree(cwd, { "skills/tea/data.txt": crlf ? "a\r\n" : "a\n" });
    setMode(join(cwd, "skills/tea/data.txt"), executable ? 0o755 : 0o644);
  }

  editCases(clone, { suite }) {
    const cases = [
      {
        name: "asks",
        prompt: `Question ${suite}`,
        skills: ["lib"],
        expect: { triggered: false, text: { contains: ["yes"] } },
      },
    ];
    writeTree(clone.cwd, { "skills/tea/evals/cases.yaml": JSON.stringify({ cases }) });
    clone.suite = suite;
  }

  async test(clone, { target: targetName, answers, configuration, repeat, pick }) {
    this.answers = [...ANSWERS[answers]];
    const context = this.createContext(clone, targetName);
    const version = pick === null ? undefined : this.pickVersion(clone, targetName, pick);
    const options = {
      target: targetName,
      skills: ["tea"],
      version: version?.id,
      repeat,
      ...CONFIGURATIONS[configuration],
    };
    const { results } = await runTests(context, options);
    const expected = results.map((_, index) => (ANSWERS[answers][index] ?? ANSWERS[answers].at(-1)) === "yes");
    expect(results.map(({ status }) => status).sort()).toEqual(
      expected.map((passes) => (passes ? "passed" : "failed")).sort(),
    );
    const { model, container } = this.lastRequest;
    const run = {
      key: await this.getRunKey(clone, targetName, model, container.skills),
      passes: !expected.includes(false),
    };
    this.countEvent(`${answers} in ${results.length} runs`);

    if (run.passes && results.length < 5 && this.findLatestRun(clone, run.key)?.passes === false) {
      expect(repeat, "after a failure, test makes five runs unless `repeat` is set").toBe(1);
      this.countEvent("too few runs after a failure");
      return;
    }
    this.runs.push(run);
    const { id, versions } = this.readTeaEntry(clone, targetName);
    if (!run.passes) {
      clone.localFailures.add(run);
      const testedSkill = container.skills.at(-1);
      const publishedContents = await Promise.all(versions.map((other) => this.downloadData(targetName, id, other.id)));
      const isPublished = publishedContents.includes(
        await this.downloadData(targetName, testedSkill.skill_id, testedSkill.version),
      );
      if (isPublished && configuration === "default") clone.mergedFailures.add(run);
      return;
    }
    // Also check that the gate accepts a pass: rejecting everything would satisfy the invariant too.
    if (!version || (repeat === 1 && this.runs.some(({ key, passes }) => key === run.key && !passes))) return;
    const [lib] = this.getProductionPins(clone, targetName);
    if (
      run.key !== (await this.getRunKey(clone, targetName, DEFAULT_MODEL, [lib, { skill_id: id, version: version.id }]))
    )
      return;
    await pinSkill(context, { target: targetName, skill: "tea", version: version.id, dryRun: true }).catch(
      expect.unreachable,
    );
    this.countEvent("admitted after a pass");
  }

  publish(clone, { target: targetName, env, reupload }) {
    const options = { target: targetName, skills: RELEASED_SKILLS, pin: env, reupload, allowDrift: true };
    return publishSkills(this.createContext(clone, targetName), options);
  }

  pin(clone, { target: targetName, pick }) {
    const version = this.pickVersion(clone, targetName, pick).id;
    return pinSkill(this.createContext(clone, targetName), { target: targetName, skill: "tea", version, hold: false });
  }

  promote(clone, { target: targetName }) {
    return promoteSkills(this.createContext(clone, targetName), {
      target: targetName,
      from: "staging",
      to: "production",
    });
  }

  /** Simulates a pull and a push: git merges the lockfiles, and `lock merge` resolves the conflicts. */
  async merge(clone) {
    for (const name of TARGETS) {
      writeTree(this.dir, { base: clone.base[name], theirs: this.origin.lockfiles[name] });
      const files = [join(clone.cwd, getLockfileName(name)), "base", "theirs"];
      if (spawnSync("git", ["merge-file", "--diff3", ...files], { cwd: this.dir }).status > 0)
        this.countEvent("conflict");
    }
    await mergeLockfiles(this.createContext(clone, "eu"), { action: "merge", prefer: "ours" });
    for (const name of TARGETS) this.origin.lockfiles[name] = readText(clone.cwd, getLockfileName(name));
    clone.base = { ...this.origin.lockfiles };
    this.origin.failures = new Set([...this.origin.failures, ...clone.mergedFailures]);
    clone.mergedFailures = new Set(this.origin.failures);
  }

  recloneProject(clone) {
    rmSync(join(clone.cwd, ".skillkit"), { recursive: true, force: true });
    clone.localFailures.clear();
  }
}
