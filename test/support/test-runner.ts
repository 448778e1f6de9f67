import { onTestFinished, vi } from "vitest";
import type { RunOptions } from "../../src/evals/options.js";
import { planTests, runTests } from "../../src/evals/run-tests.js";
import { discoverSkills } from "../../src/project/discover.js";
import { openProject } from "../../src/project/project.js";
import { Session } from "../../src/targets/session.js";
import { getTargetByName } from "../../src/targets/target.js";

/** Returns functions that run or plan the cases of `cwd` in process. `env` selects the target, as it does for the CLI. */
export function createTestRunner(cwd: string, env: Record<string, string> = { SKILLKIT_TARGET: "local" }) {
  // The SDK reads its key and base URL from `process.env`.
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const project = openProject({ cwd, processEnv: { ...process.env, SKILLKIT_MODEL_URL: undefined, ...env } });
  const session = new Session(project, getTargetByName(project, env.SKILLKIT_TARGET ?? "anthropic"));
  onTestFinished(() => session.close());
  const { skills } = discoverSkills(project);
  return {
    run: (options: RunOptions = {}) => runTests(session, skills, options),
    plan: (options: RunOptions = {}) => planTests(session, skills, options),
  };
}
