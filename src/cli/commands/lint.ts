import { Option } from "commander";
import { SkillkitError } from "../../base/error.js";
import { type FixedFile, type LintOptions, type LintResult, lintSkills } from "../../operations/lint.js";
import { SURFACES } from "../../platform/surfaces.js";
import type { CommandDefinition } from "../command.js";
import { createIntegerParser, createSkillsArgument } from "../flags.js";
import { printFixes } from "../views/fixes.js";
import { LINT_FORMATS, type LintFormat, printLintReport } from "../views/lint-report.js";

export const command: CommandDefinition<[string[]], LintOptions & { format: LintFormat }, LintResult> = {
  details: "Exits with 1 if there is an error. `skillkit rules` explains each rule.",
  examples: [
    ["skillkit lint", "check every skill of the project"],
    ["skillkit lint --fix --dry-run", "show the automatic fixes"],
    ["skillkit lint --surface claude-code", "check against Claude Code's keys and limits"],
    ["skillkit lint --strict --format github", "annotate a pull request, and fail on warnings"],
    ["skillkit lint --write-baseline", "accept the current findings, and fail only on new ones"],
  ],
  arguments: [createSkillsArgument()],
  options: [
    new Option("--fix", "Apply the safe automatic fixes"),
    new Option("--dry-run", "With --fix: show the diff, without changing any file"),
    new Option(
      "--surface <name>",
      "Where the skills will run; by default, every surface that a skill ships to",
    ).choices(SURFACES),
    new Option("--format <name>", "The output format").choices(LINT_FORMATS).default("full"),
    new Option("--strict", "Fail on warnings too"),
    new Option("--max-warnings <number>", "Fail on more warnings than this").argParser(
      createIntegerParser(0, 1_000_000),
    ),
    new Option("--quiet", "Show only errors"),
    new Option("--write-baseline", "Record the current findings, so that only new ones are reported"),
  ],
  requestsJson: ({ format }) => format === "json",
  checkFailureCodes: ["lint-failed"],
  run({ args: [skills], flags, context, terminal }) {
    const { format, dryRun = false } = flags;
    if (terminal.json && format !== "full" && format !== "json") {
      throw new SkillkitError("usage", `--json cannot be combined with --format ${format}`, {
        help: "pass only one of them",
      });
    }
    const onFix = (fixedFile: FixedFile) => printFixes(terminal, fixedFile, { dryRun, useStderr: format === "sarif" });
    return lintSkills(context, { ...flags, skills, onFix });
  },
  async show(result, { flags: { format }, context, terminal }) {
    if (!terminal.json && format !== "json") await printLintReport(terminal, context, format, result);
  },
};
