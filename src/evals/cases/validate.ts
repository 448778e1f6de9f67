import { createDataError, type DataSource, type KeyPath } from "../../base/schema.js";
import { suggestAlternatives } from "../../base/suggest.js";
import { isReservedToolName } from "../../platform/models.js";
import type { Tool } from "../../project/test-config.js";
import { RUN_SETTINGS, type RunSettings } from "../../project/test-config.js";
import { type Expectations, listChecks } from "../grading/checks/catalog.js";
import { normalizeCalls } from "../grading/checks/expected-call.js";
import type { ParsedCase } from "./case.js";
import type { CaseDefinition } from "./schema.js";

const SCRIPT_SETTINGS = ["skills", "timeout"];
const JUDGE_SETTINGS = ["judgeModel", "request"];

/** Errors for a key used in the wrong kind of case. `prompt` is the error for a prompt-only key, and `script` for a script-only key. */
const WRONG_KIND_ERRORS: Record<"prompt" | "script", [message: string, help: string]> = {
  prompt: ["needs a model, and a script case has none", "remove it, or make this a prompt case"],
  script: ["is for script cases", "a prompt case can run many commands, so use the `ran` or `files` check instead"],
};

const MAP_KEYS: [path: string[], example: string][] = [
  [["expect"], "expect: { text: { contains: [Total] } }"],
  [["expect", "text"], "text: { contains: [Total] }"],
  [["expect", "files"], "files: { report.md: {} }"],
  [["tools"], "tools: { lookup_order: { returns: shipped } }"],
  [["request"], "request: { tools: […] }"],
];

/** Maps each request field that skillkit sets to the setting that controls it. */
const RESERVED_REQUEST_FIELDS = new Map([
  ["model", "model"],
  ["system", "system"],
  ["max_tokens", "maxTokens"],
  ["container", "skills"],
  ["messages", "prompt"],
  ["betas", "betas"],
  ["stream", undefined],
]);

/** Throws if one of `MAP_KEYS` holds a list. A stray `-` turns a map into a list, and the schema would only report the unknown keys 0 and 1. */
export function assertNoListsForMaps(data: unknown, source: DataSource): void {
  if (Array.isArray(data)) throw createDataError(source, [], "is a list", "put `cases:` on a line above it");
  const getList = (parent: unknown, key: string): unknown[] => [Object(parent)[key]].filter(Array.isArray).flat();
  const assertMaps = (container: unknown, keyPath: KeyPath) => {
    for (const [path, example] of MAP_KEYS) {
      const value = path.reduce((parent, key) => Object(parent)[key], container);
      if (Array.isArray(value))
        throw createDataError(source, [...keyPath, ...path], "is a list", `write it like ${example}`);
    }
  };
  for (const [index, rawCase] of getList(data, "cases").entries()) {
    assertMaps(rawCase, ["cases", index]);
    for (const [turnIndex, rawTurn] of getList(rawCase, "turns").entries())
      assertMaps(rawTurn, ["cases", index, "turns", turnIndex]);
  }
}

/** Throws if a schema-valid case has a check that cannot fail or a key that would be ignored. */
export function validateCase({ definition, source, keyPath }: ParsedCase): void {
  const createError = (path: KeyPath, message: string, help: string) =>
    createDataError(source, [...keyPath, ...path], message, help);
  const [form, conflictingForm] = (["prompt", "turns", "run"] as const).filter((key) => definition[key] !== undefined);
  if (form === undefined || conflictingForm !== undefined) {
    const message = form === undefined ? "has neither prompt nor run" : `has both ${form} and ${conflictingForm}`;
    throw createError([], message, "give a prompt for the model, the turns of a conversation, or a command to run");
  }
  if (/\p{Cc}/u.test(definition.name))
    throw createError(["name"], "contains a line break or a control character", "use a single line of text");
  validateSettings(definition, source, keyPath);

  const kind = form === "run" ? "script" : "prompt";
  const allowedSettings = [...SCRIPT_SETTINGS, ...(definition.expect?.judge ? JUDGE_SETTINGS : [])];
  const setting = Object.keys(RUN_SETTINGS).find((key) => key in definition && !allowedSettings.includes(key));
  if (kind === "script" && setting) throw createError([setting], ...WRONG_KIND_ERRORS.prompt);
  const expectations = listExpectationsWithPaths(definition);
  for (const { path, expect } of expectations) {
    for (const { kind: key, check, expected } of listChecks(expect)) {
      if (check.caseKind && check.caseKind !== kind)
        throw createError([...path, key], ...WRONG_KIND_ERRORS[check.caseKind]);
      check.validate?.(expected, (subpath, message, help) => createError([...path, key, ...subpath], message, help));
    }
  }
  const triggers = expectations.filter(({ expect }) => expect.triggered !== undefined);
  const conflictingTrigger = triggers.find(({ expect }) => expect.triggered !== triggers[0]?.expect.triggered);
  if (conflictingTrigger) {
    const help = "`triggered` applies to the entire conversation, so set it once";
    throw createError([...conflictingTrigger.path, "triggered"], "is both true and false in this case", help);
  }
}

