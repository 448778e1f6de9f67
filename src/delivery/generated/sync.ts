import { join } from "node:path";
import { suggestCommand } from "../../base/hint.js";
import { acquireLock } from "../../base/lock.js";
import { toDisplayPath } from "../../base/paths.js";
import { toSkillkitError } from "../../base/system-error.js";
import { DEFAULT_ENVIRONMENT } from "../../project/names.js";
import { makeStateDirectory } from "../../project/project.js";
import { discoverGeneratedPaths } from "./discover.js";
import type { GeneratedFile, SyncScope } from "./scope.js";

/**
 * Rewrites each generated file in `scope` that differs from the pins, and returns those files. A file that cannot be
 * rewritten has an `error`, and does not stop the others.
 */
export async function syncGeneratedFiles(scope: SyncScope): Promise<GeneratedFile[]> {
  const { project, options } = scope.session;
  const paths = await discoverGeneratedPaths(project);
  if (Object.values(paths).every((list) => list.length === 0)) return [];
  const results: GeneratedFile[] = [];
  const syncEach = async (
    kind: GeneratedFile["kind"],
    items: Iterable<string>,
    sync: (path: string) => Promise<GeneratedFile[]>,
  ) => {
    for (const path of items) {
      try {
        results.push(...(await sync(path)));
      } catch (cause) {
        const env = scope.env ?? DEFAULT_ENVIRONMENT;
        const command = suggestCommand("status", "--env", env);
        const error = toSkillkitError(cause, project.cwd);
        results.push({ kind, path: toDisplayPath(path, project.cwd), env, change: "updated", command, error });
      }
    }
  };

  // Each file is compared with the lockfile under this lock, so a slower command cannot write back older pins.
  const unlock = scope.dryRun
    ? undefined
    : await acquireLock(join(makeStateDirectory(project, "locks"), "generated"), project.cwd, {
        onWait: options.onWait,
      });
  try {
    // Each kind's implementation is imported lazily, because most projects have only some of the kinds.
    const modules = new Set(paths.modules);
    await syncEach("module", paths.pinsRecordDirectories, async (directory) => {
      for (const file of (await import("./modules.js")).listRecordedModules(directory, project.cwd)) modules.add(file);
      return [];
    });
    await syncEach("module", modules, async (file) => (await import("./modules.js")).syncModule(scope, file));
    await syncEach("install", paths.installDirectories, async (directory) =>
      (await import("./installs.js")).syncInstallDirectory(scope, directory),
    );
    await syncEach("marketplace", paths.marketplaceRoots, async (root) =>
      (await import("./marketplace.js")).syncMarketplace(scope, root, paths.packedSkillDirectories),
    );
  } finally {
    unlock?.();
  }
  return results;
}
