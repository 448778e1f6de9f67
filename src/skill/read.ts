import { SkillkitError } from "../base/error.js";
import { sum } from "../base/sum.js";
import { createSkillDirectory, type SkillDirectory } from "../project/skill-directory.js";
import type { BundleFile } from "./bundle/bundle.js";
import type { SelectionContext } from "./bundle/exclusions.js";
import { isGitIgnoreReason } from "./bundle/git-exclusions.js";
import { type FileSelection, type SelectedFile, selectFiles } from "./bundle/select.js";
import { type DirectorySkill, Skill } from "./skill.js";

export function readSkill(project: SelectionContext, directory: SkillDirectory): DirectorySkill {
  const selection = selectFiles(project, directory.dir);
  // Reuse the text of SKILL.md that discovery read, because the skill's name was parsed from it.
  const { source } = directory;
  const files = selection.files.map((file) =>
    file.source === directory.file && !(source instanceof SkillkitError) ? replaceContent(file, source.text) : file,
  );
  return new Skill({ name: directory.name, directory, selection: { ...selection, files } });
}

/** Reads the skill again, including its git-ignored files. Returns undefined if git ignores none of its files. */
export function readWithGitIgnored(
  project: SelectionContext,
  { directory, selection }: Pick<DirectorySkill, "directory" | "selection">,
): DirectorySkill | undefined {
  if (!selection.excluded.some(({ reason }) => isGitIgnoreReason(reason))) return undefined;
  return readSkill({ ...project, includesGitIgnored: true }, directory);
}

export function createSkillFromArchive(name: string, files: readonly BundleFile[]): Skill<undefined> {
  const selectedFiles = files.map(({ path, content, executable }) => ({
    path,
    size: content.length,
    executable,
    read: () => content,
  }));
  const selection = replaceFiles({ excluded: [], errors: [] }, selectedFiles);
  return new Skill({ name, directory: undefined, selection, isShipped: true });
}

/** Returns a copy of `skill` with `edits` (new text, by path) applied. Does not write to disk. */
export function applySkillEdits(skill: DirectorySkill, edits: ReadonlyMap<string, string>): DirectorySkill {
  const entryText = edits.get(skill.entryPath);
  const directory = entryText === undefined ? skill.directory : createSkillDirectory(skill.directory.file, entryText);
  const files = skill.selection.files.map((file) => {
    const text = edits.get(file.path);
    return text === undefined ? file : { ...replaceContent(file, text), size: Buffer.byteLength(text) };
  });
  return new Skill({ name: directory.name, directory, selection: replaceFiles(skill.selection, files) });
}

function replaceContent(file: SelectedFile, text: string): SelectedFile {
  return { ...file, read: () => Buffer.from(text) };
}

function replaceFiles(selection: Pick<FileSelection, "excluded" | "errors">, files: SelectedFile[]): FileSelection {
  return { ...selection, files, totalBytes: sum(files.map(({ size }) => size)) };
}