/**
 * Throws if `called` or `notCalled` names an undeclared tool, or `notCalled` names an undeclared argument, because a typo
 * would make `notCalled` always pass. Undeclared tool names are allowed if `request.tools` is set.
 */
export function validateToolNames(
  { definition, source, keyPath }: ParsedCase,
  { tools = {}, request }: RunSettings,
): void {
  const toolNames = Object.keys(tools);
  for (const { path, expect } of listExpectationsWithPaths(definition)) {
    for (const key of ["called", "notCalled"] as const) {
      const createError = (message: string, help: string) =>
        createDataError(source, [...keyPath, ...path, key], message, help);
      for (const { name, input } of normalizeCalls(expect[key] ?? [])) {
        if (isReservedToolName(name))
          throw createError("names the code execution tool", "use the `ran` or `notRan` check instead");
        if (request?.tools === undefined && !toolNames.includes(name)) {
          const help = suggestAlternatives(name, toolNames) ?? "declare it under `tools`";
          throw createError(`names ${name}, which is not a tool of this case`, help);
        }
        const declaredArguments = key === "notCalled" ? listToolArguments(tools[name]) : undefined;
        const unknownArgument =
          declaredArguments && Object.keys(input).find((argument) => !declaredArguments.includes(argument));
        if (!unknownArgument) continue;
        const help = suggestAlternatives(unknownArgument, declaredArguments) ?? "add it to the tool's `input_schema`";
        throw createError(`names ${unknownArgument}, which is not an argument of ${name}`, help);
      }
    }
  }
}

/** Returns undefined if the tool's schema allows arbitrary arguments. */
function listToolArguments(tool: Tool | undefined): string[] | undefined {
  const { properties, additionalProperties } = tool?.input_schema ?? {};
  return properties && !additionalProperties ? Object.keys(properties) : undefined;
}

function listExpectationsWithPaths({
  turns = [],
  expect = {},
}: CaseDefinition): { path: KeyPath; expect: Expectations }[] {
  const turnExpectations = turns.map((turn, index) => ({
    path: ["turns", index, "expect"],
    expect: turn.expect ?? {},
  }));
  return [...turnExpectations, { path: ["expect"], expect }];
}

export function validateSettings(
  { request = {}, tools = {} }: RunSettings,
  source: DataSource,
  keyPath: KeyPath,
): void {
  for (const [name, tool] of Object.entries(tools)) validateTool(name, tool, source, [...keyPath, "tools", name]);
  for (const [field, setting] of RESERVED_REQUEST_FIELDS) {
    if (!(field in request)) continue;
    const help = setting ? `set "${setting}" instead` : "remove it";
    throw createDataError(source, [...keyPath, "request", field], "is set by skillkit", help);
  }
  if (request.tools !== undefined && !Array.isArray(request.tools)) {
    throw createDataError(
      source,
      [...keyPath, "request", "tools"],
      "should be a list",
      "its items are sent in addition to the code execution tool",
    );
  }
}

function validateTool(name: string, tool: Tool, source: DataSource, keyPath: KeyPath): void {
  if (isReservedToolName(name))
    throw createDataError(source, keyPath, "is the code execution tool's name", "rename the tool");
  for (const [index, { returns, error }] of [tool, ...(tool.when ?? [])].entries()) {
    if ((returns === undefined) !== (error === undefined)) continue;
    const message = error === undefined ? "has neither returns nor error" : "has both returns and error";
    throw createDataError(
      source,
      index === 0 ? keyPath : [...keyPath, "when", index - 1],
      message,
      "set exactly one of `returns` and `error`",
    );
  }
}
