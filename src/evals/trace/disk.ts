import { posix } from "node:path";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { createDerivedText, INPUT_DIRECTORY, isKnown, OUTPUT_DIRECTORY, START_DIRECTORY, UNKNOWN } from "./unknown.js";

export interface MountedSkill {
  name: string;
  /** Undefined if the files are unavailable, as for Anthropic's skills or a version that cannot be downloaded. */
  files: readonly BundleFile[] | undefined;
}

/** The files in $INPUT_DIR by name, each with its text if it is short. */
export type InputTexts = ReadonlyMap<string, string | undefined>;

type EntryKind = "file" | "directory" | "missing";

const WRITABLE_DIRECTORIES = ["/tmp", START_DIRECTORY, OUTPUT_DIRECTORY];

/** The read-only files of the mounted skills, each in `<root>/<name>/`. */
export class Mounts {
  readonly root: string;
  readonly skills: readonly MountedSkill[];
  /** File contents by absolute path. */
  readonly texts = new Map<string, string>();
  readonly directories = new Set<string>();

  constructor(root: string, skills: readonly MountedSkill[]) {
    this.root = root;
    this.directories.add(root);
    this.skills = skills;
    for (const { name, files = [] } of skills) {
      this.directories.add(`${root}/${name}`);
      for (const { path, content } of files) {
        const file = `${root}/${name}/${path}`;
        this.texts.set(file, content.includes(0) ? createDerivedText(file) : content.toString());
        for (let ancestor = posix.dirname(file); !this.directories.has(ancestor); ancestor = posix.dirname(ancestor))
          this.directories.add(ancestor);
      }
    }
  }

  /** Whether `path` is `root` or below it. */
  contains(path: string): boolean {
    return isWithin(path, this.root);
  }

  /** Splits `path`, which is below `root`, into the skill's name and the segments of the path within the skill. */
  splitPath(path: string): [skill: string, ...segments: string[]] {
    const [skill = "", ...segments] = path.slice(this.root.length + 1).split("/");
    return [skill, ...segments];
  }

  /** Whether every entry at and below `path` is known. */
  isFullyKnown(path: string): boolean {
    return (
      this.contains(path) && !this.skills.some(({ name, files }) => !files && isWithin(path, `${this.root}/${name}`))
    );
  }

  listFilesWithin(path: string): string[] {
    return [...this.texts.keys()].filter((file) => isWithin(file, path));
  }

  /** Returns the path of the mounted file whose content is `text`, if there is exactly one. */
  findOriginal(text: string): string | undefined {
    const identicalFiles = [...this.texts].filter(([, mountedText]) => mountedText.trimEnd() === text.trimEnd());
    return identicalFiles.length === 1 && text.trim() !== "" ? identicalFiles[0]?.[0] : undefined;
  }
}

/** The known state of the container's file system: the mounted skills, the inputs, and the files that the model wrote. */
export class ContainerDisk {
  readonly mounts: Mounts;
  readonly writtenFiles = new Map<string, string>();
  private readonly inputs: InputTexts;
  private readonly entries = new Map<string, EntryKind>();
  /** An untraced program received a skill's path, so a copy of a script could be anywhere. */
  mayContainCopies = false;
  /** A program may have created or changed files. While this is false, $INPUT_DIR contains exactly the case's inputs. */
  hasUnknownFiles = false;

  constructor(mounts: Mounts, inputs: InputTexts) {
    this.mounts = mounts;
    this.inputs = inputs;
    for (const directory of [...WRITABLE_DIRECTORIES, INPUT_DIRECTORY, "/"]) this.entries.set(directory, "directory");
    for (const name of inputs.keys()) this.entries.set(`${INPUT_DIRECTORY}/${name}`, "file");
  }

  /** Returns the state that all of the disks agree on. Merging a single disk clones it. */
  static merge([first, ...others]: [ContainerDisk, ...ContainerDisk[]]): ContainerDisk {
    const merged = new ContainerDisk(first.mounts, first.inputs);
    merged.entries.clear();
    const disks = [first, ...others];
    for (const [path, entry] of first.entries) {
      if (others.every((disk) => disk.entries.get(path) === entry)) merged.entries.set(path, entry);
    }
    for (const path of new Set(disks.flatMap((disk) => [...disk.writtenFiles.keys()]))) {
      const [text = "", ...otherTexts] = new Set(disks.map((disk) => disk.writtenFiles.get(path)));
      merged.writtenFiles.set(
        path,
        otherTexts.length === 0 ? text : createDerivedText(text, ...otherTexts.map((otherText) => otherText ?? "")),
      );
    }
    merged.mayContainCopies = disks.some((disk) => disk.mayContainCopies);
    merged.hasUnknownFiles = disks.some((disk) => disk.hasUnknownFiles);
    return merged;
  }

  /** Returns undefined if it is unknown whether `path` exists. */
  getEntryKind(path: string): EntryKind | undefined {
    if (this.mounts.texts.has(path)) return "file";
    if (this.mounts.directories.has(path)) return "directory";
    return this.entries.get(path) ?? (this.isFullyKnown(path) ? "missing" : undefined);
  }

  /** Whether every entry at and below `path` is known. */
  isFullyKnown(path: string): boolean {
    if (path.includes(UNKNOWN)) return false;
    return isWithin(path, INPUT_DIRECTORY) ? !this.hasUnknownFiles : this.mounts.isFullyKnown(path) && isKnown(path);
  }

  /** Returns every file and directory that is known to exist. */
  listPaths(): string[] {
    return [...this.mounts.directories, ...this.mounts.texts.keys(), ...this.entries.keys()];
  }

  read(path: string): string {
    const isInput = !this.hasUnknownFiles && posix.dirname(path) === INPUT_DIRECTORY;
    const input = isInput ? this.inputs.get(posix.basename(path)) : undefined;
    return this.mounts.texts.get(path) ?? this.writtenFiles.get(path) ?? input ?? createDerivedText(path);
  }

  canWrite(path: string): boolean {
    const directory = posix.dirname(path);
    return directory !== "/" && this.entries.get(directory) === "directory" && this.entries.get(path) !== "directory";
  }

  write(path: string, text: string): void {
    if (this.mounts.contains(path)) return;
    this.hasUnknownFiles ||= path.includes(UNKNOWN);
    this.writtenFiles.set(path, text);
    this.entries.set(path, "file");
    this.createDirectory(posix.dirname(path));
  }

  createDirectory(path: string): void {
    for (
      let ancestor = path;
      this.getEntryKind(ancestor) !== "directory" && ancestor !== ".";
      ancestor = posix.dirname(ancestor)
    ) {
      if (!this.mounts.contains(ancestor)) this.entries.set(ancestor, "directory");
    }
  }

  /** Marks the entries at and below `path` as possibly changed or removed. */
  invalidate(path: string): void {
    this.hasUnknownFiles ||= isWithin(path, INPUT_DIRECTORY) || path.includes(UNKNOWN);
    for (const entryPath of this.entries.keys()) {
      if (!isWithin(entryPath, path) || WRITABLE_DIRECTORIES.includes(entryPath)) continue;
      this.entries.delete(entryPath);
      const text = this.writtenFiles.get(entryPath);
      if (text !== undefined)
        this.writtenFiles.set(entryPath, createDerivedText(this.mounts.findOriginal(text) ?? text));
    }
  }
}

export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(`${directory}/`);
}
