import { basename } from "node:path";
import { memoizeByKey } from "../../base/memoize.js";
import type { Reference } from "../../skill/references/graph.js";
import { hasFileExtension } from "../../skill/references/mentions.js";
import { joinPaths } from "../../skill/references/paths.js";
import type { Block } from "../../syntax/markdown-blocks.js";
import type { LintedSkill } from "../linted-skill.js";

/** A line of a directory tree diagram. */
export interface TreeEntry {
  /** Relative to the skill directory. */
  path: string;
  /** The text after the name. */
  annotation: string;
}

const LINE = /^([\s│|├└┣┗┃─━`+\\-]*)(\S*)(.*)/;
const BRANCH = /(?:[─━]|--|\n +) *$/;
const MAX_LINES = 500;

const treeCache = new WeakMap<Block, Map<number, TreeEntry>>();

/** Returns the entry for `reference`, if it is in a code block with a tree diagram of the skill's own directory. */
export function findSkillTreeEntry(skill: LintedSkill, reference: Reference): TreeEntry | undefined {
  const { file, mention } = reference;
  if (!isAfterBranch(reference) || !getTreeCandidateFiles(skill).has(file)) return undefined;
  const block = file.markdown.findFenceAt(mention.start);
  if (!block) return undefined;
  const tree = treeCache.get(block) ?? parseSkillTree(skill, block);
  treeCache.set(block, tree);
  const entry = tree.get(file.markdown.lines().getPosition(mention.start).line);
  return entry?.path.endsWith(mention.path) ? entry : undefined;
}

/**
 * Returns the files that may contain a tree diagram of the skill: those in which a bundled path follows a tree branch.
 * The diagrams in other files are not parsed.
 */
const getTreeCandidateFiles = memoizeByKey(({ graph }: LintedSkill) => {
  const treeReferences = graph.references.filter(
    (reference) => reference.resolution.kind !== "absent" && isAfterBranch(reference),
  );
  return new Set(treeReferences.map(({ file }) => file));
});

function isAfterBranch({ file: { text }, mention: { start } }: Reference): boolean {
  return /[ ─━-]/.test(text[start - 1] ?? "") && BRANCH.test(text.slice(Math.max(0, start - 40), start));
}

/**
 * Returns the entries of the diagram in `block`, by line number, or an empty map if the diagram does not show the skill.
 * If its root has the skill's name, it must list SKILL.md or a bundled file. Otherwise most of its files must be bundled.
 */
function parseSkillTree({ directory, graph: { bundle } }: LintedSkill, block: Block): Map<number, TreeEntry> {
  const entries = new Map<number, TreeEntry>();
  const stack: { depth: number; name: string }[] = [];
  for (const [i, line] of (block.contents[0] ?? "").split("\n", MAX_LINES).entries()) {
    const [, { length: depth } = "", name = "", annotation = ""] = LINE.exec(line.slice(0, 300)) ?? [];
    if (name === "") continue;
    while ((stack.at(-1)?.depth ?? -1) >= depth) stack.pop();
    stack.push({ depth, name });
    entries.set(block.contentLine + i, {
      path: joinPaths("", stack.map((ancestor) => ancestor.name).join("/")),
      annotation,
    });
  }

  const skillFilePrefix = [...entries.values()]
    .find(({ path }) => basename(path) === "SKILL.md")
    ?.path.slice(0, -"SKILL.md".length);
  const firstPath = entries.values().next().value?.path ?? "";
  // The root is the directory that contains SKILL.md.
  // Without SKILL.md it is the first entry, unless that is a bundled directory.
  const root = skillFilePrefix ?? (bundle.directories.has(firstPath) || firstPath === "" ? "" : `${firstPath}/`);
  const entriesUnderRoot = [...entries].flatMap(([line, { path, annotation }]) =>
    path.startsWith(root) ? [[line, { path: path.slice(root.length), annotation }] as const] : [],
  );
  const files = entriesUnderRoot
    .map(([, { path }]) => path)
    .filter((path) => hasFileExtension(path) && path !== "SKILL.md");
  const bundledCount = files.filter((path) => bundle.files.has(path)).length;
  const hasSkillName = [directory.name, basename(directory.dir)].includes(basename(root));
  // The name alone is not enough, because an output directory can also be named after the skill.
  const isSkillTree = hasSkillName
    ? skillFilePrefix !== undefined || bundledCount > 0
    : bundledCount > files.length / 2;
  return new Map(isSkillTree ? entriesUnderRoot : []);
}
