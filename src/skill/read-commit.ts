import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix, relative } from "node:path";
import { listCachedTree, readCachedBlobs } from "../base/git-cache.js";
import type { TreeFile } from "../base/git-tree.js";
import { toPosix } from "../base/paths.js";
import { IGNORE_FILE, SKILL_FILE } from "../project/names.js";
import { readSkillDirectory } from "../project/skill-directory.js";
import type { SelectionContext } from "./bundle/exclusions.js";
import { findUnsafePathError } from "./bundle/portable.js";
import { writeFiles } from "./bundle/write.js";
import { readSkill } from "./read.js";
import { Skill } from "./skill.js";

type ExportedFile = TreeFile & { content: Buffer };

/** Reads the skill in `dir` at `commit`. Returns undefined if git cannot provide it. */
export function readSkillFromCommit(
  project: SelectionContext,
  commit: string,
  dir: string,
): Promise<Skill<undefined> | undefined> {
  const skillPath = toPosix(relative(project.root, dir)) || ".";
  return readFromCommit(project, commit, [skillPath], (temporaryProject, exportedPaths) => {
    if (!exportedPaths.some((path) => path.endsWith(SKILL_FILE))) return undefined;
    const skillFile = join(temporaryProject.root, skillPath, SKILL_FILE);
    const { name, selection } = readSkill(temporaryProject, readSkillDirectory(skillFile, temporaryProject));
    const files = selection.files.map(({ path, size, executable, read }) => {
      const content = read();
      return { path, size, executable, read: () => content };
    });
    return new Skill({ name, directory: undefined, selection: { ...selection, files } });
  });
}

/**
 * Exports `paths` (relative to the project root) from `commit` to a temporary project and calls `readExport` on it, so
 * that symlinks and `.skillignore` behave as in a checkout. Returns undefined if git cannot provide the files.
 */
export async function readFromCommit<Value>(
  project: SelectionContext,
  commit: string,
  paths: string[],
  readExport: (temporaryProject: SelectionContext, exportedPaths: string[]) => Value,
): Promise<Value | undefined> {
  const tree = await listCachedTree(project.root, commit);
  const exportedFiles = tree && (await readRequiredFiles(project.root, tree, paths));
  if (!exportedFiles) return undefined;
  const exportedPaths = exportedFiles.map(({ path }) => path);
  if (findUnsafePathError(exportedPaths)) return undefined;

  const root = realpathSync(mkdtempSync(join(tmpdir(), "skillkit-commit-")));
  try {
    writeExportedFiles(root, exportedFiles);
    return readExport({ root, cwd: root }, exportedPaths);
  } catch (error) {
    // Some platforms cannot create symlinks, or reject certain file names.
    if (error instanceof Error && "syscall" in error) return undefined;
    throw error;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/** Reads the files of `tree` under `paths`, every `.skillignore`, and, transitively, the targets of their symlinks. */
async function readRequiredFiles(
  root: string,
  tree: readonly TreeFile[],
  paths: string[],
): Promise<ExportedFile[] | undefined> {
  const isUnder = (directory: string, path: string) => directory === "." || `${path}/`.startsWith(`${directory}/`);
  const exportedFiles = new Map<string, ExportedFile>();
  for (let pendingPaths = paths; pendingPaths.length > 0; ) {
    const requiredFiles = tree.filter(({ path }) => {
      const isNeeded =
        posix.basename(path) === IGNORE_FILE ||
        pendingPaths.some((pendingPath) => isUnder(pendingPath, path) || isUnder(path, pendingPath));
      return isNeeded && !exportedFiles.has(path);
    });
    const contents = await readCachedBlobs(root, requiredFiles);
    if (!contents) return undefined;
    const files = requiredFiles.map((file, index) => ({ ...file, content: contents[index] ?? Buffer.of() }));
    for (const file of files) exportedFiles.set(file.path, file);
    pendingPaths = files
      .filter(({ kind }) => kind === "link")
      .map(({ path, content }) => posix.join(posix.dirname(path), content.toString()).replace(/\/$/, ""));
  }
  return [...exportedFiles.values()];
}

/** Nothing is written through a symlink, because `findUnsafePathError` rejects a path that is both a file and a directory. */
function writeExportedFiles(root: string, exportedFiles: ExportedFile[]): void {
  const files = exportedFiles.filter(({ kind }) => kind !== "link");
  writeFiles(
    root,
    files.map(({ path, content, kind }) => ({ path, content, executable: kind === "executable" })),
  );
  for (const { path, content } of exportedFiles.filter(({ kind }) => kind === "link")) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    symlinkSync(content.toString(), join(root, path));
  }
}
