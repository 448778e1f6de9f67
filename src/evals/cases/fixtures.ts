import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import picomatch from "picomatch";
import { SkillkitError } from "../../base/error.js";
import { formatBytes, formatNumber } from "../../base/format.js";
import { compareText, isDirectory, isInside, toDisplayPath } from "../../base/paths.js";
import { findClosestMatch } from "../../base/suggest.js";
import { isSecretPath } from "../../project/links.js";
import type { ContainerFile } from "../../sandbox/files.js";
import { computeContentHash } from "../../skill/bundle/digest.js";
import { getExclusionReasonByName } from "../../skill/bundle/exclusions.js";
import type { Fixture } from "./case.js";

const MAX_FIXTURE_BYTES = 100_000_000;
/** The maximum number of files in an input directory, including its subdirectories. */
const MAX_DIRECTORY_FILES = 1000;

export type EntryErrorFactory = (index: number, message: string, help: string) => SkillkitError;
type FileErrorFactory = (message: string, help: string) => SkillkitError;

/** Resolves and hashes input files. Each file is hashed once, however many cases use it. */
export class FixtureResolver {
  private readonly cwd: string;
  private readonly roots: string[] | undefined;
  private readonly cache = new Map<string, Fixture>();

  /** Restricts files to `roots`, because a case file may be untrusted. Omit `roots` for paths from the command line. */
  constructor(cwd: string, roots?: string[]) {
    this.cwd = cwd;
    this.roots = roots?.map((root) => realpathSync(root));
  }

  /** Each of `paths` is a file, a directory or a glob. */
  resolve(base: string, paths: readonly string[], createError: EntryErrorFactory): Fixture[] {
    const byName = new Map<string, Fixture>();
    for (const [index, path] of paths.entries()) {
      const createEntryError: FileErrorFactory = (message, help) => createError(index, message, help);
      for (const file of this.expandPath(base, path.replaceAll("\\", "/"), createEntryError)) {
        const fixture = this.cache.get(file) ?? this.loadFixture(base, file, createEntryError);
        this.cache.set(file, fixture);
        // The same file may be matched twice, for example by a glob and by its directory.
        if ((byName.get(fixture.name) ?? fixture) !== fixture) {
          throw createEntryError(
            `has the duplicate file name ${fixture.name}`,
            "rename one of the files: $INPUT_DIR has no subdirectories",
          );
        }
        byName.set(fixture.name, fixture);
      }
    }
    return [...byName.values()];
  }

  /** Resolves the files in `directory` recursively. Each fixture is named by its path relative to `directory`. */
  resolveDirectory(directory: string, isExcluded: (path: string) => boolean, createError: FileErrorFactory): Fixture[] {
    return this.listFiles(directory, createError, isExcluded).map((path) => {
      const file = join(directory, path);
      const fixture = this.cache.get(file) ?? this.loadFixture(directory, file, createError);
      this.cache.set(file, fixture);
      return { ...fixture, name: path.normalize("NFC") };
    });
  }

  has(file: string): boolean {
    return this.cache.has(file);
  }

  /** Expands a directory or a glob to files. An existing file whose name contains glob characters is taken literally. */
  private expandPath(base: string, path: string, createError: FileErrorFactory): string[] {
    const absolutePath = resolve(base, path);
    const { isGlob, base: globBase, glob } = picomatch.scan(path);
    if (!isDirectory(absolutePath) && (!isGlob || existsSync(absolutePath))) return [absolutePath];
    const [directory, pattern] = isDirectory(absolutePath) ? [absolutePath, "**"] : [resolve(base, globBase), glob];
    const isMatch = picomatch(pattern.normalize("NFC"), { nonegate: true });
    const matchingPaths = (isDirectory(directory) ? this.listFiles(directory, createError) : []).filter(
      (relativePath) => isMatch(relativePath.normalize("NFC")),
    );
    if (matchingPaths.length > 0) return matchingPaths.map((relativePath) => join(directory, relativePath));
    throw createError(
      `names ${path}, which ${isGlob ? "matches" : "contains"} no file`,
      `paths are relative to ${toDisplayPath(base, this.cwd)}/`,
    );
  }

