// Translates a repository's existing marketplace and plugin manifests into config. Changes no file that users install.

import * as v from "valibot";
import { toDisplayPath } from "../../../base/paths.js";
import { CLAUDE_DIRECTORY } from "../../../platform/plugin-layout.js";
import { createSkillMatcher, discoverProjectSkills } from "../../../project/discover.js";
import { CONFIG_FILE } from "../../../project/names.js";
import { MarketplaceConfig, MarketplaceName, type PluginConfig, PluginName } from "../../../project/plugin-config.js";
import type { MarketplaceManifest } from "../../../project/plugin-manifests.js";
import type { Project } from "../../../project/project.js";
import type { SkillDirectory } from "../../../project/skill-directory.js";
import type { ConfigText } from "./config-text.js";
import { inferIncludedPaths } from "./include.js";
import { addClaudeCodeSurface, addSkillsToProject, listMemberPatterns, matchMembers } from "./members.js";
import type { ExistingManifests, ExistingPlugin } from "./sources.js";

/**
 * The default output directory of packed plugins. It is not `plugins/`, which often holds their sources. It is inside
 * `CLAUDE_DIRECTORY`, so that every sparse checkout of the marketplace includes it.
 */
const PACKED_DIRECTORY = `${CLAUDE_DIRECTORY}/packed`;

/** Entry fields that `pack` derives. */
const DERIVED_FIELDS = ["name", "source", "strict", "skills", "version"];
/** Entry fields that the client reads only while the plugin has no manifest. A packed plugin always has one. */
const MANIFEST_ONLY_FIELDS = [
  "mcpServers",
  "lspServers",
  "userConfig",
  "channels",
  "dependencies",
  "settings",
  "monitors",
  "experimental",
];
const METADATA_FIELDS = ["author", "homepage", "repository", "license", "keywords"];

export interface Adoption {
  /** The name of the marketplace that the config now describes, if it was adopted. */
  marketplace: string | null;
  plugins: string[];
  warnings: string[];
}

/** Edits `config`. A plugin that cannot be adopted completely keeps its marketplace entry unchanged. */
export function adoptManifests(config: ConfigText, { marketplace, isPacked, plugins }: ExistingManifests): Adoption {
  const adoption: Adoption = { marketplace: null, plugins: [], warnings: [] };
  const conflict = marketplace && !isPacked ? findMarketplaceConflict(config.getProject(), marketplace) : undefined;
  if (conflict) return { ...adoption, warnings: [`the marketplace ${marketplace?.name} is not adopted: ${conflict}`] };

  addSkillsToProject(config, plugins);
  const project = config.getProject();
  const { skills } = discoverProjectSkills(project);
  for (const plugin of plugins) {
    const match = v.is(PluginName, plugin.name)
      ? matchMembers(project, plugin, skills)
      : { reason: "a plugin's name must be at most 64 characters of a-z, 0-9 and single inner hyphens; rename it" };
    if ("reason" in match) {
      adoption.warnings.push(
        `the plugin ${plugin.name} is not adopted: ${match.reason}, and run \`skillkit init\` again`,
      );
    } else if (marketplace || !isConfigured(project, match.members)) {
      addClaudeCodeSurface(config, project, match.members);
      adoptPlugin(config, project, plugin, match.members, skills);
      adoption.plugins.push(plugin.name);
    }
  }
  if (!marketplace) return adoption;
  const listedEntries = isPacked ? (project.config.marketplace?.entries ?? []) : marketplace.plugins;
  const entries = listedEntries.filter(({ name }) => !adoption.plugins.includes(name));
  if (!isPacked) adoptMarketplace(config, project, marketplace);
  if (!isPacked || project.config.marketplace)
    config.setValue(["marketplace", "entries"], entries.length > 0 ? entries : undefined);
  return { ...adoption, marketplace: isPacked ? null : marketplace.name };
}

