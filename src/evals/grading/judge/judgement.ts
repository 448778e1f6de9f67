import * as v from "valibot";
import type { ModelResponse } from "../../runners/model-client.js";

export const StatementVerdict = v.object({
  statement: v.string(),
  status: v.picklist(["passed", "failed", "error"]),
  reason: v.string(),
  evidence: v.optional(v.string()),
  /** For a pass: the files that the statement is about, according to the judge. */
  files: v.optional(v.array(v.string())),
});
export type StatementVerdict = v.InferOutput<typeof StatementVerdict>;

/** The judge's verdicts on one run. */
export interface Judgement {
  model: string;
  /** Set if the statements belong to one turn. */
  turn?: number;
  rulings: StatementVerdict[];
  /** Every billed response, including those that were retried. */
  responses: ModelResponse[];
  /** A credential was redacted from the text or the files that the judge was given. */
  redacted?: boolean;
}
