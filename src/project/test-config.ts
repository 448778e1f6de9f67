import * as v from "valibot";
import { defineDictionary, defineStrictObject, describeOptional, NonBlankString } from "../base/schema.js";

export const ToolVersion = v.pipe(
  v.string(),
  v.regex(/^(code_execution_)?\d{8}$/, "should look like code_execution_20250825"),
);

export const MAX_CONCURRENCY = 64;

const createIntegerSchema = (min: number, max: number) => {
  const rangeMessage = `should be an integer from ${min} to ${max}`;
  return v.pipe(v.number(), v.integer(rangeMessage), v.minValue(min, rangeMessage), v.maxValue(max, rangeMessage));
};

export const MAX_CASE_FILE_BYTES = 2_000_000;

const FRACTION_MESSAGE = "should be a number above 0 and at most 1, such as 0.8";

const TOOL_RESPONSE_FIELDS = {
  returns: describeOptional(v.unknown(), "What the tool returns: text, or any other value as JSON."),
  error: describeOptional(NonBlankString, "The error message that the tool fails with, instead of `returns`."),
};

/** A stub of one of the application's tools. */
const Tool = defineStrictObject({
  description: describeOptional(v.string(), "The tool description that is sent to the model."),
  input_schema: describeOptional(
    defineDictionary(v.string(), v.unknown()),
    "The JSON Schema of its input. Default: any object.",
  ),
  ...TOOL_RESPONSE_FIELDS,
  when: describeOptional(
    v.array(defineStrictObject({ input: defineDictionary(v.string(), v.unknown()), ...TOOL_RESPONSE_FIELDS })),
    "Conditional responses. The first whose `input` is a subset of the call's input is used.",
  ),
});
export type Tool = v.InferOutput<typeof Tool>;

const ToolName = v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/, "should be up to 64 letters, digits, _ and -"));

/** Settings allowed in the config, in a case file's `defaults` and in a case. The most specific takes precedence. */
export const RUN_SETTINGS = {
  model: describeOptional(NonBlankString, "The model that answers prompts."),
  toolVersion: describeOptional(ToolVersion, "The version of the code execution tool."),
  system: describeOptional(v.string(), "The system prompt."),
  skills: describeOptional(
    v.array(NonBlankString),
    "Additional skills to mount: project skills (name, or name@version) or Anthropic's skills (anthropic:xlsx).",
  ),
  request: describeOptional(
    defineDictionary(v.string(), v.unknown()),
    "Additional fields for the Messages request, such as tools.",
  ),
  betas: describeOptional(
    v.array(v.pipe(v.string(), v.regex(/^[\w.-]+$/, "is not a valid beta name"))),
    "API betas to enable.",
  ),
  maxTokens: describeOptional(createIntegerSchema(1, 1_000_000), "The request's max_tokens."),
  timeout: describeOptional(createIntegerSchema(1, 86_400), "The timeout of one run, in seconds."),
  maxContinuations: describeOptional(
    createIntegerSchema(0, 100),
    "The maximum number of times that a paused turn is continued.",
  ),
  judgeModel: describeOptional(NonBlankString, "The model that grades judge statements."),
  tools: describeOptional(
    defineDictionary(ToolName, Tool),
    "Stubs of the application's tools, by name, with fixed responses.",
  ),
  repeat: describeOptional(createIntegerSchema(1, 100), "The number of runs of each prompt case."),
  passRate: describeOptional(
    v.pipe(v.number(FRACTION_MESSAGE), v.gtValue(0, FRACTION_MESSAGE), v.maxValue(1, FRACTION_MESSAGE)),
    "The fraction of a prompt case's runs that must pass. Default: all of them.",
  ),
};

export const RunSettings = defineStrictObject(RUN_SETTINGS);
export type RunSettings = v.InferOutput<typeof RunSettings>;

const Dollars = v.pipe(v.number(), v.minValue(0, "should not be negative"));

const MAX_COST_MESSAGE = "should be a number of US dollars above 0, such as 25";

const Price = defineStrictObject({
  input: Dollars,
  output: Dollars,
  cacheWrite: v.optional(Dollars),
  cacheWrite1h: v.optional(Dollars),
  cacheRead: v.optional(Dollars),
});

export const TestConfig = defineStrictObject({
  ...RUN_SETTINGS,
  concurrency: describeOptional(createIntegerSchema(1, MAX_CONCURRENCY), "The maximum number of concurrent runs."),
  maxCost: describeOptional(
    v.pipe(v.number(MAX_COST_MESSAGE), v.gtValue(0, MAX_COST_MESSAGE)),
    "The maximum token cost of one command, in US dollars. Default: 10.",
  ),
  scriptModel: describeOptional(
    NonBlankString,
    "The model that runs script cases under --scripts-on target. Default: the cheapest.",
  ),
  prices: describeOptional(defineDictionary(v.string(), Price), "US dollars per million tokens, by model."),
});
