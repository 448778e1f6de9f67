import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { SkillkitError } from "../../base/error.js";
import { hint, type SuggestedCommand } from "../../base/hint.js";
import { splitConflictSides } from "../../base/merge-conflict.js";
import { toDisplayPath } from "../../base/paths.js";
import { toSkillkitError } from "../../base/system-error.js";
import { createFileError } from "../../base/user-file.js";
import { parseBuiltIn } from "../../lockfile/parts.js";
import { assertFitsOneRequest } from "../../release/pins/pinned.js";
import { findSetMembers, resolveModulePins } from "../module-pins.js";
import { type ModuleSource, readModuleSources, readPinFile, recordModuleSource, writePinFile } from "../pin-file.js";
import { listCommittedPins, wasPinned } from "../pin-history.js";
import { detectPinsFormat, type ParsedModule, parsePinModule } from "../pin-module-parser.js";
import { createPinsCommand, formatHeader, type Pins, renderPins } from "../pin-modules.js";
import { createAmbiguousSourceError } from "./infer-source.js";
import { inferModuleSources, listMembers, matchSkillIds } from "./module-source.js";
import { type GeneratedFile, isInScope, type SyncScope } from "./scope.js";

/**
 * A compiler copies a module's header into these files. They are not rewritten, because the next build replaces them.
 */
const COMPILER_OUTPUT = /\.([cm]?js|d\.[cm]?ts)$/;

/**
 * Returns the existing files that the `PINS_RECORD` in `directory` lists. An empty module can be found only this way.
 */
export function listRecordedModules(directory: string, cwd: string): string[] {
  const names = [...readModuleSources(directory, cwd).keys()].filter((name) => name === basename(name));
  return names.map((name) => join(directory, name)).filter((file) => existsSync(file));
}

/** Rewrites the module `file` if it follows the pins in `scope` and differs from them. */
export async function syncModule(scope: SyncScope, file: string): Promise<GeneratedFile[]> {
  const { session, dryRun } = scope;
  const { cwd } = session.project;
  const recordedSource = readModuleSources(dirname(file), cwd).get(basename(file));
  const texts = splitConflictSides(readPinFile(file, cwd));
  const format = detectPinsFormat(texts[0]) ?? recordedSource?.format;
  if (format === undefined) return [];
  const parsedModule = parsePinModule(texts[0], format);
  const sides = [parsedModule, ...texts.slice(1).map((text) => parsePinModule(text, format))];
  if (parsedModule.header && !parsedModule.isPristine && COMPILER_OUTPUT.test(file)) return [];
  const sources = recordedSource?.format === format ? [recordedSource] : inferModuleSources(scope, file, parsedModule);
  const source = sources.find((candidate) => isInScope(scope, dirname(file), candidate));
  if (!source) return [];

  const path = toDisplayPath(file, cwd);
  const options = { ...source, skills: source.skills?.filter((member) => !parseBuiltIn(member)) };
  const command = createPinsCommand(options, "--out", path);
  const result: GeneratedFile = { kind: "module", path, env: source.env, change: "updated", command };
  try {
    const pins = resolveModulePins(session, source.env, getMembers(scope, source, parsedModule));
    if (sides.length === 1 && isDeepStrictEqual(listEntries(parsedModule.pins), listEntries(pins))) return [];
    if (sources.length > 1) throw createAmbiguousSourceError(path, sources);
    for (const side of sides) await assertUnedited(scope, { file, source, command }, side);
    if (format === "json") assertFitsOneRequest(pins.length);
    if (dryRun) return [result];
    // The record is written first, because an empty module cannot be traced to its source.
    recordModuleSource(file, source, pins, cwd);
    writePinFile(file, `${renderPins(format, pins, formatHeader(source, parsedModule.header?.target))}\n`);
    return [result];
  } catch (error) {
    return [{ ...result, error: toSkillkitError(error, cwd) }];
  }
}

/** Returns the members to generate. A set that was never released keeps the module's current members. */
function getMembers({ session }: SyncScope, source: ModuleSource, { pins }: ParsedModule) {
  const { env, set, skills } = source;
  if (set === undefined) return skills;
  const lockfile = session.readLockfile();
  return findSetMembers(lockfile, env, set) ?? listMembers(pins, lockfile);
}

function listEntries(pins: Pins): string[] {
  return pins.map(([, { type, skill_id, version }]) => `${type} ${skill_id} ${version}`).sort();
}

/** Throws if the module has content that skillkit does not generate, or a version that its environment never pinned. */
async function assertUnedited(
  { session, previousLockfile }: SyncScope,
  { file, source: { env }, command }: { file: string; source: ModuleSource; command: SuggestedCommand },
  { isPristine, pins }: ParsedModule,
): Promise<void> {
  const createError = (reason: string): SkillkitError =>
    createFileError(
      { file, code: "local-changes", cwd: session.project.cwd },
      `cannot be rewritten, because ${reason}`,
      {
        help: hint`undo the edit or move the file, then run ${command}`,
      },
    );
  if (!isPristine) throw createError("it has been edited since it was generated");
  const knownIds = [previousLockfile, session.readLockfile()].flatMap((lockfile) =>
    [...matchSkillIds(pins, lockfile)].flatMap(([name, ids]) =>
      ids.filter((id) => wasPinned(lockfile.skills.get(name), env, id)),
    ),
  );
  const unknownPins = pins.filter(([, { type, version }]) => type === "custom" && !knownIds.includes(version));
  if (unknownPins.length === 0) return;
  // A pruned version, or one from a reverted commit, is only in the lockfile's git history.
  const committedIds = await listCommittedPins(session.target.lockfile, env);
  const editedPin = unknownPins.find(([, { version }]) => !committedIds.has(version));
  if (editedPin) throw createError(`it has the version ${editedPin[1].version}, which ${env} never pinned`);
}
