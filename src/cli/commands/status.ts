import { Option } from "commander";
import { getStatus, type StatusOptions, type StatusResult } from "../../operations/status.js";
import type { CommandDefinition } from "../command.js";
import type { FormatFlag } from "../flags.js";
import { createFormatOption, createPinEnvironmentOption, createSkillsArgument, createTargetOption } from "../flags.js";
import { formatDeliveryStatus, formatDeliveryStatusMarkdown } from "../views/delivery-status.js";
import { formatPartStatus, formatPartStatusMarkdown } from "../views/part-status.js";
import { formatPluginStatus, formatPluginStatusMarkdown } from "../views/plugin-status.js";
import { formatStatus, formatStatusMarkdown } from "../views/status.js";

export const command: CommandDefinition<[string[]], StatusOptions & FormatFlag, StatusResult> = {
  details: "Writes no files.",
  examples: [
    ["skillkit status", "what is published, pinned and changed"],
    ["skillkit status --check", "fail unless everything is current"],
    ["skillkit status --offline --format markdown", "a pull-request comment, with no key"],
  ],
  arguments: [createSkillsArgument("all skills in the project or the lockfile")],
  options: [
    createPinEnvironmentOption("The environment expected to pin each skill's current content"),
    new Option("--check", "Exit 1 unless every skill, generated file, agent and plugin is current"),
    new Option("--offline", "Compare the skill directories only with the lockfile"),
    createFormatOption(),
    createTargetOption(),
  ],
  checkFailureCodes: ["not-current", "marketplace-unpinned"],
  run: ({ args: [skills], flags, context }) => getStatus(context, { ...flags, skills }),
  show(result, { flags, terminal }) {
    const formatters =
      flags.format === "markdown"
        ? [formatStatusMarkdown, formatPartStatusMarkdown, formatPluginStatusMarkdown, formatDeliveryStatusMarkdown]
        : [formatStatus, formatPartStatus, formatPluginStatus, formatDeliveryStatus];
    for (const format of formatters) terminal.printLines(format(result, terminal.target?.flag));
    terminal.printError(result.error);
  },
};
