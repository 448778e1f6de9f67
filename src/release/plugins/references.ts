import { findMentions } from "../../skill/references/mentions.js";
import type { SourceFile } from "../../skill/source-file.js";

/** A path in a file's text whose base directory is certain. */
export interface PathReference {
  base: "plugin" | "skill" | "file";
  /** Relative to `base`. The reference resolves to the first that exists. */
  candidatePaths: string[];
}

const PLUGIN_ROOT_PATH = /\$\{?CLAUDE_PLUGIN_ROOT\}?(?:\\?")?\/([\p{L}\p{N}_@+./-]*[\p{L}\p{N}_/])/gu;
const MODULE_SUFFIXES = ["", ".js", ".json", ".ts", "/index.js"];

export function listPluginRootReferences(text: string): PathReference[] {
  return Array.from(text.matchAll(PLUGIN_ROOT_PATH), ([, path = ""]) => ({ base: "plugin", candidatePaths: [path] }));
}

/**
 * Returns the `${CLAUDE_PLUGIN_ROOT}` paths of any file, the links of Markdown and the relative imports of a script.
 */
export function listPathReferences(file: SourceFile): PathReference[] {
  const references = listPluginRootReferences(file.text);
  if (file.kind === "markdown") return [...references, ...listMarkdownReferences(file)];
  if (!file.script || file.kind === "python") return references;
  const imports = file.script
    .importCandidates()
    .filter(({ specifier, optional }) => !optional && (file.kind === "shell" || specifier.startsWith(".")));
  return [
    ...references,
    ...imports.map(({ specifier }): PathReference => {
      return { base: "file", candidatePaths: MODULE_SUFFIXES.map((suffix) => specifier + suffix) };
    }),
  ];
}

function listMarkdownReferences(file: SourceFile): PathReference[] {
  return findMentions(file.text).flatMap(({ path, root, candidate, start }): PathReference[] => {
    if (root === "plugin" || path === "" || path.startsWith("/")) return [];
    if (root === "skill") return [{ base: "skill", candidatePaths: [path] }];
    // In a code block, a relative path usually starts from the user's working directory.
    const isReference = candidate
      ? file.markdown.confirmLink(candidate) !== undefined
      : path.startsWith("../") && ["prose", "inline"].includes(file.markdown.classifyOffset(start));
    return isReference ? [{ base: "file", candidatePaths: [path] }] : [];
  });
}
