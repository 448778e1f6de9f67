import { isDeepStrictEqual } from "node:util";
import * as v from "valibot";
import { defineDictionary } from "../base/schema.js";
import { JsonFields, RelativePath } from "../project/plugin-config.js";
import { Digest } from "./schema.js";

// Every object is loose, so that fields written by a newer skillkit survive a rewrite.

const DirectoryPath = v.union([v.literal("."), RelativePath], "should be a relative path that stays in its directory");

/** Identifies a plugin's non-skill files, and their location in git. */
const PluginFiles = v.looseObject({
  /** Relative to the project root. */
  directory: DirectoryPath,
  /** The paths in `directory` that ship. Absent if all do. */
  include: v.optional(v.array(RelativePath)),
  /** Covers the exact bytes and modes. */
  checksum: Digest,
  /** The first commit to search for the files. A squash or a rebase may have replaced it. */
  commit: v.string(),
  createdAt: v.string(),
});

/** The released state of one plugin, excluding the pins of its skills. */
export const PluginSnapshot = v.looseObject({
  /** The manifest fields that come from the config. They override those of a manifest among `files`. */
  manifest: JsonFields,
  /** The member skills, sorted. A member ships only while it has a pin. */
  skills: v.array(v.string()),
  /** The members that the config lists by name. The plugin is not packed before their first pin. */
  requiredSkills: v.optional(v.array(v.string())),
  /** Each member's directory within the plugin, if it is not `skills/<name>`. */
  skillPaths: v.optional(defineDictionary(v.string(), DirectoryPath)),
  /** Additional fields of the plugin's entry in `marketplace.json`. */
  entry: v.optional(JsonFields),
  files: v.optional(PluginFiles),
});

/** Everything in `marketplace.json` that does not come from a plugin's snapshot. */
export const MarketplaceSnapshot = v.looseObject({
  name: v.string(),
  owner: v.looseObject({ name: v.string() }),
  description: v.optional(v.string()),
  /** The directory of the packed plugins, relative to the marketplace root. Default: `plugins`. */
  directory: v.optional(RelativePath),
  /** Additional top-level fields. */
  manifest: v.optional(JsonFields),
  /** Entries for plugins that skillkit does not build. */
  entries: v.optional(v.array(v.looseObject({ name: v.string() }))),
});

export type PluginFiles = v.InferOutput<typeof PluginFiles>;
export type PluginSnapshot = v.InferOutput<typeof PluginSnapshot>;
export type MarketplaceSnapshot = v.InferOutput<typeof MarketplaceSnapshot>;

/** Whether two snapshots deliver the same plugin. Where the files are stored is not compared. */
export function isSamePluginSnapshot(first: PluginSnapshot | undefined, second: PluginSnapshot | undefined): boolean {
  return first && second ? listPluginSnapshotChanges(first, second).length === 0 : first === second;
}

/** Labels for the differences, such as `files`, `description`, `+tea` and `-jam`. */
export function listPluginSnapshotChanges(
  before: PluginSnapshot | undefined,
  after: PluginSnapshot | undefined,
): string[] {
  const listChangedKeys = (first: Record<string, unknown> = {}, second: Record<string, unknown> = {}) =>
    Object.keys({ ...first, ...second }).filter((key) => !isDeepStrictEqual(first[key], second[key]));
  const getComparedFields = (snapshot: PluginSnapshot | undefined) => ({
    files: snapshot?.files?.checksum,
    entry: snapshot?.entry,
    skillPaths: snapshot?.skillPaths,
    requiredSkills: snapshot?.requiredSkills,
  });
  const skillsBefore = new Set(before?.skills);
  const skillsAfter = new Set(after?.skills);
  const skillChanges = [
    ...[...skillsAfter].filter((name) => !skillsBefore.has(name)).map((name) => `+${name}`),
    ...[...skillsBefore].filter((name) => !skillsAfter.has(name)).map((name) => `-${name}`),
  ];
  const isImpliedBySkills = (key: string) => skillChanges.length > 0 && ["skillPaths", "requiredSkills"].includes(key);
  return [
    ...listChangedKeys(getComparedFields(before), getComparedFields(after)).filter((key) => !isImpliedBySkills(key)),
    ...listChangedKeys(before?.manifest, after?.manifest),
    ...skillChanges,
  ];
}