  /** Skips dotfiles and OS or editor artifacts, which differ between checkouts. */
  private listFiles(directory: string, createError: FileErrorFactory, isExcluded = (_: string) => false): string[] {
    const messagePrefix = `names ${toDisplayPath(directory, this.cwd)}/, which`;
    this.assertAllowedPath(realpathSync(directory), messagePrefix, createError);
    const paths: string[] = [];
    const directories = [""];
    for (const subdirectory of directories) {
      for (const entry of readdirSync(join(directory, subdirectory), { withFileTypes: true })) {
        const path = posix.join(subdirectory, entry.name);
        if (entry.name.startsWith(".") || getExclusionReasonByName(entry.name) || isExcluded(path)) continue;
        (entry.isDirectory() ? directories : paths).push(path);
      }
      if (paths.length > MAX_DIRECTORY_FILES)
        throw createError(
          `${messagePrefix} contains over ${formatNumber(MAX_DIRECTORY_FILES)} files`,
          "use fewer files",
        );
    }
    return paths.sort((a, b) => compareText(a.normalize("NFC"), b.normalize("NFC")));
  }

  private assertAllowedPath(realPath: string, messagePrefix: string, createError: FileErrorFactory): void {
    const root = this.roots?.find((directory) => isInside(directory, realPath));
    if (this.roots && !root)
      throw createError(`${messagePrefix} is outside the project`, "copy it into the skill's evals/");
    if (root && isSecretPath(root, realPath)) {
      throw createError(
        `${messagePrefix} may contain secrets`,
        "input files are uploaded; use a file with dummy data and a different name",
      );
    }
  }

  private loadFixture(base: string, file: string, createError: FileErrorFactory): Fixture {
    const messagePrefix = `names ${toDisplayPath(file, this.cwd)}, which`;
    if (!existsSync(file))
      throw createError(`${messagePrefix} does not exist`, getMissingFileHelp(base, file, this.cwd));
    const realPath = realpathSync(file);
    this.assertAllowedPath(realPath, messagePrefix, createError);
    const stats = statSync(realPath);
    if (!stats.isFile())
      throw createError(
        `${messagePrefix} is not a regular file`,
        "a symlink to a directory is followed only if it is listed directly",
      );
    if (stats.size > MAX_FIXTURE_BYTES) {
      throw createError(
        `${messagePrefix} is over the limit of ${formatBytes(MAX_FIXTURE_BYTES)}`,
        "use a smaller sample",
      );
    }
    const name = basename(file).normalize("NFC");
    if (/[<>:"|?*\p{Cc}]/u.test(name))
      throw createError(`${messagePrefix} has a file name that the API rejects`, 'rename it without < > : " | ? *');
    return { name, file: realPath, hash: computeContentHash(readFileSync(realPath)) };
  }
}

/** Returns `preferred`, unless only `alternative` contains all of `paths`. */
export function selectBaseDirectory(
  paths: readonly string[] | null | undefined,
  preferred: string,
  alternative: string,
): string {
  const hasAll = (base: string) => (paths ?? []).every((path) => existsSync(join(base, path.replaceAll("\\", "/"))));
  return !hasAll(preferred) && hasAll(alternative) ? alternative : preferred;
}

/** Throws `file-changed` if `file` no longer matches `hash`. The case digest includes `hash`, so the result would otherwise be recorded for input that was not tested. */
export function readFixture({ name, file, hash }: Fixture): Buffer {
  const content = readFileSync(file);
  if (computeContentHash(content) === hash) return content;
  throw new SkillkitError("file-changed", `the input file ${name} changed during the run`, { help: "run it again" });
}

function getMissingFileHelp(base: string, file: string, cwd: string): string {
  const directory = dirname(file);
  const closestName = isDirectory(directory) ? findClosestMatch(basename(file), readdirSync(directory)) : undefined;
  return closestName
    ? `did you mean ${toDisplayPath(join(directory, closestName), cwd)}?`
    : `paths are relative to ${toDisplayPath(base, cwd)}/`;
}

/** Reads the input files of a case. */
export function readInputs({ fixtures }: { fixtures: readonly Fixture[] }): ContainerFile[] {
  return fixtures.map((fixture) => ({ name: fixture.name, content: readFixture(fixture) }));
}
