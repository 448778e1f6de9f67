import { Option } from "commander";
import { formatCount, formatList } from "../../base/format.js";
import type { InitOptions, InitResult } from "../../operations/init.js";
import { initProject } from "../../operations/init.js";
import { CONFIG_FILE } from "../../project/names.js";
import type { CommandDefinition } from "../command.js";
import { createDryRunOption } from "../flags.js";

const VERBS: Record<"created" | "replaced", [done: string, planned: string]> = {
  created: ["Created", "Would create"],
  replaced: ["Replaced", "Would update"],
};

export const command: CommandDefinition<[], InitOptions, InitResult> = {
  details:
    "Finds the repository's skills, and excludes those that could not be published. Keeps an existing config. Adopts the repository's existing Claude Code marketplace and plugins.",
  examples: [
    ["skillkit init", "write the config"],
    ["skillkit init --github", "also write workflows to review, release, promote, roll back and deliver"],
    ["skillkit init --github --separate-workspaces", "use separate workspaces for staging and production"],
  ],
  options: [
    new Option("--github", "Also write workflows for GitHub Actions"),
    new Option("--separate-workspaces", "Use separate workspaces for staging and production"),
    new Option("--force", "Overwrite existing workflows that differ, for example after an upgrade"),
    createDryRunOption(),
  ],

  run: ({ flags, context }) => initProject(context, flags),

  show({ files, skills, usesApi, leftOut, adopted, environments: [staging, production], dryRun }, { terminal }) {
    for (const { path, action } of files) {
      if (action === "unchanged") terminal.printStep("Unchanged", path, "dim");
      else terminal.printStep(VERBS[action][dryRun ? 1 : 0], path);
    }
    terminal.printStep(
      "Found",
      formatCount(skills.length, "skill") + (leftOut.length > 0 ? `, and left out ${leftOut.length}` : ""),
    );
    if (adopted.plugins.length > 0)
      terminal.printStep("Adopted", `${formatCount(adopted.plugins.length, "plugin")}: ${formatList(adopted.plugins)}`);
    if (adopted.marketplace !== null) {
      terminal.print(
        `The marketplace ${adopted.marketplace} is unchanged. The first release to production moves it onto the pins.`,
      );
    }
    if (leftOut.length > 0)
      terminal.print(`To include an excluded skill, fix it and remove its "!" line from ${CONFIG_FILE}.`);
    if (skills.length === 0) terminal.print("`skillkit new <name>` creates a skill.");
    else if (usesApi)
      terminal.print("For skills that are on the API already, `skillkit import --pin` pins the live versions.");
    else terminal.print("No skill ships to the API, so no key is needed. Commit, then run `skillkit publish --pin`.");
    if (!staging || !production) return;
    const steps = [
      usesApi && `Add the secret ${staging.key}, or the variables for workload identity (see docs/github.md).`,
      usesApi &&
        production.key !== staging.key &&
        `Give the environment ${production.env} the secret ${production.key}.`,
      usesApi && "Set the variable SKILLS_DEPLOY_WORKFLOW to your application's deploy workflow, such as deploy.yml.",
      "To serve plugins to an organisation, give the environment skills-deliver the secret SKILLKIT_ADMIN_KEY.",
    ].filter(Boolean);
    terminal.printLines([
      "",
      "In the repository's settings on GitHub:",
      ...steps.map((step, index) => `  ${index + 1}. ${step}`),
      `A merge releases to ${staging.env}. To release to ${production.env}, run the workflow "Promote skills".`,
    ]);
  },
};
