import { type Redactor, redactData } from "../../base/credentials.js";
import { SkillkitError } from "../../base/error.js";
import { getFormatFromName, hasDocumentText } from "../../documents/formats.js";
import { readDocument } from "../../documents/read.js";
import { formatAnnotatedText } from "../../documents/text.js";
import type { Check, TestResult } from "../results/result.js";
import type { RunFile } from "../runners/run-record.js";
import { WITHHELD_DOCUMENT } from "./checks/redaction.js";
import type { GradingRecord } from "./grading-record.js";

type CheckStatuses = Pick<TestResult, "status" | "checks">;

const DECIDED_BY_CREDENTIAL = "the details are not shown, because the result depends on a credential in the run";

/** Removes credentials from `record`. Returns the same object if it contains none. */
export function redactRecord(record: GradingRecord, redact: Redactor): GradingRecord {
  const { status, files, steps, answer, responses, stored, judgements, graderRuns } = record;
  let hasChanged = false;
  const redactAndTrack: Redactor = (text) => {
    const redactedText = redact(text);
    hasChanged ||= redactedText !== text;
    return redactedText;
  };
  const redactError = ({ code, message, hint }: SkillkitError) =>
    new SkillkitError(code, redactAndTrack(message), { help: hint });
  const redactedRecord = {
    ...record,
    ...redactData({ steps, answer, responses, stored, judgements, graderRuns }, redactAndTrack),
    files: files.map((file) => redactFile(file, redactAndTrack)),
    status: "error" in status ? { ...status, error: redactError(status.error) } : status,
  };
  return hasChanged ? redactedRecord : record;
}

/** Replaces each document that contains a credential with a placeholder, because a compressed file cannot be redacted. */
export async function withholdSecretDocuments(record: GradingRecord, redact: Redactor): Promise<GradingRecord> {
  const containsCredential = async ({ name, content }: RunFile) => {
    const format = getFormatFromName(name);
    const result = format && hasDocumentText(format) ? await readDocument({ format, content }) : undefined;
    if (result?.status !== "read") return false;
    const text = [formatAnnotatedText(result.document), ...(result.document.hiddenText ?? [])].join("\n");
    return redact(text) !== text;
  };
  const isSecret = await Promise.all(record.files.map(containsCredential));
  if (!isSecret.includes(true)) return record;
  return {
    ...record,
    files: record.files.map((file, index) => (isSecret[index] ? { ...file, content: WITHHELD_DOCUMENT } : file)),
  };
}

/** Redacts the name and content of `file`. The content is decoded as Latin-1, so every byte outside a credential is preserved. */
export function redactFile(file: RunFile, redact: Redactor): RunFile {
  const bytes = file.content.toString("latin1");
  const [name, content] = [redact(file.name), redact(bytes)];
  return name === file.name && content === bytes ? file : { ...file, name, content: Buffer.from(content, "latin1") };
}

/** Returns `redactedGrade` with the statuses of `grade`. Where they differ, `actual` becomes `DECIDED_BY_CREDENTIAL`. */
export function restoreStatuses<Graded extends CheckStatuses>(redactedGrade: Graded, grade: CheckStatuses): Graded {
  const checks = grade.checks.map(({ kind, status, turn }, index): Check => {
    const check = redactedGrade.checks[index];
    if (check?.kind === kind && check.status === status) return check;
    const expected = check?.kind === kind ? check.expected : `the ${kind} check holds`;
    return { kind, status, turn, expected, actual: DECIDED_BY_CREDENTIAL };
  });
  return { ...redactedGrade, status: grade.status, checks };
}

/** Returns the error to store with a redacted run that would be graded differently from the original. */
export function getRedactionError({ checks }: CheckStatuses): SkillkitError | undefined {
  if (!checks.some(({ actual }) => actual === DECIDED_BY_CREDENTIAL)) return undefined;
  return new SkillkitError(
    "run-stale",
    "cannot grade the stored run: a check's result depended on a credential that was redacted",
    {
      help: "run the case again",
    },
  );
}
