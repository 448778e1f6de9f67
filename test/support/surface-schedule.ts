import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { SkillkitError } from "../../src/base/error.js";
import { deployAgentSkills } from "../../src/operations/deploy.js";
import { deployPlugin } from "../../src/operations/deploy-plugin.js";
import { installSkills } from "../../src/operations/install.js";
import { rollBackSkills, setHolds } from "../../src/operations/move-pins.js";
import { packMarketplace } from "../../src/operations/pack/marketplace.js";
import { getPins } from "../../src/operations/pins.js";
import { publishSkills } from "../../src/operations/publish.js";
import { containerSkills } from "../../src/runtime/index.js";
import { createLocalApi } from "../../src/targets/local/api.js";
import { createSkillFiles, createSkillMd, readJson, readText, writeTree } from "./directory.js";
import { openProject } from "./open-project.js";
import { LOCKFILE } from "./project.js";
import { createApiError } from "./server.js";
import { readServedPlugin, readTree } from "./surfaces.js";

const target = "anthropic";
const BUILT_IN_VERSIONS = ["20251013", "20251101", "20251201"];

const faults = fc.array(fc.constantFrom("none", "none", "none", "429", "5xx before", "5xx after"), { maxLength: 6 });
/** Few variants, so that content which was rolled back comes again. Undefined makes no edit. */
const variant = fc.option(fc.nat(2), { freq: 2, nil: undefined });
const releaseStep = fc.record({
  op: fc.constant("release"),
  edits: fc.record({ tea: variant, jam: variant, pie: variant, builtIn: variant, hook: variant }),
  liftsHolds: fc.constantFrom(true, true, false),
  deploys: fc.constantFrom(true, true, false),
  faults,
});
const rollbackStep = fc.record({
  op: fc.constant("rollBack"),
  repeatCount: fc.integer({ min: 1, max: 2 }),
  offline: fc.boolean(),
  faults,
});

/** Releases of skills, a set and a plugin's hook, and rollbacks. The skill pie has no pin until a release adds it. */
export const surfaceSchedule = fc
  .tuple(releaseStep, fc.array(fc.oneof(releaseStep, rollbackStep), { maxLength: 3, size: "max" }), rollbackStep)
  .map((steps) => steps.flat());

/** Releases once and delivers to every surface. Each schedule starts from a copy of `directory`. */
export async function createSurfaceTemplate(directory: string): Promise<void> {
  writeTree(directory, { "server/skillkit.config.json": "{}" });
  writeTree(join(directory, "project"), createSkillFiles("tea", "jam"));
  await new SurfaceWorld(directory, {}).setUp();
}

/**
 * The invariant: after `rollback --last`, however often it is run, and the deploys that it names, every surface has
 * exactly what it had before the last release. `eventCounts` counts what the schedule exercised.
 */
