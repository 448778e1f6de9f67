import { compareText } from "../../base/paths.js";
import type { TestResult } from "../../evals/results/result.js";
import { countStatuses } from "../../evals/results/statistics/summary.js";
import type { FindingReport } from "../../operations/findings.js";
import type { ErrorReport } from "../../operations/result.js";
import type { ActivityReport, EventReport, WatchedSkillLocation } from "../../operations/watch/event-report.js";
import type { ContainerSkill } from "../../runtime/index.js";
import { applyStyle, type Text } from "../text.js";
import { hasError } from "./watch-log.js";

export interface WatchRow extends WatchedSkillLocation {
  findings: FindingReport[];
  draft?: ContainerSkill;
  /** The text of the draft and tests columns. */
  draftState: Text;
  testState: Text;
  results: TestResult[];
  /** The latest error of each step: `lint`, `upload` or `test`. */
  errors: Partial<Record<string, ErrorReport>>;
}

export interface WatchSnapshot {
  rows: WatchRow[];
  focus: WatchRow | undefined;
  isReady: boolean;
  /** An error that belongs to no skill, such as an invalid config. */
  globalError: ErrorReport | undefined;
  waitMessage: string | undefined;
}

const EMPTY_CELL = applyStyle("dim", "-");

/** The state of the live `watch` view: one row per skill, and the focused row. */
export class WatchViewState {
  private readonly rows = new Map<string, WatchRow>();
  private focusPath: string | undefined;
  private isReady = false;
  private globalError: ErrorReport | undefined;
  private waitMessage: string | undefined;

  /** The skill that was last saved or selected. Initially, the first skill that has findings. */
  get focus(): WatchedSkillLocation | undefined {
    return this.findFocusedRow();
  }

  moveFocus(offset: 1 | -1): void {
    const rows = this.getSortedRows();
    this.focusPath = rows.at((rows.findIndex(({ path }) => path === this.focus?.path) + offset) % rows.length)?.path;
  }

  recordActivity(activity: ActivityReport): void {
    const row = this.getOrCreateRow(activity);
    if (activity.phase !== "uploading")
      row.testState = applyStyle("cyan", activity.phase === "testing" ? "running" : "running prompts");
    else if (!row.errors.upload) row.draftState = applyStyle("cyan", "uploading");
  }

  recordEvent(event: EventReport): void {
    this.waitMessage = undefined;
    if (event.event === "ready") {
      const currentPaths = new Set(event.skills.map(({ path }) => path));
      for (const path of this.rows.keys()) if (!currentPaths.has(path)) this.rows.delete(path);
      this.isReady = true;
      this.globalError = undefined;
    } else if (event.event === "error") this.recordError(event);
    else if (event.event === "linted") {
      const row = this.getOrCreateRow(event);
      const markOutdated = (state: Text) => (state === EMPTY_CELL ? EMPTY_CELL : applyStyle("dim", "out of date"));
      Object.assign(row, { findings: event.findings, results: [], errors: {}, testState: markOutdated(row.testState) });
      if (hasError(event.findings)) row.draftState = markOutdated(row.draftState);
      if (this.isReady) this.focusPath = event.path;
    } else if (event.event === "uploaded") {
      const row = Object.assign(this.getOrCreateRow(event), {
        draft: event.draft,
        draftState: applyStyle("green", `current ${formatCurrentTime()}`),
      });
      row.errors.upload = undefined;
    }
  }

  recordResults(location: WatchedSkillLocation, results: TestResult[]): void {
    const row = Object.assign(this.getOrCreateRow(location), { results, testState: summarizeResults(results) });
    row.errors.test = undefined;
  }

  /** `message`, such as a retry notice, is shown until the next event. */
  setWaitMessage(message: string): void {
    this.waitMessage = message;
  }

  getSnapshot(): WatchSnapshot {
    return {
      rows: this.getSortedRows(),
      focus: this.findFocusedRow(),
      isReady: this.isReady,
      globalError: this.globalError,
      waitMessage: this.waitMessage,
    };
  }

  private recordError({ skill, path, step, error, retrying }: Extract<EventReport, { event: "error" }>): void {
    if (skill === undefined || path === undefined) {
      this.globalError = error;
      return;
    }
    const row = this.getOrCreateRow({ skill, path });
    row.errors[step] = error;
    if (step === "upload") row.draftState = applyStyle("red", retrying ? "retrying" : "failed");
    if (step === "test") row.testState = applyStyle("yellow", error.code === "no-cases" ? "no cases" : "error");
  }

  private getOrCreateRow({ skill, path }: WatchedSkillLocation): WatchRow {
    const row = this.rows.get(path) ?? {
      skill,
      path,
      findings: [],
      draftState: EMPTY_CELL,
      testState: EMPTY_CELL,
      results: [],
      errors: {},
    };
    this.rows.set(path, Object.assign(row, { skill }));
    return row;
  }

  private findFocusedRow(): WatchRow | undefined {
    const rows = this.getSortedRows();
    return this.rows.get(this.focusPath ?? "") ?? rows.find(({ findings }) => findings.length > 0) ?? rows[0];
  }

  private getSortedRows(): WatchRow[] {
    return [...this.rows.values()].sort((a, b) => compareText(a.skill, b.skill));
  }
}

function summarizeResults(results: TestResult[]): Text {
  const counts = countStatuses(results);
  const parts = (["failed", "error", "passed", "skipped"] as const).flatMap((status) =>
    counts[status] > 0 ? `${counts[status]} ${status}` : [],
  );
  const toleratedCount = results.filter((result) => result.tolerated).length;
  const style =
    counts.passed + toleratedCount === results.length ? "green" : counts.failed > toleratedCount ? "red" : "yellow";
  return applyStyle(style, parts.join(", "));
}

function formatCurrentTime(): string {
  return new Date().toTimeString().slice(0, 8);
}
