// Measures the time that one trivial script case adds to `skillkit test`, in each sandbox that `sandbox setup` created.
//   node bench/sandbox.mjs [cases] [sandbox…]
import { homedir } from "node:os";
import { join } from "node:path";
import {
  computePercentile,
  createSkillFiles,
  createTempDirectory,
  exitWithError,
  reportResult,
  runCli,
} from "./support.mjs";

const GOAL_SECONDS = { bubblewrap: 0.1, podman: 0.5, docker: 0.5 };
const ROUNDS = 3;
const [caseCount = "20", ...sandboxKinds] = process.argv.slice(2);

// The benchmark's HOME is empty, so these variables locate the sandbox setup and the container engine.
const env = {
  XDG_CACHE_HOME: join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache"),
  XDG_DATA_HOME: join(homedir(), ".local/share"),
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(XDG_|CONTAINERS?_|DOCKER_)/.test(name))),
};

function createProject(size) {
  const cases = Array.from({ length: size }, (_, index) => ({ name: `case-${index}`, run: "python3 -c pass" }));
  return createTempDirectory({ ...createSkillFiles(0), "skills/skill-0/evals/cases.yaml": JSON.stringify({ cases }) });
}

const [small, large] = [createProject(1), createProject(1 + Number(caseCount))];
for (const kind of sandboxKinds.length > 0 ? sandboxKinds : ["bubblewrap", "podman"]) {
  const processEnv = { ...env, SKILLKIT_SANDBOX: kind };
  const { status } = JSON.parse((await runCli(small, "sandbox setup --dry-run --json", processEnv)).stdout);
  if (status !== "unchanged")
    exitWithError(`the sandbox is not set up; run SKILLKIT_SANDBOX=${kind} skillkit sandbox setup`);

  const measureSeconds = async (dir) => (await runCli(dir, "test --target local --concurrency 1", processEnv)).seconds;
  const secondsPerCase = [];
  for (let round = 0; round < ROUNDS; round += 1)
    secondsPerCase.push(((await measureSeconds(large)) - (await measureSeconds(small))) / caseCount);
  const seconds = computePercentile(secondsPerCase, 0.5);
  reportResult(
    `${kind}: a script case adds ${seconds.toFixed(3)} s`,
    `under ${GOAL_SECONDS[kind]} s`,
    seconds < GOAL_SECONDS[kind],
  );
}
