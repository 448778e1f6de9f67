// The two files that hold one trial: a recording beside its case, and `transcript.json` in a stored test run.
import * as v from "valibot";
import type { ProcessEnv } from "../../../base/context.js";
import { redactCredentials } from "../../../base/credentials.js";
import { defineFormatVersion } from "../../../base/schema.js";
import { MessageResponse } from "../../../targets/messages.js";
import { type GradingRecord, listJudgements } from "../../grading/grading-record.js";
import { type Judgement, StatementVerdict } from "../../grading/judge/judgement.js";
import { toModelResponse } from "../../runners/messages-api/response.js";
import type { ModelResponse } from "../../runners/model-client.js";
import { hasLostUsage } from "../../runners/run-record.js";
import { StoredReason, StoredStep } from "./stored-result.js";

export const TRIAL_FORMAT_VERSION = 2;

const StoredJudgement = v.object({
  model: v.string(),
  turn: v.optional(v.number()),
  rulings: v.array(StatementVerdict),
  redacted: v.optional(v.boolean()),
  responses: v.optional(v.array(MessageResponse), []),
  // Format version 1 stores `responses` as `discardedResponses` and `response`.
  discardedResponses: v.optional(v.array(MessageResponse), []),
  response: v.optional(MessageResponse),
});

const COMMON_FIELDS = {
  responses: v.array(MessageResponse),
  usageIncomplete: v.optional(v.boolean()),
  judgements: v.optional(v.array(StoredJudgement), []),
  // Format version 1 stores `judgements` as `judgement` and `moreJudgements`.
  judgement: v.optional(StoredJudgement),
  moreJudgements: v.optional(v.array(StoredJudgement), []),
};

const RunKey = v.record(v.string(), v.string());
const FILE_FIELDS = { name: v.string(), turn: v.optional(v.pipe(v.number(), v.integer())) };

export const Recording = v.pipe(
  v.object({
    recordingVersion: defineFormatVersion(1, TRIAL_FORMAT_VERSION),
    key: RunKey,
    ...COMMON_FIELDS,
    /** Set for a script case, whose steps and output cannot be rebuilt from `responses`. */
    script: v.optional(v.object({ steps: v.array(StoredStep), answer: v.string() })),
    files: v.array(v.object({ ...FILE_FIELDS, encoding: v.picklist(["utf8", "base64"]), content: v.string() })),
  }),
  v.forward(
    v.check(({ responses, script }) => responses.length > 0 || script !== undefined, "is empty"),
    ["responses"],
  ),
);
export type Recording = v.InferOutput<typeof Recording>;

/** The schema of `transcript.json`, without the run's identity fields. A transcript that skillkit 0.1.0 stored has no `key`, `files` or `problem`. */
export const StoredTranscript = v.object({
  transcriptVersion: defineFormatVersion(1, TRIAL_FORMAT_VERSION),
  key: v.optional(RunKey),
  /** The checksum of the skill under test, if it was known. */
  checksum: v.optional(v.string()),
  ...COMMON_FIELDS,
  steps: v.array(StoredStep),
  files: v.optional(v.array(v.object(FILE_FIELDS))),
  problem: v.optional(StoredReason),
  hasEnded: v.optional(v.boolean()),
});
export type StoredTranscript = v.InferOutput<typeof StoredTranscript>;

/** Returns the fields that a recording and a transcript have in common. */
export function toStoredFields(record: GradingRecord) {
  const toRaw = ({ raw }: ModelResponse) => raw;
  const judgements = listJudgements(record).map((judgement) => ({
    ...judgement,
    responses: judgement.responses.map(toRaw),
  }));
  return {
    responses: record.responses.map(toRaw),
    usageIncomplete: hasLostUsage(record) || undefined,
    judgements: judgements.length > 0 ? judgements : undefined,
  };
}

export function readStoredJudgements(trial: Recording | StoredTranscript): Judgement[] {
  return trial.judgements
    .concat(trial.judgement ?? [], trial.moreJudgements)
    .map(({ responses, discardedResponses, response = [], ...judgement }) => ({
      ...judgement,
      responses: responses.concat(discardedResponses, response).map(toModelResponse),
    }));
}

/** Serializes `data` without credentials: a server can echo a key, and these files are committed or attached to CI runs. */
export function toStoredJson(data: unknown, processEnv: ProcessEnv): string {
  return `${redactCredentials(JSON.stringify(data, null, 2), processEnv)}\n`;
}
