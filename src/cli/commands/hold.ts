import { Argument, Option } from "commander";
import { formatVersionLabel } from "../../lockfile/entry.js";
import type { HoldOptions, HoldResult } from "../../operations/move-pins.js";
import { setHolds } from "../../operations/move-pins.js";
import { describeDecision } from "../../release/pins/change.js";
import type { CommandDefinition } from "../command.js";
import { createDryRunOption, createMessageOption, createPinEnvironmentOption, createTargetOption } from "../flags.js";
import { printCommitHint } from "../views/pin-changes.js";
export const command: CommandDefinition<[string[]], Omit<HoldOptions, "skills">, HoldResult> = {
  details: "`publish --pin` and `promote` skip a held pin until --off removes the hold. Needs no API key.",
  examples: [
    ['skillkit hold tea -m "Frozen for the audit"', "keep tea at its current version in production"],
    ["skillkit hold tea --off", "let releases move it again"],
  ],
  arguments: [new Argument("<skills...>", "Names, paths or globs; also set:NAME and plugin:NAME")],
  options: [
    createPinEnvironmentOption("The environment"),
    new Option("--off", "Remove the holds"),
    createMessageOption(),
    createDryRunOption(),
    createTargetOption(),
  ],

  run: ({ args: [skills], flags, context }) => setHolds(context, { ...flags, skills }),

  show({ holds, dryRun }, { terminal }) {
    for (const { skill, env, outcome, version, hold: existingHold } of holds) {
      const subject = `${skill} ${env} ${version ? `at ${formatVersionLabel(version)}` : "with no pin"}`;
      if (outcome === "held") terminal.printStep(dryRun ? "Would hold" : "Held", subject);
      else if (outcome === "lifted")
        terminal.printStep(dryRun ? "Would lift" : "Lifted", `the hold on ${skill} in ${env}`);
      else
        terminal.printStep(
          "Unchanged",
          `${subject}, ${existingHold ? `held ${describeDecision(existingHold)}` : "not held"}`,
          "dim",
        );
    }
    if (!dryRun && holds.some(({ outcome }) => outcome !== "unchanged"))
      printCommitHint(terminal, "other checkouts read the holds from it");
  },
};
