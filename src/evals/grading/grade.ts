import { createRedactor } from "../../base/credentials.js";
import type { PriceOverrides } from "../../platform/prices.js";
import type { Project } from "../../project/project.js";
import { computeCaseDigest } from "../cases/digest.js";
import { computeSpending } from "../cost/usage.js";
import type { RunRequest } from "../planning/plan.js";
import { type Status, type TestResult, toResultReason } from "../results/result.js";
import type { ModelResponse } from "../runners/model-client.js";
import { createRunStatus, getRunError, hasRun } from "../runners/run-record.js";
import { listChecks } from "./checks/catalog.js";
import type { GradedCheck } from "./checks/graded-check.js";
import { collectEvidence, type GradingContext } from "./checks/run-evidence.js";
import { createUngradedErrors } from "./checks/ungraded.js";
import { type GradingRecord, listJudgements } from "./grading-record.js";
import type { Judgement } from "./judge/judgement.js";
import { getRedactionError, redactRecord, restoreStatuses, withholdSecretDocuments } from "./redact.js";
import { applyRunErrors, type ScopeGrade } from "./run-errors.js";
import { listScopes, type Scope } from "./scope.js";

export type Grade = Omit<TestResult, "files" | "durationMs">;

/**
 * Grades `record`, and returns the grade with a copy of `record` that has no credentials. The checks' statuses come from
 * the unredacted record, because a check that forbids printing a key would always pass on the redacted copy. The checks'
 * messages come from the redacted copy.
 */
export async function gradeAndRedact(
  request: RunRequest,
  record: GradingRecord,
  { processEnv, config }: Project,
): Promise<{ grade: Grade; redactedRecord: GradingRecord }> {
  const prices = config.test?.prices;
  const grade = await gradeRun(request, record, prices);
  const redact = createRedactor(processEnv);
  const redactedRecord = redactRecord(await withholdSecretDocuments(record, redact), redact);
  if (redactedRecord === record) return { grade, redactedRecord };

  const mergedGrade = restoreStatuses(await gradeRun(request, redactedRecord, prices), grade);
  const error = getRedactionError(mergedGrade);
  if (!error) return { grade: mergedGrade, redactedRecord };
  const status = createRunStatus(error, record.status.kind === "completed");
  return { grade: mergedGrade, redactedRecord: { ...redactedRecord, status, isJudgeError: false } };
}

export async function gradeRun(request: RunRequest, record: GradingRecord, prices: PriceOverrides): Promise<Grade> {
  const { steps, answer, responses, stored } = record;
  const isScript = request.case.kind === "script";
  const use = record.traceSkillUse(steps);
  const scopes = await Promise.all(
    listScopes(request, record).map((scope) => gradeScope(scope, { request, use, prices })),
  );
  const checks = scopes.flatMap((scope) => scope.checks);
  const error = scopes.findLast((scope) => scope.error)?.error;
  const status = combineStatuses({ checks, error });
  const skipReason = status === "passed" ? record.judgeSkipReason : undefined;
  const reason = error ?? skipReason;
  const skillsTriggered = isScript ? [] : use.skillsTriggered;

  const sumSpending = (runResponses: ModelResponse[], judgements: Judgement[]) => {
    const requestsByModel = [
      { model: record.scriptModel ?? request.setup.model, responses: runResponses },
      ...judgements,
    ];
    const billed = requestsByModel.flatMap(({ model, responses }) => responses.map(({ usage }) => ({ model, usage })));
    return computeSpending(billed, prices);
  };
  return {
    ...request.identity,
    status: record.status.kind === "skipped" || skipReason ? "skipped" : status,
    reason: reason && toResultReason(reason),
    triggered: hasRun(record) && !isScript ? skillsTriggered.some((skill) => request.subjects.includes(skill)) : null,
    skillsTriggered,
    filesRead: use.filesUsed.map((path) => use.toRelativePath(path)),
    checks,
    steps,
    answer,
    ...sumSpending(responses, listJudgements(record)),
    spent: sumSpending(stored ? [] : responses, record.judgements ?? []),
    costEstimated: responses.some(({ isUsageEstimated }) => isUsageEstimated),
    usageIncomplete: record.usageIncomplete ?? false,
    replayed: stored?.isRecording ?? false,
    reused: stored?.runId ?? null,
    tolerated: false,
    caseDigest: computeCaseDigest(request.case),
    sandbox: record.sandbox ?? null,
    scriptModel: record.scriptModel ?? null,
  };
}

async function gradeScope(scope: Scope, context: GradingContext): Promise<ScopeGrade> {
  const { turn, expect, turnRecord, cumulativeRecord } = scope;
  if (getRunError(cumulativeRecord) && !hasRun(cumulativeRecord)) return applyRunErrors([], cumulativeRecord);
  const gradedChecks: GradedCheck[][] = await Promise.all(
    listChecks(expect)
      .filter(({ kind }) => kind !== "judge" || !cumulativeRecord.judgeSkipReason)
      .map(async ({ kind, check, expected }) => {
        const evidence = collectEvidence(check.includesEarlierTurns ? cumulativeRecord : turnRecord, scope, context);
        return (await check.grade(expected, evidence, expect)).map((result) => ({ kind, ...result }));
      }),
  );
  if (turn === undefined) gradedChecks.push(createUngradedErrors(context.request.case));
  return applyRunErrors(
    gradedChecks.flat().map((check) => ({ ...check, ...(turn && { turn }) })),
    cumulativeRecord,
  );
}

function combineStatuses({ checks, error }: ScopeGrade): Status {
  if (checks.some(({ status }) => status === "failed")) return "failed";
  return error || checks.some(({ status }) => status === "error") ? "error" : "passed";
}
