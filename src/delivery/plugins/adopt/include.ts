// A plugin at the project root shares its directory with the rest of the repository, so it gets an `include` list.
// The search errs on the side of including too many paths.

import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { escapeRegExp } from "../../../base/escape.js";
import { compareText, listIfReadable, toDisplayPath } from "../../../base/paths.js";
import { decodeText } from "../../../base/text.js";
import { COMPONENT_FIELDS, DEFAULT_COMPONENT_PATHS } from "../../../platform/plugin-layout.js";
import { listFieldPaths } from "../../../project/plugin-manifests.js";
import type { Project } from "../../../project/project.js";
import type { SkillDirectory } from "../../../project/skill-directory.js";
import { createPluginExclusions, isWithinPath, normalizePath } from "../../../release/plugins/files.js";
import { type SelectedFile, selectFiles } from "../../../skill/bundle/select.js";
import { MAX_PARSED_CHARACTERS } from "../../../skill/source-file.js";
import { isMarkdownPath } from "../../../syntax/markdown.js";
import type { ExistingPlugin } from "./sources.js";

/** Licences, and the files from which dependencies are installed. */
const ALWAYS_INCLUDED =
  /^(?:(?:licen[cs]e|notice|copying)\b.*|package(?:-lock)?\.json|bun\.lockb?|pyproject\.toml|uv\.lock|requirements\.txt)$/i;

/** Returns the plugin's components, and each top-level path that they or its skills may reference, transitively. */
export function inferIncludedPaths(
  project: Project,
  plugin: ExistingPlugin,
  members: readonly SkillDirectory[],
): string[] {
  const { root } = project;
  const skillPaths = members.map(({ dir }) => toDisplayPath(dir, root));
  const candidateNames = new Set(listIfReadable(root).map(({ name }) => name.normalize("NFC")));
  const includedNames: string[] = [];
  const includeName = (name: string): SelectedFile[] => {
    if (!candidateNames.delete(name)) return [];
    const exclusions = createPluginExclusions(root, { include: [name], skillPaths });
    const files = selectFiles(project, root, exclusions).files.filter(({ path }) => isWithinPath(name, path));
    if (files.length > 0) includedNames.push(name);
    return files;
  };

  const fields = [plugin.manifest, plugin.entry].flatMap(getComponentFields);
  const declaredNames = fields.flatMap(listFieldPaths).map((path) => normalizePath(path).replace(/\/.*/, ""));
  const loadedFiles = [
    ...members.flatMap(({ dir }) => selectFiles(project, dir).files),
    ...[...DEFAULT_COMPONENT_PATHS, "skills", ...declaredNames].flatMap(includeName),
  ];
  for (const name of candidateNames) if (ALWAYS_INCLUDED.test(name)) includeName(name);

  const texts = [{ isProse: false, text: JSON.stringify(fields) }, ...loadedFiles.flatMap(readText)];
  const unreadFiles = new Set<SelectedFile>();
  // `texts` grows during the loop. An included file is searched only after a searched text mentions its name.
  for (const { isProse, text } of texts) {
    for (const name of candidateNames) {
      if (mayReferTo(root, name, text, isProse)) for (const file of includeName(name)) unreadFiles.add(file);
    }
    for (const file of unreadFiles) {
      const isMentioned = isMarkdownPath(file.path)
        ? text.includes(posix.basename(file.path))
        : mentionsModule(text, file.path);
      if (isMentioned && unreadFiles.delete(file)) texts.push(...readText(file));
    }
  }
  return includedNames.sort(compareText);
}

function readText({ path, size, read }: SelectedFile): { isProse: boolean; text: string }[] {
  const text = size <= MAX_PARSED_CHARACTERS ? decodeText(read()) : undefined;
  return text === undefined ? [] : [{ isProse: isMarkdownPath(path), text }];
}

/** Whether `text` may import `path`. An import omits the extension, and refers to a package by its directory name. */
function mentionsModule(text: string, path: string): boolean {
  const { dir, name } = posix.parse(path);
  return text.includes(["index", "__init__", "__main__"].includes(name) ? posix.basename(dir) : name);
}

function getComponentFields(fields: Record<string, unknown> | undefined): unknown[] {
  return COMPONENT_FIELDS.map((field) => fields?.[field]);
}

/**
 * Whether `text` may refer to the top-level path `name`. Prose often mentions the user's own `src/` or `docs/`, so if
 * `isProse`, a path that does not start with `../` or the plugin root variable counts only if it exists in `root`.
 */
function mayReferTo(root: string, name: string, text: string, isProse: boolean): boolean {
  const stem = isProse ? name : posix.parse(name).name;
  if (!text.includes(stem)) return false;
  const [namePattern, stemPattern] = [name, stem].map(escapeRegExp);
  if (!isProse) {
    return new RegExp(
      `["'\`/]${namePattern}(?![\\w-])|\\./${stemPattern}["']|(?:import|from|-m) ${stemPattern}\\b`,
    ).test(text);
  }
  const paths = text.matchAll(
    new RegExp(
      `(?:(\\.\\./|PLUGIN_ROOT\\}?"?/|\\]\\((?:\\./)?)|(?<![\\w./-]))(${namePattern}(?:/[\\w./-]*\\w)?)(?![\\w-])`,
      "g",
    ),
  );
  return [...paths].some(([, prefix = "", path = ""]) => {
    const isAnchored = prefix.endsWith("/") && !prefix.startsWith("]");
    return isAnchored || ((prefix !== "" || path !== name) && existsSync(join(root, path)));
  });
}
