import { Option } from "commander";
import { formatCount } from "../../base/format.js";
import { PINS_FORMATS } from "../../delivery/pin-modules.js";
import { getPins, type PinsOptions, type PinsResult } from "../../operations/pins.js";
import type { CommandDefinition } from "../command.js";
import { createPinEnvironmentOption, createSkillsArgument, createTargetOption } from "../flags.js";

export const command: CommandDefinition<[string[]], PinsOptions, PinsResult> = {
  details: "Reads the lockfile. Needs no API key.",
  examples: [
    ["skillkit pins", "what production mounts"],
    ["skillkit pins --set finance --out src/skills.ts", "generate a module that does not depend on skillkit"],
    ["skillkit pins --set finance --out src/skills.ts --check", "fail if that module is stale"],
    ["skillkit pins --draft", "your drafts, for an application in development"],
  ],
  arguments: [createSkillsArgument("all skills pinned in the environment")],
  options: [
    createPinEnvironmentOption("The environment"),
    new Option(
      "--format <format>",
      `A JSON array, a generated module, or environment variables (default: "json", or by --out's extension)`,
    ).choices(PINS_FORMATS),
    new Option("--set <name>", "Only the skills of this configured set"),
    new Option("--out <file>", "Write the output to this file"),
    new Option("--check", "Write nothing, and exit 1 if --out is not up to date"),
    new Option("--draft", "Print your drafts at latest instead of the pins; queries the target").conflicts("env"),
    createTargetOption(),
  ],
  checkFailureCodes: ["stale"],

  run: ({ args: [skills], flags, context }) => getPins(context, { ...flags, skills }),
  show({ text, skills, file, error }, { terminal }) {
    if (error) terminal.printError(error);
    else if (!file) terminal.printVerbatim(text ?? JSON.stringify(skills, null, 2));
    else if (file.changed) terminal.printStep("Wrote", `${file.path}  (${formatCount(skills.length, "skill")})`);
    else terminal.printStep("Unchanged", file.path, "dim");
  },
};
