import { Option } from "commander";
import { type TuneOptions, type TuneResult, tuneDescription } from "../../operations/tune.js";
import type { CommandDefinition } from "../command.js";
import {
  createConcurrencyOption,
  createMaxCostOption,
  createModelUrlOption,
  createRepeatableOption,
  createSkillArgument,
  createTargetOption,
  createTimeoutOption,
  createYesOption,
} from "../flags.js";
import { printFindings } from "../views/findings.js";
import { printTuning } from "../views/tuning.js";

type Flags = Omit<TuneOptions, "skill" | "descriptions"> & { description?: string[] };

export const command: CommandDefinition<[string], Flags, TuneResult> = {
  details:
    "Runs the skill's trigger cases many times, which costs tokens. Shows an estimate first. " +
    "After an interruption, run the same command again to resume.",
  examples: [
    ["skillkit tune tea --dry-run", "estimate the cost"],
    ["skillkit tune tea --max-cost 25 --write", "generate descriptions, and save a better one"],
    ['skillkit tune tea --description "Brews tea. Use when…"', "compare your description with the current one"],
    ["skillkit tune tea --draft-queries", "draft queries to review"],
  ],
  arguments: [createSkillArgument()],
  options: [
    createRepeatableOption("--description <text>", "Compare this description instead of generating candidates"),
    new Option("--write", "Write the best description to SKILL.md, if it is an improvement"),
    new Option("--together", "Mount the project's other skills; reject a description that triggers on their queries"),
    new Option("--draft-queries", "Have a model draft queries for you to review").conflicts(["description", "write"]),
    new Option("--model <id>", "The model that answers queries and proposes descriptions"),
    new Option("--dry-run", "Show the estimated cost, without sending requests"),
    createMaxCostOption(),
    createTimeoutOption(),
    createConcurrencyOption(),
    createYesOption(),
    createTargetOption(),
    createModelUrlOption(),
  ],
  shutdownMessage: "saving the completed runs, and deleting the drafts",
  checkFailureCodes: ["lint-failed"],
  run: ({ args: [skill], flags: { description, ...flags }, context, terminal }) =>
    tuneDescription(context, {
      ...flags,
      skill,
      descriptions: description,
      onProgress: (message) => terminal.showProgress(message),
    }),
  show(result, { terminal }) {
    if (result.findings) printFindings(terminal, result.findings);
    else printTuning(terminal, result);
    terminal.printError(result.error);
  },
};
