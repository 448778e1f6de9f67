import { dirname } from "node:path";
import { validateWithCoercion } from "../../base/coerce.js";
import { SkillkitError } from "../../base/error.js";
import { computePosition } from "../../base/text.js";
import { createFileError, type UserFile } from "../../base/user-file.js";
import type { RunSettings } from "../../project/test-config.js";
import type { ParsedCase } from "./case.js";
import { CaseDefinition, CasesOutline, TableCase } from "./schema.js";
import { expandTable } from "./table.js";
import { assertNoListsForMaps, validateSettings } from "./validate.js";
import { parseYaml } from "./yaml.js";

export interface YamlCases {
  defaults: RunSettings;
  /** An `each` table yields one case per row. */
  cases: ParsedCase[];
  warnings: string[];
}

/** A no-break space in indentation, or beside the `:` of a key or the `-` of an item. YAML reads it as part of a word. */
const STRUCTURAL_NO_BREAK_SPACE = /\u00a0(?<=(?:^[ -]{0,200}(?:[\w.-]{1,200}:? ?)?|[\w"']:)\u00a0)/m;

export function readCasesYaml(text: string, file: UserFile): YamlCases {
  try {
    return parseCases(text, file);
  } catch (error) {
    const offset = text.includes("\u00a0") ? text.search(STRUCTURAL_NO_BREAK_SPACE) : -1;
    if (offset === -1 || !(error instanceof SkillkitError)) throw error;
    const position = computePosition(text, offset);
    // The no-break space is reported as the cause only if, with regular spaces, the file has no error or a different error on a later line.
    const remainingError = getParseError(text.replaceAll("\u00a0", " "), file);
    if (remainingError?.message === error.message || (remainingError?.location?.line ?? Infinity) <= position.line)
      throw error;
    throw createFileError(file, "has a no-break space (U+00A0) where YAML requires a regular space", {
      help: "replace its no-break spaces with regular spaces",
      ...position,
    });
  }
}

function getParseError(text: string, file: UserFile): SkillkitError | undefined {
  try {
    parseCases(text, file);
    return undefined;
  } catch (error) {
    if (error instanceof SkillkitError) return error;
    throw error;
  }
}

function parseCases(text: string, file: UserFile): YamlCases {
  const { data, getLiteralData, source, warnings } = parseYaml(text, file);
  assertNoListsForMaps(data, source);
  const outline = validateWithCoercion(CasesOutline, data, source);
  const defaults = outline.defaults ?? {};
  validateSettings(defaults, source, ["defaults"]);
  const cases = outline.cases.flatMap((rawCase, index): ParsedCase[] => {
    const location = { source, keyPath: ["cases", index], base: dirname(file.file) };
    const validateCase = (rawDefinition: unknown) =>
      validateWithCoercion(CaseDefinition, rawDefinition, source, location.keyPath);
    if (!("each" in Object(rawCase))) return [{ ...location, definition: validateCase(rawCase) }];
    const { each: rows, ...template } = validateWithCoercion(TableCase, rawCase, source, location.keyPath);
    const literalRows = Object(getLiteralData()).cases[index].each;
    const expanded = expandTable({ template, rows, literalRows }, source, location.keyPath);
    return expanded.map((row) => ({ ...location, definition: validateCase(row), declaredName: template.name }));
  });
  return { defaults, cases, warnings };
}
