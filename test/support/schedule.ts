import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { SkillkitError } from "../../src/base/error.js";
import { readLockfile } from "../../src/lockfile/read.js";
import { importRemoteSkills } from "../../src/operations/import.js";
import { pinSkill, rollBackSkills, setHolds, unpinSkill } from "../../src/operations/move-pins.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { pruneTarget } from "../../src/operations/prune.js";
import { publishSkills } from "../../src/operations/publish.js";
import { createLocalApi } from "../../src/targets/local/api.js";
import { getTargetByName } from "../../src/targets/target.js";
import { createSkillFiles, createSkillMd, readText, writeTree } from "./directory.js";
import { DELAY_MS, FaultyApi, faultArbitrary } from "./faulty-api.js";
import { openProject } from "./open-project.js";
import { PinModel } from "./pin-model.js";
import { LOCKFILE } from "./project.js";
import { getMountedVersion } from "./runtime.js";

const target = "anthropic";
const NAMES = ["tea", "jam"];
const name = fc.constantFrom("tea", "tea", "jam");
const env = fc.constantFrom("production", "production", "staging");
const defineStep = (weight: number, op: string, fields = {}) => ({
  weight,
  arbitrary: fc.record({ op: fc.constant(op), ...fields }),
});
const rareBoolean = fc.integer({ min: 0, max: 5 }).map((roll) => roll === 5);

/** `undefined` selects the default. */
const holdFlag = fc.constantFrom(undefined, undefined, false, false, true);

const content = fc.nat(4);
/** A concurrent lockfile change, made while a step waits for its first response. */
const concurrentEdit = fc.option(fc.record({ op: fc.constantFrom("hold", "rollbackLast"), name, env }), { freq: 2 });
const action = fc.oneof(
  // Few distinct contents, so that reverts happen. `losesLockfile`: the job dies before it commits the lockfile.
  defineStep(10, "publish", { name, content, env: fc.option(env, { freq: 3 }), losesLockfile: rareBoolean }),
  defineStep(3, "publish", { name, content, env, concurrentEdit }),
  defineStep(2, "promoteAcross", { name, content, losesLockfile: rareBoolean, concurrentEdit }),
  defineStep(3, "pin", { name, env, pick: fc.nat(9), hold: holdFlag }),
  defineStep(3, "rollback", { name, env, offline: fc.boolean(), hold: holdFlag }),
  defineStep(2, "rollbackLast", { env, offline: fc.boolean() }),
  defineStep(2, "hold", { name, env, off: fc.boolean() }),
  defineStep(1, "unpin", { name, env, hold: holdFlag }),
  defineStep(2, "promote"),
  defineStep(3, "prune"),
  defineStep(1, "import", { pin: fc.boolean() }),
);

const steps = fc.array(
  fc.record({
    action,
    faults: fc.array(faultArbitrary, { maxLength: 8 }),
    rejectsDownloads: rareBoolean,
    hasShortPages: fc.boolean(),
    hasListingLag: fc.boolean(),
  }),
  { minLength: 4, maxLength: 12, size: "max" },
);

const createFaultlessRelease = (content: number) => ({
  action: { op: "publish", name: "tea", content, env: "production" },
  faults: [],
});

const TWO_RELEASES = [createFaultlessRelease(0), createFaultlessRelease(1)];
const UNHELD_ROLLBACK = { action: { op: "rollback", name: "tea", env: "production", hold: false }, faults: [] };

/** Some schedules start with two releases, so that there is something to undo; some also roll back without a hold. */
export const scheduleArbitrary = fc
  .tuple(fc.constantFrom([], [], TWO_RELEASES, TWO_RELEASES, [...TWO_RELEASES, UNHELD_ROLLBACK]), steps)
  .map(([prefix, rest]) => [...prefix, ...rest]);

/** A second workspace, without fault injection, to promote from. */
const CONFIG = { targets: { qa: {} }, environments: { qa: { target: "qa" } } };
const QA_KEY = "dummy-key-of-the-second-workspace";

