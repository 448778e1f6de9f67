import * as v from "valibot";
import { formatCount, formatList } from "../../../../base/format.js";
import { formatAddress } from "../../../../documents/address.js";
import { type Cell, listSheets } from "../../../../documents/document.js";
import type { Verdict } from "../evidence.js";
import { createExcerpt } from "../excerpt.js";
import type { FileContent } from "../sources.js";
import { defineContentCheck, UNCOMPUTED_VALUES_HINT } from "./content.js";

export const cellErrors = defineContentCheck({
  schema: v.literal(
    false,
    "can only be false, which forbids cell errors; to expect an error, name its cell under `cells`",
  ),
  holdsWhen:
    "no cell contains an error such as `#DIV/0!`, and no formula is invalid. The only allowed value is `false`",
  formats: ["xlsx"],
  grade: (_, evidence) => evidence.assert("negative", "content", checkCellErrors),
});

function checkCellErrors({ name, document }: FileContent): Verdict[] {
  const expected = `${name} has no cell errors`;
  const sheets = document ? listSheets(document) : [];
  const describeCells = (describe: (cell: Cell) => string | undefined) =>
    sheets.flatMap((sheet) =>
      sheet.cells.flatMap((cell) => {
        const description = describe(cell);
        return description === undefined ? [] : `${sheet.name}!${formatAddress(cell)}${description}`;
      }),
    );

  const errors = describeCells(describeCellError);
  if (errors.length > 0) return [{ status: "failed", expected, actual: formatList(errors, { separator: "; " }) }];
  const uncomputed = describeCells(({ type }) => (type === "uncomputed" ? "" : undefined));
  if (uncomputed.length === 0) return [{ status: "passed", expected, actual: "it has none" }];
  const formulas = `${formatCount(uncomputed.length, "formula has", "formulas have")} no computed value`;
  return [
    {
      status: "error",
      expected,
      actual: `cannot tell: ${formulas} (${formatList(uncomputed)}); ${UNCOMPUTED_VALUES_HINT}`,
    },
  ];
}

function describeCellError({ type, shown, formula, formulaFault }: Cell): string | undefined {
  if (formulaFault) return `: its formula ${createExcerpt(formula ?? "")} ${formulaFault}`;
  return type === "error" ? ` is ${shown}${formula ? `, from ${createExcerpt(formula)}` : ""}` : undefined;
}
