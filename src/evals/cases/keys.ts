// Classifies the keys of a case file, for code that runs before schema validation.

export const COMMAND_KEYS = new Set(["run", "check"]);

/** Under these keys, scalars such as `1.10` and `true` are read as their source text. */
export const TEXT_KEYS = new Set([
  ...COMMAND_KEYS,
  "name",
  "description",
  "tags",
  "prompt",
  "contains",
  "excludes",
  "matches",
  "toolVersion",
]);

/** The effective key of every value under one of `USER_DATA_KEYS`. Inside such user data, a key such as `name` has no special meaning. */
export const DATA_KEY = "(data)";
const USER_DATA_KEYS = new Set(["cells", "json", "called", "notCalled"]);
/** Values under these keys are sent to the API as YAML parses them. */
const PASSTHROUGH_KEYS = new Set(["request", "tools"]);

/**
 * Returns the key that determines how a value under `ancestorKeys` is read: `each` inside a table, `DATA_KEY` inside
 * user data, undefined inside a passthrough key, and otherwise the innermost key.
 */
export function getEffectiveKey(ancestorKeys: readonly string[]): string | undefined {
  // A key directly under `files` is a file name, so it has no special meaning even if it is `each` or `json`.
  const outerKey = ancestorKeys.find(
    (key, depth) =>
      (key === "each" || USER_DATA_KEYS.has(key) || PASSTHROUGH_KEYS.has(key)) && ancestorKeys[depth - 1] !== "files",
  );
  if (outerKey === undefined) return ancestorKeys.at(-1) ?? "";
  return USER_DATA_KEYS.has(outerKey) ? DATA_KEY : PASSTHROUGH_KEYS.has(outerKey) ? undefined : outerKey;
}
