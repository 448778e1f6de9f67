import { basename, dirname } from "node:path";
import { SkillkitError } from "../base/error.js";
import { runGit } from "../base/git.js";
import { toDisplayPath } from "../base/paths.js";
import { replaceFile } from "../base/replace-file.js";
import type { Project } from "../project/project.js";
import { withLockfileLock } from "./editor.js";
import { formatLockfile } from "./format.js";
import { type MergeResult, mergeLockfiles } from "./merge.js";
import type { MergeSide, Sides } from "./merge-pins.js";
import { CONFLICT_MARKER, parseLockfile, readLockfileText } from "./read.js";
import type { Lockfile } from "./schema.js";

export interface ResolveOptions {
  /** The side that wins conflicts. If it is undefined, a conflict is an error. */
  prefer?: MergeSide;
  dryRun?: boolean;
}

/** Merges the two sides of a conflicted lockfile. Returns undefined if `file` needs no change. */
export function resolveConflict(
  project: Project,
  file: string,
  options: ResolveOptions,
): Promise<MergeResult | undefined> {
  const { cwd } = project;
  const mergeAndWrite = async () => {
    const text = readLockfileText(file, cwd);
    const hasMarkers = CONFLICT_MARKER.test(text);
    // A file with no markers is merged with itself, which renumbers any duplicate version numbers from a manual merge.
    const sides = hasMarkers
      ? await readSides(file, text, cwd)
      : { ours: parseLockfile(text, file, cwd), theirs: parseLockfile(text, file, cwd) };
    assertSameWorkspace(file, sides, cwd);
    const merged = mergeLockfiles(sides, options.prefer ?? "ours");
    if (merged.conflicts.length > 0 && !options.prefer) {
      throw new SkillkitError(
        "merge-conflict",
        `${toDisplayPath(file, cwd)} has conflicts that cannot be merged automatically: ${merged.conflicts.join("; ")}`,
        {
          help: "nothing was written; pass --ours or --theirs to resolve these conflicts with that side; everything else is still merged",
        },
      );
    }
    const mergedText = formatLockfile(merged.lockfile);
    if (!hasMarkers && mergedText === formatLockfile(sides.ours)) return undefined;
    if (!options.dryRun) replaceFile(file, mergedText);
    return merged;
  };
  return options.dryRun ? mergeAndWrite() : withLockfileLock(project, file, {}, mergeAndWrite);
}

/**
 * Prefers the sections between the conflict markers, which contain any manual edits. Falls back to git's index stages.
 */
async function readSides(file: string, text: string, cwd: string): Promise<Sides<Lockfile>> {
  const markerSides = splitAtMarkers(file, text, cwd);
  const readSide = async (markerText: string | undefined, stage: number) =>
    tryParse(markerText, file, cwd) ??
    tryParse(await runGit(dirname(file), "show", `:${stage}:./${basename(file)}`), file, cwd);
  return {
    ours: (await readSide(markerSides.ours, 2)) ?? parseLockfile(markerSides.ours, file, cwd),
    theirs: (await readSide(markerSides.theirs, 3)) ?? parseLockfile(markerSides.theirs, file, cwd),
    base: await readSide(markerSides.base, 1),
  };
}

type Section = keyof Sides<string> | "all";

const NEXT_SECTION: Record<Section, Record<string, Section>> = {
  all: { "<": "ours" },
  ours: { "|": "base", "=": "theirs" },
  base: { "=": "theirs" },
  theirs: { ">": "all" },
};

/** Lines of the other sides become blank lines, so that parse errors have the line numbers of the original file. */
function splitAtMarkers(file: string, text: string, cwd: string): Sides<string> {
  const sides = { ours: "", theirs: "", base: "" };
  const createMarkerError = (line?: number) =>
    new SkillkitError("lockfile-invalid", `${toDisplayPath(file, cwd)} has a missing or misplaced conflict marker`, {
      help: `\`git checkout --conflict=merge ${toDisplayPath(file, cwd)}\` restores the markers`,
      location: { file, line },
    });
  let section: Section = "all";
  for (const [index, line] of text.split("\n").entries()) {
    const marker = /^([<|=>])\1{6}/.exec(line)?.[1];
    const nextSection: Section | undefined = marker === undefined ? section : NEXT_SECTION[section][marker];
    if (nextSection === undefined) throw createMarkerError(index + 1);
    section = nextSection;
    for (const side of ["ours", "theirs", "base"] as const) {
      sides[side] += marker === undefined && (section === "all" || section === side) ? `${line}\n` : "\n";
    }
  }
  if (section !== "all") throw createMarkerError();
  return /^\|{7}/m.test(text) ? sides : { ...sides, base: undefined };
}

function tryParse(text: string | undefined, file: string, cwd: string): Lockfile | undefined {
  try {
    return text === undefined ? undefined : parseLockfile(text, file, cwd);
  } catch {
    return undefined;
  }
}

function assertSameWorkspace(file: string, { ours, theirs }: Sides<Lockfile>, cwd: string): void {
  if (!ours.workspaceId || !theirs.workspaceId || ours.workspaceId === theirs.workspaceId) return;
  const message = `the two sides of ${toDisplayPath(file, cwd)} are for different workspaces: ${ours.workspaceId} and ${theirs.workspaceId}`;
  throw new SkillkitError("merge-conflict", message, {
    help: "keep one side unchanged, and move the other to the lockfile of a separate target",
  });
}