/** Runs `steps` through the real SDK, and checks the invariants after each. `eventCounts` tallies what was exercised. */
export async function runSchedule(steps, eventCounts: Record<string, number>) {
  const dir = mkdtempSync(join(tmpdir(), "skillkit-schedule-"));
  try {
    const simulation = new ReleaseSimulation(dir, eventCounts);
    for (const { action, ...faultSettings } of steps) {
      Object.assign(simulation.api, faultSettings, { faults: [...faultSettings.faults] });
      await simulation.runStep(action);
    }
    await simulation.converge();
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

class ReleaseSimulation {
  pins = new PinModel();
  contents = { tea: "Follow the steps.", jam: "Follow the steps." };
  /** Every id that the lockfile has contained, or that a response has returned. */
  knownIds = new Set<string>();
  prunedVersions = [];

  constructor(
    readonly dir: string,
    readonly eventCounts: Record<string, number>,
  ) {
    const otherConfigs = ["server", "qa", "other"].map((directory) => [`${directory}/skillkit.config.json`, "{}"]);
    writeTree(dir, {
      ...createSkillFiles(...NAMES),
      "skillkit.config.json": JSON.stringify(CONFIG),
      ...Object.fromEntries(otherConfigs),
    });
    this.project = openProject(dir);
    this.target = getTargetByName(this.project, "anthropic");
    this.api = new FaultyApi(join(dir, "server"), (event) => this.countEvent(event));
    const qa = createLocalApi(openProject(join(dir, "qa")), { idMark: "02" });
    const isForQa = (init) => [...new Headers(init.headers).values()].some((value) => value.includes(QA_KEY));
    this.context = {
      cwd: dir,
      processEnv: {
        ...process.env,
        // Otherwise each step would run git to get the user's name.
        GITHUB_ACTOR: "ci",
        SKILLKIT_API_KEY_QA: QA_KEY,
        SKILLKIT_SETTLE_SECONDS: String((2 * DELAY_MS) / 1000),
      },
      fetch: (url, init) => (isForQa(init) ? qa.fetch(new Request(url, init)) : this.api.fetch(url, init)),
    };
  }

  loadLockfile = () => readLockfile(this.target.lockfile, process.cwd());
  readLockfileText = () => (existsSync(this.target.lockfile) ? readFileSync(this.target.lockfile, "utf8") : undefined);
  countEvent = (event: string) => (this.eventCounts[event] = (this.eventCounts[event] ?? 0) + 1);

  async runStep(action) {
    const lockfileTextBefore = this.readLockfileText();
    const versionsWithoutDigest = [...this.loadLockfile().skills.values()].flatMap(({ versions }) =>
      versions.filter(({ digest }) => !digest),
    );
    this.api.beginStep(versionsWithoutDigest.map(({ id }) => id));
    const pinsBefore = this.pins.copy();
    this.pins.step += 1;
    if (action.concurrentEdit) this.api.beforeNextRequest = () => this.applyConcurrentEdit(action.concurrentEdit);
    try {
      await this[action.op](action);
    } catch (error) {
      if (!(error instanceof SkillkitError)) throw error;
      this.countEvent(`refused: ${error.code}`);
    }
    await this.api.endStep();
    this.checkInvariants();
    if (action.losesLockfile) {
      if (lockfileTextBefore === undefined) rmSync(this.target.lockfile, { force: true });
      else writeFileSync(this.target.lockfile, lockfileTextBefore);
      this.pins = pinsBefore;
      this.knownIds = new Set(this.listRecordedIds());
    }
  }

  /** Simulates another clone that holds or rolls back a pin, followed by a git pull of its lockfile. */
  async applyConcurrentEdit({ op, ...action }) {
    if (this.readLockfileText() === undefined) return;
    const cwd = join(this.dir, "other");
    writeTree(cwd, { [LOCKFILE]: this.readLockfileText() });
    try {
      await this[op]({ ...action, offline: true }, { ...this.context, cwd });
    } catch (error) {
      if (!(error instanceof SkillkitError)) throw error;
      return;
    }
    writeTree(this.dir, { [LOCKFILE]: readText(cwd, LOCKFILE) });
    this.countEvent(`outside ${op}`);
  }

  async publish({ name, content, env }) {
    if (name) this.contents[name] = `Content ${content}.`;
    if (name) writeTree(this.dir, { [`skills/${name}/SKILL.md`]: createSkillMd(name, this.contents[name]) });
    const published = await publishSkills(this.context, { target, pin: env ?? undefined });
    expect(published.results).toHaveLength(NAMES.length);
    return this.applyResults(published, env, this.contents);
  }

  /** Promotes from qa after the skill directory has changed again. */
  async promoteAcross({ name, content }) {
    const file = `skills/${name}/SKILL.md`;
    writeTree(this.dir, { [file]: createSkillMd(name, `Content ${content}.`) });
    const staged = await publishSkills(this.context, { skills: [name], pin: "qa" });
    expect(staged.ok).toBe(true);
    writeTree(this.dir, { [file]: createSkillMd(name, this.contents[name]) });
    // Content that the other target has rolled back is not pinned in qa, so there is nothing new to promote.
    if (staged.pins[0].outcome === "held") return;
    const promoted = await promoteSkills(this.context, { target, skills: [name], from: "qa", to: "production" });
    expect(promoted.results).toHaveLength(1);
    if (promoted.ok) this.countEvent("promoted across");
    this.applyResults(promoted, "production", { [name]: `Content ${content}.` });
  }

  /** Checks the uploaded content, and moves the model's pins unless `error` is set. */
  applyResults({ results, error }, env: string | null, contents: Record<string, string>) {
    for (const result of results) this.countEvent(result.error ? `refused: ${result.error.code}` : result.action);
    if (error) this.countEvent(`no pin moved: ${error.code}`);
    for (const { skill, version } of error ? [] : results) {
      expect(this.api.versions.get(version.id).text).toBe(createSkillMd(skill, contents[skill]));
      if (env)
        this.countEvent(
          this.pins.release(skill, env, version.id, (rejectedId) => this.hasSameDigest(skill, rejectedId, version.id)),
        );
    }
    return results;
  }

  async pin({ name, env, pick, hold }) {
    const versions = this.loadLockfile().skills.get(name)?.versions ?? [];
    const version = versions[pick % versions.length];
    await pinSkill(this.context, { target, skill: name, version: `v${version?.number ?? 1}`, env, hold });
    const pinned = versions.find(({ id }) => id === this.pins.getCurrentVersion(name, env));
    this.pins.move(name, env, version.id, (rejectedId) => this.hasSameDigest(name, rejectedId, version.id));
    this.pins.getState(name, env).isHeld ||= hold ?? version.number < pinned?.number;
  }

  async unpin({ name, env, hold }) {
    await unpinSkill(this.context, { target, skill: name, env, hold });
    this.pins.getState(name, env).isHeld ||= hold ?? this.pins.getCurrentVersion(name, env) !== undefined;
    this.pins.unpin(name, env);
  }

  async hold({ name, env, off = false }, context = this.context) {
    await setHolds(context, { target, skills: [name], env, off });
    this.pins.getState(name, env).isHeld = !off;
  }

  async rollback({ name, env, offline, hold }) {
    await rollBackSkills(this.context, { target, skills: [name], env, offline, hold });
    const hasMoved = this.pins.rollback(name, env);
    this.pins.getState(name, env).isHeld ||= hold ?? hasMoved;
    this.countEvent(hasMoved ? "rolled back" : "repeated a rollback");
  }

  async rollbackLast({ env, offline }, context = this.context) {
    const { alreadyUndone } = await rollBackSkills(context, { target, last: true, env, offline });
    expect(alreadyUndone).toBe(!this.pins.rollbackLast(env));
    this.countEvent(alreadyUndone ? "repeated an undo" : "undid a release");
  }

  async promote() {
    await promoteSkills(this.context, { target, from: "staging", to: "production" });
    for (const name of NAMES) {
      const id = this.pins.getCurrentVersion(name, "staging");
      if (id) this.pins.release(name, "production", id, (rejectedId) => this.hasSameDigest(name, rejectedId, id));
    }
  }

  async prune() {
    const versionsBefore = [...this.loadLockfile().skills.values()].flatMap(({ versions }) => versions);
    const { results } = await pruneTarget(this.context, { target, olderThan: "0h", yes: true });
    for (const { version } of results.filter(({ deleted }) => deleted)) {
      this.prunedVersions.push(versionsBefore.find(({ id }) => id === version.id));
      this.countEvent("pruned");
    }
    this.pins.removePruned(results.map(({ version }) => version.id));
  }

  async import({ pin }) {
    const { results } = await importRemoteSkills(this.context, { target, pin });
    for (const { skill, error } of pin ? results : []) {
      const [id] =
        [...this.api.versions].findLast(([, { name, deleted }]) => name === `${skill}.zip` && !deleted) ?? [];
      if (error || this.pins.getCurrentVersion(skill, "production")) continue;
      this.pins.release(skill, "production", id, (rejectedId) => this.hasSameDigest(skill, rejectedId, id));
    }
  }

  /** Asserts that, without faults, the suggested `import` restores a consistent state, and a repeated publish is a no-op. */
  async converge() {
    Object.assign(this.api, { faults: [], rejectsDownloads: false });
    const release = { op: "publish", env: "production" };
    await this.runStep({ op: "import" });
    this.api.beginStep([]);
    expect((await this.publish(release)).filter(({ error }) => error)).toEqual([]);
    await this.api.endStep();
    this.checkInvariants();
    const [text, uploads] = [this.readLockfileText(), this.api.versions.size];
    await this.runStep(release);
    expect([this.readLockfileText(), this.api.versions.size]).toEqual([text, uploads]);
    expect(this.listRecordedIds()).toEqual(expect.arrayContaining(this.api.listLiveIds()));
  }

  checkInvariants() {
    const { skills: entries } = this.loadLockfile();
    const recordedIds = this.listRecordedIds();
    const liveIds = this.api.listLiveIds();
    const text = this.readLockfileText();
    expect(this.api.duplicates, "duplicate skills or versions").toEqual([]);
    for (const id of [...this.api.returnedIds, ...recordedIds]) this.knownIds.add(id);
    expect(
      [...this.knownIds].filter((id) => liveIds.includes(id) && !recordedIds.includes(id)),
      "lost ids",
    ).toEqual([]);
    for (const name of NAMES) {
      for (const env of ["production", "staging"]) {
        const actual = entries.get(name)?.pins[env];
        expect(actual?.version, `${name} in ${env}`).toBe(this.pins.getCurrentVersion(name, env));
        expect(entries.get(name)?.holds?.[env] !== undefined, `the hold of ${name} in ${env}`).toBe(
          this.pins.getState(name, env).isHeld,
        );
        if (text) expect(getMountedVersion(JSON.parse(text), name, env)).toBe(this.pins.getCurrentVersion(name, env));
        if (actual)
          expect(liveIds, "a pin at a deleted version").toEqual(
            expect.arrayContaining([actual.version, ...actual.previous]),
          );
      }
    }
  }

  listRecordedIds() {
    return [...this.loadLockfile().skills.values()].flatMap(({ id, versions }) => [
      id,
      ...versions.map((version) => version.id),
    ]);
  }

  /** Whether the versions `a` and `b` have the same content, according to the digests in the lockfile. */
  hasSameDigest(name: string, a: string, b: string) {
    const knownVersions = [...this.loadLockfile().skills.get(name).versions, ...this.prunedVersions];
    const getDigest = (id: string) => knownVersions.find((version) => version.id === id)?.digest;
    return a === b || (Boolean(getDigest(a)) && getDigest(a) === getDigest(b));
  }
}
