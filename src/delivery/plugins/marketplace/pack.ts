import { join } from "node:path";
import type { SkillkitError } from "../../../base/error.js";
import { suggestCommand } from "../../../base/hint.js";
import { toSkillkitError } from "../../../base/system-error.js";
import { formatPartName, getWithdrawnPlugins } from "../../../lockfile/parts.js";
import { CLAUDE_DIRECTORY, DEFAULT_PLUGINS_DIRECTORY, MARKETPLACE_FILE } from "../../../platform/plugin-layout.js";
import { createSource } from "../../../project/pin-source.js";
import { getPluginNames } from "../../../release/plugins/snapshot.js";
import type { BundleFile } from "../../../skill/bundle/bundle.js";
import type { Session } from "../../../targets/session.js";
import { isInSearchRoot } from "../../generated/discover.js";
import { findMarketplaceRecord, isAdoptionPending } from "../adopt/record.js";
import { findTakeoverError } from "../adopt/unpinned.js";
import { buildPlugin, type Plugin } from "../build.js";
import { createMarketplaceFile } from "../manifests.js";
import { getDeliveredMarketplace, listDeliveredPlugins } from "../released.js";
import { observeMarketplace } from "./observe.js";
import { type DirectoryPlan, type PlanOptions, planDirectory } from "./plan.js";

/** A marketplace at one environment's pins. Directories are relative to its root. */
export interface Marketplace {
  name: string;
  env: string;
  pluginsDirectory: string;
  /** By directory. */
  plugins: Map<string, Plugin>;
  indexFile: BundleFile;
}

/** Receives an error that concerns one directory, so that the other directories are still processed. */
export type DirectoryErrorHandler = (directory: string, error: SkillkitError) => void;

/** `root` is where the marketplace is packed. Without `onError`, the first plugin that cannot be built throws. */
export async function buildMarketplace(
  session: Session,
  env: string,
  root: string,
  onError?: DirectoryErrorHandler,
): Promise<Marketplace> {
  const { project } = session;
  const lockfile = session.readLockfile();
  const record = root === project.root ? findMarketplaceRecord(root, project.cwd) : undefined;
  const takeoverError = record && isAdoptionPending(record) && findTakeoverError(project, lockfile, env, record);
  if (takeoverError) throw takeoverError;

  const snapshot = getDeliveredMarketplace(project, lockfile, env);
  const pluginsDirectory = snapshot.directory ?? DEFAULT_PLUGINS_DIRECTORY;
  const plugins = new Map<string, Plugin>();
  const marketplace = { name: snapshot.name, env, pluginsDirectory, plugins };
  // Rolling back the first release of an adopted marketplace restores the original file, so that users keep their
  // plugins.
  if (record?.original && !lockfile.parts.get(formatPartName("marketplace", snapshot.name))?.pins[env]) {
    return {
      ...marketplace,
      indexFile: { path: MARKETPLACE_FILE, content: Buffer.from(record.original), executable: false },
    };
  }
  const names = listDeliveredPlugins(project, lockfile, env);
  // If nothing has been released, `buildPlugin` throws with the reason for the first configured plugin.
  const hasRelease = names.length > 0 || getWithdrawnPlugins(lockfile, env).size > 0;
  for (const name of hasRelease ? names : getPluginNames(project)) {
    const directory = `${pluginsDirectory}/${name}`;
    try {
      plugins.set(directory, await buildPlugin(session, name, env));
    } catch (error) {
      if (!onError) throw error;
      onError(directory, toSkillkitError(error, project.cwd));
    }
  }
  return { ...marketplace, indexFile: createMarketplaceFile(snapshot, [...plugins.values()]) };
}

/** Returns the plans in an order in which `marketplace.json` never lists a plugin that is missing. */
export function planMarketplace(
  { project, target }: Session,
  { name, env, pluginsDirectory, plugins, indexFile }: Marketplace,
  options: Pick<PlanOptions, "out" | "check" | "force" | "keepEdits">,
  onError?: DirectoryErrorHandler,
): DirectoryPlan[] {
  const { cwd } = project;
  const desiredFiles = new Map([...plugins].map(([directory, { files }]) => [directory, files]));
  desiredFiles.set(CLAUDE_DIRECTORY, [indexFile]);
  const states = observeMarketplace(options.out, [...desiredFiles.keys()], cwd, pluginsDirectory);
  return [...states].flatMap(([directory, state]) => {
    const source =
      directory === CLAUDE_DIRECTORY && isInSearchRoot(project, options.out)
        ? createSource(project, join(options.out, directory), target.name, env)
        : undefined;
    try {
      return planDirectory(directory, desiredFiles.get(directory), state, {
        ...options,
        cwd,
        marketplace: name,
        source,
      });
    } catch (error) {
      if (!onError) throw error;
      onError(directory, toSkillkitError(error, cwd));
      return [];
    }
  });
}

export function createPackCommand(env: string, out: string | undefined) {
  return suggestCommand("pack", "--env", env, "--format", "marketplace", ...(out === undefined ? [] : ["--out", out]));
}
