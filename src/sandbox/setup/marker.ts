import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import * as v from "valibot";
import type { ProcessEnv } from "../../base/context.js";
import { SkillkitError } from "../../base/error.js";
import { readJsonFile } from "../../base/json.js";
import { replaceFile } from "../../base/replace-file.js";
import type { SetupKind } from "./recipe.js";

const MARKER_VERSION = 1;
const MAX_MARKER_BYTES = 100_000;

const MarkerSchema = v.object({
  version: v.literal(MARKER_VERSION),
  /** The recipe digest at the time of the setup. */
  recipe: v.string(),
  /** The environment's directory, or the image's name. */
  location: v.pipe(v.string(), v.regex(/^[^-]/)),
  /** The base image. */
  base: v.optional(v.string()),
  /** The pip names of the libraries that conda-forge could not provide for the platform. */
  omittedLibraries: v.optional(v.array(v.string()), []),
});

/** Records a completed setup. The marker file is written last and atomically, so an installation without a marker is treated as not set up. */
export type SetupMarker = Omit<v.InferOutput<typeof MarkerSchema>, "version">;

export function getSandboxCacheDirectory(processEnv: ProcessEnv, platform = process.platform): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA, HOME, USERPROFILE } = processEnv;
  const home = (platform === "win32" ? USERPROFILE : HOME) || homedir();
  const defaultCacheDirectory =
    platform === "win32"
      ? LOCALAPPDATA || join(home, "AppData", "Local")
      : join(home, platform === "darwin" ? "Library/Caches" : ".cache");
  return join(
    XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : defaultCacheDirectory,
    "skillkit",
    "sandbox",
  );
}

/** Returns undefined if the marker is invalid or its environment no longer exists. A new setup replaces such a marker. */
export function readMarker(cacheRoot: string, kind: SetupKind): SetupMarker | undefined {
  const marker = readMarkerFile(MarkerSchema, cacheRoot, kind);
  if (marker === undefined || kind !== "bubblewrap") return marker;
  // An environment works only at the path where it was created, so moving the cache invalidates it.
  return dirname(marker.location) === cacheRoot && existsSync(marker.location) ? marker : undefined;
}

export function writeMarker(cacheRoot: string, kind: SetupKind, marker: SetupMarker): void {
  replaceFile(getMarkerPath(cacheRoot, kind), `${JSON.stringify({ version: MARKER_VERSION, ...marker }, null, 2)}\n`);
}

/** Throws if a newer skillkit wrote the marker, because running setup would delete the installation that the newer skillkit uses. */
export function assertMarkerVersionSupported(cacheRoot: string, kind: SetupKind): void {
  const version = readMarkerFile(v.object({ version: v.number() }), cacheRoot, kind)?.version ?? 0;
  if (version <= MARKER_VERSION) return;
  throw new SkillkitError(
    "setup-failed",
    `cannot set up the sandbox: a newer skillkit version has already set one up in ${cacheRoot}`,
    {
      help: "upgrade skillkit-cli, or remove that directory",
    },
  );
}

function readMarkerFile<Schema extends v.GenericSchema>(schema: Schema, cacheRoot: string, kind: SetupKind) {
  const file = getMarkerPath(cacheRoot, kind);
  if (!existsSync(file)) return undefined;
  try {
    return readJsonFile(schema, { file, code: "setup-failed", cwd: cacheRoot }, MAX_MARKER_BYTES);
  } catch (error) {
    if (error instanceof SkillkitError) return undefined;
    throw error;
  }
}

function getMarkerPath(cacheRoot: string, kind: SetupKind): string {
  return join(cacheRoot, `${kind}.json`);
}
