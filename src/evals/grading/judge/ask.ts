import * as v from "valibot";
import type { Redactor } from "../../../base/credentials.js";
import type { ModelReply, ModelResponse } from "../../runners/model-client.js";
import { createExcerpt } from "../checks/excerpt.js";
import { detachFile, prepareFiles } from "./files.js";
import type { Judgement, StatementVerdict } from "./judgement.js";
import { hasNegation } from "./missing-file.js";
import type { JudgeQuestion } from "./request.js";
import { buildJudgeRequest, type JudgeMaterial } from "./request.js";
import { describeWithheld, findWithheldFiles } from "./withheld.js";

const RawVerdict = v.object({
  statement: v.number(),
  // A local model that ignores the output format may omit these two fields.
  files: v.fallback(v.array(v.string()), []),
  claimsAbsence: v.fallback(v.boolean(), false),
  evidence: v.string(),
  reason: v.string(),
  verdict: v.picklist(["pass", "fail", "unclear"]),
});
const RawVerdicts = v.object({ verdicts: v.array(v.unknown()) });

type Coverage = Pick<ReturnType<typeof buildJudgeRequest>, "fileCoverage" | "truncatedAnswers">;

/** Asks the judge about `statements`. A statement without a valid verdict gets an `error`, never a pass. */
export async function askJudge(
  statements: readonly string[],
  material: JudgeMaterial,
  ask: (question: JudgeQuestion) => Promise<ModelReply>,
  redact: Redactor,
): Promise<Pick<Judgement, "rulings" | "responses">> {
  const responses: ModelResponse[] = [];
  for (let files = await prepareFiles(material, redact); ; ) {
    const { question, quotable, ...coverage } = buildJudgeRequest(statements, material, files);
    const reply = await ask(question);
    responses.push(...reply.responses);
    const { error, rejectedAttachments = [] } = reply;
    if (rejectedAttachments.length === 0)
      return { rulings: readRulings(statements, reply, quotable, coverage), responses };
    files = files.map((file) =>
      file.attachment && rejectedAttachments.includes(file.attachment)
        ? detachFile(file, `the API refused it (${error?.message})`)
        : file,
    );
  }
}

function readRulings(
  statements: readonly string[],
  { error, stopReason, json }: ModelReply,
  quotable: string,
  coverage: Coverage,
): StatementVerdict[] {
  const createErrorVerdicts = (cause: string) =>
    statements.map((statement): StatementVerdict => ({ statement, status: "error", reason: `no verdict: ${cause}` }));
  if (error) return createErrorVerdicts(error.message);
  if (stopReason !== undefined) return createErrorVerdicts(`the judge stopped with ${stopReason}`);
  if (!v.is(RawVerdicts, json))
    return createErrorVerdicts("the judge's answer does not match the requested JSON schema");

  const verdicts = json.verdicts.flatMap((rawVerdict) => {
    const { success, output } = v.safeParse(RawVerdict, rawVerdict);
    return success ? output : [];
  });
  const normalizedMaterial = normalizeQuote(quotable);
  return statements.map((statement, index) => {
    const statementVerdicts = verdicts.filter((verdict) => verdict.statement === index + 1);
    return { statement, ...validateVerdict(statement, statementVerdicts, normalizedMaterial, coverage) };
  });
}

function validateVerdict(
  statement: string,
  [rawVerdict, duplicate]: v.InferOutput<typeof RawVerdict>[],
  normalizedMaterial: string,
  { fileCoverage, truncatedAnswers }: Coverage,
): Omit<StatementVerdict, "statement"> {
  if (!rawVerdict || duplicate)
    return { status: "error", reason: `the judge gave ${rawVerdict ? "several verdicts" : "no verdict"}` };
  const { verdict, reason, evidence, files, claimsAbsence } = rawVerdict;
  const quoteParts = evidence
    .split(/\.\.\.|…/)
    .map(normalizeQuote)
    .filter(Boolean);
  const isQuotedFrom = (text: string) => quoteParts.length > 0 && quoteParts.every((part) => text.includes(part));

  // The visible part of a truncated file can support a statement, but cannot prove that something is absent from the rest.
  const assertsAbsence = verdict === "pass" && (claimsAbsence || hasNegation(statement));
  const incompleteFiles = [
    ...findWithheldFiles(statement, files, fileCoverage).filter(
      (file) => (assertsAbsence && file.isTruncated) || !isQuotedFrom(normalizeQuote(file.sentText)),
    ),
    ...(assertsAbsence ? truncatedAnswers : []),
  ];
  if (incompleteFiles.length > 0)
    return { status: "error", reason: `the judge could not tell: ${describeWithheld(incompleteFiles)}` };
  if (verdict === "unclear") {
    const withheld = describeWithheld(fileCoverage);
    return {
      status: "error",
      reason: `the judge could not tell: ${reason}${withheld && ` (${createExcerpt(withheld)})`}`,
    };
  }
  const isQuoted = isQuotedFrom(normalizedMaterial);
  if (verdict === "fail") return { status: "failed", reason, evidence: isQuoted ? createExcerpt(evidence) : undefined };
  if (isQuoted)
    return { status: "passed", reason, evidence: createExcerpt(evidence), ...(files.length > 0 && { files }) };
  return {
    status: "error",
    reason: `the judge passed it, but its quote is not in the run: ${JSON.stringify(createExcerpt(evidence))}`,
  };
}

/** Removes what may differ in a genuine quote: whitespace, case, Markdown emphasis and quotation marks. */
function normalizeQuote(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s*_`"'‘’“”]+/g, "");
}
