import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import type { SkillkitError } from "../../base/error.js";
import { formatNumber } from "../../base/format.js";
import { isInside } from "../../base/paths.js";
import { sum } from "../../base/sum.js";
import { toSkillkitError } from "../../base/system-error.js";
import { CLAUDE_DIRECTORY, MARKETPLACE_FILE } from "../../platform/plugin-layout.js";
import { readInstallEntries } from "../../project/install-record.js";
import { INSTALL_RECORD, PACK_RECORD } from "../../project/names.js";
import { comparePaths } from "./digest.js";
import { createExclusions, type Exclusions, type SelectionContext } from "./exclusions.js";

export const MAX_BUNDLE_FILES = 10_000;
const MAX_DIRECTORY_DEPTH = 32;

export interface SelectedFile {
  /** Relative to the skill directory, in NFC, with `/` separators. */
  path: string;
  /** The absolute path, if the file is on disk. */
  source?: string;
  read(): Buffer;
  size: number;
  executable: boolean;
}

export interface ExcludedPath {
  /** A directory path ends in `/`. */
  path: string;
  reason: string;
}

/** A path that is not excluded but cannot be bundled. */
interface SelectionError {
  kind: "symlink" | "unreadable" | "limit";
  path: string;
  message: string;
}

/** The included and excluded paths of a skill, determined without reading the content of its files. */
export interface FileSelection {
  files: SelectedFile[];
  excluded: ExcludedPath[];
  errors: SelectionError[];
  totalBytes: number;
  /** The error that prevented listing the files at all. */
  fatalError?: SkillkitError;
}

/** `extraExclusions` narrows the selection further. Unlike the built-in exclusions, it does not apply to link targets. */
export function selectFiles(project: SelectionContext, skillDir: string, extraExclusions?: Exclusions): FileSelection {
  try {
    return walkDirectory(project, skillDir, extraExclusions);
  } catch (error) {
    return { files: [], excluded: [], errors: [], totalBytes: 0, fatalError: toSkillkitError(error, project.cwd) };
  }
}

function walkDirectory(project: SelectionContext, skillDir: string, extraExclusions?: Exclusions): FileSelection {
  const walker = new DirectoryWalker(project, skillDir, extraExclusions);
  walker.visitDirectory("", skillDir, ["."]);
  const { files, excluded, errors } = walker;
  for (const list of [files, excluded, errors]) list.sort((a, b) => comparePaths(a.path, b.path));
  return { files, excluded, errors, totalBytes: sum(files.map(({ size }) => size)) };
}

/**
 * Whether `pack` wrote the entry `name` of the directory `prefix`, which contains a pack record. True for every entry,
 * except in `.claude-plugin/`, where `pack` writes only its record and the marketplace file.
 */
function isPackOutput(prefix: string, name: string): boolean {
  return !prefix.endsWith(`${CLAUDE_DIRECTORY}/`) || name === PACK_RECORD || name === MARKETPLACE_FILE;
}

class DirectoryWalker {
  readonly files: SelectedFile[] = [];
  readonly excluded: ExcludedPath[] = [];
  readonly errors: SelectionError[] = [];
  private readonly project: SelectionContext;
  private readonly skillDir: string;
  private cachedRealSkillDir?: string;
  private readonly listings = new Map<string, Dirent[]>();
  private readonly exclusions: Exclusions;
  private readonly extraExclusions: Exclusions | undefined;
  // Counts directories as well as files, because symlinks to directories can multiply entries without adding a file.
  private visitedCount = 0;

  constructor(project: SelectionContext, skillDir: string, extraExclusions?: Exclusions) {
    this.extraExclusions = extraExclusions;
    this.project = project;
    this.skillDir = skillDir;
    this.exclusions = createExclusions(project, skillDir, this.listings);
  }

  /** Resolved lazily: only symlinks need it, and most skills have none. */
  private get realSkillDir(): string {
    this.cachedRealSkillDir ??= realpathSync(this.skillDir);
    return this.cachedRealSkillDir;
  }

