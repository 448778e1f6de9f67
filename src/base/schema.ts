import * as v from "valibot";
import { SkillkitError } from "./error.js";
import { toDisplayPath } from "./paths.js";
import { suggestAlternatives } from "./suggest.js";
import { describeInvisibleCharacter, type Position } from "./text.js";
import type { UserFile } from "./user-file.js";

export type KeyPath = (string | number)[];

/** The file that data was parsed from. `locate` maps a key path to its position, for error reports. */
export interface DataSource extends UserFile {
  locate(path: KeyPath): Position | undefined;
}

/** An object schema that rejects an unknown key, and suggests the closest key of `entries`. */
export function defineStrictObject<Entries extends v.ObjectEntries>(entries: Entries) {
  return v.strictObject(entries, (issue) =>
    issue.expected === "never"
      ? (suggestAlternatives(String(issue.input), Object.keys(entries)) ?? "remove it")
      : issue.message,
  );
}

/** Like `v.record`, but rejects an array, and does not drop the keys `constructor` and `prototype`, which are valid names. */
export function defineDictionary<Key extends v.GenericSchema<string>, Value extends v.GenericSchema>(
  key: Key,
  value: Value,
) {
  const mapSchema = v.pipe(
    v.custom<object>(
      (input) => typeof input === "object" && input !== null && !Array.isArray(input),
      "should be an object",
    ),
    v.transform((input): unknown => new Map(Object.entries(input))),
    v.map(key, value),
    v.transform((entries) => Object.fromEntries(entries)),
  );
  // The JSON Schema generator stops at a pipe's first transform. The pipe is therefore wrapped in a schema with a
  // `describedBy` property, which holds an equivalent schema for the generator to convert instead.
  const describedBy = v.record(key, value);
  const schema: v.GenericSchema = Object.assign(v.nonOptional(mapSchema), { describedBy });
  return schema as v.GenericSchema<v.InferInput<typeof describedBy>, v.InferOutput<typeof describedBy>>;
}

/** The schema for the version field of a stored format. */
export function defineFormatVersion<const Version extends number>(...versions: Version[]) {
  return v.picklist(versions, ({ input }) =>
    typeof input === "number" ? UNSUPPORTED_VERSION_MESSAGE : `should be the number ${versions.at(-1)}`,
  );
}

const UNSUPPORTED_VERSION_MESSAGE = "is not supported by this version of skillkit";

/** Validates `data` against `schema`, and throws for the first issue. `basePath` is the key path of `data` in the file. */
export function validateData<Schema extends v.GenericSchema>(
  schema: Schema,
  data: unknown,
  source: DataSource,
  basePath: KeyPath = [],
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, data);
  if (result.success) return result.output;
  // Report the root cause: a newer format causes unknown keys, and a misspelled key causes a missing one.
  const versionIssue = result.issues.find(({ message }) => message === UNSUPPORTED_VERSION_MESSAGE);
  const issue = versionIssue ?? result.issues.find(isUnknownKey) ?? result.issues[0];
  const path = [...basePath, ...(issue.path ?? []).map(({ key }) => (typeof key === "number" ? key : String(key)))];
  if (versionIssue)
    throw createDataError(
      source,
      path,
      `${versionIssue.received} ${UNSUPPORTED_VERSION_MESSAGE}`,
      "upgrade skillkit-cli",
    );
  const invisibleCharacter = isUnknownKey(issue) ? describeInvisibleCharacter(String(issue.input)) : undefined;
  if (invisibleCharacter)
    throw createDataError(source, path, `is not a known key: it has ${invisibleCharacter}`, "remove that character");
  if (isUnknownKey(issue)) throw createDataError(source, path, "is not a known key", issue.message);
  if (issue.received === "undefined") throw createDataError(source, path, "is missing", "add it");
  const isDefaultMessage = /^Invalid (type|key)/.test(issue.message);
  const message = isDefaultMessage ? `should be ${formatExpectedType(issue)}, not ${issue.received}` : issue.message;
  throw createDataError(source, path, message, "fix the value at that position");
}

export function createDataError(source: DataSource, path: KeyPath, detail: string, help?: string): SkillkitError {
  const subject = path.map((key, i) => (typeof key === "number" ? `[${key}]` : i === 0 ? key : `.${key}`)).join("");
  const message = `${toDisplayPath(source.file, source.cwd)}: ${subject || "the top level"} ${detail}`;
  return new SkillkitError(source.code, message, { help, location: { file: source.file, ...source.locate(path) } });
}

function isUnknownKey(issue: v.BaseIssue<unknown>): boolean {
  return issue.type === "strict_object" && issue.expected === "never";
}

const TYPE_NAMES: Record<string, string> = {
  string: "a string",
  number: "a number",
  boolean: "true or false",
  Array: "a list",
  Object: "an object",
};

function formatExpectedType(issue: v.BaseIssue<unknown>): string {
  const choices = (issue.expected ?? "").replace(/^\((.*)\)$/, "$1").split(" | ");
  return choices.map((choice) => TYPE_NAMES[choice] ?? choice).join(" or ");
}

/** Makes `schema` optional, and attaches `description` for the JSON Schema. */
export function describeOptional<Schema extends v.GenericSchema>(schema: Schema, description: string) {
  return v.optional(v.pipe(schema, v.description(description)));
}

export const NonBlankString = v.pipe(v.string(), v.regex(/\S/, "is empty"));
