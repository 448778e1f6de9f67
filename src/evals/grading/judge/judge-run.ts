import { createRedactor, redactData } from "../../../base/credentials.js";
import { createInterruptedError, type SkillkitError } from "../../../base/error.js";
import { toSkillkitError } from "../../../base/system-error.js";
import type { Project } from "../../../project/project.js";
import { type Case, listPrompts } from "../../cases/case.js";
import { readInputs } from "../../cases/fixtures.js";
import type { RunRequest } from "../../planning/plan.js";
import { MODEL_TIMEOUT_MS } from "../../planning/setup.js";
import type { ModelClient } from "../../runners/model-client.js";
import { createRunStatus, getFinalAnswer, getRunError, isGradable, type RunRecord } from "../../runners/run-record.js";
import { findLastPassage, getPassages, splitTurns } from "../../trace/steps.js";
import { isRedacted } from "../checks/redaction.js";
import { type GradingRecord, listJudgements } from "../grading-record.js";
import { redactFile, redactRecord } from "../redact.js";
import { listScopes, type Scope } from "../scope.js";
import { askJudge } from "./ask.js";
import type { Judgement } from "./judgement.js";
import type { JudgeMaterial, JudgeQuestion } from "./request.js";

export interface JudgeContext {
  client: ModelClient;
  project: Project;
  signal: AbortSignal;
}

/** Returns each gradable scope that has `judge` statements with no verdict, with those statements. */
export function listUndecidedScopes(request: RunRequest, record: GradingRecord): (Scope & { statements: string[] })[] {
  return listScopes(request, record).flatMap((scope) => {
    const decidedStatements = listJudgements(record)
      .filter(({ turn }) => turn === scope.turn)
      .flatMap(({ rulings }) => rulings.filter(({ status }) => status !== "error").map(({ statement }) => statement));
    const statements = (scope.expect.judge ?? []).filter((statement) => !decidedStatements.includes(statement));
    return statements.length > 0 && isGradable(scope.cumulativeRecord) ? { ...scope, statements } : [];
  });
}

/** Sends the undecided statements of `record` to the judge, in one request for each scope. */
export async function judgeRun(
  request: RunRequest,
  record: RunRecord,
  { client, project, signal }: JudgeContext,
): Promise<GradingRecord> {
  // The material and the judge's quotes get truncated, which could split a credential, so both are redacted first.
  const redact = createRedactor(project.processEnv);
  // A script case's own timeout is far too short for a model.
  const timeoutMs = request.case.kind === "prompt" ? request.setup.timeoutMs : MODEL_TIMEOUT_MS;
  const { judgeModel: model } = request.setup;
  let { usageIncomplete } = record;
  const ask = async (question: JudgeQuestion) => {
    const query = { ...question, model, settings: request.case.settings, extendedRetry: true, timeoutMs };
    const reply = await client.ask(query, signal);
    usageIncomplete ||= reply.usageIncomplete;
    return { ...reply, ...redactData({ json: reply.json, responses: reply.responses }, redact) };
  };

  const judgements: Judgement[] = [];
  try {
    for (const { turn, statements, cumulativeRecord } of listUndecidedScopes(request, record)) {
      const inputs = readInputs(request.case).map((file) => redactFile(file, redact));
      const redactedRecord = redactRecord(cumulativeRecord, redact);
      const material = collectMaterial(request.case, redactedRecord, inputs);
      const outputs = [material.answer, ...material.otherPassages, ...material.files.map(({ content }) => content)];
      const redacted = redactedRecord !== cumulativeRecord && outputs.some(isRedacted);
      const verdicts = await askJudge(statements, material, ask, redact);
      judgements.push({ model, ...verdicts, turn, ...(redacted && { redacted }) });
      if (signal.aborted) throw createInterruptedError();
    }
  } catch (cause) {
    const status = createRunStatus(toSkillkitError(cause, project.cwd), true);
    if (!getRunError(record)) return { ...record, judgements, usageIncomplete, status, isJudgeError: true };
  }
  return { ...record, judgements, usageIncomplete };
}

/**
 * Returns the record of a run whose judge cannot be called, for `reason`. In a regrade, each undecided statement gets an
 * `error`. Any other run gets `judgeSkipReason`.
 */
export function skipJudge(request: RunRequest, record: RunRecord, reason: SkillkitError): GradingRecord {
  if (record.stored?.runId === undefined) return { ...record, judgeSkipReason: reason };
  const judgements = listUndecidedScopes(request, record).map(
    ({ turn, statements }): Judgement => ({
      model: request.setup.judgeModel,
      turn,
      rulings: statements.map((statement) => ({ statement, status: "error", reason: `no verdict: ${reason.message}` })),
      responses: [],
    }),
  );
  return { ...record, judgements };
}

function collectMaterial(testCase: Case, record: RunRecord, inputs: JudgeMaterial["inputs"]): JudgeMaterial {
  const { steps, files } = record;
  const turns = splitTurns(steps);
  const answers = [...turns.slice(0, -1).map(findLastPassage), getFinalAnswer(record)];
  const otherPassages = getPassages(steps).filter((passage) => !answers.includes(passage));
  const joinTurns = (texts: string[]) =>
    texts
      .map((text, index) => (turns.length > 1 ? `(turn ${index + 1} of ${turns.length})\n${text}` : text))
      .join("\n\n");
  const prompt = joinTurns(listPrompts(testCase).slice(0, turns.length));
  return { prompt, answer: joinTurns(answers), otherPassages, inputs, steps, files };
}