export async function runSurfaceSchedule(template: string, steps, eventCounts: Record<string, number>): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), "skillkit-surfaces-"));
  try {
    cpSync(template, directory, { recursive: true });
    const world = new SurfaceWorld(directory, eventCounts);
    for (const { op, ...step } of steps) await world[op](step);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

class SurfaceWorld {
  faults: string[] = [];
  /** What the last command listed as behind the pins. */
  behind = [];
  /** The surfaces before the last release. Undefined while that is the template's. */
  beforeLastRelease;
  isLastReleaseUndone = false;

  constructor(
    directory: string,
    readonly eventCounts: Record<string, number>,
  ) {
    this.cwd = join(directory, "project");
    this.api = createLocalApi(openProject(join(directory, "server")), { idMark: "01", organisation: { scanMs: 0 } });
    const variables = { ...process.env, GITHUB_ACTOR: "ci", SKILLKIT_ADMIN_KEY: "dummy", SKILLKIT_SETTLE_SECONDS: "0" };
    this.context = {
      cwd: this.cwd,
      processEnv: variables,
      fetch: (url, init) => this.fetchWithFaults(new Request(url, init)),
    };
  }

  async setUp() {
    const { context } = this;
    this.runGit("init", "--template=");
    this.edit({ builtIn: 0, hook: "initial" });
    const agent = { name: "Helper", model: "claude-sonnet-5-5", tools: [{ type: "agent_toolset_20260401" }] };
    const { id } = await this.callApi("agents", { method: "POST", body: JSON.stringify(agent) });
    for (const [operation, options] of [
      [publishSkills, { pin: "production" }],
      [getPins, { set: "app", out: "app/pins.py" }],
      [getPins, { out: "app/pins.ts" }],
      [installSkills, {}],
      [packMarketplace, { env: "production" }],
      [deployAgentSkills, { agent: id, yes: true }],
      [deployPlugin, { plugin: "kit", installation: "available", yes: true }],
    ]) {
      expect((await operation(context, { target, ...options })).error).toBeUndefined();
    }
  }

  async release({ edits, liftsHolds, deploys, faults }) {
    await this.runNamedDeploys();
    const before = await this.readSurfaces();
    if (liftsHolds) await this.liftHolds();
    this.edit(edits);
    const result = await this.runWithFaults(faults, () => publishSkills(this.context, { target, pin: "production" }));
    const moved = [...(result.pins ?? []), ...(result.parts ?? [])].filter(({ outcome }) => outcome === "moved");
    if (moved.length === 0) {
      this.countEvent(result.error ? `no release: ${result.error.code}` : "no release");
      expect(await this.readSurfaces(), "the surfaces after a command that moved nothing").toEqual(before);
      return;
    }
    expect(result.error).toBeUndefined();
    for (const { skill, part, from } of moved) this.countEvent(`released ${part ?? (from ? "a skill" : skill)}`);
    Object.assign(this, { beforeLastRelease: before, isLastReleaseUndone: false, behind: result.behind });
    if (!deploys) return;
    await this.runNamedDeploys();
    const after = await this.readSurfaces();
    expect(after, "the surfaces after a release").not.toEqual(before);
    this.expectConsistent(
      after,
      result.parts.some(({ part, outcome }) => part === "plugin:kit" && outcome === "held"),
    );
  }

  async rollBack({ repeatCount, offline, faults }) {
    if (!this.beforeLastRelease) return;
    for (let attempt = 0; attempt < repeatCount; attempt++) {
      const rollBackLast = () => rollBackSkills(this.context, { target, last: true, offline });
      const first = await this.runWithFaults(faults, rollBackLast);
      const result = first.error ? await rollBackLast() : first;
      expect(result.error).toBeUndefined();
      if (!first.error) expect(result.alreadyUndone).toBe(this.isLastReleaseUndone);
      this.countEvent(result.alreadyUndone ? "repeated an undo" : "undid a release");
      Object.assign(this, { isLastReleaseUndone: true, behind: result.behind });
    }
    await this.runNamedDeploys(faults);
    expect(await this.readSurfaces(), "the surfaces after a rollback").toEqual(this.beforeLastRelease);
  }

  /** A deploy that fails under `faults` is run again without them. */
  async runNamedDeploys(faults = []) {
    for (const { kind, id, name, command } of this.behind.splice(0)) {
      expect(command).toContain(kind === "agent" ? `deploy --agent ${id}` : `deploy --plugin ${name}`);
      const runDeploy = () =>
        kind === "agent"
          ? deployAgentSkills(this.context, { target, agent: id, yes: true })
          : deployPlugin(this.context, { target, plugin: name, yes: true });
      if ((await this.runWithFaults(faults, runDeploy)).error) expect((await runDeploy()).error).toBeUndefined();
      this.countEvent(`deployed the ${kind}`);
    }
  }

  async liftHolds() {
    const { skills: entries, parts = {} } = readJson(this.cwd, LOCKFILE);
    const held = Object.entries({ ...entries, ...parts }).flatMap(([name, entry]) => (entry.holds ? name : []));
    if (held.length > 0) await setHolds(this.context, { target, skills: held, off: true });
  }

  edit({ builtIn, hook, ...bodies }) {
    for (const [name, body] of Object.entries(bodies))
      if (body !== undefined)
        writeTree(this.cwd, { [`skills/${name}/SKILL.md`]: createSkillMd(name, `Variant ${body}.`) });
    if (builtIn !== undefined) {
      const config = {
        ship: { "skills/*": ["api", "claude-code"] },
        sets: { app: ["skills/*", "!jam", `anthropic:xlsx@${BUILT_IN_VERSIONS[builtIn]}`] },
        plugins: { kit: { skills: ["skills/*"], folder: "extras" } },
        marketplace: { name: "acme", owner: { name: "Acme" } },
      };
      writeTree(this.cwd, { "skillkit.config.json": JSON.stringify(config) });
    }
    if (hook !== undefined) {
      const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `echo ${hook}` }] }] };
      writeTree(this.cwd, { "extras/hooks/hooks.json": JSON.stringify({ hooks }) });
    }
    this.runGit("add", "-A");
    this.runGit("commit", "-q", "--allow-empty", "-m", "Edit");
  }

  async readSurfaces() {
    const lockfile = readJson(this.cwd, LOCKFILE);
    const agent = await this.callApi(`agents/${Object.keys(lockfile.agents)[0]}`);
    return {
      runtime: containerSkills(lockfile),
      runtimeSet: containerSkills(lockfile, { set: "app" }),
      modules: readTree(this.cwd, "app"),
      installed: readTree(this.cwd, ".claude/skills"),
      marketplace: readText(this.cwd, ".claude-plugin/marketplace.json"),
      packed: readTree(this.cwd, "plugins/kit"),
      agent: agent.skills.toSorted((a, b) => a.skill_id.localeCompare(b.skill_id)),
      served: await readServedPlugin(this.api),
    };
  }

  /** Surfaces that never changed would keep the invariant too. A held plugin keeps its earlier list of members. */
  expectConsistent({ runtime, runtimeSet, modules, installed, packed, agent, served }, isPluginHeld: boolean) {
    expect(agent).toEqual(runtime.toSorted((a, b) => a.skill_id.localeCompare(b.skill_id)));
    for (const { version } of runtime) expect(modules["pins.ts"]).toContain(version);
    for (const { version } of runtimeSet) expect(modules["pins.py"]).toContain(version);
    expect(Object.keys(installed)).toHaveLength(runtime.length);
    for (const [path, text] of Object.entries(installed))
      if (!isPluginHeld || `skills/${path}` in packed) expect(packed[`skills/${path}`]).toBe(text);
    expect(packed).toMatchObject(served);
  }

  /** A thrown rejection is returned as a result. */
  async runWithFaults(faults: string[], operation) {
    this.faults = [...faults];
    try {
      return await operation();
    } catch (error) {
      if (!(error instanceof SkillkitError)) throw error;
      return error.result;
    } finally {
      this.faults = [];
    }
  }

  async fetchWithFaults(request: Request) {
    const fault = this.faults.shift() ?? "none";
    if (fault === "none") return this.api.fetch(request);
    this.countEvent(`${request.method} ${fault}`);
    if (fault === "5xx after") await this.api.fetch(request);
    return fault === "429" ? createApiError(429, "rate_limit_error") : createApiError(500, "api_error");
  }

  async callApi(path: string, init: RequestInit = {}) {
    const headers = { "content-type": "application/json", "anthropic-beta": "managed-agents-2026-04-01" };
    return (await this.api.fetch(new Request(`http://localhost/v1/${path}`, { ...init, headers }))).json();
  }

  runGit(...args: string[]) {
    const settings = ["user.name=Test", "user.email=test@example.com", "maintenance.auto=false"];
    execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
      cwd: this.cwd,
      stdio: "pipe",
    });
  }

  countEvent(event: string) {
    this.eventCounts[event] = (this.eventCounts[event] ?? 0) + 1;
  }
}
