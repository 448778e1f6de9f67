import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { callAllRoutes } from "./routes.mjs";
import { waitForOutput } from "./servers.mjs";
import { computeShape } from "./shape.mjs";
import { createSkillMd, createTeaFiles } from "./sources.mjs";

const LINT_ERROR_FILES = {
  "skills/tea/SKILL.md": createSkillMd("tea", "Read [the guide](Guide.md) and [the rest](gone.md)."),
  "skills/tea/guide.md": "Steep.\n",
};

/** Each scenario starts from a fresh copy of the stored project. Its name and step labels are stored: add, never change. */
export const SCENARIOS = {
  authoring: runAuthoringScenario,
  testing: runTestingScenario,
  releasing: runReleasingScenario,
  adopting: runAdoptingScenario,
  failing: runFailingScenario,
  watching: runWatchingScenario,
  serving: callAllRoutes,
  library: runLibraryScenario,
};

/** Runs the scenario `name`, and returns each step's exit status and the shape of its result. */
export async function runScenario(name, harness, skillkit) {
  const steps = {};
  const recordStep = (label, exit, data) => {
    if (label in steps) throw new Error(`duplicate step label: ${label}`);
    steps[label] = { exit, ...computeShape(data) };
    return data;
  };
  const recordCommand = async (line, { label = line, env } = {}) => {
    const { code, document } = await harness.run(line, env);
    return recordStep(label, code, document);
  };
  await SCENARIOS[name]({ harness, recordCommand, recordStep, skillkit });
  return steps;
}

async function runAuthoringScenario({ harness, recordCommand }) {
  await recordCommand("rules");
  await recordCommand("completion bash");
  await recordCommand("pack");
  await recordCommand("pack tally --list");
  await recordCommand("pack tally --inline");
  harness.write({ "notes.md": "# Scones\n\nBake them.\n" });
  await recordCommand("new scones --from notes.md --yes");
  harness.write(LINT_ERROR_FILES);
  await recordCommand("lint tea");
  await recordCommand("lint tea --fix");
  await recordCommand("pack tea");
  await recordCommand("publish tea --target local");
  await recordCommand("test tea --prompt Brew --target local");
}

async function runTestingScenario({ harness, recordCommand }) {
  await harness.connect();
  await recordCommand("test --dry-run");
  // A run with --together reports a pass only where the suite has one in its own configuration.
  await harness.runOk("test jam tally");
  await recordCommand("test jam tally --together");
  await recordCommand("test tally --against production --case adds-up");
  await recordCommand("test jam --target local", {
    label: "test, skipped in CI",
    env: { SKILLKIT_MODEL_URL: undefined, CI: "1" },
  });
  harness.write({ ...createTeaFiles("many"), "skills/jam/SKILL.md": createSkillMd("jam", "Changed.") });
  await recordCommand("test tea jam --replay", { label: "test, with a failure and a stale recording" });
}

async function runReleasingScenario({ harness, recordCommand }) {
  await harness.connect();
  await recordCommand("doctor");
  await recordCommand("status --check");
  await recordCommand("versions tea");
  await recordCommand("diff tea");
  await recordCommand("pins");
  await recordCommand("pins --format ts");
  await recordCommand("pins --draft");
  await recordCommand("publish --pin --env staging -m Note");
  await recordCommand("promote jam tally --from staging --to production");
  await recordCommand("rollback tally");
  await recordCommand("pin tea v2 --env staging");
  await recordCommand("unpin jam --env staging");
  await recordCommand("install");
  const [agent] = readdirSync(join(harness.root, "workspace/.skillkit/local/agents"));
  const deploy = `deploy --agent ${agent.replace("_local", "_01")}`;
  await recordCommand(deploy, { label: "deploy, unconfirmed" });
  await recordCommand(`${deploy} --yes`, { label: "deploy" });
}

async function runAdoptingScenario({ harness, recordCommand }) {
  await harness.connect();
  const ours = harness.read("lockfile.skills.json");
  harness.write(createTeaFiles(7));
  await recordCommand("publish tea");
  const theirs = harness.read("lockfile.skills.json");
  harness.write({ "lockfile.skills.json": `<<<<<<< ours\n${ours}=======\n${theirs}>>>>>>> theirs\n` });
  await recordCommand("pins", { label: "pins, with a conflict" });
  await recordCommand("lock merge");
  await recordCommand("prune --older-than 0h --yes");
  await recordCommand("prune --drafts --yes");
  await recordCommand("pull tea v2");
  await recordCommand("delete tally --yes", { label: "delete, of a pinned skill" });
  await harness.runOk("unpin jam --env staging");
  await recordCommand("delete jam --yes");
  harness.remove("lockfile.skills.json");
  await recordCommand("import tea unknown", { label: "import, of a skill that is not there" });
  await recordCommand("import --all");
}

