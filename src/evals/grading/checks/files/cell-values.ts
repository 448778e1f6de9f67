import type { Cell } from "../../../../documents/document.js";

/** Floating-point sums differ in their last digits depending on the order of addition. */
const RELATIVE_TOLERANCE = 1e-12;

/** A numeric `expected` matches only a numeric cell. A string `expected` also matches the cell's formatted text. */
export function hasValue(cell: Cell | undefined, expected: number | string | boolean | null, within = 0): boolean {
  if (expected === null) return cell === undefined || cell.value === "";
  if (typeof expected === "boolean") return cell?.value === expected;
  if (typeof expected === "number") {
    const tolerance = within + RELATIVE_TOLERANCE * (Math.abs(expected) || 1);
    return typeof cell?.value === "number" && Math.abs(cell.value - expected) <= tolerance;
  }
  if (cell?.type === "date" && cell.value === toIsoDateTime(expected)) return true;
  const normalizeText = (text: string) => text.replaceAll("\r\n", "\n").normalize("NFC");
  return normalizeText(cell?.shown ?? "") === normalizeText(expected);
}

/** Converts a date, a time or both to the form of `Cell.value`. Returns undefined for any other `input`. */
export function toIsoDateTime(input: string): string | undefined {
  const [, day, hoursAndMinutes, seconds = ":00"] =
    /^(\d{4}-\d\d-\d\d)?(?:(?:^|[T ])(\d\d?:\d\d)(:\d\d)?(?:\.0+)?Z?)?$/.exec(input) ?? [];
  const time = hoursAndMinutes && `${hoursAndMinutes.padStart(5, "0")}${seconds}`;
  if (day === undefined) return time;
  return time === undefined || time === "00:00:00" ? day : `${day}T${time}`;
}

/** Ignores case, whitespace, quotes around a sheet name, and the `_xlfn.`-style prefixes of newer functions. */
export function isSameFormula(actual: string | undefined, expected: string): boolean {
  const normalizeFormula = (formula: string) =>
    formula.replace(/^\s*=/, "").replace(/("[^"]*")|'([^']*)'|[^"']+/g, (part, text?: string, sheet?: string) => {
      return text ?? (sheet ?? part.replace(/\s|_xl(?:fn|ws|pm)\./gi, "")).toUpperCase();
    });
  return actual !== undefined && normalizeFormula(actual) === normalizeFormula(expected);
}
