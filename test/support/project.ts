import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { toPosix } from "../../src/base/paths.js";
import { publishSkills } from "../../src/operations/publish.js";
import { zipBundle } from "../../src/skill/bundle/zip.js";
import { type Env, runCli, runCliJson } from "./cli.js";
import {
  createSkillFiles,
  createSkillMd,
  createTempDirectory,
  type FileTree,
  readJson,
  writeTree,
} from "./directory.js";
import { startWorkspace } from "./server.js";

export const LOCKFILE = "lockfile.skills.json";

/** Returns the parameters for uploading a skill archive directly through the SDK. */
export async function createSkillUpload(name: string, body?: string, extraFiles: Record<string, string> = {}) {
  const tree = { "SKILL.md": createSkillMd(name, body), ...extraFiles };
  const files = Object.entries(tree).map(([path, text]) => ({ path, content: Buffer.from(text), executable: false }));
  return { files: [new File([await zipBundle({ name, files })], `${name}.zip`)] };
}

/** Creates a project with the skills `names`, and starts a loopback workspace for it. */
export async function createProjectWithApi(names: string[] = ["tea"], tree: FileTree = {}) {
  const api = await startWorkspace();
  return { api, ...createTestProject(createTempDirectory({ ...createSkillFiles(...names), ...tree }), api.env) };
}

/** Returns helpers that run the CLI, operations and git in `dir`, with the environment variables `env`. */
export function createTestProject(dir: string, env: Env) {
  /** Calls `operation` without the cost of starting the CLI. The SDK reads its key and base URL from `process.env`. */
  async function callInProcess(operation, options) {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    try {
      return await operation({ cwd: dir, processEnv: { ...process.env } }, options);
    } finally {
      vi.unstubAllEnvs();
    }
  }
  /** Like `callInProcess`, but adds `warnings`, and returns a failed operation's result, as `--json` does. */
  async function call(operation, options = {}, extraEnv: Env = {}) {
    const warnings: string[] = [];
    const onNotice = ({ level, message }) => level === "warning" && warnings.push(message);
    const callWithNotices = (context) =>
      operation({ ...context, processEnv: { ...context.processEnv, ...extraEnv }, onNotice }, options);
    const result = await callInProcess(callWithNotices, options).catch(
      (error) => error.result ?? Promise.reject(error),
    );
    return { warnings, ...result };
  }

  const testProject = {
    dir,
    callInProcess,
    call,
    /** Calls an operation that must succeed. */
    async callOk(operation, options = {}, extraEnv: Env = {}) {
      const result = await call(operation, options, extraEnv);
      expect(result.error).toBeUndefined();
      return result;
    },
    run: (args: string | string[], extraEnv: Env = {}) => runCli(dir, args, { ...env, ...extraEnv }),
    runJson: (args: string | string[], extraEnv: Env = {}) => runCliJson(dir, args, { ...env, ...extraEnv }),
    /** Runs a command that must succeed. */
    async runOk(args: string | string[], extraEnv: Env = {}) {
      const result = await testProject.runJson(args, extraEnv);
      expect(result.error).toBeUndefined();
      expect(result.code).toBe(0);
      return result;
    },
    editSkill: (name: string, body: string) =>
      writeTree(dir, { [`skills/${name}/SKILL.md`]: createSkillMd(name, body) }),
    /** Publishes and pins each of `bodies`, in order. */
    async release(name: string, ...bodies: string[]) {
      for (const body of bodies) {
        testProject.editSkill(name, body);
        expect((await callInProcess(publishSkills, { skills: [name], pin: "production" })).error).toBeUndefined();
      }
    },
    readLockEntry: (name: string, file = LOCKFILE) => readJson(dir, file).skills[name],
    /** Returns the number of the version of `name` that `environment` pins. */
    getPinnedNumber(name: string, environment = "production", file = LOCKFILE) {
      const { pins, versions } = testProject.readLockEntry(name, file);
      return versions.find(({ id }) => id === pins[environment]?.version)?.number;
    },
    listFiles: (path = ".") => readdirSync(join(dir, path), { recursive: true }).map(toPosix).sort(),
    runGit: (...args: string[]) =>
      execFileSync("git", [...GIT_FLAGS, ...args], { cwd: dir, stdio: "pipe" })
        .toString()
        .trim(),
    /** Runs a git command that may fail, and returns its exit code. */
    tryGit: (...args: string[]) => spawnSync("git", [...GIT_FLAGS, ...args], { cwd: dir }).status,
    commit(message: string) {
      testProject.runGit("add", "-A");
      testProject.runGit("commit", "-q", "--allow-empty", "-m", message);
    },
  };
  return testProject;
}

const GIT_FLAGS = [
  "user.name=Test",
  "user.email=test@example.com",
  "init.defaultBranch=main",
  // Otherwise each commit, fetch and merge starts a second process.
  "maintenance.auto=false",
].flatMap((setting) => ["-c", setting]);

export const countUploads = (requests: string[]) => requests.filter((request) => request.startsWith("POST")).length;
