import { memoize } from "../../../base/memoize.js";
import type { PriceOverrides } from "../../../platform/prices.js";
import { computeSpending } from "../../cost/usage.js";
import type { RunRequest } from "../../planning/plan.js";
import { getFinalAnswer, hasLostUsage } from "../../runners/run-record.js";
import type { SkillUse } from "../../trace/skill-use.js";
import { filterToolSteps, getPassages } from "../../trace/steps.js";
import { type GradingRecord, listJudgements } from "../grading-record.js";
import type { Scope } from "../scope.js";
import { Evidence } from "./evidence.js";
import { getListingGap, openFiles } from "./files/evidence.js";
import { isRedacted, REDACTION_GAP } from "./redaction.js";
import type { RunEvidence, RunSources } from "./sources.js";

const SEARCHES_OUTPUT_RECURSIVELY = /\b(?:find|rg|grep(?: +-\w+)* +-\w*[rR]\w*) .*OUTPUT_DIR\}?"?\/?(?:[\s)]|$)/;

export interface GradingContext {
  request: RunRequest;
  use: SkillUse;
  prices: PriceOverrides;
}

/**
 * Collects the sources that checks can read, each with its `gap`: the reason why it is incomplete, if it is. `record` is
 * either the `turnRecord` or the `cumulativeRecord` of `scope`.
 */
export function collectEvidence(record: GradingRecord, scope: Scope, context: GradingContext): RunEvidence {
  const { request, prices } = context;
  const { steps, files, responses, skills, graderRuns = [] } = record;
  const { skillsDirectory } = context.use;
  const isScript = request.case.kind === "script";
  const calls = filterToolSteps(steps);
  const answer = getFinalAnswer(record);
  const passages = getPassages(steps);
  const allText = passages.length > 0 ? passages.join("\n") : answer;
  const notReturned = [...new Set(calls.flatMap((call) => call.notReturned ?? []))];
  const wasStopped = record.status.kind === "stopped";

  // Only a stored run can have redacted evidence, because a live run is graded before it is redacted.
  const isStored = record.stored !== undefined;
  const getRedactionGap = (getContents: () => (string | Buffer)[]) =>
    isStored && getContents().some(isRedacted) ? REDACTION_GAP : undefined;
  const getCallsGap = () => getRedactionGap(() => calls.flatMap(({ call, input }) => (call ? input : [])));
  const getNamesGap = () => getRedactionGap(() => [...files.map(({ name }) => name), ...notReturned]);
  const getOutputs = () => [allText, ...files.map(({ content }) => content)];
  const stopGap = wasStopped ? "the run was stopped before it finished" : undefined;
  // Empty output is a gap only in a prompt case. A script that prints nothing has still finished.
  const answerGap = stopGap ?? (isScript || answer.trim() !== "" ? undefined : "the model gave no final answer");
  const activityGap = stopGap ?? (calls.length > 0 ? undefined : answerGap);

  const subject = isScript ? "the output" : "the answer";
  const fileNames = { returned: files.map(({ name }) => name), notReturned, isScript };
  const getSkillUse = memoize(() => ({
    subjects: request.subjects,
    use: context.use.filterBySteps(steps),
    wasStopped,
  }));
  const evidence = new Evidence<RunSources>({
    positive: {
      text: () => ({ value: { subject, text: answer }, gap: getRedactionGap(() => [answer]) }),
      fileNames: () => ({ value: fileNames, gap: getNamesGap() }),
      calls: () => ({ value: calls, gap: getCallsGap() }),
      skillUse: () => ({ value: getSkillUse() }),
      command: () => ({ value: { step: calls[0], skillsDirectory } }),
    },
    negative: {
      text: () => ({ value: { subject, text: allText }, gap: answerGap ?? getRedactionGap(() => [allText]) }),
      fileNames: () => ({ value: fileNames, gap: activityGap ?? getListingGap(notReturned) ?? getNamesGap() }),
      calls: () => ({ value: calls, gap: activityGap ?? getCallsGap() }),
      skillUse: () => ({ value: getSkillUse(), gap: activityGap }),
      skillUseInAnswer() {
        // `tune` runs other skills' queries too, and stops each run when that other skill triggers. Such a run has no answer,
        // but this is not a gap, because `tune` needs only to know which skill triggered.
        const wasStoppedByOtherSkill = wasStopped && request.stopsOn.some((skill) => !request.subjects.includes(skill));
        return { value: getSkillUse(), gap: wasStoppedByOtherSkill ? undefined : answerGap };
      },
      costUsd() {
        // The batch discount is removed, because `maxCost` must also hold at production prices.
        const standardUsage = responses.map(({ usage }) => ({
          model: request.setup.model,
          usage: { ...usage, isBatch: false },
        }));
        const gap = hasLostUsage(record) ? "the usage of a lost response is not counted" : activityGap;
        return { value: computeSpending(standardUsage, prices).costUsd, gap };
      },
      graders() {
        const scopeRuns = graderRuns.filter(({ turn }) => turn === scope.turn);
        const missingGap = scopeRuns.some(({ command }) => command.includes("ANSWER_FILE")) ? answerGap : activityGap;
        const isRecursive = scopeRuns.some(({ command }) => SEARCHES_OUTPUT_RECURSIVELY.test(command));
        const nestedGap = isRecursive && notReturned[0] ? `$OUTPUT_DIR/${notReturned[0]} was not returned` : undefined;
        return {
          value: { graderRuns: scopeRuns, skillsDirectory },
          gap: missingGap ?? nestedGap ?? getRedactionGap(() => [...getOutputs(), JSON.stringify(calls)]),
        };
      },
      judge() {
        const judgements = listJudgements(record).filter(({ turn }) => turn === scope.turn);
        const skillPaths = skills.flatMap((skill) => skill.files ?? []).map(({ path }) => path);
        const value = {
          rulings: judgements.flatMap(({ rulings }) => rulings),
          fileNames: [...files, ...request.case.fixtures].map(({ name }) => name),
          otherPaths: [...skillPaths, ...(isScript ? (calls[0]?.input.split(/[\s"'<>=;|]+/) ?? []) : [])],
          answer,
        };
        const redactionGap = judgements.some(({ redacted }) => redacted) ? REDACTION_GAP : getRedactionGap(getOutputs);
        return { value, gap: redactionGap ?? (files.length > 0 ? undefined : answerGap) };
      },
    },
  });
  return {
    assert: evidence.assert.bind(evidence),
    openFiles: (isMatch) => openFiles(isMatch, { files, replacedFiles: scope.replacedFiles, notReturned, isStored }),
  };
}
