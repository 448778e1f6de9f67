import { memoizeByKey } from "../base/memoize.js";
import type { SelectedFile } from "../skill/bundle/select.js";
import { SourceFile } from "../skill/source-file.js";
import { readFileTexts, type SkillTexts } from "../skill/texts.js";
import { type ExtractionBudget, readArchive } from "./archives.js";
import { detectCredentialKind, isFilledEnvFile } from "./credential-files.js";
import { getFileSecrets } from "./file-secrets.js";
import type { LintedSkill } from "./linted-skill.js";
import { maskSecrets } from "./mask.js";
import type { Violation } from "./rule.js";
import { type Secret, URL_PASSWORD_KIND } from "./secrets.js";

export type ScannedFile = Pick<SelectedFile, "path" | "size" | "read">;

/** A violation from a secret check, with the id of the rule that reports it. */
export type SecretViolation = Violation & { rule: "secret" | "secret-file" | "file-unparsed"; path: string };

const MAX_ARCHIVE_DEPTH = 3;
/** Shared by all the archives of one skill or plugin. */
const ARCHIVE_BUDGET: ExtractionBudget = { bytes: 30_000_000, entries: 10_000, failures: 10 };
const SAMPLE_PATH = /(?:^|\/)(?:examples?|samples?|fixtures|tests?)\/|debug\.keystore$/;
const TEST_DATA_NAME = /(?:^|[/._-])(?:tests?|fixtures?|evals|examples?|samples?)[._-][^/]*$/i;
/** A line of ASCII in UTF-16 or UTF-32, in either byte order. */
const WIDE_ASCII_LINE = /(?:[\t -~]\0{1,3}){4,100000}[ -~]?/g;

export const scanSkill = memoizeByKey((skill: LintedSkill) => scanFiles(skill.selection.files, skill.readResult));

/** Applies every secret check to `files`. `texts` is what `readFileTexts` returned for them. */
export function scanFiles(files: readonly ScannedFile[], texts: SkillTexts): SecretViolation[] {
  return [...scanFilesAtDepth(files, texts, { ...ARCHIVE_BUDGET }, 0)];
}

function* scanFilesAtDepth(
  files: readonly ScannedFile[],
  texts: SkillTexts,
  budget: ExtractionBudget,
  depth: number,
): Generator<SecretViolation> {
  const binaryPaths = new Set(texts.binaryPaths);
  for (const { path, size, read } of files) {
    const file = texts.files.get(path);
    if (!file && texts.archives.has(path)) yield* scanArchive(path, read(), budget, depth + 1);
    else if (file || !binaryPaths.has(path)) yield* scanFile(path, size, file);
    else {
      const lines = read().toString("latin1").match(WIDE_ASCII_LINE) ?? [];
      const violations = scanFile(path, size, new SourceFile(path, lines.join("\n").replaceAll("\0", "")));
      // Omit the span, because it refers to the extracted ASCII text and not to the file.
      for (const violation of violations) yield { ...violation, file: undefined, span: undefined };
    }
  }
}

function* scanFile(path: string, size: number, file: SourceFile | undefined): Generator<SecretViolation> {
  const secrets = file ? getFileSecrets(file).filter(({ certainty }) => certainty !== "placeholder") : [];
  const credentialKind = size > 0 ? detectCredentialKind(path, () => file?.text) : undefined;
  // For a credential file, report only keys of a known format, with their positions.
  // If it has none, the whole file is reported below.
  const reportedSecrets = credentialKind ? secrets.filter(isKnownKey) : secrets;
  for (const secret of reportedSecrets) {
    const { certainty, kind, start, end } = secret;
    // Test data often contains realistic passwords intentionally.
    const isUncertain =
      !isKnownKey(secret) && (certainty === "likely" || SAMPLE_PATH.test(path) || TEST_DATA_NAME.test(path));
    yield {
      rule: "secret",
      path,
      file,
      span: { start, end },
      cause: file?.text.slice(start, end),
      isUncertain,
      message: `${path} contains ${isUncertain ? "what looks like " : ""}${kind}`,
      help: "remove it, and revoke it if it was ever committed or uploaded",
    };
  }
  if (credentialKind && reportedSecrets.length === 0) yield createCredentialFileViolation(path, credentialKind);
}

function* scanArchive(
  path: string,
  content: Buffer,
  budget: ExtractionBudget,
  depth: number,
): Generator<SecretViolation> {
  const entries =
    depth > MAX_ARCHIVE_DEPTH ? [{ path: "", content: undefined }] : [...readArchive(path, content, budget)];
  for (const entry of entries) {
    const { content: entryContent } = entry;
    const files = entryContent ? [{ path: entry.path, size: entryContent.length, read: () => entryContent }] : [];
    const texts = readFileTexts(files);
    const violations = [
      ...(entryContent ? scanFilesAtDepth(files, texts, budget, depth) : scanFile(entry.path, 1, undefined)),
    ];
    if (!violations.some(isCertain) && isFilledEnvFile(entry.path, texts.files.get(entry.path)?.text))
      violations.push(createCredentialFileViolation(entry.path, "environment variables"));
    // Only certain violations are reported, because the user cannot add a disable comment inside an archive.
    for (const { rule, message, help } of violations.filter(isCertain))
      yield { rule, path, message: `in ${path}, ${maskSecrets(message)}`, help, cause: `${path} ${message}` };
  }
  if (entries.every((entry) => entry.content)) return;
  yield {
    rule: "file-unparsed",
    path,
    message: `${path} was not completely searched for secrets: it is encrypted, damaged, too large or nested too deeply`,
    help: "extract it, or list it in .skillignore",
  };
}

function createCredentialFileViolation(path: string, kind: string): SecretViolation {
  return {
    rule: "secret-file",
    path,
    isUncertain: SAMPLE_PATH.test(path),
    message: `${path} contains ${kind}, and would ship`,
    help: "remove the credentials or list the file in .skillignore, and revoke them if they were ever uploaded",
  };
}

function isKnownKey({ certainty, kind }: Secret): boolean {
  return certainty === "certain" && kind !== URL_PASSWORD_KIND;
}

function isCertain({ isUncertain }: SecretViolation): boolean {
  return !isUncertain;
}
