import { Option } from "commander";
import type { LogOptions, LogResult } from "../../operations/log.js";
import { getReleaseLog } from "../../operations/log.js";
import type { CommandDefinition } from "../command.js";
import type { FormatFlag } from "../flags.js";
import {
  createEnvironmentOption,
  createFormatOption,
  createIntegerParser,
  createSkillsArgument,
  createTargetOption,
} from "../flags.js";
import { formatLog, formatLogMarkdown } from "../views/log.js";

export const command: CommandDefinition<[string[]], LogOptions & FormatFlag, LogResult> = {
  details: "Reads the lockfiles. Needs no API key.",
  examples: [
    ["skillkit log", "every release, newest first"],
    ["skillkit log tea --env production", "one skill's history"],
    ["skillkit log --base HEAD --format markdown", "uncommitted releases, for a commit message"],
  ],
  arguments: [createSkillsArgument("all skills in the lockfiles")],
  options: [
    createEnvironmentOption("Only this environment"),
    new Option("--base <ref>", "Only releases made since this git commit or branch"),
    new Option("-n, --limit <n>", "At most this many releases").argParser(createIntegerParser(1, 1_000_000)),
    createFormatOption(),
    createTargetOption(),
  ],

  run: ({ args: [skills], flags, context }) => getReleaseLog(context, { ...flags, skills }),

  show({ entries }, { flags, terminal }) {
    if (terminal.json) return;
    if (entries.length === 0) return terminal.printNote("No releases are logged.");
    terminal.printLines(flags.format === "markdown" ? formatLogMarkdown(entries) : formatLog(entries));
  },
};
