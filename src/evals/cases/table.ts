import { formatNumber } from "../../base/format.js";
import { createDataError, type DataSource, type KeyPath } from "../../base/schema.js";
import { suggestAlternatives } from "../../base/suggest.js";
import { quoteAt } from "../../syntax/shell-quoting.js";
import { COMMAND_KEYS, getEffectiveKey, TEXT_KEYS } from "./keys.js";

const PLACEHOLDER = /\{\{ *([\p{L}\p{N}_-]+) *\}\}/gu;
const MAX_ROWS = 1000;
/** Limit on the total JSON length of the cases that one table generates. */
const MAX_EXPANDED_LENGTH = 20_000_000;

type Row = Record<string, unknown>;

export interface CaseTable {
  /** The case, without `each`. */
  template: { name: string };
  rows: Row[];
  /** `rows`, with each number and boolean as its source text. */
  literalRows: Row[];
}

/** Generates one unvalidated case per row by substituting the placeholders in `template`. */
export function expandTable(
  { template, rows, literalRows }: CaseTable,
  source: DataSource,
  keyPath: KeyPath,
): unknown[] {
  const createError = (path: KeyPath, message: string, help?: string) =>
    createDataError(source, [...keyPath, ...path], message, help);
  if (rows.length > MAX_ROWS) throw createError(["each"], `has over ${formatNumber(MAX_ROWS)} rows`, "use fewer rows");
  let remainingLength = MAX_EXPANDED_LENGTH - rows.length * JSON.stringify(template).length;

  return rows.map((row, index) => {
    const unusedColumns = new Set(Object.keys(row));
    const getValue = (column: string, asLiteral: boolean): unknown => {
      if (!Object.hasOwn(row, column)) {
        throw createError(
          ["each", index],
          `has no "${column}" for {{${column}}}`,
          suggestAlternatives(column, [...unusedColumns]) ?? "add the column to this row",
        );
      }
      unusedColumns.delete(column);
      remainingLength -= JSON.stringify(row[column]).length;
      if (remainingLength < 0)
        throw createError(
          ["each"],
          `generates over ${formatNumber(MAX_EXPANDED_LENGTH)} characters of cases`,
          "use fewer rows",
        );
      return (asLiteral ? literalRows[index] : row)?.[column];
    };
    const getText = (column: string): string => {
      const value = getValue(column, true);
      if (typeof value === "string") return value;
      throw createError(
        ["each", index, column],
        `is interpolated into a string, so it should be text or a number`,
        "put it in quotes",
      );
    };
    const createDuplicateKeyError = (key: string) =>
      createError(["each", index], `generates the duplicate key "${key}"`, "use values that give distinct keys");
    const expandedCase = substituteValue(template, [], { getValue, getText, createDuplicateKeyError });
    const [unusedColumn] = unusedColumns;
    if (unusedColumn !== undefined) {
      throw createError(
        ["each", index, unusedColumn],
        "is not used by the case",
        `use {{${unusedColumn}}} in the case, or remove the column`,
      );
    }
    return template.name.match(PLACEHOLDER)
      ? expandedCase
      : { ...Object(expandedCase), name: `${template.name}-${index + 1}` };
  });
}

interface RowAccessor {
  getValue(column: string, asLiteral: boolean): unknown;
  getText(column: string): string;
  /** Creates the error for two keys that are equal after substitution. */
  createDuplicateKeyError(key: string): Error;
}

function substituteValue(value: unknown, ancestorKeys: string[], rowAccessor: RowAccessor): unknown {
  if (typeof value === "string") return substituteText(value, getEffectiveKey(ancestorKeys) ?? "", rowAccessor);
  if (Array.isArray(value)) return value.map((item) => substituteValue(item, ancestorKeys, rowAccessor));
  if (typeof value !== "object" || value === null) return value;
  const entries = new Map<string, unknown>();
  for (const [key, child] of Object.entries(value)) {
    const expandedKey = key.replace(PLACEHOLDER, (_, column) => rowAccessor.getText(column));
    if (entries.has(expandedKey)) throw rowAccessor.createDuplicateKeyError(expandedKey);
    entries.set(expandedKey, substituteValue(child, [...ancestorKeys, key], rowAccessor));
  }
  return Object.fromEntries(entries);
}

/** If `text` is exactly one placeholder, returns the column's value, which may be a number or a list. */
function substituteText(text: string, key: string, { getValue, getText }: RowAccessor): unknown {
  const [firstMatch] = text.matchAll(PLACEHOLDER);
  if (firstMatch?.[0] === text) return getValue(firstMatch[1] ?? "", TEXT_KEYS.has(key));
  if (!COMMAND_KEYS.has(key)) return text.replace(PLACEHOLDER, (_, column) => getText(column));
  const maskedCommand = text.replace(PLACEHOLDER, (placeholder) => "x".repeat(placeholder.length));
  return text.replace(PLACEHOLDER, (_, column, offset) => quoteAt(maskedCommand, offset, getText(column)));
}
