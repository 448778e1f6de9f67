import type { DataSource, KeyPath } from "../../base/schema.js";
import type { RunSettings } from "../../project/test-config.js";
import { type Expectations, listChecks } from "../grading/checks/catalog.js";
import type { CaseDefinition } from "./schema.js";

/** A validated case with its defaults applied, independent of its source format. */
export interface Case {
  name: string;
  kind: "prompt" | "script";
  /** The `name` in the case file. All rows of an `each` table share it. */
  declaredName: string;
  tags: string[];
  /** The first prompt, or the command. */
  input: string;
  /** Set only for a multi-turn case. */
  turns?: Turn[];
  fixtures: Fixture[];
  /** The files in $EVALS_DIR, named by relative path. Set only if the case has a `check`. */
  graderFiles?: Fixture[];
  /** Expectations for the entire run, with defaults applied. */
  expect: Expectations;
  ungraded?: UngradedAssertion[];
  /** Merged from the config, the file's `defaults` and the case. */
  settings: RunSettings;
}

export interface Turn {
  prompt: string;
  expect: Expectations;
}

/** An evals.json assertion in another tool's format. Every run of its case gets the status `error`. */
export interface UngradedAssertion {
  assertion: string;
  reason: string;
}

export interface Fixture {
  /** The file name in $INPUT_DIR. */
  name: string;
  /** An absolute path. */
  file: string;
  hash: string;
}

/** A case as parsed from a file, with its location in that file. */
export interface ParsedCase {
  definition: CaseDefinition;
  source: DataSource;
  keyPath: KeyPath;
  /** The directory that the paths in `files` are relative to. */
  base: string;
  /** Set for a row of an `each` table: the `name` of the case that declares the table. */
  declaredName?: string;
  ungraded?: UngradedAssertion[];
}

export function listPrompts({ input, turns }: Case): string[] {
  return turns?.map(({ prompt }) => prompt) ?? [input];
}

/** Returns the expectations of each turn, followed by the case-level ones. */
export function listExpectations({ turns = [], expect }: Pick<Case, "turns" | "expect">): Expectations[] {
  return [...turns.map((turn) => turn.expect), expect];
}

export function isJudged(testCase: Pick<Case, "turns" | "expect">): boolean {
  return listExpectations(testCase).some(({ judge }) => judge);
}

/** Whether runs of `testCase` are recorded. A script case is recorded only if it is judged, because the judge's verdict applies to one specific output. */
export function isRecorded(testCase: Case): boolean {
  return testCase.kind === "prompt" || isJudged(testCase);
}

/** Returns how many of `runCount` runs may fail under the case's `passRate`. */
export function countAllowedFailures({ kind, settings }: Case, runCount: number): number {
  const { passRate = 1 } = kind === "prompt" ? settings : {};
  // The epsilon absorbs floating-point error: 0.28 * 25 is slightly greater than 7.
  return runCount - Math.max(1, Math.ceil(passRate * runCount - 1e-9));
}

/** Whether the case is a single prompt whose only check is `triggered`. */
export function isTriggerCase({ kind, turns, expect, ungraded }: Case): boolean {
  return kind === "prompt" && !turns && !ungraded && listChecks(expect).every((check) => check.kind === "triggered");
}