function findMarketplaceConflict({ config }: Project, { name }: MarketplaceManifest): string | undefined {
  if (!v.is(MarketplaceName, name)) return "its name may contain only letters, digits and . _ -";
  if (config.marketplace === undefined || config.marketplace.name === name) return undefined;
  return `${CONFIG_FILE} has the marketplace ${config.marketplace.name}; rename that to ${name}, and run \`skillkit init\` again`;
}

/** Whether a configured plugin already ships one of `members`. */
function isConfigured(project: Project, members: readonly SkillDirectory[]): boolean {
  const isSelected = createSkillMatcher(
    project,
    Object.values(project.config.plugins ?? {}).flatMap(({ skills }) => skills),
  );
  return members.some((skill) => isSelected(skill.name, skill));
}

/** Keeps the existing config values of `plugin`, and adds what is missing to its `skills` and `entry`. */
function adoptPlugin(
  config: ConfigText,
  project: Project,
  plugin: ExistingPlugin,
  members: readonly SkillDirectory[],
  skills: readonly SkillDirectory[],
): void {
  const currentConfig = new Map(Object.entries(project.config.plugins ?? {})).get(plugin.name);
  const isSelected = createSkillMatcher(project, currentConfig?.skills ?? []);
  const missingMembers = members.filter((skill) => !isSelected(skill.name, skill));
  const { manifest, entry } = splitEntryFields(plugin);
  const needsInclude = plugin.directory === project.root && currentConfig?.folder === undefined;
  const fields: Partial<PluginConfig> = {
    skills: currentConfig
      ? [...currentConfig.skills, ...missingMembers.map(({ name }) => name)]
      : listMemberPatterns(project, plugin, members, skills),
    folder: currentConfig?.folder ?? toDisplayPath(plugin.directory, project.root),
    include: needsInclude ? inferIncludedPaths(project, plugin, members) : currentConfig?.include,
    manifest: omitIfEmpty({ ...currentConfig?.manifest, ...manifest }),
    entry: omitIfEmpty({ ...currentConfig?.entry, ...entry }),
  };
  if (!currentConfig) config.setValue(["plugins", plugin.name], fields);
  else for (const [key, value] of Object.entries(fields)) config.setValue(["plugins", plugin.name, key], value);
}

function splitEntryFields({ manifest, entry }: ExistingPlugin) {
  const pickFields = (isPicked: (key: string) => boolean) =>
    Object.fromEntries(Object.entries(entry ?? {}).filter(([key]) => isPicked(key)));
  const movedFields = manifest ? [] : MANIFEST_ONLY_FIELDS;
  const copiedFields = manifest ? [] : METADATA_FIELDS;
  return {
    manifest: pickFields(
      (key) =>
        [...movedFields, ...copiedFields].includes(key) || (key === "version" && manifest?.version === undefined),
    ),
    entry: pickFields((key) => ![...DERIVED_FIELDS, ...movedFields].includes(key)),
  };
}

function adoptMarketplace(config: ConfigText, project: Project, marketplace: MarketplaceManifest): void {
  const { name, owner, description, plugins: _, ...otherFields } = marketplace;
  // A value that the config's schema rejects is preserved under `manifest`.
  const isOwnerValid = v.is(MarketplaceConfig.entries.owner, owner);
  const isDescriptionValid = v.is(MarketplaceConfig.entries.description, description);
  const currentConfig = project.config.marketplace;
  const fields = {
    name,
    owner: isOwnerValid ? owner : { name: owner.name.trim() || name },
    description: (isDescriptionValid ? description : undefined) ?? currentConfig?.description,
    directory: currentConfig?.directory ?? PACKED_DIRECTORY,
    manifest: omitIfEmpty({
      ...otherFields,
      ...(!isOwnerValid && { owner }),
      ...(!isDescriptionValid && { description }),
    }),
  };
  if (!currentConfig) config.setValue(["marketplace"], fields);
  else for (const [key, value] of Object.entries(fields)) config.setValue(["marketplace", key], value);
}

function omitIfEmpty(fields: Record<string, unknown>): Record<string, unknown> | undefined {
  return Object.keys(fields).length > 0 ? fields : undefined;
}
