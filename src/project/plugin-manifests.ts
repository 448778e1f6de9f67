// Reads the plugin and marketplace manifests that a repository has in its working tree.

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { SkillkitError } from "../base/error.js";
import { readJsonFile } from "../base/json.js";
import { isDirectory, isInside, resolveRealPath } from "../base/paths.js";
import { CLAUDE_DIRECTORY, CLAUDE_MANIFEST, MARKETPLACE_FILE } from "../platform/plugin-layout.js";
import { PACK_RECORD } from "./names.js";
import { JsonFields } from "./plugin-config.js";
import type { Project } from "./project.js";

const MarketplaceEntry = v.looseObject({ name: v.string() });
const MarketplaceManifest = v.looseObject({
  name: v.string(),
  owner: v.looseObject({ name: v.string() }),
  metadata: v.optional(v.looseObject({ pluginRoot: v.optional(v.string()) })),
  plugins: v.array(MarketplaceEntry),
});

export type MarketplaceEntry = v.InferOutput<typeof MarketplaceEntry>;
export type MarketplaceManifest = v.InferOutput<typeof MarketplaceManifest>;
type ProjectLocation = Pick<Project, "root" | "cwd">;

const MAX_MANIFEST_BYTES = 5_000_000;

export function getMarketplacePath(root: string): string {
  return join(root, CLAUDE_DIRECTORY, MARKETPLACE_FILE);
}

/** Returns the `marketplace.json` at the project root, or undefined if there is none. */
export function readMarketplaceManifest({ root, cwd }: ProjectLocation): MarketplaceManifest | undefined {
  const file = getMarketplacePath(root);
  return existsSync(file)
    ? readJsonFile(MarketplaceManifest, { file, code: "plugin-invalid", cwd }, MAX_MANIFEST_BYTES)
    : undefined;
}

/** Returns the manifest of the plugin at the absolute path `directory`, or undefined if it has none. */
export function readPluginManifest(directory: string, cwd: string): Record<string, unknown> | undefined {
  const file = join(directory, CLAUDE_MANIFEST);
  return existsSync(file)
    ? readJsonFile(JsonFields, { file, code: "plugin-invalid", cwd }, MAX_MANIFEST_BYTES)
    : undefined;
}

/**
 * Returns the working-tree directory that an entry installs, or undefined if its source is external, missing or packed.
 */
function resolveEntrySource(
  root: string,
  { metadata }: MarketplaceManifest,
  { source }: MarketplaceEntry,
): string | undefined {
  if (typeof source !== "string") return undefined;
  // Claude Code applies `pluginRoot` only to a source that does not start with a dot.
  const directory = resolveRealPath(
    resolve(root, source.startsWith(".") ? "." : (metadata?.pluginRoot ?? "."), source),
  );
  return isDirectory(directory) && isInside(root, directory) && !existsSync(join(directory, PACK_RECORD))
    ? directory
    : undefined;
}

/** Returns a function that finds the plugin that contains `directory`: the nearest directory, at or above it, that has a plugin manifest or is a marketplace entry's source. */
export function createPluginRootFinder(project: ProjectLocation): (directory: string) => string | undefined {
  const { root } = project;
  const entrySources = new Set(listEntrySources(project).map(({ directory }) => directory));
  const findPluginRoot = (directory: string): string | undefined => {
    if (!isInside(root, directory)) return undefined;
    if (entrySources.has(directory) || existsSync(join(directory, CLAUDE_MANIFEST))) return directory;
    return directory === root ? undefined : findPluginRoot(dirname(directory));
  };
  return findPluginRoot;
}

/**
 * Returns the marketplace entries that install from the working tree. Returns [] if `marketplace.json` is invalid.
 */
export function listEntrySources(project: ProjectLocation): { entry: MarketplaceEntry; directory: string }[] {
  try {
    const marketplace = readMarketplaceManifest(project);
    return (marketplace?.plugins ?? []).flatMap((entry) => {
      const directory = marketplace && resolveEntrySource(project.root, marketplace, entry);
      return directory ? { entry, directory } : [];
    });
  } catch (error) {
    if (error instanceof SkillkitError) return [];
    throw error;
  }
}

/** Returns the paths in a manifest field such as `skills` or `hooks`, whose `value` is a path, an inline definition or a list of either. */
export function listFieldPaths(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === "string");
}