  /**
   * `prefix` is the skill-relative path of `directory`. `ancestors` are the real paths of the directories from the skill
   * directory down to `directory`. Each is absolute, or relative to the skill directory.
   */
  visitDirectory(prefix: string, directory: string, ancestors: string[]): void {
    const entries = readdirSync(directory, { withFileTypes: true });
    this.listings.set(prefix, entries);
    const installRecord = entries.some(({ name }) => name === INSTALL_RECORD)
      ? readInstallEntries(directory, this.project.cwd)
      : undefined;
    const hasPackRecord = prefix !== "" && entries.some(({ name }) => name === PACK_RECORD);
    for (const entry of entries) {
      if (this.visitedCount > MAX_BUNDLE_FILES) return;
      const path = prefix + entry.name.normalize("NFC");
      if (installRecord?.has(entry.name) || entry.name === INSTALL_RECORD) {
        this.excluded.push({ path: entry.isFile() ? path : `${path}/`, reason: "written by skillkit install" });
        continue;
      }
      if (hasPackRecord && isPackOutput(prefix, entry.name)) {
        this.excluded.push({ path: entry.isFile() ? path : `${path}/`, reason: "written by skillkit pack" });
        continue;
      }
      try {
        const selectionError = this.visitEntry(entry, path, `${directory}${sep}${entry.name}`, ancestors);
        if (selectionError) this.errors.push(selectionError);
      } catch (error) {
        const skillkitError = toSkillkitError(error, this.project.cwd);
        // The selection cannot be determined without the patterns of `.skillignore`.
        if (skillkitError.code === "skillignore-invalid") throw skillkitError;
        this.errors.push({ kind: "unreadable", path, message: skillkitError.message });
      }
    }
  }

  private visitEntry(entry: Dirent, path: string, source: string, ancestors: string[]): SelectionError | undefined {
    const createError = (kind: SelectionError["kind"], detail: string) => ({
      kind,
      path,
      message: `${path} ${detail}`,
    });

    const stats = entry.isSymbolicLink() && !existsSync(source) ? undefined : statSync(source);
    const isDirectory = stats?.isDirectory() ?? false;
    const isVirtualEnv = isDirectory && existsSync(`${source}${sep}pyvenv.cfg`);
    const reason = isVirtualEnv
      ? "a Python virtual environment"
      : (this.extraExclusions?.(path, isDirectory) ?? this.exclusions(path, isDirectory));
    if (reason) {
      this.excluded.push({ path: isDirectory ? `${path}/` : path, reason });
      return undefined;
    }

    if (++this.visitedCount > MAX_BUNDLE_FILES) {
      return createError("limit", `exceeds the limit of ${formatNumber(MAX_BUNDLE_FILES)} files and directories`);
    }
    if (!stats) return createError("symlink", "is a dangling or circular symlink");
    const realPath = entry.isSymbolicLink() ? realpathSync(source) : `${ancestors.at(-1)}${sep}${entry.name}`;
    const invalidTarget = entry.isSymbolicLink()
      ? this.describeInvalidLinkTarget(realPath, isDirectory, ancestors)
      : undefined;
    if (invalidTarget) return createError("symlink", `is a symlink to ${invalidTarget}`);
    if (!isDirectory && !stats.isFile())
      return createError("unreadable", "is a pipe, socket or device, not a regular file");
    if (isDirectory && ancestors.length > MAX_DIRECTORY_DEPTH) {
      return createError("limit", `is over ${MAX_DIRECTORY_DEPTH} directories deep`);
    }

    if (isDirectory) this.visitDirectory(`${path}/`, source, [...ancestors, realPath]);
    else
      this.files.push({
        path,
        source,
        read: () => readFileSync(source),
        size: stats.size,
        executable: (stats.mode & 0o111) !== 0,
      });
    return undefined;
  }

  private describeInvalidLinkTarget(realPath: string, isDirectory: boolean, ancestors: string[]): string | undefined {
    if (ancestors.some((ancestor) => isInside(realPath, resolve(this.realSkillDir, ancestor))))
      return "a directory that contains it";
    const baseDirectory = [this.realSkillDir, this.project.root].find((directory) => isInside(directory, realPath));
    if (baseDirectory === undefined) return "a path outside the project";
    const reason = this.getTargetExclusionReason(
      baseDirectory,
      relative(baseDirectory, realPath).split(sep),
      isDirectory,
    );
    return reason && `an excluded path (${reason})`;
  }

  /** A symlink must not add a file, such as `.env`, that is excluded at its real location. */
  private getTargetExclusionReason(
    baseDirectory: string,
    segments: string[],
    isDirectory: boolean,
  ): string | undefined {
    const exclusions =
      baseDirectory === this.realSkillDir ? this.exclusions : createExclusions(this.project, baseDirectory);
    return segments
      .map((_, i) => exclusions(segments.slice(0, i + 1).join("/"), isDirectory || i < segments.length - 1))
      .find(Boolean);
  }
}
