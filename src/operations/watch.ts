import { once } from "node:events";
import { resolve } from "node:path";
import { SkillkitError } from "../base/error.js";
import { toDisplayPath } from "../base/paths.js";
import { toSkillkitError } from "../base/system-error.js";
import type { TestResult } from "../evals/results/result.js";
import type { TestReport } from "../evals/run-tests.js";
import type { CallerContext, SkillsOption, TargetOption } from "./context.js";
import { runOnTarget } from "./on-target.js";
import type { OperationContext } from "./operation-context.js";
import type { TargetResult } from "./result.js";
import { type ActivityReport, type EventReport, reportEvent, type WatchedSkillLocation } from "./watch/event-report.js";
import { Watcher } from "./watch/watcher.js";

export interface WatchOptions extends SkillsOption, TargetOption {
  /** If false, drafts are not updated. */
  upload?: boolean;
  /** The cases to run on each save. */
  test?: "scripts" | "all";
  /** A Messages API server to answer prompts on the local target. */
  modelUrl?: string;
  /** In US dollars, for the whole session. Default: `test.maxCost`, else 10. */
  maxCost?: number;
  onEvent(event: EventReport & { target: string }): void;
}

/** Each method takes the `path` of a skill's directory. */
interface WatchControls {
  /** Runs all the skill's cases. */
  testAll(path: string): void;
  /** Writes the HTML report of the skill's last test run, and returns its path. On failure, warns and returns undefined. */
  writeReport(path: string): Promise<string | undefined>;
}

/** Callbacks for a live view, which shows more than the events contain and can start a test run. */
export interface WatchObserver {
  /** Called once the skills are found. */
  onStart?(controls: WatchControls): void;
  onActivity?(activity: ActivityReport): void;
  /** Called before the `tested` event. `results` include the output of the commands. */
  onResults?(location: WatchedSkillLocation, results: TestResult[]): void;
}

/** Resolves after `context.signal` is aborted and cleanup has finished. */
export function watchSkills(
  context: CallerContext,
  options: WatchOptions,
  observer: WatchObserver = {},
): Promise<TargetResult<object>> {
  const { skills = [], upload = true, test, modelUrl } = options;
  return runOnTarget(context, { ...options, session: { modelUrl } }, async (operation, session) => {
    const { signal } = context;
    if (!signal) throw new SkillkitError("usage", "watch requires a `signal` to stop it");
    if (test === "all" && !upload)
      throw new SkillkitError(
        "usage",
        '`test: "all"` cannot be combined with `upload: false`, because prompt cases run on a draft',
      );
    // Called for its side effects: it throws if no skill matches, and warns about skipped paths.
    operation.selectSkills(skills);
    const toLocation = ({ skill, dir }: { skill: string; dir: string }) => ({
      skill,
      path: toDisplayPath(dir, operation.cwd),
    });
    const reports = new Map<string, TestReport>();
    const watcher = new Watcher(session, skills, {
      upload,
      test,
      maxCost: options.maxCost,
      onWarning: (message) => operation.warn(message),
      onActivity: (activity) => observer.onActivity?.({ ...toLocation(activity), phase: activity.phase }),
      onReport: observer.onStart && ((dir, report) => reports.set(dir, report)),
      onEvent(event) {
        if (event.event === "tested") observer.onResults?.(toLocation(event), event.results);
        options.onEvent({ ...reportEvent(event, operation), target: session.target.name });
      },
    });
    try {
      observer.onStart?.({
        testAll: (path) => watcher.testAll(resolve(operation.cwd, path)),
        writeReport: (path) => writeReport(operation, reports.get(resolve(operation.cwd, path))),
      });
      const aborted: Promise<unknown> = signal.aborted ? Promise.resolve() : once(signal, "abort");
      await Promise.race([aborted, watcher.start().then(() => aborted)]);
    } finally {
      await watcher.close();
    }
    return {};
  });
}

/** The HTML report is written on demand, because most saves do not need one. */
async function writeReport(operation: OperationContext, report: TestReport | undefined): Promise<string | undefined> {
  try {
    if (!report) throw new SkillkitError("no-cases", "no case of this skill has run yet, so it has no report");
    const { getHtmlReportPath, writeReports } = await import("./test/reports.js");
    await writeReports(operation.project, report);
    return getHtmlReportPath(report);
  } catch (error) {
    operation.warn(toSkillkitError(error, operation.cwd).message);
    return undefined;
  }
}
