import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { toDisplayPath } from "../../base/paths.js";
import { replaceFile } from "../../base/replace-file.js";
import { countQueries, MIN_QUERIES, type Query } from "../../evals/tuning/tune/queries.js";
import { assertSafeLinks } from "../../project/links.js";
import { EVALS_DIRECTORY } from "../../project/names.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import type { DryRunOption, YesOption } from "../context.js";
import type { OperationContext } from "../operation-context.js";

const DRAFT_QUERIES_FILE = "triggers.draft.json";

/** Asks whether a model should draft queries for a skill that has too few. Throws if the user declines or is not prompted. */
export async function confirmDraftQueries(
  operation: OperationContext,
  { name }: SkillDirectory,
  queries: readonly Query[],
  { yes, dryRun }: YesOption & DryRunOption,
): Promise<void> {
  const countsText = `${countQueries(queries, true)} queries that should trigger and ${countQueries(queries, false)} that should not`;
  const message = `${name} has ${countsText}; tuning needs at least ${MIN_QUERIES.all}, including at least ${MIN_QUERIES.ofEachKind} of each kind; 40 are recommended`;
  if (!yes && !dryRun && (await operation.context.confirm?.(`${message}. Have a model draft some for you to review?`)))
    return;
  throw new SkillkitError("too-few-queries", message, {
    help: hint`add them to evals/triggers.json; ${suggestCommand("tune", name, "--draft-queries")} drafts some, with near misses, for you to review`,
  });
}

/** Returns the path for the drafted queries, and throws if that file exists. Call this before drafting, so that no tokens are spent on a result that cannot be written. */
export function resolveDraftQueriesFile({ project, cwd }: OperationContext, { dir }: SkillDirectory): string {
  const file = join(dir, EVALS_DIRECTORY, DRAFT_QUERIES_FILE);
  assertSafeLinks({ file, code: "unsafe-link", cwd }, [project.root, dir]);
  if (!existsSync(file)) return file;
  throw new SkillkitError("file-exists", `${toDisplayPath(file, cwd)} already exists`, {
    help: "review it and move its queries into triggers.json, or delete it",
  });
}

export function writeDraftedQueries(file: string, queries: readonly Query[]): void {
  const entries = queries.map(({ text, shouldTrigger }) => ({ query: text, should_trigger: shouldTrigger }));
  mkdirSync(dirname(file), { recursive: true });
  replaceFile(file, `${JSON.stringify(entries, null, 2)}\n`);
}
