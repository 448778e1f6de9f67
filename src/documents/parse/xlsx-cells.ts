import { dateFromSerial, dateToSerial, format, getFormatInfo, isValidFormat } from "numfmt";
import { type Address, parseAddress } from "../address.js";
import type { Cell } from "../document.js";
import { SheetFormulas } from "./xlsx-formulas.js";
import { findChild, getChildren, type XmlElement } from "./xml.js";

/** State shared by all sheets of a workbook. */
export interface Workbook {
  strings: string[];
  formats: string[];
  /** Lower-cased. */
  sheetNames: Set<string>;
  uses1904Dates: boolean;
  /** Whether the file was written by a library that does not compute formulas. XlsxWriter, for example, stores 0 as the value of every formula. */
  needsRecalculation: boolean;
}

type CellValue = Pick<Cell, "type" | "value" | "shown">;

const DAYS_FROM_1900_TO_1904 = 1462;
const SIGNIFICANT_DIGITS = 15;
const ERROR_VALUE = /^#(?:N\/A|[A-Z]+(?:\/0)?[!?])$/;

/** Collects the cells of one sheet as its rows are streamed. */
export class SheetCells {
  readonly cells: Cell[] = [];
  pictureCount = 0;
  private readonly workbook: Workbook;
  private readonly formulas: SheetFormulas;
  private row = 0;

  constructor(workbook: Workbook) {
    this.workbook = workbook;
    this.formulas = new SheetFormulas(workbook.sheetNames);
  }

  addRow(rowElement: XmlElement): void {
    const { workbook } = this;
    // The `r` attribute is optional. Without it, a row or a cell follows the previous one.
    this.row = Number(rowElement.attributes.r ?? this.row + 1);
    let address: Address = { row: this.row, column: 0 };
    for (const element of getChildren(rowElement, "c")) {
      address = parseAddress(element.attributes.r ?? "") ?? { row: this.row, column: address.column + 1 };
      const formula = this.formulas.resolveFormula(address, findChild(element, "f"));
      const cellValue = formula
        ? parseFormulaValue(element, formula.formula, workbook)
        : parseCellValue(element, workbook);
      if (isPicture(element)) this.pictureCount += 1;
      else if (cellValue) this.cells.push({ row: address.row, column: address.column, ...cellValue, ...formula });
    }
  }
}

/** An in-cell picture is stored as a cell with value metadata (`vm`) and an error value. Older programs display the error. */
function isPicture(cell: XmlElement): boolean {
  return cell.attributes.vm !== undefined && cell.attributes.t === "e" && !findChild(cell, "f");
}

/** Returns the text of a shared string, an inline string or a note, without its phonetic guide. */
export function parseRichText(element: XmlElement): string {
  const runs = getChildren(element).map((child) => (child.name === "r" ? findChild(child, "t") : child));
  return unescapeText(runs.map((run) => (run && run.name === "t" ? run.text : "")).join(""));
}

function parseFormulaValue(element: XmlElement, formula: string, workbook: Workbook): CellValue {
  const rawValue = findChild(element, "v")?.text;
  const isPlaceholder = workbook.needsRecalculation && (rawValue === "0" || rawValue === "");
  const cellValue = isPlaceholder ? undefined : parseCellValue(element, workbook);
  if (cellValue) return cellValue;
  const isEmptyText = !isPlaceholder && rawValue === "" && element.attributes.t === "str";
  return isEmptyText ? createTextValue("") : { type: "uncomputed", shown: formula };
}

function parseCellValue(element: XmlElement, workbook: Workbook): CellValue | undefined {
  const { t: type = "n", s: style = "0" } = element.attributes;
  const inline = type === "inlineStr" ? findChild(element, "is") : undefined;
  const rawValue = inline ? parseRichText(inline) : findChild(element, "v")?.text;
  if (!rawValue) return undefined;
  if (type === "inlineStr") return createTextValue(rawValue);
  if (type === "s") return resolveSharedString(rawValue, workbook);
  if (type === "b") return { type: "boolean", value: rawValue === "1", shown: rawValue === "1" ? "TRUE" : "FALSE" };
  if (type === "e" || (type === "str" && ERROR_VALUE.test(rawValue)))
    return { type: "error", value: rawValue, shown: rawValue };
  const numberFormat = workbook.formats[Number(style)] ?? "General";
  if (type === "d") return parseIsoDateValue(rawValue, numberFormat);
  return type === "n" && Number.isFinite(Number(rawValue))
    ? createNumberValue(Number(rawValue), numberFormat, workbook.uses1904Dates)
    : createTextValue(unescapeText(rawValue));
}

function resolveSharedString(index: string, { strings }: Workbook): CellValue | undefined {
  const text = strings[Number(index)];
  if (text === undefined) throw new Error(`it is damaged: a cell names shared string ${index}, which is missing`);
  return text === "" ? undefined : createTextValue(text);
}

function createTextValue(text: string): CellValue {
  return { type: "text", value: text, shown: text };
}

function createNumberValue(value: number, numberFormat: string, uses1904Dates: boolean): CellValue {
  // A spreadsheet program rounds a General number to fit the column width. Checks must not depend on that, so all digits are kept.
  if (/^general$/i.test(numberFormat) || !isValidFormat(numberFormat)) {
    return { type: "number", value, shown: String(Number(value.toPrecision(SIGNIFICANT_DIGITS))) };
  }
  const { isDate, type } = getFormatInfo(numberFormat);
  const hasDay = isDate && type !== "time";
  const serial = hasDay && uses1904Dates ? value + DAYS_FROM_1900_TO_1904 : value;
  const shown = format(numberFormat, serial, { throws: false }).trim();
  const isDateOrTime = isDate && value >= 0 && (hasDay || value < 1);
  return isDateOrTime
    ? { type: "date", value: formatIsoDate(serial, hasDay), shown }
    : { type: "number", value, shown };
}

function parseIsoDateValue(rawValue: string, numberFormat: string): CellValue {
  const parts = /^\d{4}-/.test(rawValue) ? rawValue.split(/\D/, 6).filter(Boolean).map(Number) : [];
  const serial = parts.length > 0 ? dateToSerial(parts) : undefined;
  const cellValue = typeof serial === "number" ? createNumberValue(serial, numberFormat, false) : undefined;
  return cellValue?.type === "date"
    ? cellValue
    : { type: "date", value: rawValue.replace(/T00:00:00Z?$/, ""), shown: rawValue };
}

function formatIsoDate(serial: number, hasDay: boolean): string {
  const [year, month, day, ...timeParts] = dateFromSerial(serial).map((field) => String(field).padStart(2, "0"));
  const time = timeParts.join(":");
  if (!hasDay) return time;
  return `${year}-${month}-${day}${time === "00:00:00" ? "" : `T${time}`}`;
}

/** Decodes escapes such as `_x000D_`, which represent characters that XML does not allow. */
function unescapeText(text: string): string {
  return text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}
