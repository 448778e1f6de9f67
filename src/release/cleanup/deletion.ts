import pLimit from "p-limit";
import { createInterruptedError, type SkillkitError } from "../../base/error.js";
import { toSkillkitError } from "../../base/system-error.js";
import type { Session } from "../../targets/session.js";

const CONCURRENCY = 8;

export interface CleanupOptions<Item> {
  dryRun?: boolean;
  /** Called with a non-empty plan before anything is deleted. Throws to cancel the deletion. */
  confirm?(items: Item[]): Promise<void>;
}

export type Deletion<Item> = Item & { deleted: boolean; error?: SkillkitError };

/**
 * Confirms, then deletes `items`. After the first failure, the remaining items are skipped and report the same error.
 */
export async function deleteAll<Item extends object>(
  session: Session,
  items: Item[],
  options: CleanupOptions<Item>,
  steps: { prepare?(): void; remove(item: Item): Promise<void> },
): Promise<Deletion<Item>[]> {
  if (options.dryRun || items.length === 0) return items.map((item) => ({ ...item, deleted: false }));
  await options.confirm?.(items);
  steps.prepare?.();
  let failure: SkillkitError | undefined;
  return pLimit(CONCURRENCY).map(items, async (item) => {
    if (session.options.signal?.aborted) failure ??= createInterruptedError();
    if (failure) return { ...item, deleted: false, error: failure };
    try {
      await steps.remove(item);
      return { ...item, deleted: true };
    } catch (error) {
      failure = toSkillkitError(error, session.project.cwd);
      return { ...item, deleted: false, error: failure };
    }
  });
}
