import { Argument, Option } from "commander";
import { type RollbackOptions, type RollbackResult, rollBackSkills } from "../../operations/move-pins.js";
import type { CommandDefinition } from "../command.js";
import {
  createDryRunOption,
  createHoldOptions,
  createMessageOption,
  createPinEnvironmentOption,
  createTargetOption,
} from "../flags.js";
import { showRollback } from "../views/pin-changes.js";

export const command: CommandDefinition<[string[]], Omit<RollbackOptions, "skills">, RollbackResult> = {
  details:
    "Rolled-back pins are held, and `publish --pin` and `promote` no longer pin the rolled-back content in any environment. Repeating the command changes nothing.",
  examples: [
    ['skillkit rollback --last -m "Wrong totals"', "undo the latest release to production: pins, sets and plugins"],
    ["skillkit rollback --last --offline", "the same, while the API is down"],
    ["skillkit rollback --release 5f0c9a1e", "undo an earlier release, by its id in the log"],
    ["skillkit rollback tea", "restore one skill's previous version"],
  ],
  arguments: [new Argument("[skills...]", "Names, paths or globs; also set:NAME and plugin:NAME")],
  options: [
    createPinEnvironmentOption("The environment to roll back"),
    new Option("--last", "Undo the entire latest release, unless it is already undone"),
    new Option("--release <id>", "Undo the release that has this id in the log"),
    new Option("--to <version>", "Restore this earlier version from the pin's history"),
    new Option("--offline", "Do not confirm that the version still exists"),
    createMessageOption(),
    ...createHoldOptions("Hold the rolled-back pins, so that publish --pin and promote skip them (default)"),
    createDryRunOption(),
    createTargetOption(),
  ],
  run: ({ args: [skills], flags, context }) => rollBackSkills(context, { ...flags, skills }),
  show: showRollback,
};
