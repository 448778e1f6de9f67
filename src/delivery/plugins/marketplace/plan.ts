import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ErrorCode } from "../../../base/error-codes.js";
import { fileError } from "../../../base/user-file.js";
import { PACK_RECORD } from "../../../project/names.js";
import type { BundleFile } from "../../../skill/bundle/bundle.js";
import { contentHash } from "../../../skill/bundle/digest.js";
import { reasonByName } from "../../../skill/bundle/exclusions.js";
import type { FolderState } from "./observe.js";
import type { PackRecord } from "./record.js";

export interface PackChange {
  path: string;
  /** `foreign` is a file that pack did not write, and leaves alone. */
  change: "added" | "changed" | "removed" | "foreign";
}

/** What brings one folder of a marketplace up to date. Its paths start from that folder. */
export interface FolderPlan {
  folder: string;
  /** What is stale. Line ends do not count, since a checkout may have changed them. */
  changes: PackChange[];
  write: BundleFile[];
  remove: string[];
  /** The record while the files are replaced; undefined if there is nothing to do. */
  during: PackRecord | undefined;
  /** The record afterwards; undefined for a plugin that goes. */
  after: PackRecord | undefined;
}

export interface PlanOptions {
  out: string;
  cwd: string;
  marketplace: string;
  /** Replace our files even if they have been edited, or were packed under another marketplace's name. */
  force?: boolean;
  /** The plan is only reported, so nothing that stands in its way is refused. */
  check?: boolean;
}

/** `wanted` is undefined for a plugin that is no longer in the config. */
export function planFolder(
  folder: string,
  wanted: readonly BundleFile[] | undefined,
  state: FolderState,
  options: PlanOptions,
): FolderPlan {
  const { files: present, record, temporary } = state;
  const hashes = new Map(wanted?.map(({ path, content }) => [path, contentHash(content)]));
  const ours = [...present].filter(([path]) => recordedHashes(state, path).length > 0);
  const gone = ours.map(([path]) => path).filter((path) => !hashes.has(path));
  const foreign = [...present.keys()].filter((path) => !hashes.has(path) && recordedHashes(state, path).length === 0);
  if (!options.check) refuseLosses(folder, hashes, state, options);

  const changes: PackChange[] = [];
  const write: BundleFile[] = [];
  for (const file of wanted ?? []) {
    const { path, content, executable } = file;
    const found = present.get(path);
    const isStale = !found || found.hash !== hashes.get(path) || found.executable === !executable;
    if (isStale) changes.push({ path, change: found ? "changed" : "added" });
    if (isStale || !found.content.equals(content)) write.push(file);
  }
  for (const path of gone) changes.push({ path, change: "removed" });

  const { marketplace } = options;
  const next: PackRecord = { packVersion: 1, marketplace, folder, files: Object.fromEntries(hashes) };
  const after = wanted && next;
  if (changes.length === 0 && !isDeepStrictEqual(record, after)) {
    changes.push({ path: PACK_RECORD, change: !after ? "removed" : record ? "changed" : "added" });
  }
  const hasWork = changes.length + write.length + temporary.length > 0;
  const replaces = Object.fromEntries(ours.map(([path, { hash }]) => [path, hash]));
  for (const path of wanted ? foreign.filter((one) => !isLitter(one)) : []) changes.push({ path, change: "foreign" });
  return {
    folder,
    changes,
    write,
    remove: [...gone, ...temporary],
    during: hasWork ? { ...next, replaces } : undefined,
    after,
  };
}

/** Refuses a plan that would overwrite or remove anything but what pack wrote. */
function refuseLosses(folder: string, wanted: ReadonlyMap<string, string>, state: FolderState, options: PlanOptions) {
  const { out, cwd, marketplace, force } = options;
  const refuse = (path: string, code: ErrorCode, problem: string, remedy: string) =>
    fileError({ file: join(out, folder, path), code, cwd }, problem, { help: `nothing was changed; ${remedy}` });
  const { record, files } = state;
  if (record && record.marketplace !== marketplace && !force) {
    const remedy = "pack elsewhere with --out, or pass --force if the marketplace was renamed";
    throw refuse("", "file-exists", `was packed for the marketplace ${record.marketplace}`, remedy);
  }
  for (const [path, { hash }] of files) {
    const recorded = recordedHashes(state, path);
    if (record && (hash === wanted.get(path) || recorded.includes(hash))) continue;
    if (recorded.length > 0) {
      if (force) continue;
      const remedy = "copy your edits to the source, then pass --force";
      throw refuse(path, "local-changes", "has changed since it was packed", remedy);
    }
    // A folder with no record is someone else's as a whole, and may well hold the sources.
    if ((!record && !isLitter(path)) || [...wanted.keys()].some((other) => collide(path, other))) {
      const remedy = "move it away, or pack elsewhere with --out";
      throw refuse(path, "file-exists", "exists, and skillkit did not write it", remedy);
    }
  }
}

function recordedHashes({ record }: FolderState, path: string): string[] {
  return [record?.files, record?.replaces].flatMap((hashes) =>
    hashes && Object.hasOwn(hashes, path) ? (hashes[path] ?? []) : [],
  );
}

/** Whether two files cannot both exist, on a disk that ignores case. */
function collide(a: string, b: string): boolean {
  const [one, other] = [`${a.toLowerCase()}/`, `${b.toLowerCase()}/`];
  return one.startsWith(other) || other.startsWith(one);
}

/** What browsing, editing or running a plugin leaves in it. */
function isLitter(path: string): boolean {
  return reasonByName(path.slice(path.lastIndexOf("/") + 1)) !== undefined;
}
