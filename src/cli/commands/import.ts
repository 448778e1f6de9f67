import { Argument, Option } from "commander";
import { formatCount } from "../../base/format.js";
import { type ImportOptions, type ImportResult, importRemoteSkills } from "../../operations/import.js";
import type { CommandDefinition } from "../command.js";
import {
  createDryRunOption,
  createMessageOption,
  createNoVerifyOption,
  createPinEnvironmentOption,
  createTargetOption,
} from "../flags.js";
import { printDelivery } from "../views/delivery.js";
import { printFailures } from "../views/failures.js";
import { printCommitHint, printPinChanges } from "../views/pin-changes.js";

export const command: CommandDefinition<[string[]], ImportOptions, ImportResult> = {
  details: "Records each skill's versions without changing the target. `skillkit pull` downloads the files.",
  examples: [
    ["skillkit import", "the skills in claude-lock.json, or else this project's skills"],
    ["skillkit import --pin", "also pin the live versions in production"],
    ["skillkit import tea", "by name"],
    ["skillkit import skill_01AbC", "by id, if several skills share a name"],
  ],
  arguments: [new Argument("[skills...]", "Names, paths or ids")],
  options: [
    new Option("--all", "Every skill on the target"),
    new Option("--pin", "Also pin the live version: the latest version, unless claude-lock.json names one"),
    createPinEnvironmentOption("The environment to pin in"),
    createMessageOption(),
    createNoVerifyOption(),
    createDryRunOption(),
    createTargetOption(),
  ],
  shutdownMessage: "finishing this skill",
  run({ args: [skills], flags, context, terminal }) {
    terminal.showProgress("   Importing");
    return importRemoteSkills(context, { ...flags, skills });
  },
  show(result, { terminal }) {
    const { results, dryRun } = result;
    for (const { skill, skillId, added, pin, error } of results) {
      const verb = dryRun ? "Would import" : "Imported";
      if (added.length > 0) terminal.printStep(verb, `${skill} ${skillId}  (${formatCount(added.length, "version")})`);
      else if (!error) terminal.printStep("Unchanged", skill, "dim");
      if (pin) printPinChanges(terminal, [pin], dryRun);
    }
    printDelivery(terminal, result);
    const changedCount = dryRun ? 0 : results.filter(({ added, pin }) => added.length > 0 || pin).length;
    if (changedCount > 0) printCommitHint(terminal, "it contains the new ids");
    printFailures(terminal, results, `${formatCount(changedCount, "skill")} recorded in ${terminal.target?.lockfile}.`);
  },
};
