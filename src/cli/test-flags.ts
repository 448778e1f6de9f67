import { InvalidArgumentError, Option } from "commander";
import {
  createConcurrencyOption,
  createEnvironmentOption,
  createIntegerParser,
  createMaxCostOption,
  createModelUrlOption,
  createRepeatableOption,
  createTargetOption,
  createTimeoutOption,
} from "./flags.js";

export interface TestFlags {
  target?: string;
  modelUrl?: string;
  env?: string;
  version?: string;
  case?: string[];
  set?: string;
  tag?: string[];
  changed?: boolean;
  triggers?: boolean;
  ablate?: boolean;
  failed?: boolean;
  bail?: boolean;
  regrade?: string | boolean;
  scriptsOnly?: boolean;
  scriptsOn?: "local" | "target";
  prompt?: string;
  file?: string[];
  shard?: { index: number; count: number };
  model?: string[];
  toolVersion?: string[];
  against?: string;
  repeat?: number;
  together?: boolean;
  maxCost?: number;
  timeout?: number;
  concurrency?: number;
  batch?: boolean;
  record?: boolean;
  replay?: boolean;
  dryRun?: boolean;
  allowSkip?: boolean;
  open?: boolean;
  html?: string;
  junit?: string;
}

const OPTIONS_BY_HEADING: Record<string, Option[]> = {
  "What to run:": [
    createEnvironmentOption("Test this environment's pins instead of the skill directories"),
    new Option("--version <version>", "Test this version instead of the skill's directory").conflicts("env"),
    createRepeatableOption("--case <name>", "Only this case; * matches any text"),
    createRepeatableOption("--tag <tag>", "Only the cases with this tag"),
    new Option("--set <name>", "The skills of this set; with --together, mount just that set"),
    new Option("--changed", "Only skills whose current content and cases have not passed yet; if none, exit 0"),
    new Option("--failed", "Only the cases that did not pass when they last ran; if none, exit 0"),
    new Option("--triggers", "Only the trigger cases, as a table of queries with recall and false fires"),
    new Option("--scripts-only", "Skip the prompt cases and the judge"),
    new Option("--scripts-on <location>", "Where script cases run; the target's container costs a few tokens").choices([
      "local",
      "target",
    ]),
    new Option("--prompt <text>", "Run this prompt instead of the cases, with live output").conflicts([
      "case",
      "tag",
      "failed",
      "regrade",
      "scriptsOnly",
      "shard",
      "record",
      "replay",
      "batch",
    ]),
    createRepeatableOption("--file <path>", "An input file for --prompt"),
    new Option("--shard <i/n>", "Only the i-th of n shards of the cases").argParser(parseShard),
  ],
  "Compare:": [
    new Option(
      "--against <baseline>",
      "A version, an environment, git:REF, ./directory, run:last, or none for no skill",
    ),
    new Option("--repeat <n>", "Run each case n times, overriding its own repeat").argParser(
      createIntegerParser(1, 100),
    ),
    new Option(
      "--ablate",
      "Remove each section and file of one skill in turn, and report which removals the cases detect",
    ),
    new Option("--together", "Mount all the project's skills, and show which one each prompt triggers"),
    createRepeatableOption("--model <id>", "The model that answers"),
    createRepeatableOption("--tool-version <version>", "The code execution tool's version"),
  ],
  "Cost and speed:": [
    new Option("--dry-run", "List what would run, without sending requests"),
    createMaxCostOption(),
    new Option("--bail", "Start no more runs after a failure or an error").conflicts("batch"),
    createTimeoutOption(),
    createConcurrencyOption(),
    new Option("--batch", "Use the Message Batches API, at half price; run it again to resume").conflicts("replay"),
    new Option("--record", "Save the prompt runs as recordings next to the cases").conflicts("replay"),
    new Option("--replay", "Grade the recordings again, with no API key"),
    new Option(
      "--regrade [run]",
      "Grade a stored run again, by default the last; only the judge costs tokens",
    ).conflicts(["record", "replay"]),
  ],
  "Options:": [
    new Option("--open", "Show the HTML report in your browser").conflicts("dryRun"),
    new Option("--html <file>", "Also write the HTML report to this file"),
    new Option("--junit <file>", "Write a JUnit report"),
    new Option("--allow-skip", "In CI, do not fail for skipped cases"),
    createTargetOption(),
    createModelUrlOption(),
  ],
};

export const TEST_OPTIONS = Object.entries(OPTIONS_BY_HEADING).flatMap(([heading, options]) =>
  options.map((option) => option.helpGroup(heading)),
);

function parseShard(value: string): TestFlags["shard"] {
  const [index = 0, count = 0] = /^\d+\/\d+$/.test(value) ? value.split("/").map(Number) : [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError("Expected i/n with 1 <= i <= n, such as 1/4.");
}
