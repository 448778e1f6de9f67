import { SkillkitError } from "../../base/error.js";
import { sum } from "../../base/sum.js";
import * as rules from "../../platform/api-limits.js";
import { SKILL_FILE } from "../../project/names.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { findUnsafePathError } from "../../skill/bundle/portable.js";
import { stripTopDirectory, unzipBundle } from "../../skill/bundle/unzip.js";
import { zipBundle } from "../../skill/bundle/zip.js";
import { parseFrontmatter } from "../../syntax/frontmatter.js";
import { ApiError } from "./api-error.js";

/** A bundle that the API would accept. */
export interface AcceptedSkill {
  name: string;
  description: string;
  archive: Buffer;
}

export async function readSkillUpload(form: FormData): Promise<AcceptedSkill> {
  const uploaded = await readUploadedFiles(form, unzipBundle);
  const files = uploaded.archive ? uploaded.files : stripTopDirectory(uploaded.files);
  if (sum(files.map(({ content }) => content.length)) > rules.MAX_BUNDLE_BYTES) throw createSkillTooLargeError();

  const skillFile = files.find(({ path }) => path === SKILL_FILE);
  if (!skillFile)
    throw createBadRequestError("SKILL.md must be at the root of the upload, or directly inside its one folder");
  const { name, description } = validateFields(parseFrontmatterFields(skillFile.content.toString()));
  return { name, description, archive: uploaded.archive ?? (await zipBundle({ name, files })) };
}

/** Reads the `files[]` parts of a request: either one zip archive, or individual files whose names are their paths. */
export async function readUploadedFiles(
  form: FormData,
  unzip: (archive: Buffer) => Promise<BundleFile[]>,
): Promise<{ files: BundleFile[]; archive?: Buffer }> {
  const parts = await Promise.all(
    form
      .getAll("files[]")
      .filter((part) => typeof part !== "string")
      .map(async (part) => ({ path: part.name, content: Buffer.from(await part.arrayBuffer()), executable: false })),
  );
  const [firstPart] = parts;
  if (!firstPart) throw createBadRequestError("files[]: Field required");
  if (parts.length === 1 && firstPart.content.toString("latin1", 0, 2) === "PK") {
    const files = await unzip(firstPart.content).catch((error) =>
      Promise.reject(error instanceof SkillkitError ? createBadRequestError(error.message) : error),
    );
    return { files, archive: firstPart.content };
  }
  const pathError = findUnsafePathError(parts.map(({ path }) => path));
  if (pathError) throw createBadRequestError(pathError);
  return { files: parts };
}

export function createSkillTooLargeError(): ApiError {
  return new ApiError(413, "Request exceeds the maximum size. The Skills API accepts requests up to 30MBs.");
}

/** The API is stricter about `---` fences than the linter's parser, and rejects a byte-order mark. */
function parseFrontmatterFields(text: string): Record<string, unknown> {
  const frontmatter = parseFrontmatter(text);
  if (frontmatter.kind !== "parsed")
    throw createBadRequestError(`Invalid frontmatter in SKILL.md: ${frontmatter.message}`);
  const { open, yamlStart, yamlEnd, bodyStart } = frontmatter.fences;
  const fences = [text.slice(open, yamlStart), text.slice(yamlEnd, bodyStart)];
  if (text.startsWith("\ufeff") || !fences.every((fence) => /^---\r?\n$/.test(fence))) {
    throw createBadRequestError("Invalid frontmatter in SKILL.md: each fence must be exactly `---` and a newline");
  }
  return frontmatter.data;
}

function validateFields(fields: Record<string, unknown>): { name: string; description: string } {
  if (Object.keys(fields).some((key) => !rules.PORTABLE_KEYS.includes(key))) {
    const keys = rules.PORTABLE_KEYS.map((key) => `'${key}'`).join(", ");
    throw createBadRequestError(`unexpected key in SKILL.md frontmatter: properties must be in (${keys})`);
  }
  const name = readStringField(fields, "name", rules.MAX_NAME_LENGTH);
  const description = readStringField(fields, "description", rules.MAX_DESCRIPTION_LENGTH);
  if (fields.compatibility) readStringField(fields, "compatibility", rules.MAX_COMPATIBILITY_LENGTH);
  if (/[^a-z0-9-]/.test(name)) {
    throw createBadRequestError("Skill name in SKILL.md can contain only lowercase letters, numbers and hyphens");
  }
  const reservedWord = rules.findReservedWord(name);
  if (reservedWord)
    throw createBadRequestError(`Skill name in SKILL.md cannot contain the reserved word '${reservedWord}'`);
  if (rules.findXmlTag(description)) throw createBadRequestError("SKILL.md description cannot contain XML tags");
  return { name, description };
}

function readStringField(fields: Record<string, unknown>, key: string, maxLength: number): string {
  const value = typeof fields[key] === "string" ? fields[key].trim() : "";
  if (value === "") throw createBadRequestError(`field '${key}' in SKILL.md must be a non-empty string`);
  if (rules.countCodePoints(value) > maxLength) {
    throw createBadRequestError(`field '${key}' in SKILL.md must be at most ${maxLength} characters`);
  }
  return value;
}

function createBadRequestError(message: string): ApiError {
  return new ApiError(400, message);
}
