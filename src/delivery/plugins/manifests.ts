import type { MarketplaceSnapshot } from "../../lockfile/plugin-snapshot.js";
import {
  AGENT_PLUGINS_MANIFEST,
  CLAUDE_MANIFEST,
  DEFAULT_PLUGINS_DIRECTORY,
  MARKETPLACE_FILE,
} from "../../platform/plugin-layout.js";
import type { AssembledPlugin } from "../../release/plugins/assemble.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";

const AGENT_PLUGINS_SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";

/** Returns Claude Code's manifest and the Agent Plugins manifest, whose schema allows only the metadata fields. */
export function createManifestFiles(
  { manifest, portableManifest }: AssembledPlugin,
  version: string | undefined,
): BundleFile[] {
  const { name, description, author, homepage, repository, license, keywords } = manifest;
  const metadata = { name, version, description, author, homepage, repository, license, keywords };
  return [
    createJsonFile(CLAUDE_MANIFEST, { ...metadata, ...manifest, version }),
    createJsonFile(
      AGENT_PLUGINS_MANIFEST,
      portableManifest ? { ...portableManifest, version } : { $schema: AGENT_PLUGINS_SCHEMA, ...metadata },
    ),
  ];
}

/**
 * Creates `marketplace.json`. Its entries omit `version`, because Claude Code prefers the version in plugin.json, and
 * so that releases of two different plugins do not conflict in git.
 */
export function createMarketplaceFile(
  marketplace: MarketplaceSnapshot,
  plugins: readonly { name: string; description: string; entry: Record<string, unknown> }[],
): BundleFile {
  const { name, owner, directory = DEFAULT_PLUGINS_DIRECTORY, manifest = {}, entries = [] } = marketplace;
  // The client's validator warns of a marketplace with no description, at the top level or under `metadata`.
  const hasMetadataDescription = Object.hasOwn(Object(manifest.metadata), "description");
  const description = marketplace.description ?? (hasMetadataDescription ? undefined : `The plugins of ${owner.name}.`);
  const packedEntries = plugins.map((plugin) => {
    const location = { name: plugin.name, source: `./${directory}/${plugin.name}` };
    return { ...location, description: plugin.description, ...plugin.entry, ...location };
  });
  return createJsonFile(MARKETPLACE_FILE, {
    name,
    description,
    owner,
    ...manifest,
    plugins: [...packedEntries, ...entries],
  });
}

function createJsonFile(path: string, value: object): BundleFile {
  return { path, content: Buffer.from(`${JSON.stringify(value, null, 2)}\n`), executable: false };
}
