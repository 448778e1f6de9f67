import * as v from "valibot";
import { formatList } from "../../../../base/format.js";
import { defineDictionary, defineStrictObject, describeOptional } from "../../../../base/schema.js";
import { formatAddress, parseReference } from "../../../../documents/address.js";
import { type Cell, listSheets, type Sheet } from "../../../../documents/document.js";
import { assertNotEmpty } from "../definition.js";
import type { Verdict } from "../evidence.js";
import { createExcerpt } from "../excerpt.js";
import { escapeInvisible } from "../fold.js";
import { hasValue, isSameFormula, toIsoDateTime } from "./cell-values.js";
import { defineContentCheck, UNCOMPUTED_VALUES_HINT } from "./content.js";

const CellValue = v.nullable(v.union([v.number(), v.string(), v.boolean()]));

const CellChecks = defineStrictObject({
  value: describeOptional(CellValue, "The cell's value, or its formatted text. Null for an empty cell."),
  within: describeOptional(
    v.pipe(v.number(), v.minValue(0, "should not be negative")),
    "The maximum difference between a number and value.",
  ),
  date: describeOptional(v.string(), "A real date or time, not text: 2026-03-31, 2026-03-31 09:30 or 09:30."),
  formula: describeOptional(
    v.union([v.string(), v.boolean()]),
    "The cell's formula; true for any, and false for none.",
  ),
});
type CellChecks = v.InferOutput<typeof CellChecks>;

// The schema is chosen by the input's type, because a union would report a misspelled key as a value of the wrong type.
// The union in `describedBy` is used only to generate the JSON Schema.
const ExpectedCell = Object.assign(
  v.lazy((input) => (typeof input === "object" && input !== null && !Array.isArray(input) ? CellChecks : CellValue)),
  { describedBy: v.union([CellValue, CellChecks]) },
);

const MAX_SHEETS_LISTED = 20;

export const cells = defineContentCheck({
  schema: defineDictionary(v.string(), ExpectedCell),
  holdsWhen: "each cell, given by a reference such as `Totals!B2`, has this value, date or formula",
  formats: ["xlsx"],
  validate(expectedCells, createError) {
    assertNotEmpty(expectedCells, createError);
    for (const [reference, expectedCell] of Object.entries(expectedCells)) {
      if (!parseReference(reference))
        throw createError([reference], "is not a reference to a single cell", "write it like Totals!B2");
      const checks = toCellChecks(expectedCell);
      assertNotEmpty(checks, (_, message, help) => createError([reference], message, help));
      if (checks.within !== undefined && typeof checks.value !== "number") {
        throw createError(
          [reference, "within"],
          "needs a number as the value",
          "set `value` to a number, or remove `within`",
        );
      }
      if (checks.date !== undefined && !toIsoDateTime(checks.date)) {
        throw createError(
          [reference, "date"],
          "is not a date or a time",
          "write it like 2026-03-31 or 2026-03-31 09:30",
        );
      }
    }
  },
  grade: (expected, evidence) =>
    Object.entries(expected).flatMap(([reference, expectedCell]) => {
      const checks = toCellChecks(expectedCell);
      const expectsAbsence =
        Object.values(checks).every((value) => value === null) ||
        (checks.formula === false && Object.keys(checks).length === 1);
      return evidence.assert(expectsAbsence ? "negative" : "positive", "content", ({ name, document }) =>
        checkCell(`${reference} of ${name}`, checks, findCell(reference, document ? listSheets(document) : [])),
      );
    }),
});

function toCellChecks(expectedCell: v.InferOutput<typeof ExpectedCell>): CellChecks {
  if (typeof expectedCell === "object" && expectedCell !== null) return expectedCell;
  return typeof expectedCell === "string" && expectedCell.startsWith("=")
    ? { formula: expectedCell }
    : { value: expectedCell };
}

/** The result of resolving a cell reference. `actual` describes it for the verdict. */
interface CellLookup {
  hasSheet: boolean;
  cell?: Cell;
  actual: string;
}

