// Finds files that the plugin uses in the repository but that packing would omit. Both checks read the working tree.

import { existsSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { formatCount, formatList } from "../../base/format.js";
import { isInside, resolveRealPath, toDisplayPath } from "../../base/paths.js";
import { decodeText } from "../../base/text.js";
import { COMPONENT_FIELDS, HOOKS_FILE, LSP_FILE, MCP_FILE } from "../../platform/plugin-layout.js";
import { CONFIG_FILE, EVALS_DIRECTORY, IGNORE_FILE, SKILL_FILE } from "../../project/names.js";
import { createPluginRootFinder } from "../../project/plugin-manifests.js";
import type { Project } from "../../project/project.js";
import { getExclusionReasonByName } from "../../skill/bundle/exclusions.js";
import { selectFiles } from "../../skill/bundle/select.js";
import { SourceFile } from "../../skill/source-file.js";
import type { AssembledPlugin, PluginFile, PluginViolation } from "./assemble.js";
import { createPathLookup } from "./assemble.js";
import { listDeclaredPaths } from "./check-components.js";
import { isWithinPath, normalizePath } from "./files.js";
import { listPathReferences, listPluginRootReferences, type PathReference } from "./references.js";

const LOADED_PATHS = ["agents", "commands", "output-styles", HOOKS_FILE, MCP_FILE, LSP_FILE];

/** Follows references from the files that Claude Code loads, and reports targets that exist but would not be packed. */
export function findBrokenReferences(
  project: Project,
  plugin: AssembledPlugin,
  withdrawnDirectories: readonly string[],
): PluginViolation[] {
  const hasPath = createPathLookup(plugin);
  const findSourceRoot = createPluginRootFinder(project);
  const filesByPath = new Map(plugin.files.map((file) => [file.path, file]));
  const loadedPaths = [...LOADED_PATHS, ...COMPONENT_FIELDS.flatMap((field) => listDeclaredPaths(plugin, field))].map(
    normalizePath,
  );
  const reachedFiles = new Set(
    plugin.files.filter(
      ({ path, skill }) =>
        (skill && path === posix.join(skill.path, SKILL_FILE)) ||
        loadedPaths.some((loadedPath) => isWithinPath(loadedPath, path)),
    ),
  );
  const omittedTargets = new Map<string, PluginFile | undefined>();

  const followReference = (file: PluginFile | undefined, reference: PathReference) => {
    const bases = getBaseDirectories(plugin, file, reference, findSourceRoot);
    if (!bases) return;
    const packedPath = reference.candidatePaths
      .map((path) => normalizePath(posix.join(bases.packed, path)))
      .find(hasPath);
    if (packedPath !== undefined) {
      const target = filesByPath.get(packedPath);
      if (target) reachedFiles.add(target);
      return;
    }
    const target = reference.candidatePaths.map((path) => resolve(bases.source, path)).find(existsSync);
    if (target === undefined || withdrawnDirectories.some((directory) => isInside(directory, target))) return;
    if (isOmittedTarget(project, plugin, file, target) && !omittedTargets.has(target)) omittedTargets.set(target, file);
  };
  for (const reference of listPluginRootReferences(JSON.stringify([plugin.manifest, plugin.entry]))) {
    followReference(undefined, reference);
  }
  // Iteration over a Set also visits entries that are added during the loop.
  for (const file of reachedFiles) {
    const text = decodeText(file.content);
    if (text === undefined) continue;
    for (const reference of listPathReferences(new SourceFile(file.path, text))) followReference(file, reference);
  }

  const [firstOmitted] = omittedTargets;
  if (!firstOmitted) return [];
  const [firstTarget, referrer] = firstOmitted;
  const targets = [...omittedTargets.keys()].map((target) => toDisplayPath(target, project.root));
  return [
    {
      message: `would lose ${formatCount(targets.length, "path")} that it refers to: ${formatList(targets)}. ${referrer?.path ?? "Its manifest"} refers to ${targets[0]}`,
      help: getOmittedTargetHelp(project, plugin, firstTarget),
      file: referrer?.sourceFile,
    },
  ];
}

/**
 * Reports components, such as commands and hooks, that exist in the source plugin directory of `plugin` or of its
 * skills, but that no plugin in the config ships.
 */
export function findDroppedComponents(project: Project, plugin: AssembledPlugin): PluginViolation[] {
  const findSourceRoot = createPluginRootFinder(project);
  const hasPath = createPathLookup(plugin);
  const sourceRoots = plugin.skills.flatMap(
    ({ sourceDirectory }) => (sourceDirectory && findSourceRoot(sourceDirectory)) ?? [],
  );
  const shippedPaths = Object.values(project.config.plugins ?? {}).flatMap(({ folder: directory, include = ["."] }) =>
    directory === undefined
      ? []
      : include.map((path) => resolveRealPath(resolve(project.root, directory.replaceAll("\\", "/"), path))),
  );
  return [...new Set([...sourceRoots, ...(plugin.sourceDirectory ? [plugin.sourceDirectory] : [])])].flatMap(
    (sourceRoot) => {
      const isComponent = (path: string) =>
        LOADED_PATHS.some((loadedPath) => isWithinPath(loadedPath, path) || isWithinPath(path, loadedPath));
      const droppedPaths = selectFiles(project, sourceRoot, (path) =>
        isComponent(path) ? undefined : "not a component",
      )
        .files.filter(({ path }) => /\.(md|json)$/.test(path) && !hasPath(path))
        .map(({ path }) => join(sourceRoot, path))
        .filter((file) => !shippedPaths.some((shippedPath) => isInside(shippedPath, file)));
      if (droppedPaths.length === 0) return [];
      const directory = toDisplayPath(sourceRoot, project.root);
      const fix = sourceRoot === plugin.sourceDirectory ? `add them to its "include"` : `set "folder": "${directory}"`;
      return {
        message: `would lose ${formatList(droppedPaths.map((file) => toDisplayPath(file, project.root)))}, which the repository's manifest ships with its skills`,
        help: `${fix} in ${CONFIG_FILE}, or list them in ${IGNORE_FILE} to exclude them. \`skillkit init\` adopts an existing marketplace`,
        file: droppedPaths[0],
      };
    },
  );
}

/** Returns the base directory of a reference: relative to the packed plugin, and as an absolute working-tree path. */
function getBaseDirectories(
  plugin: AssembledPlugin,
  file: PluginFile | undefined,
  { base }: PathReference,
  findSourceRoot: (directory: string) => string | undefined,
): { packed: string; source: string } | undefined {
  const sourceFile = file?.sourceFile;
  const skillDirectory = file?.skill?.sourceDirectory;
  if (base === "file")
    return sourceFile ? { packed: posix.dirname(file.path), source: dirname(sourceFile) } : undefined;
  if (base === "skill")
    return skillDirectory ? { packed: file?.skill?.path ?? ".", source: skillDirectory } : undefined;
  const conventionalRoot =
    skillDirectory && basename(dirname(skillDirectory)) === "skills" ? resolve(skillDirectory, "../..") : undefined;
  const source = plugin.sourceDirectory ?? (skillDirectory && findSourceRoot(skillDirectory)) ?? conventionalRoot;
  return source ? { packed: ".", source } : undefined;
}

function isOmittedTarget(
  { root }: Project,
  { sourceDirectory }: AssembledPlugin,
  file: PluginFile | undefined,
  target: string,
): boolean {
  // Ignore a target outside the plugin's directory. Claude Code copies only that directory, so the reference is already
  // broken without packing.
  const isInPlugin = sourceDirectory !== undefined && isInside(sourceDirectory, file?.sourceFile ?? sourceDirectory);
  if (!isInside(isInPlugin ? sourceDirectory : root, target)) return false;
  // Dependencies, caches, credentials, tests and repository metadata are excluded from every bundle.
  const segments = toDisplayPath(target, isInPlugin ? sourceDirectory : root).split("/");
  if (
    segments[0] === EVALS_DIRECTORY ||
    segments.some((name) => name.startsWith(".git") || getExclusionReasonByName(name))
  )
    return false;
  // Lint reports the files that a skill's own directory does not ship.
  const skillDirectory = file?.skill?.sourceDirectory;
  return skillDirectory === undefined || !isInside(skillDirectory, target);
}

function getOmittedTargetHelp({ root }: Project, { sourceDirectory }: AssembledPlugin, target: string): string {
  for (let directory = target; directory !== root && isInside(root, directory); directory = dirname(directory)) {
    if (!existsSync(join(directory, SKILL_FILE))) continue;
    return `add ${toDisplayPath(directory, root)} to the plugin's "skills" in ${CONFIG_FILE} and release it, or remove the reference`;
  }
  if (sourceDirectory === undefined || !isInside(sourceDirectory, target)) {
    return `set the plugin's "folder" to a directory that contains both the skill and the target, such as "folder": ".", "include": ["${toDisplayPath(target, root).split("/")[0]}"], in ${CONFIG_FILE}`;
  }
  const path = toDisplayPath(target, sourceDirectory);
  const ignoreFile = toDisplayPath(join(sourceDirectory, IGNORE_FILE), root);
  return `add "${path.split("/")[0]}" to the plugin's "include" in ${CONFIG_FILE}; if the file is ignored, commit it and add the line !${path} to ${ignoreFile}`;
}
