import { Option } from "commander";
import type { PromoteOptions, PromoteResult } from "../../operations/promote.js";
import { promoteSkills } from "../../operations/promote.js";
import type { CommandDefinition } from "../command.js";
import {
  createDryRunOption,
  createEnvironmentOption,
  createMessageOption,
  createNoVerifyOption,
  createSkillsArgument,
  createTargetOption,
} from "../flags.js";
import { isDeliveryError } from "../views/delivery.js";
import { printFailures } from "../views/failures.js";
import { showPinMoves } from "../views/pin-changes.js";
import { printPublished } from "../views/published.js";

export const command: CommandDefinition<[string[]], PromoteOptions, PromoteResult> = {
  details:
    "Either every pin moves or none does. Between targets, uploads the pinned version, regardless of the current content of the skill's directory.",
  examples: [
    ["skillkit promote --from staging --to production", "release all skills pinned in staging"],
    ["skillkit promote tea --from staging --to production", "release one skill"],
  ],
  arguments: [createSkillsArgument("all skills pinned in --from")],
  options: [
    createEnvironmentOption("The source environment", "--from <name>").makeOptionMandatory(),
    createEnvironmentOption("The destination environment", "--to <name>").makeOptionMandatory(),
    new Option("--at <commit>", "Use the pins that --from had in this git commit, such as an approved one"),
    createMessageOption(),
    createNoVerifyOption(),
    createDryRunOption(),
    new Option("--offline", "With --dry-run: use only the lockfiles, with no API key and no verification"),
    createTargetOption(),
  ],
  shutdownMessage: "recording the uploads in progress",

  run: ({ args: [skills], flags, context, terminal }) =>
    promoteSkills(context, {
      ...flags,
      skills,
      onResult: (result) => result.action !== "unchanged" && printPublished(terminal, result, flags.dryRun),
    }),

  show(result, invocation) {
    const { error, results } = result;
    if (error && !isDeliveryError(result))
      printFailures(invocation.terminal, [...results, { error }], "No pin was moved. It is safe to run this again.");
    else showPinMoves(result, invocation);
  },
};
