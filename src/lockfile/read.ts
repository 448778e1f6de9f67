import { SkillkitError } from "../base/error.js";
import { parseJson } from "../base/json.js";
import { compareText, existsNoFollow, toDisplayPath } from "../base/paths.js";
import { type DataSource, validateData } from "../base/schema.js";
import { computePosition, decodeFileText, readFileBytes } from "../base/text.js";
import { joinEntries } from "./git-skills.js";
import { listEntries, PART_SCHEMAS, parsePartName } from "./parts.js";
import { importRuntimeSets } from "./runtime-sets.js";
import { createEmptyLockfile, type Lockfile, LockfileDocument, type SkillEntry } from "./schema.js";

const code = "lockfile-invalid";
const MAX_LOCKFILE_BYTES = 100_000_000;
const RESTORE_HELP = "correct it, or restore it from git; do not delete it, because its ids cannot be regenerated";
const MERGE_HELP = "run `skillkit lock merge`";

export const CONFLICT_MARKER = /^(<{7}|={7}|>{7})/m;

/** Most commands read the lockfile more than once, and decoding and validating a large one is slow. */
let decodeCache: { bytes: Buffer; text: string } | undefined;
let parseCache: { text: string; lockfile: Lockfile; hasUniqueVersions?: boolean } | undefined;

/** Returns an empty lockfile if `file` does not exist. */
export function readLockfile(file: string, cwd: string): Lockfile {
  return parseLockfileOrEmpty(readTextIfPresent(file, cwd), file, cwd);
}

export function readTextIfPresent(file: string, cwd: string): string | undefined {
  return existsNoFollow(file) ? readLockfileText(file, cwd) : undefined;
}

/** Parses `text`, the content of `file`. The entries are shared with the cache, so callers must not mutate them. */
export function parseLockfileOrEmpty(text: string | undefined, file: string, cwd: string): Lockfile {
  return text === undefined ? createEmptyLockfile() : parseConflictFreeLockfile(text, file, cwd);
}

export function cloneLockfile(lockfile: Lockfile): Lockfile {
  return { ...lockfile, parts: new Map(lockfile.parts), skills: new Map(lockfile.skills) };
}

/** Caches `lockfile` as the parse result of `text`, which was just formatted from it. */
export function cacheLockfile(text: string, lockfile: Lockfile): void {
  const sortByName = (entries: Lockfile["skills"]) => new Map([...entries].sort(([a], [b]) => compareText(a, b)));
  parseCache = {
    text,
    lockfile: { ...lockfile, parts: sortByName(lockfile.parts), skills: sortByName(lockfile.skills) },
  };
}

/** Throws `lockfile-conflict` for an unfinished merge: conflict markers, or a duplicate version number or id. */
function parseConflictFreeLockfile(text: string, file: string, cwd: string): Lockfile {
  if (parseCache?.hasUniqueVersions && parseCache.text === text) return cloneLockfile(parseCache.lockfile);
  let lockfile: Lockfile;
  try {
    lockfile = parseLockfile(text, file, cwd);
  } catch (error) {
    // Valid JSON cannot contain a conflict marker, so `text` is searched only after a failure.
    const markerOffset = text.search(CONFLICT_MARKER);
    if (markerOffset === -1) throw error;
    throw new SkillkitError("lockfile-conflict", `${toDisplayPath(file, cwd)} has git conflict markers`, {
      help: MERGE_HELP,
      location: { file, ...computePosition(text, markerOffset) },
    });
  }
  for (const [name, { versions }] of listEntries(lockfile)) {
    const isDistinct = (key: "number" | "id") =>
      new Set(versions.map((version) => version[key])).size === versions.length;
    if (isDistinct("number") && isDistinct("id")) continue;
    throw new SkillkitError(
      "lockfile-conflict",
      `${toDisplayPath(file, cwd)} has a duplicate version number or id for ${name}`,
      {
        help: MERGE_HELP,
        location: { file },
      },
    );
  }
  if (parseCache) parseCache.hasUniqueVersions = true;
  return lockfile;
}

export function readLockfileText(file: string, cwd: string): string {
  const source = { file, code, cwd } as const;
  const bytes = readFileBytes(source, MAX_LOCKFILE_BYTES);
  if (!decodeCache?.bytes.equals(bytes)) decodeCache = { bytes, text: decodeFileText(source, bytes) };
  return decodeCache.text;
}

export function parseLockfile(text: string, file: string, cwd: string): Lockfile {
  if (parseCache?.text === text) return cloneLockfile(parseCache.lockfile);
  const { data, source } = parseJson(text, { file, code, cwd, help: RESTORE_HELP });
  const {
    lockfileVersion: _,
    workspaceId,
    sets = {},
    pluginsRecorded,
    parts: storedParts = {},
    plugins,
    agents,
    skills,
    gitSkills,
    ...unknownFields
  } = validateData(LockfileDocument, data, source);
  validatePartValues(storedParts, source);
  const entries = { skills: joinEntries(skills, gitSkills), parts: new Map(Object.entries(storedParts)) };
  const parts = importRuntimeSets(entries, sets);
  parseCache = { text, lockfile: { workspaceId, plugins, agents, pluginsRecorded, ...entries, parts, unknownFields } };
  return cloneLockfile(parseCache.lockfile);
}

function validatePartValues(parts: Record<string, SkillEntry>, source: DataSource): void {
  for (const [part, { versions }] of Object.entries(parts)) {
    const kind = parsePartName(part)?.kind;
    if (kind === undefined) continue;
    for (const [index, { value }] of versions.entries()) {
      validateData(PART_SCHEMAS[kind], value, source, ["parts", part, "versions", index, "value"]);
    }
  }
}
