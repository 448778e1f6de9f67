import { join } from "node:path";
import * as v from "valibot";
import { parseJson } from "../../base/json.js";
import { compareText, existsNoFollow } from "../../base/paths.js";
import { replaceFile } from "../../base/replace-file.js";
import { defineDictionary, defineFormatVersion, defineStrictObject, validateData } from "../../base/schema.js";
import { computePosition, readTextFile } from "../../base/text.js";
import { createFileError, type UserFile } from "../../base/user-file.js";
import { assertSafeLinks } from "../../project/links.js";
import { BASELINE_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";

const EntrySchema = defineStrictObject({
  file: v.string(),
  rule: v.string(),
  id: v.string(),
  count: v.optional(v.pipe(v.number(), v.integer("should be an integer"), v.minValue(1, "should be 1 or more")), 1),
});

const BaselineFileSchema = defineStrictObject({
  baselineVersion: defineFormatVersion(1),
  skills: defineDictionary(v.string(), v.array(EntrySchema)),
});

export type BaselineEntry = v.InferOutput<typeof EntrySchema>;

/** Keyed by the skill's directory, relative to the project root. */
export type BaselineEntries = ReadonlyMap<string, readonly BaselineEntry[]>;

const MAX_BYTES = 20_000_000;

// Cached because `watch` reads the file once for each skill that it lints.
let cache: { text: string; entries: BaselineEntries } | undefined;

/** Returns undefined if there is no baseline file. With `dropConflict`, a file with conflict markers is read as empty. */
export function readBaseline(project: Project, { dropConflict = false } = {}): BaselineEntries | undefined {
  const source = getBaselineFile(project);
  if (!existsNoFollow(source.file)) return undefined;
  assertSafeLinks(source, [project.root]);
  const text = readTextFile(source, MAX_BYTES);
  if (cache?.text === text) return cache.entries;
  const markerIndex = text.search(/^(?:<{7}|={7}|>{7})/m);
  if (markerIndex !== -1) {
    if (dropConflict) return new Map();
    const help = "run `skillkit lint --write-baseline` without skill arguments to regenerate it from the merged skills";
    throw createFileError(source, "has git conflict markers", { help, ...computePosition(text, markerIndex) });
  }
  const json = parseJson(text, source);
  cache = { text, entries: new Map(Object.entries(validateData(BaselineFileSchema, json.data, json.source).skills)) };
  return cache.entries;
}

/** Writes one sorted block per skill and one line per entry, so that git can merge changes to different skills. */
export function writeBaseline(project: Project, skills: BaselineEntries): void {
  const blocks = [...skills]
    .filter(([, entries]) => entries.length > 0)
    .sort(([a], [b]) => compareText(a, b))
    .map(
      ([skill, entries]) => `\n    ${JSON.stringify(skill)}: [\n${entries.map(formatEntry).sort().join(",\n")}\n    ]`,
    );
  replaceFile(getBaselineFile(project).file, `{\n  "baselineVersion": 1,\n  "skills": {${blocks.join(",")}\n  }\n}\n`);
}

export function getBaselineFile({ root, cwd }: Project): UserFile {
  return { file: join(root, BASELINE_FILE), code: "baseline-invalid", cwd };
}

function formatEntry({ file, rule, id, count }: BaselineEntry): string {
  return `      { "file": ${JSON.stringify(file)}, "rule": ${JSON.stringify(rule)}, "id": ${JSON.stringify(id)}, "count": ${count} }`;
}
