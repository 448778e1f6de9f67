import { Argument, InvalidArgumentError, Option } from "commander";
import { DEFAULT_ENVIRONMENT, validateEnvironmentName } from "../project/names.js";
import { MAX_CONCURRENCY } from "../project/test-config.js";

// The arguments and flags that several commands share.

export interface FormatFlag {
  format: "text" | "markdown";
}

export const createSkillsArgument = (defaultDescription = "all skills in the project") =>
  new Argument("[skills...]", `Names, paths or globs; by default, ${defaultDescription}`);

export const createSkillArgument = () => new Argument("<skill>", "A skill's name or path");

// This option has no Commander default, because the operation must know whether the flag was passed. The operation applies
// `SKILLKIT_TARGET` and the default target itself.
export const createTargetOption = () =>
  new Option("--target <name>", "anthropic, local, or a target in the config (env: SKILLKIT_TARGET)");

export const createDryRunOption = () => new Option("--dry-run", "Show the changes without making them");

export const createMessageOption = () => new Option("-m, --message <text>", "The reason to record in the release log");
/** `--hold` must come first: otherwise Commander defaults `hold` to true, instead of undefined, when neither flag is passed. */
export const createHoldOptions = (holdDescription: string) => [
  new Option("--hold", holdDescription),
  new Option("--no-hold", "Let the next publish --pin or promote move the pin again"),
];
export const createNoVerifyOption = () =>
  new Option("--no-verify", "Pin without verifying the cases. This is logged, and never overrides requireTests");
export const createFormatOption = () =>
  new Option("--format <format>", "The output format").choices(["text", "markdown"]).default("text");
export const createYesOption = () => new Option("-y, --yes", "Do not ask for confirmation");

export function createEnvironmentOption(description: string, flags = "--env <name>"): Option {
  return new Option(flags, description).argParser(validateEnvironmentName);
}

/** `--env` for a command that defaults to production. */
export function createPinEnvironmentOption(description: string): Option {
  return createEnvironmentOption(`${description} (default: "${DEFAULT_ENVIRONMENT}")`);
}

/** `--env` for a command that uses it only to select a target. */
export const createTargetByEnvironmentOption = () =>
  createEnvironmentOption("Use the target configured for this environment");

export function createIntegerParser(min: number, max: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw new InvalidArgumentError(`Expected an integer from ${min} to ${max}.`);
  };
}

export function createRepeatableOption(flags: string, description: string): Option {
  return new Option(flags, `${description} (repeatable)`).argParser((value, previousValues: string[] = []) => [
    ...previousValues,
    value,
  ]);
}

export const createModelUrlOption = () =>
  new Option(
    "--model-url <url>",
    "A Messages API server to answer prompts on the local target (env: SKILLKIT_MODEL_URL)",
  );

// The flags of the commands that run cases.

export const createMaxCostOption = () =>
  new Option(
    "--max-cost <usd>",
    "Start no more runs after spending this many US dollars: 10 by default, or none for no limit",
  ).argParser(parseDollars);
export const createTimeoutOption = () =>
  new Option("--timeout <seconds>", "The time limit of each run").argParser(createIntegerParser(1, 86_400));
export const createConcurrencyOption = () =>
  new Option("--concurrency <n>", "The maximum number of concurrent runs (default: 4)").argParser(
    createIntegerParser(1, MAX_CONCURRENCY),
  );

function parseDollars(value: string): number {
  if (value === "none") return Number.POSITIVE_INFINITY;
  if (/^\$?\d*\.?\d+$/.test(value) && /[1-9]/.test(value)) return Number(value.replace("$", ""));
  throw new InvalidArgumentError("Expected a positive amount in US dollars, such as 2.50, or none.");
}
