import { Argument, Option } from "commander";
import { isCi } from "../../base/context.js";
import { createSkill, type NewOptions, type NewResult } from "../../operations/new.js";
import { DEFAULT_TEMPLATE, TEMPLATES } from "../../scaffold/built-in-templates.js";
import type { CommandDefinition } from "../command.js";
import { applyStyle } from "../text.js";

export const command: CommandDefinition<[string | undefined], NewOptions & { yes?: boolean }, NewResult> = {
  details: "In a terminal, prompts for missing values. Never overwrites a file.",
  examples: [
    ["skillkit new report-writer", "a procedure with a script, in skills/report-writer/"],
    ["skillkit new house-style --template reference", "reference material that loads on demand"],
    ["skillkit new invoices --template ./templates/team", "start from your own template directory"],
    ["skillkit new --from docs/on-call.md", "turn a prompt or runbook into a skill"],
  ],
  arguments: [new Argument("[name]", "Lowercase letters, digits and hyphens")],
  options: [
    new Option(
      "--template <name>",
      `${Object.keys(TEMPLATES).join(", ")}, or a directory (default: ${DEFAULT_TEMPLATE})`,
    ),
    new Option("--description <text>", "What the skill does, and when to use it"),
    new Option("--from <file>", "Use this Markdown or text file as the instructions").conflicts("template"),
    new Option("-y, --yes", "Use the defaults without prompting"),
  ],
  async run({ args: [name], flags, context, terminal }) {
    const canPrompt = terminal.isInteractive && !flags.yes && !isCi(context.processEnv);
    const questions = canPrompt ? (await import("../new-questions.js")).questions : undefined;
    return createSkill(context, { ...flags, name, questions });
  },
  show({ dir, files, notes }, { terminal }) {
    terminal.printStep("Created", `${dir}/`);
    for (const file of files) terminal.printStep("", applyStyle("dim", `  ${file}`));
    for (const note of notes) terminal.printNote([applyStyle("bold", "note"), `: ${note}`]);
    terminal.print(`Edit ${dir}/SKILL.md, then run \`skillkit lint\` and \`skillkit test\`.`);
  },
};
