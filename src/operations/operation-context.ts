import { createDeclinedError, SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import type { Hint } from "../base/hint.js";
import { formatHint } from "../base/hint.js";
import { resolveRealPath, toDisplayPath } from "../base/paths.js";
import { toSkillkitError } from "../base/system-error.js";
import { discoverSkills } from "../project/discover.js";
import { openProject, type Project } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { recoverPulls } from "../release/adopt/pull-journal.js";
import type { CallerContext } from "./context.js";
import { type ErrorReport, OperationError, type Reported, type Result, reportError } from "./result.js";

/** What an operation's body returns: the result fields, and an `error` if the result is not `ok`. */
export type OperationOutput<Fields> = Fields & { error?: SkillkitError | undefined };

const MAX_SKIPPED_PATH_WARNINGS = 3;

/** Runs `body`, and converts its return value to a `Result` and any thrown error to an `OperationError`. */
export async function runOperation<Fields extends object>(
  context: CallerContext,
  body: (operation: OperationContext) => Promise<OperationOutput<Fields>>,
): Promise<Result<Fields>> {
  const operation = new OperationContext(context);
  try {
    const output = await body(operation);
    const { error, ...fields } = output;
    return {
      ok: !error,
      ...operation.partialResult,
      ...(fields as Fields),
      ...(error && { error: operation.reportError(error) }),
    };
  } catch (cause) {
    const error = toSkillkitError(cause, operation.cwd);
    throw new OperationError(error, operation.reportError(error), operation.partialResult);
  }
}

/** The state of one running operation: its project, its partial result and the caller's callbacks. */
export class OperationContext {
  readonly context: CallerContext;
  /** Result fields that are reported even if the operation later throws. */
  readonly partialResult: Record<string, unknown> = {};
  /** The `--target` that suggested commands need. */
  targetFlag: string | undefined;
  private cachedProject: Project | undefined;

  constructor(context: CallerContext) {
    this.context = context;
  }

  get project(): Project {
    if (!this.cachedProject) {
      this.cachedProject = openProject(this.context);
      for (const message of recoverPulls(this.cachedProject)) this.warn(message);
    }
    return this.cachedProject;
  }

  /** The working directory as a real path, like the project's paths. */
  get cwd(): string {
    return this.cachedProject?.cwd ?? resolveRealPath(this.context.cwd);
  }

  note(message: string): void {
    this.context.onNotice?.({ level: "note", message });
  }

  warn(message: string): void {
    this.context.onNotice?.({ level: "warning", message });
  }

  /** Adds `targetFlag` to the commands in `hint`. */
  formatHint(hint: Hint): string {
    return formatHint(hint, this.targetFlag);
  }

  reportError(error: SkillkitError): ErrorReport {
    return reportError(error, this.cwd, this.targetFlag);
  }

  reportItem<Item extends { error?: SkillkitError }>(item: Item): Reported<Item> {
    return { ...item, error: item.error && this.reportError(item.error) };
  }

  /** Returns the skills that match `selectors`, and warns about the paths that discovery skipped. */
  selectSkills(selectors: readonly string[] = []): SkillDirectory[] {
    const { skills, skipped } = discoverSkills(this.project, selectors);
    for (const { path, reason } of skipped.slice(0, MAX_SKIPPED_PATH_WARNINGS)) {
      this.warn(`skipped ${toDisplayPath(path, this.cwd)}: ${reason}`);
    }
    if (skipped.length > MAX_SKIPPED_PATH_WARNINGS)
      this.warn(`skipped ${formatCount(skipped.length - MAX_SKIPPED_PATH_WARNINGS, "more path")}`);
    return skills;
  }

  /** Throws unless `yes` is set or the user confirms `question`. Without `context.confirm`, only `yes` can confirm. */
  async confirm(question: string, yes?: boolean): Promise<void> {
    if (yes) return;
    if (!this.context.confirm) {
      throw new SkillkitError("confirmation-required", `${question} There is no terminal to prompt on.`, {
        help: "pass --yes to confirm, or --dry-run to see what would change",
      });
    }
    if (!(await this.context.confirm(question))) throw createDeclinedError();
  }
}

export function findFirstError(items: readonly { error?: SkillkitError }[]): SkillkitError | undefined {
  return items.find(({ error }) => error)?.error;
}
