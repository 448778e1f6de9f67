import { groupBy } from "../../../base/groups.js";
import { compareText } from "../../../base/paths.js";
import type { Project } from "../../../project/project.js";
import { getCaseKey, type TestResult } from "../../results/result.js";
import { iterateStoredRuns } from "../../results/storage/history.js";
import type { TestReport } from "../../run-tests.js";
import { type AggregateStatus, aggregateStatus } from "./status.js";

const MAX_ENTRIES = 12;
/** Limits the time spent reading stored runs for a large suite. */
const MAX_RESULTS_READ = 6000;

/** The result of one case in one test run, excluding baseline and skipped runs. */
export interface HistoryEntry extends AggregateStatus, Pick<TestResult, "version" | "digest" | "caseDigest"> {
  startedAt: string;
  target: string;
  models: string[];
  isThisRun: boolean;
}

export type HistoryLookup = (identity: Pick<TestResult, "skill" | "case">) => HistoryEntry[];

/** Returns a lookup of each case's entries, oldest first, up to and including `report`. */
export function readHistory(project: Project, report: TestReport): HistoryLookup {
  const entries = new Map<string, HistoryEntry[]>(report.results.map((result) => [getCaseKey(result), []]));
  const addEntries = (
    { results, startedAt, target }: Pick<TestReport, "results" | "startedAt" | "target">,
    isThisRun: boolean,
  ) => {
    const testedResults = results.filter(({ baseline, status }) => !baseline && status !== "skipped");
    for (const [key, caseResults] of groupBy(testedResults, getCaseKey)) {
      const [{ version, digest, caseDigest }] = caseResults;
      const models = [...new Set(caseResults.flatMap(({ model }) => model ?? []))];
      entries
        .get(key)
        ?.push({ ...aggregateStatus(caseResults), version, digest, caseDigest, startedAt, target, models, isThisRun });
    }
  };
  addEntries(report, true);
  let resultsRead = 0;
  for (const run of iterateStoredRuns(project)) {
    if (run.path !== report.folder && run.startedAt <= report.startedAt) addEntries(run, false);
    resultsRead += run.results.length;
    if (resultsRead >= MAX_RESULTS_READ || [...entries.values()].every(({ length }) => length >= MAX_ENTRIES)) break;
  }
  return (identity) =>
    (entries.get(getCaseKey(identity)) ?? [])
      .toSorted((a, b) => compareText(a.startedAt, b.startedAt))
      .slice(-MAX_ENTRIES);
}
