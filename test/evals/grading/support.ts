import { gradeRun } from "../../../src/evals/grading/grade.js";
import { createSkillTracer } from "../../../src/evals/runners/container-record.js";
import { toModelResponse } from "../../../src/evals/runners/messages-api/response.js";
import { createEmptyOutput, createRunStatus, inferPromptStatus } from "../../../src/evals/runners/run-record.js";

export const createSkill = (name: string, tree: Record<string, string>) => ({
  name,
  files: Object.entries(tree).map(([path, text]) => ({ path, content: Buffer.from(text), executable: false })),
});

export const createStep = (kind: string, input: string, output = "", overrides: object = {}) => ({
  kind,
  input,
  output,
  fileIds: [],
  ...overrides,
});
export const bash = (input: string, output = "", exitCode = 0) => createStep("bash", input, output, { exitCode });

/** Grades `observation` as a run of the skill `tea`. */
export function gradeObservation(
  expect: object,
  observation: object,
  skills: object[],
  kind = "prompt",
  turns?: object[],
) {
  const run = {
    identity: {},
    case: { kind, fixtures: [], expect, settings: {} },
    expect,
    turns,
    setup: { model: "claude-sonnet-5-5" },
    subjects: ["tea"],
  };
  return gradeRun(run, createRecord(observation, skills), {});
}

/** `responses` are in the Messages API's format. `replayed` or `reused` marks the record as stored. */
function createRecord(
  { error, responses = [], judgements = [], replayed, reused, usageIncomplete, ...fields },
  skills: object[],
) {
  const modelResponses = responses.map(toModelResponse);
  return {
    ...createEmptyOutput(responses.length > 0 ? inferPromptStatus(modelResponses, error) : createRunStatus(error)),
    ...createSkillTracer(skills, new Map()),
    ...fields,
    responses: modelResponses,
    judgements: judgements.map((judgement) => ({ responses: [], ...judgement })),
    ...(replayed || reused
      ? { stored: { isRecording: Boolean(replayed), runId: reused, judgements: [], usageIncomplete } }
      : { usageIncomplete }),
  };
}
