// `init` writes a pack record with a copy of the adopted marketplace.json. The record permits `pack` to replace that
// file.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CLAUDE_DIRECTORY, MARKETPLACE_FILE } from "../../../platform/plugin-layout.js";
import { PACK_RECORD } from "../../../project/names.js";
import { createSource } from "../../../project/pin-source.js";
import { getMarketplacePath } from "../../../project/plugin-manifests.js";
import { getEnvironmentTarget, getProductionEnvironment, type Project } from "../../../project/project.js";
import { computeContentHash } from "../../../skill/bundle/digest.js";
import { type PackRecord, readPackRecord } from "../marketplace/record.js";

/** Returns the pack record next to the `marketplace.json` of the marketplace at `root`, if any. */
export function findMarketplaceRecord(root: string, cwd: string): PackRecord | undefined {
  const file = join(root, CLAUDE_DIRECTORY, PACK_RECORD);
  return existsSync(file) ? readPackRecord(file, cwd) : undefined;
}

/** Whether the marketplace is adopted, and `pack` has not replaced its original file. */
export function isAdoptionPending({ original, files }: PackRecord): boolean {
  return original !== undefined && files[MARKETPLACE_FILE] === computeContentHash(Buffer.from(original));
}

export function isMarketplacePacked({ root, cwd }: Project): boolean {
  const record = findMarketplaceRecord(root, cwd);
  return record !== undefined && !isAdoptionPending(record);
}

export function createAdoptionRecord(project: Project, marketplaceName: string): { file: string; content: Buffer } {
  const directory = join(project.root, CLAUDE_DIRECTORY);
  const original = readFileSync(getMarketplacePath(project.root));
  const env = getProductionEnvironment(project);
  const record: PackRecord = {
    packVersion: 1,
    marketplace: marketplaceName,
    folder: CLAUDE_DIRECTORY,
    source: createSource(project, directory, getEnvironmentTarget(project, env) ?? "anthropic", env),
    original: original.toString(),
    files: { [MARKETPLACE_FILE]: computeContentHash(original) },
  };
  return { file: join(directory, PACK_RECORD), content: Buffer.from(`${JSON.stringify(record, null, 2)}\n`) };
}
