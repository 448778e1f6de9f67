import { basename, join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { formatBytes } from "../base/format.js";
import { hint, suggestCommand } from "../base/hint.js";
import { memoize } from "../base/memoize.js";
import { MAX_BUNDLE_BYTES } from "../platform/api-limits.js";
import { SKILL_FILE } from "../project/names.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { type Bundle, toShippedFile } from "./bundle/bundle.js";
import { computeDigest } from "./bundle/digest.js";
import type { FileSelection, SelectedFile } from "./bundle/select.js";

export interface SkillInit<Directory> {
  name: string;
  /** Undefined for a skill that was read from a commit or an archive. */
  directory: Directory;
  selection: FileSelection;
  /** The files are already in their shipped form, and are not normalized again. */
  isShipped?: boolean;
}

/**
 * A skill from a directory, a commit or an archive. Each file is read lazily and only once, so linting, hashing, testing
 * and packing all see the same bytes, even if the file changes on disk.
 */
export class Skill<Directory extends SkillDirectory | undefined = SkillDirectory | undefined> {
  readonly name: string;
  readonly directory: Directory;
  readonly selection: FileSelection;
  private readonly isShipped: boolean;

  constructor({ name, directory, selection, isShipped = false }: SkillInit<Directory>) {
    this.name = name;
    this.directory = directory;
    this.selection = { ...selection, files: selection.files.map((file) => ({ ...file, read: memoize(file.read) })) };
    this.isShipped = isShipped;
  }

  /** The name of SKILL.md, in its actual letter case. */
  get entryPath(): string {
    return this.directory ? basename(this.directory.file) : SKILL_FILE;
  }

  /** Throws if a file that is not excluded cannot be bundled. */
  readonly bundle: () => Bundle = memoize(() => {
    const files = this.getValidatedFiles().map(({ path, read, executable }) => {
      const file = { path, content: read(), executable };
      return this.isShipped ? file : toShippedFile(file);
    });
    return { name: this.name, digest: computeDigest(files), files };
  });

  private getValidatedFiles(): SelectedFile[] {
    const { files, errors, totalBytes, fatalError } = this.selection;
    if (fatalError) throw fatalError;
    const createBundleError = (message: string, path = "") =>
      new SkillkitError("bundle-invalid", `cannot bundle ${this.name}: ${message}`, {
        help: hint`run ${suggestCommand("lint")} for details, or exclude files in \`.skillignore\``,
        location: this.directory && { file: join(this.directory.dir, path) },
      });
    const [firstError] = errors;
    if (firstError) throw createBundleError(firstError.message, firstError.path);
    if (totalBytes > MAX_BUNDLE_BYTES && !this.isShipped) {
      throw createBundleError(
        `it is ${formatBytes(totalBytes)}, over the API's limit of ${formatBytes(MAX_BUNDLE_BYTES)}`,
      );
    }
    return files;
  }
}

/** A skill in the working tree, as opposed to a stored version. */
export type DirectorySkill = Skill<SkillDirectory>;
