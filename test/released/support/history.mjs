import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { LOCKFILES } from "./harness.mjs";
import { waitForOutput } from "./servers.mjs";
import { createJamFiles, createTallyFiles, createTeaFiles, SOURCES } from "./sources.mjs";
import { runGit } from "./stored.mjs";

/**
 * Runs a release in an empty `harness` to write the stored project. Final state on both targets:
 *
 *   tea    production v3, after v2; v4 was rolled back and pruned, and v1 pruned
 *          staging v5, which is the directory and is untested; v6 was rolled back
 *   tally  production v1; staging v2, which is the directory and has passed; a recording, and a pending batch
 *   jam    staging v1; the directory is unpublished and has passed; a recording with a judge's verdict
 */
export async function writeHistory(harness) {
  harness.write(SOURCES);
  chmodSync(join(harness.dir, "skills/tally/scripts/sum.sh"), 0o755);
  for (const args of ["init -q", "add -A", "commit -q -m Start"]) runGit(harness.dir, ...args.split(" "));
  const workspace = await harness.connect();
  const runOnBothTargets = async (tree, ...lines) => {
    harness.write(tree);
    for (const target of Object.keys(LOCKFILES))
      for (const line of lines) await harness.runOk(`${line} --target ${target}`);
  };

  await runOnBothTargets(createTeaFiles(1), "publish tea");
  await runOnBothTargets(
    createTeaFiles(2),
    "publish tea --pin --env staging -m Longer",
    "test tea",
    "promote --from staging --to production",
  );
  await runOnBothTargets(createTeaFiles(3), "test tea", "publish tea --pin");
  await runOnBothTargets(createTeaFiles(4), "test tea", "publish tea --pin", "rollback tea");
  await runOnBothTargets(createTeaFiles(5), "publish tea --pin --env staging", "prune --older-than 0h --yes");
  await runOnBothTargets(createTeaFiles(6), "publish tea --pin --env staging", "rollback tea --env staging");
  harness.write(createTeaFiles(5));
  await runOnBothTargets(createTallyFiles(1), "publish tally", "test tally", "pin tally v1");
  await runOnBothTargets(createTallyFiles(2), "publish tally --pin --env staging", "test tally");
  await runOnBothTargets(createJamFiles(1), "publish jam --pin --env staging");
  await runOnBothTargets(createJamFiles(2), "test jam --record");
  await harness.runOk("install");
  await harness.runOk("install jam --link");

  harness.remove(".skillkit/runs");
  await harness.runOk("test tally --record");
  // No command reads a report, and it is larger than all other files together.
  for (const run of readdirSync(join(harness.dir, ".skillkit/runs")))
    harness.remove(`.skillkit/runs/${run}/report.html`);

  harness.model.isStalled = true;
  const finishedRuns = readdirSync(join(harness.dir, ".skillkit/runs"));
  for (const target of Object.keys(LOCKFILES)) {
    const batch = harness.start(`test tally --batch --target ${target}`);
    await waitForOutput(batch, ({ stderr }) => stderr.includes("msgbatch_"));
    batch.child.kill("SIGINT");
    await batch.done;
  }
  for (const run of readdirSync(join(harness.dir, ".skillkit/runs")))
    if (!finishedRuns.includes(run)) harness.remove(`.skillkit/runs/${run}`);

  await workspace.send("POST", "/v1/agents", { name: "helpdesk", model: "scripted", tools: [AGENT_TOOLS] });
  harness.remove(".git");
}

const AGENT_TOOLS = { type: "agent_toolset_20260401" };
