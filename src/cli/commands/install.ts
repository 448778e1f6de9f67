import { Option } from "commander";
import { formatVersionLabel } from "../../lockfile/entry.js";
import { type InstallOptions, type InstallResult, installSkills } from "../../operations/install.js";
import type { CommandDefinition } from "../command.js";
import { createDryRunOption, createPinEnvironmentOption, createSkillsArgument, createTargetOption } from "../flags.js";

const VERBS: Record<InstallResult["results"][number]["action"], [done: string, planned: string]> = {
  installed: ["Installed", "Would copy"],
  linked: ["Linked", "Would link"],
  unchanged: ["Unchanged", "Unchanged"],
  removed: ["Removed", "Would remove"],
};

export const command: CommandDefinition<[string[]], InstallOptions, InstallResult> = {
  details:
    "Replaces only the copies that skillkit installed. Without skill arguments, also removes its copies of skills that are no longer pinned.",
  examples: [
    ["skillkit install", "production's pins, into .claude/skills"],
    ["skillkit install --to ~/.claude/skills", "for every project"],
    ["skillkit install tea --link", "link the skill's directory, so that edits apply immediately"],
  ],
  arguments: [createSkillsArgument("all skills pinned in the environment")],
  options: [
    createPinEnvironmentOption("The environment"),
    new Option("--to <dir>", "The destination directory (default: .claude/skills in the project)"),
    new Option("--link", "Link the skill directories instead of copying the pinned versions").conflicts("env"),
    new Option("--force", "Replace an installed copy that has been edited"),
    createDryRunOption(),
    createTargetOption(),
  ],
  run: ({ args: [skills], flags, context }) => installSkills(context, { ...flags, skills }),
  show({ results, dryRun }, { terminal }) {
    for (const { skill, action, path, version } of results) {
      const subject = version ? `${skill} ${formatVersionLabel(version)}` : skill;
      terminal.printStep(
        VERBS[action][dryRun ? 1 : 0],
        `${subject}  (${path})`,
        action === "unchanged" ? "dim" : "green",
      );
    }
  },
};