async function runFailingScenario({ harness, recordCommand, recordStep }) {
  await recordCommand("lint --no-such-flag");
  await recordCommand("status", { label: "status, with no key" });
  await recordCommand("status --offline");
  await recordCommand("doctor", { label: "doctor, with no key" });
  const workspace = await harness.connect();
  harness.write({ "skills/tea/evals/cases.yaml": "cases: [{ name: new-prompt, prompt: Tea }]\n" });
  await recordCommand("pin tea v5", { label: "pin, refused by the gate" });
  await recordCommand("versions unknown");
  harness.write(createTeaFiles(7));
  await recordCommand("pull tea", { label: "pull, over unpublished changes" });
  const { id } = harness.readLockfile("anthropic").skills.tea;
  workspace.getErrorStatus = (line) => (line === `POST /v1/skills/${id}/versions` ? 400 : undefined);
  await recordCommand("publish --pin --env staging", { label: "publish, of which one upload fails" });
  workspace.getErrorStatus = (line) => (line.startsWith("DELETE") ? 400 : undefined);
  await recordCommand("prune --drafts --yes", { label: "prune, whose deletion fails" });
  harness.model.isStalled = true;
  const batchPolled = new Promise((resolve) => {
    workspace.getErrorStatus = (line) => void (line.startsWith("GET /v1/messages/batches/") && resolve());
  });
  const runsDirectory = join(harness.dir, ".skillkit/runs");
  const earlierRuns = readdirSync(runsDirectory);
  const hasScriptFinished = () =>
    readdirSync(runsDirectory)
      .filter((id) => !earlierRuns.includes(id))
      .some((id) => existsSync(join(runsDirectory, id, "tally/script/folder.1/transcript.json")));
  const batch = harness.start("test tally --batch --json");
  await Promise.race([batchPolled, batch.done]);
  while (batch.child.exitCode === null && !hasScriptFinished()) await sleep(50);
  batch.child.kill("SIGINT");
  const { code, stdout } = await batch.done;
  recordStep("test, interrupted with a batch pending", code, JSON.parse(stdout));
  await recordCommand("lint", { label: "lint, with no finding" });
  harness.write({ "skillkit.config.json": '{ "unknown": 1 }' });
  await recordCommand("lint", { label: "lint, with a broken config" });
}

async function runWatchingScenario({ harness, recordCommand, recordStep }) {
  const workspace = await harness.connect();
  const watch = harness.start("watch tea --test --json");
  const parseEvents = () =>
    watch.output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const waitForEvent = (isMatch) => waitForOutput(watch, () => parseEvents().some(isMatch));
  await waitForEvent(({ event }) => event === "ready");
  harness.write(createTeaFiles(7));
  await waitForEvent(({ event }) => event === "tested");
  workspace.getErrorStatus = (line) => (line.startsWith("POST") ? 400 : undefined);
  harness.write(createTeaFiles(8));
  await waitForEvent(({ event }) => event === "error");
  harness.write(LINT_ERROR_FILES);
  await waitForEvent(({ event, ok }) => event === "linted" && !ok);
  watch.child.kill("SIGINT");
  const { code } = await watch.done;
  for (const name of new Set(parseEvents().map(({ event }) => event))) {
    const matchingEvents = parseEvents().filter(({ event }) => event === name);
    recordStep(`watch's ${name} events`, code, matchingEvents);
  }
  await recordCommand("watch unknown");
}

async function runLibraryScenario({ harness, recordStep, skillkit }) {
  const options = { cwd: harness.dir, target: "local" };
  const recordCall = async (label, result) => recordStep(label, "resolved", await result);
  await recordCall("pack", skillkit.pack({ cwd: harness.dir }));
  await recordCall("status", skillkit.status({ ...options, check: true }));
  await recordCall("test", skillkit.test({ ...options, skills: ["tally"] }));
  await recordCall("publish", skillkit.publish({ ...options, pin: "staging", message: "Note" }));
  harness.write(LINT_ERROR_FILES);
  await recordCall("lint", skillkit.lint({ cwd: harness.dir }));
  await recordCall("pack, with a lint error", skillkit.pack({ cwd: harness.dir, skills: ["tea"] }));
  await recordCall("publish, with a lint error", skillkit.publish(options));
  await skillkit.status({ ...options, target: "unknown" }).catch((error) => {
    const { name, code, message, help } = error;
    recordStep("a refusal", error instanceof skillkit.SkillkitError ? "rejected" : "crashed", {
      name,
      code,
      message,
      help,
    });
  });
}
