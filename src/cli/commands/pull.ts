import { Argument, Option } from "commander";
import { formatVersionLabel } from "../../lockfile/entry.js";
import { type PullOptions, type PullResult, pullSkill } from "../../operations/pull.js";
import type { CommandDefinition } from "../command.js";
import {
  createDryRunOption,
  createSkillArgument,
  createTargetByEnvironmentOption,
  createTargetOption,
} from "../flags.js";

export const command: CommandDefinition<[string, string], Omit<PullOptions, "skill">, PullResult> = {
  details:
    "Files that do not ship, such as evals/, are kept. Overwriting unpublished changes requires confirmation or --force.",
  examples: [
    ["skillkit pull tea", "the latest version, into the skill's directory"],
    ["skillkit pull tea production --to ../review", "a copy to read"],
  ],
  arguments: [
    createSkillArgument(),
    new Argument("[version]", "A version such as v3, a version id, or an environment").default("latest"),
  ],
  options: [
    new Option("--to <dir>", "Write to this directory instead of the skill's own"),
    new Option("--force", "Overwrite unpublished changes"),
    createDryRunOption(),
    createTargetByEnvironmentOption(),
    createTargetOption(),
  ],
  shutdownMessage: "leaving one complete version in the directory",

  run: ({ args: [skill, version], flags, context }) => pullSkill(context, { ...flags, skill, version }),
  show({ skill, version, path, files, dryRun }, { terminal }) {
    const subject = `${skill} ${formatVersionLabel(version)}`;
    if (files.length === 0) terminal.printStep("Unchanged", `${path} already holds ${subject}`, "dim");
    else terminal.printStep(dryRun ? "Would pull" : "Pulled", `${subject} into ${path}`);
    for (const file of files) terminal.printStep(file.change, file.path, "dim");
  },
};
