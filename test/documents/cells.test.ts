import { expect, test } from "vitest";
import { formatAddress } from "../../src/documents/address.js";
import { listBlocks, listSheets } from "../../src/documents/document.js";
import { createWorkbookWithRows, parseSample } from "./support.js";

async function readCells(name: string, content?: Buffer, sheetIndex = 0) {
  const { cells } = listSheets(await parseSample(name, content))[sheetIndex];
  return Object.fromEntries(cells.map((cell) => [formatAddress(cell), cell]));
}

test.each(["xlsxwriter.xlsx", "xlsxwriter-inline.xlsx"])(
  "%s: the placeholder 0 of a formula is uncomputed",
  async (name) => {
    const { B4, B5, B6, B7, A8 } = await readCells(name);
    expect([B4.type, B4.value, B4.formula]).toEqual(["uncomputed", undefined, "=SUM(B2:B3)"]);
    expect([B5.value, B6.value, B7.value, A8.value]).toEqual([2550.75, 0, "2026-03-31", "Split across runs"]);
  },
);

test("a formula is uncomputed in an openpyxl file and has a value after LibreOffice saves it", async () => {
  expect((await readCells("openpyxl.xlsx")).B4.type).toBe("uncomputed");
  expect((await readCells("libreoffice.xlsx")).B4).toMatchObject({ type: "number", value: 2550.75, shown: "2,550.75" });
});

test("a computed 0 and a computed empty string are values", async () => {
  const rows = '<row><c><f>1-1</f><v>0</v></c><c t="str"><f>""</f><v></v></c></row>';
  expect(await readCells("a.xlsx", await createWorkbookWithRows(rows))).toMatchObject({
    A1: { value: 0 },
    B1: { value: "" },
  });
});

test("every cell in the range of an array formula has the formula", async () => {
  expect((await readCells("xlsxwriter.xlsx")).C10).toMatchObject({ type: "uncomputed", formula: "=B2:B3*2" });
});

test("a shared formula has its relative references translated for each cell", async () => {
  const createSharedFormulaCell = (address: string, text = "") =>
    `<c r="${address}"><f t="shared" si="0">${text}</f><v>1</v></c>`;
  const rows = `<row r="2">${createSharedFormulaCell("C2", 'B2*$A$1&amp;"B2"')}${createSharedFormulaCell("D2")}</row><row r="3">${createSharedFormulaCell("C3")}</row>`;
  const { C2, D2, C3 } = await readCells("a.xlsx", await createWorkbookWithRows(rows));
  expect([C2.formula, D2.formula, C3.formula]).toEqual(['=B2*$A$1&"B2"', '=C2*$A$1&"B2"', '=B3*$A$1&"B2"']);
});

test.each([
  ["openpyxl-1904.xlsx", 0],
  ["openpyxl-iso.xlsx", 0],
  ["openpyxl.xlsx", 1],
  ["libreoffice.xlsx", 1],
])("%s: dates are parsed as ISO 8601", async (name, sheetIndex) => {
  expect(await readCells(name, undefined, sheetIndex)).toMatchObject({
    A1: { type: "date", value: "2026-03-31" },
    B1: { type: "date", value: "2026-03-31T09:30:00" },
  });
});

test("cell text excludes phonetic guides and decodes escaped characters", async () => {
  const rows = '<row><c t="inlineStr"><is><t>緑茶_x000D_</t><rPh><t>リョクチャ</t></rPh></is></c></row>';
  expect((await readCells("a.xlsx", await createWorkbookWithRows(rows))).A1.value).toBe("緑茶\r");
});

test("formula errors are detected without a cached value, and string literals are ignored", async () => {
  expect(Object.values(await readCells("openpyxl-broken.xlsx")).map(({ formulaFault }) => formulaFault)).toEqual([
    undefined,
    "holds #REF!",
    "names the sheet Gone, which the workbook does not have",
    undefined,
    "has a bracket with no partner",
  ]);
});

test.each(["'Q1''s notes'!A1", "totals!A1:B2", "SUM(Totals:Hidden!A1)", "[1]Other!A1", "Totals!Rate", "Sales[Sum (a]"])(
  "=%s has no formula error",
  async (formula) => {
    const { A1 } = await readCells(
      "a.xlsx",
      await createWorkbookWithRows(`<row><c><f>${formula}</f><v>1</v></c></row>`),
    );
    expect([A1.formula, A1.formulaFault]).toEqual([`=${formula}`, undefined]);
  },
);

test.each(["openpyxl.xlsx", "libreoffice.xlsx", "xlsxwriter.xlsx"])(
  "%s: a chart series has the values of its cells",
  async (name) => {
    expect(listBlocks(await parseSample(name)).filter(({ kind }) => kind === "chart")).toMatchObject([
      { series: [{ name: "Total", values: [1200.5, 1350.25] }] },
    ]);
  },
);

test("an in-cell picture is parsed as a picture, not as its stored error value", async () => {
  const content = await createWorkbookWithRows(
    '<row><c t="e" vm="1"><v>#VALUE!</v></c><c t="e"><v>#VALUE!</v></c></row>',
  );
  expect(Object.keys(await readCells("a.xlsx", content))).toEqual(["B1"]);
  expect(listBlocks(await parseSample("a.xlsx", content))).toContainEqual({ kind: "picture" });
});
