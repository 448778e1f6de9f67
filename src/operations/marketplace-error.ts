import { existsSync } from "node:fs";
import type { SkillkitError } from "../base/error.js";
import { getMarketplacePath } from "../project/plugin-manifests.js";
import type { Session } from "../targets/session.js";

/**
 * Returns an error if the project's marketplace should follow the pins of `env`, but installs any of `names` from the working
 * tree. The check is imported lazily, because most projects have no marketplace.
 */
export async function findMarketplaceError(
  session: Session,
  env: string,
  names: readonly string[] | undefined,
): Promise<SkillkitError | undefined> {
  if (!existsSync(getMarketplacePath(session.project.root))) return undefined;
  const { findUnpinnedMarketplaceError } = await import("../delivery/plugins/adopt/unpinned.js");
  return findUnpinnedMarketplaceError(session.project, session.readLockfile(), env, names);
}
