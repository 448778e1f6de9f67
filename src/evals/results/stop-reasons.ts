import type { TestResult } from "./result.js";

/** After an error with one of these codes, every further request would fail with it too. */
export const FATAL_CODES = ["credentials", "billing", "spend-limit", "permission", "workspace-required"];

/** Whether a run was skipped because the test run stopped early: at the cost limit, on a connection error, or on one of `FATAL_CODES`. */
export function wasSkippedByStop({ status, reason }: Pick<TestResult, "status" | "reason">): boolean {
  return status === "skipped" && [...FATAL_CODES, "connection", "max-cost"].includes(reason?.code ?? "");
}
