import { basename } from "node:path";
import type { SkillFiles } from "../skill-files.js";
import type { SourceFile } from "../source-file.js";
import { findMentions, type Mention } from "./mentions.js";
import { findNamedPaths } from "./name-search.js";
import { BundlePaths, getDirectoryName } from "./paths.js";
import { type MentionOrigin, type Resolution, resolveMention } from "./resolve.js";
import { resolveImport } from "./resolve-import.js";
import { isLicenseFile } from "./roles.js";

export interface Reference {
  file: SourceFile;
  mention: Mention;
  resolution: Resolution;
  /** The index in `ReferenceGraph.references`. */
  index: number;
}

/** The files that are reachable from SKILL.md, through Markdown references and script imports. */
export interface ReferenceGraph {
  bundle: BundlePaths;
  reachablePaths: ReadonlySet<string>;
  /** The reachable text files, SKILL.md first. */
  texts: SourceFile[];
  references: Reference[];
}

/** Files that a host loads by convention, without a reference. */
const HOST_MANIFEST = /^(?:\.[\w-]+-plugin\/.*|agents\/openai\.ya?ml|\.mcp\.json)$/;

export function buildGraph(skill: SkillFiles, files: ReadonlyMap<string, SourceFile>): ReferenceGraph {
  const walker = new ReferenceWalker(skill, files);
  walker.run();
  const { bundle, reachablePaths, texts, references } = walker;
  return { bundle, reachablePaths, texts, references };
}

class ReferenceWalker {
  readonly bundle: BundlePaths;
  readonly reachablePaths = new Set<string>();
  readonly texts: SourceFile[] = [];
  readonly references: Reference[] = [];
  private readonly skill: SkillFiles;
  private readonly files: ReadonlyMap<string, SourceFile>;
  private readonly reachableDirectories = new Set<string>();

  constructor(skill: SkillFiles, files: ReadonlyMap<string, SourceFile>) {
    this.files = files;
    this.skill = skill;
    this.bundle = new BundlePaths(skill.selection.files.map(({ path }) => path));
  }

  run(): void {
    this.markReachable(this.skill.entryPath);
    for (const path of this.bundle.files) if (HOST_MANIFEST.test(path)) this.markReachable(path);
    let followedCount = 0;
    // Follow all references before searching for file names.
    // Following is cheaper, and often leaves no file to search for.
    for (let searchedCount = 0; searchedCount < this.texts.length; ) {
      const nextFile = this.texts[followedCount];
      if (nextFile) {
        this.followReferences(nextFile);
        followedCount += 1;
      } else {
        const unsearchedFiles = this.texts.slice(searchedCount);
        searchedCount = this.texts.length;
        this.searchForNames(unsearchedFiles);
      }
    }
  }

  private markReachable(path: string): void {
    if (this.reachablePaths.has(path) || this.reachableDirectories.has(path)) return;
    if (this.bundle.directories.has(path)) this.reachableDirectories.add(path);
    for (const file of this.bundle.directories.get(path) ?? [path]) {
      const text = this.reachablePaths.has(file) ? undefined : this.files.get(file);
      this.reachablePaths.add(file);
      if (text) this.texts.push(text);
    }
  }

  private followReferences(file: SourceFile): void {
    for (const imported of file.script?.importCandidates() ?? []) {
      const { files, candidatePaths = [] } = resolveImport(file, imported, this.bundle);
      for (const path of [
        ...files,
        ...candidatePaths.flatMap((candidatePath) => this.bundle.findBySuffix(candidatePath)),
      ])
        this.markReachable(path);
    }
    if (file.kind !== "markdown") return;
    const { name, directory } = this.skill;
    const origin: MentionOrigin = {
      bundle: this.bundle,
      directory: getDirectoryName(file.path),
      skillNames: directory ? [name, basename(directory.dir)] : [name],
    };
    const resolutionCache = new Map<string, Resolution>();
    for (const mention of findMentions(file.text)) {
      const key = `${mention.form} ${mention.root} ${mention.path}`;
      const isAnchorOnly = mention.path === "" && !mention.root;
      const resolution: Resolution =
        resolutionCache.get(key) ??
        (isAnchorOnly ? { kind: "exact", paths: [file.path] } : resolveMention(mention, origin));
      if (!resolutionCache.has(key) && resolution.kind !== "absent") {
        for (const path of resolution.paths) if (path !== "") this.markReachable(path);
      }
      resolutionCache.set(key, resolution);
      this.references.push({ file, mention, resolution, index: this.references.length });
    }
  }

  private searchForNames(texts: SourceFile[]): void {
    const unreachablePaths = [...this.bundle.files].filter(
      (path) => !this.reachablePaths.has(path) && !isLicenseFile(path),
    );
    for (const path of unreachablePaths.length > 0 ? findNamedPaths(texts, unreachablePaths) : [])
      this.markReachable(path);
  }
}