function findCell(reference: string, sheets: Sheet[]): CellLookup {
  const { sheet: name, row, column } = parseReference(reference) ?? {};
  const normalizeName = (text: string) => text.normalize("NFC").toLowerCase();
  const sheet =
    name === undefined ? sheets[0] : sheets.find((candidate) => normalizeName(candidate.name) === normalizeName(name));
  if (!sheet) {
    const names = sheets.map((candidate) => JSON.stringify(candidate.name));
    const actual = `there is no sheet "${name}"; the workbook has ${formatList(names, { maxItems: MAX_SHEETS_LISTED })}`;
    return { hasSheet: false, actual };
  }
  const cell = sheet.cells.find((candidate) => candidate.row === row && candidate.column === column);
  if (cell) return { hasSheet: true, cell, actual: describeCell(cell) };
  const [first, last] = [sheet.cells[0], sheet.cells.at(-1)];
  const usedRange =
    first && last
      ? `the sheet's cells run from ${formatAddress(first)} to ${formatAddress(last)}`
      : "the whole sheet is empty";
  return { hasSheet: true, actual: `it is empty; ${usedRange}` };
}

function checkCell(subject: string, checks: CellChecks, { hasSheet, cell, actual }: CellLookup): Verdict {
  const conditions = evaluateConditions(checks, cell);
  const expected = `${subject} ${conditions.map(({ description }) => description).join(" and ")}`;
  const isUndecidable = ({ needsValue }: CellCondition) => needsValue && cell?.type === "uncomputed";
  // A cell with an invalid formula always fails, because its cached value is discarded when the workbook is opened.
  if (
    !hasSheet ||
    cell?.formulaFault ||
    conditions.some((condition) => !condition.isMet && !isUndecidable(condition))
  ) {
    return { status: "failed", expected, actual };
  }
  if (!conditions.some(isUndecidable)) return { status: "passed", expected, actual };
  return { status: "error", expected, actual: `${actual}; check only the formula, ${UNCOMPUTED_VALUES_HINT}` };
}

interface CellCondition {
  description: string;
  isMet: boolean;
  needsValue: boolean;
}

function evaluateConditions({ value, within, date, formula }: CellChecks, cell: Cell | undefined): CellCondition[] {
  const conditions: CellCondition[] = [];
  if (value !== undefined) {
    const description = value === null ? "is empty" : `is ${JSON.stringify(value)}${within ? ` within ${within}` : ""}`;
    conditions.push({ description, isMet: hasValue(cell, value, within), needsValue: true });
  }
  if (date !== undefined) {
    const isMet = cell?.type === "date" && cell.value === toIsoDateTime(date);
    conditions.push({ description: `is the date ${date}`, isMet, needsValue: true });
  }
  if (typeof formula === "boolean") {
    const isMet = (cell?.formula !== undefined) === formula;
    conditions.push({ description: `has ${formula ? "a" : "no"} formula`, isMet, needsValue: false });
  } else if (formula !== undefined) {
    conditions.push({
      description: `has the formula ${formula}`,
      isMet: isSameFormula(cell?.formula, formula),
      needsValue: false,
    });
  }
  return conditions;
}

function describeCell({ type, value, shown, formula, formulaFault }: Cell): string {
  if (formulaFault) return `its formula ${createExcerpt(formula ?? "")} ${formulaFault}`;
  if (type === "uncomputed") return `its formula ${createExcerpt(shown)} has no computed value`;
  const kind = type === "boolean" ? "" : `the ${type} `;
  const displayValue =
    type === "text" ? escapeInvisible(createExcerpt(JSON.stringify(value))) : type === "boolean" ? shown : value;
  const formatSuffix =
    ["number", "date"].includes(type) && shown !== String(value) ? `, shown as ${createExcerpt(shown)}` : "";
  return `it is ${kind}${displayValue}${formatSuffix}, ${formula ? `from ${createExcerpt(formula)}` : "with no formula"}`;
}
