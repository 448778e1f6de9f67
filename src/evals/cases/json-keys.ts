import type * as v from "valibot";
import { validateWithCoercion } from "../../base/coerce.js";
import { createDataError, type DataSource, type KeyPath } from "../../base/schema.js";
import { findClosestMatch } from "../../base/suggest.js";

// Authors add custom keys to evals.json. A key that is only a note can be ignored, but a key that may be a check must not be dropped silently.

export type EntrySchema = v.ObjectSchema<v.ObjectEntries, undefined>;

/** Words that indicate metadata. A key such as `schema_version` or `authorNotes` consists only of these. */
const NOTE_WORDS = new Set(
  `author category comment created date description difficulty id kind label level license meta metadata name note
  owner priority purpose rationale reason schema severity slug source tag title type updated version weight why`.split(
    /\s+/,
  ),
);
/** Words allowed before a note word, as in `eval_name`. */
const NOTE_PREFIX_WORDS = new Set(["case", "eval", "format", "last", "scenario", "skill", "spec", "suite", "test"]);

/** A key that matches may be a check, so its string value is not treated as a note. */
const CHECK_LIKE_KEY = /expect|assert|check|trigger|criteri|rubric|must|should|verif|grad(?:er|ing)/i;

/** Aliases of each key. An alias is used only if the standard key is absent. */
const SYNONYMS: Record<string, string[]> = {
  evals: ["cases", "test_cases", "queries"],
  prompt: ["query"],
  query: ["prompt"],
  expected_behavior: ["expected_behaviors", "expected_behaviour", "expected_behaviours"],
};

/** Validates `data` against `schema`. Throws on an unknown key that may be a check, and adds probable notes to `ignoredKeys`. */
export function parseEntry<Schema extends EntrySchema>(
  schema: Schema,
  data: unknown,
  { source, keyPath, ignoredKeys }: { source: DataSource; keyPath: KeyPath; ignoredKeys: Set<string> },
): v.InferOutput<Schema> {
  if (typeof data !== "object" || data === null || Array.isArray(data)) {
    throw createDataError(source, keyPath, "should be an object", "replace the value with an object");
  }
  const knownKeys = Object.keys(schema.entries);
  const entries = new Map(Object.entries(data));
  for (const key of knownKeys.filter((candidate) => !entries.has(candidate))) {
    const synonym = SYNONYMS[key]?.find((candidate) => entries.has(candidate));
    if (synonym === undefined) continue;
    entries.set(key, entries.get(synonym));
    entries.delete(synonym);
  }
  for (const [key, value] of entries) {
    if (knownKeys.includes(key) || isNote(key, value)) continue;
    const closestKey = findClosestMatch(key, knownKeys);
    const isText = typeof value === "string" && !CHECK_LIKE_KEY.test(key);
    // `skills` is ignored although it is a list, because Anthropic's guide uses that key to name the skill under test.
    if (closestKey || !(isText || key === "skills")) {
      const defaultHelp = 'if it is a check, move it to "assertions"; if it is a note, move it to "metadata"';
      throw createDataError(
        source,
        [...keyPath, key],
        "is not a known key",
        closestKey ? `did you mean "${closestKey}"?` : defaultHelp,
      );
    }
    ignoredKeys.add(key);
  }
  return validateWithCoercion(schema, Object.fromEntries(entries), source, keyPath);
}

/** Whether `value` is empty or `key` names metadata, so that the pair cannot be a check. */
export function isNote(key: string, value: unknown): boolean {
  if (value === null || value === "" || (typeof value === "object" && Object.keys(value).length === 0)) return true;
  const words = key
    .split(/[^\p{L}]+|(?<=\p{Ll})(?=\p{Lu})/u)
    .filter(Boolean)
    .map((word) => word.toLowerCase().replace(/ies$/, "y").replace(/s$/, ""));
  return (
    NOTE_WORDS.has(words.at(-1) ?? "") && words.every((word) => NOTE_WORDS.has(word) || NOTE_PREFIX_WORDS.has(word))
  );
}
