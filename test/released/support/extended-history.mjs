import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createJamFiles, createReviewFiles, createTeaFiles, EXTENDED_SOURCES } from "./extended-sources.mjs";
import { runGit } from "./stored.mjs";

/** The files that `pins --out` writes, with the other arguments of each command. */
export const PIN_MODULES = {
  "backend/pins.json": "",
  "backend/pins.ts": "",
  "backend/pins.py": "",
  "backend/pins.env": " --format env",
  "backend/kitchen.ts": " --set kitchen",
};

/**
 * Runs a release to write the formats that `writeHistory` does not cover. The project keeps its git history. Final state on
 * the `anthropic` target, where production has `requireTests`:
 *
 *   tea     script suite. production v2, after v1; staging v2. The directory equals v2. v3 failed and is not pinned
 *   jam     prompt suite that mounts tea. production v1, which passed. The directory equals v2, which failed
 *   review  stored in git. production v2, with a hold; v3 was rolled back. The directory equals v3
 *   toast   unpublished; its script case failed
 *   scone   unpublished; its prompt case failed
 *   kettle  unpublished; `tune` stopped at --max-cost and left a journal
 *   notes   unpublished; its lint error is in the baseline
 *
 * The set `kitchen` is tea, jam and Anthropic's xlsx. The plugin `kitchen` is tea, review and `extras/kitchen`.
 * Production is installed, packed as a marketplace, written to PIN_MODULES, and deployed to an agent and as a plugin.
 * On the `local` target, staging pins tea and review, and the plugin is deployed from staging.
 */
export async function writeExtendedHistory(harness) {
  const workspace = await harness.connect();
  const commitFiles = (files, message) => {
    harness.write(files);
    runGit(harness.dir, "add", "-A");
    runGit(harness.dir, "commit", "-q", "-m", message);
  };
  const runCommands = async (...lines) => {
    for (const line of lines) await harness.runOk(line, workspace.adminEnv);
  };
  const runFailingCommand = async (line, expectedCode) => {
    const { document } = await harness.run(line);
    if (document.error?.code !== expectedCode)
      throw new Error(`skillkit ${line}: expected ${expectedCode}, received ${JSON.stringify(document, null, 2)}`);
  };

  harness.write(EXTENDED_SOURCES);
  runGit(harness.dir, "init", "-q", "-b", "main");
  commitFiles({}, "Add the skills");
  await runCommands("lint --write-baseline", "test tea jam review", "publish tea jam review --pin -m First");

  commitFiles({ ...createTeaFiles(2), ...createReviewFiles(2) }, "Edit tea and review");
  await runCommands(
    "test tea review",
    "publish tea review --pin --env staging -m Second",
    "promote --from staging --to production -m Approved",
  );

  commitFiles(createReviewFiles(3), "Edit review");
  await runCommands("test review", "publish review --pin -m Third", "rollback review --hold -m Regression");

  commitFiles({ ...createTeaFiles("many"), ...createJamFiles("gravel") }, "Break tea and jam");
  await runCommands("publish tea jam");
  await runFailingCommand("test tea", "tests-failed");
  commitFiles(createTeaFiles(2), "Restore tea");
  harness.remove(".skillkit/runs");
  await runFailingCommand("test jam toast scone", "tests-failed");
  for (const runId of readdirSync(join(harness.dir, ".skillkit/runs")))
    harness.remove(`.skillkit/runs/${runId}/report.html`);
  await runFailingCommand("tune kettle --concurrency 1 --max-cost 0.04", "max-cost");

  const tools = [{ type: "agent_toolset_20260401" }];
  const response = await workspace.send("POST", "/v1/agents", { name: "helpdesk", model: "scripted", tools });
  await runCommands(
    ...Object.entries(PIN_MODULES).map(([file, flags]) => `pins --out ${file}${flags}`),
    "install",
    "pack --env production --format marketplace",
    "pack tea --env production --surface claude-ai",
    `deploy --agent ${(await response.json()).id} --yes`,
    "deploy --plugin kitchen --installation available --yes",
    "publish tea review --pin --env staging --target local",
    "deploy --plugin kitchen --env staging --target local --yes",
  );
  commitFiles({}, "Deliver production");
}
