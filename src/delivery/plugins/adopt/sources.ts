// Finds the plugins that a repository already has, and the skills that Claude Code loads from each.

import { existsSync, realpathSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isDirectory, isInside, listIfReadable } from "../../../base/paths.js";
import { SKILL_FILE } from "../../../project/names.js";
import {
  createPluginRootFinder,
  listEntrySources,
  listFieldPaths,
  type MarketplaceEntry,
  type MarketplaceManifest,
  readMarketplaceManifest,
  readPluginManifest,
} from "../../../project/plugin-manifests.js";
import type { Project } from "../../../project/project.js";
import { searchSkills } from "../../../project/search.js";
import { isMarketplacePacked } from "./record.js";

export interface ExistingPlugin {
  name: string;
  /** An absolute path. */
  directory: string;
  manifest: Record<string, unknown> | undefined;
  /** Undefined in a repository that has no marketplace. */
  entry: MarketplaceEntry | undefined;
  /** The directories whose subdirectories the client loads as skills, including ones that are added later. */
  skillParents: string[];
  /** The real paths of the skills that the client loads. */
  skillDirectories: string[];
}

export interface ExistingManifests {
  marketplace: MarketplaceManifest | undefined;
  /** True if `pack` generated `marketplace.json` from the config. */
  isPacked: boolean;
  plugins: ExistingPlugin[];
}

export function readExistingManifests(project: Project): ExistingManifests {
  const marketplace = readMarketplaceManifest(project);
  return { marketplace, isPacked: isMarketplacePacked(project), plugins: findExistingPlugins(project, marketplace) };
}

/** The marketplace's entries that install from the working tree or, without a marketplace, each plugin manifest. */
function findExistingPlugins(project: Project, marketplace: MarketplaceManifest | undefined): ExistingPlugin[] {
  if (marketplace)
    return listEntrySources(project).map(({ directory, entry }) => readExistingPlugin(project, directory, entry));
  const findPluginRoot = createPluginRootFinder(project);
  const directories = searchSkills(project.root, project.cwd).files.flatMap((file) => findPluginRoot(file) ?? []);
  return [...new Set(directories)].map((directory) => readExistingPlugin(project, directory, undefined));
}

export function readExistingPlugin(
  { root, cwd }: Project,
  directory: string,
  entry: MarketplaceEntry | undefined,
): ExistingPlugin {
  const manifest = readPluginManifest(directory, cwd);
  const entryPaths = listFieldPaths(entry?.skills);
  const declaredPaths = [...listFieldPaths(manifest?.skills), ...entryPaths];
  const defaultPath = declaredPaths.length > 0 || isDirectory(join(directory, "skills")) ? "skills" : ".";
  // The entry's `skills` add to the other paths. For a plugin at the marketplace root, they replace the other paths.
  const paths = directory === root && entryPaths.length > 0 ? entryPaths : [defaultPath, ...declaredPaths];
  const searchedDirectories = [...new Set(paths.map((path) => resolve(directory, path)))];
  const skillParents = searchedDirectories.filter(
    (path) => isDirectory(path) && !isSkill(path) && (path !== directory || declaredPaths.length > 0),
  );
  const children = skillParents.flatMap((parent) => listIfReadable(parent).map(({ name }) => join(parent, name)));
  const skillDirectories = [...searchedDirectories, ...children].filter(isSkill).map((path) => realpathSync(path));
  return {
    name: entry?.name ?? (typeof manifest?.name === "string" ? manifest.name : basename(directory)),
    directory,
    manifest,
    entry,
    skillParents,
    skillDirectories: [...new Set(skillDirectories)].filter((path) => isInside(root, path)),
  };
}

function isSkill(directory: string): boolean {
  return existsSync(join(directory, SKILL_FILE));
}
