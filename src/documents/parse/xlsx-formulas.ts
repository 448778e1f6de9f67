import { isError, isRange, parseA1Ref, tokenize, translateFormulaToA1, translateFormulaToR1C1 } from "@borgar/fx";
import { type Address, formatAddress, parseAddress } from "../address.js";
import type { Cell } from "../document.js";
import type { XmlElement } from "./xml.js";

type Formula = Pick<Cell, "formulaFault"> & { formula: string };

/** Resolves the formulas of one sheet. A shared or array formula is stored only in its first cell. */
export class SheetFormulas {
  private readonly sheetNames: Set<string>;
  /** Shared formulas by id, in R1C1 notation, which is the same for every cell that uses one. */
  private readonly sharedFormulas = new Map<string, string>();
  private arrayFormulas: { first: Address; last: Address; formula: Formula }[] = [];

  constructor(sheetNames: Set<string>) {
    this.sheetNames = sheetNames;
  }

  /** Must be called in row-major order. `element` is the cell's `<f>`. */
  resolveFormula(address: Address, element: XmlElement | undefined): Formula | undefined {
    if (!element) return this.findArrayFormula(address);
    const { t: type, si: id = "", ref: range = "" } = element.attributes;
    const text = type === "shared" ? this.resolveSharedFormula(address, id, element.text) : `=${element.text}`;
    const formula = { formula: text, formulaFault: this.findFormulaError(text) };
    const last = type === "array" ? parseAddress(range.split(":")[1] ?? "") : undefined;
    if (last)
      this.arrayFormulas = [
        ...this.arrayFormulas.filter((arrayFormula) => arrayFormula.last.row >= address.row),
        { first: address, last, formula },
      ];
    return formula;
  }

  private findArrayFormula({ row, column }: Address): Formula | undefined {
    return this.arrayFormulas.find(
      ({ first, last }) => row <= last.row && column >= first.column && column <= last.column,
    )?.formula;
  }

  private resolveSharedFormula(address: Address, id: string, formulaText: string): string {
    if (formulaText === "") return translateFormulaToA1(this.sharedFormulas.get(id) ?? "=", formatAddress(address));
    this.sharedFormulas.set(id, translateFormulaToR1C1(`=${formulaText}`, formatAddress(address)));
    return `=${formulaText}`;
  }

  private findFormulaError(formula: string): string | undefined {
    // Fast path: a formula with no `!` and balanced parentheses cannot have any of these errors.
    if (!formula.includes("!") && formula.split("(").length === formula.split(")").length) return undefined;
    const tokens = tokenize(formula);
    const countTokens = (bracket: string) => tokens.filter(({ value }) => value === bracket).length;
    if (countTokens("(") !== countTokens(")")) return "has a bracket with no partner";
    if (tokens.some((token) => isError(token) && token.value.toUpperCase() === "#REF!")) return "holds #REF!";
    const missingSheet = tokens
      .filter(isRange)
      .map(({ value }) => parseA1Ref(value)?.context ?? [])
      // A reference with two names points to a sheet of an external workbook, and is skipped. A single name can be a sheet range, `First:Last`.
      .flatMap((names) => (names.length === 1 ? (names[0]?.split(":") ?? []) : []))
      .find((name) => !this.sheetNames.has(name.toLowerCase()));
    return missingSheet === undefined ? undefined : `names the sheet ${missingSheet}, which the workbook does not have`;
  }
}
