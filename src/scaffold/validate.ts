import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { toDisplayPath } from "../base/paths.js";
import {
  countCodePoints,
  findReservedWord,
  findXmlTag,
  MAX_DESCRIPTION_LENGTH,
  MAX_NAME_LENGTH,
} from "../platform/api-limits.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { getNameFormatError, suggestName } from "../skill/name.js";

/** Returns an error if `name` is invalid or is used by a skill in `existing`. */
export function getNameError(
  name: string,
  existing: readonly SkillDirectory[],
  cwd: string,
): SkillkitError | undefined {
  const reservedWord = findReservedWord(name);
  const formatError =
    getNameFormatError(name) ?? (reservedWord && `contains "${reservedWord}", which the API reserves`);
  const existingSkill = existing.find((skill) => skill.name === name);
  if (!formatError && !existingSkill) return undefined;

  const suggestion = suggestName(name);
  const help = suggestion ? `try "${findUnusedName(suggestion, existing)}"` : 'use a name such as "report-writer"';
  if (!existingSkill) return new SkillkitError("name-invalid", `the name "${name}" ${formatError}`, { help });
  return new SkillkitError(
    "skill-exists",
    `${toDisplayPath(existingSkill.dir, cwd)} is already a skill called ${name}`,
    {
      help,
    },
  );
}

/** Returns an error if the API would reject `description`. */
export function getDescriptionError(description: string): SkillkitError | undefined {
  const createError = (reason: string, help: string) =>
    new SkillkitError("description-invalid", `the description ${reason}`, { help });
  if (description.trim() === "") return createError("is empty", "say what the skill does, and when to use it");
  const length = countCodePoints(description);
  if (length > MAX_DESCRIPTION_LENGTH) {
    return createError(
      `has ${formatCount(length, "character")}, over the API's limit of ${formatCount(MAX_DESCRIPTION_LENGTH, "character")}`,
      "keep what the skill does and when to use it; the rest belongs in the body of SKILL.md",
    );
  }
  const tag = findXmlTag(description);
  return tag
    ? createError(`contains the XML tag ${tag}, which the API rejects`, "remove the angle brackets")
    : undefined;
}

function findUnusedName(name: string, existing: readonly SkillDirectory[]): string {
  const usedNames = new Set(existing.map((skill) => skill.name));
  const stem = name.slice(0, MAX_NAME_LENGTH - 4).replace(/-$/, "");
  let candidate = name;
  for (let suffix = 2; usedNames.has(candidate); suffix += 1) candidate = `${stem}-${suffix}`;
  return candidate;
}
