import { expect, test } from "vitest";
import { createWorkbookWithRows, editSample, readSample } from "../../documents/support.js";
import { runCliJson } from "../../support/cli.js";
import { createTempDirectory, readText } from "../../support/directory.js";
import {
  createBashCall as call,
  createTallyFiles,
  createTextReply,
  PROMPT_CASE,
  respondInOrder,
  startScriptedModel,
} from "../../support/model.js";
import { createTestRunner } from "../../support/test-runner.js";
import { bash, gradeObservation } from "./support.js";

/** Grades `checks` on one file, and returns every result except that of the existence check. */
async function gradeFile(name: string, checks: object, content: string | Buffer = readSample(name), pattern = name) {
  const observation = { steps: [bash("true")], files: [{ name, content: Buffer.from(content) }] };
  const result = await gradeObservation({ files: { [pattern]: checks } }, observation, [], "script");
  return result.checks
    .slice(1)
    .map(({ status, actual }) => `${status}: ${actual}`)
    .join("\n");
}

test.each([
  ["report.docx", "", "failed: it is empty (0 bytes)"],
  ["chart.PNG", "a chart", 'failed: it is text, starting "a chart"'],
  ["a.pdf", readSample("reportlab-locked.pdf"), "error: cannot tell: it is protected by a password"],
  ["a.json", "", "failed: it is empty"],
  ["a.json", '{"total": ', expect.stringContaining("failed: it is truncated, or is not JSON")],
  ["settings.json", '\uFEFF{ // a comment\n"a": 1 }', ""],
  ["a.docx", readSample("python-docx.docx"), ""],
  ["__init__.py", "", ""],
])("%s: {} (%#)", async (name, content, outcome) => expect(await gradeFile(name, {}, content)).toEqual(outcome));

test.each([
  ["python-docx.docx", { contains: ["is 2,550.75 &", "Internal use"], matches: ["^North\\t1200.5$"] }, "passed"],
  ["python-docx.docx", { contains: ["2,550.76"] }, "failed"],
  ["python-docx.docx", { excludes: ["w:document", "header", "body"] }, "passed"],
  ["python-pptx.pptx", { excludes: ["Mention the rain"] }, "failed"],
  ["libreoffice.xlsx", { contains: ["2,550.75", "out of sight"], excludes: ["#REF!"] }, "passed"],
  ["openpyxl.xlsx", { contains: ["2,550.75"], excludes: ["#DIV/0!"], matches: ["All\\t\\d"] }, "error"],
  ["openpyxl.xlsx", { contains: ["1,200.50"], excludes: ["TODO"] }, "passed"],
  ["openpyxl.xlsx", { contains: ["West"], excludes: ["1,200.50"] }, "failed"],
  ["reportlab.pdf", { contains: ["the quarter came to 2,550.75"], matches: ["^North 1200.5$"] }, "passed"],
  ["reportlab.pdf", { excludes: ["regions, and the total"] }, "failed"],
  ["reportlab-form.pdf", { contains: ["売上は増えた"] }, "passed"],
  ["reportlab-scan.pdf", { contains: ["Total"], excludes: ["Draft"] }, "error"],
  ["reportlab-scan.pdf", { contains: ["Cover"] }, "passed"],
  ["pillow.png", { excludes: ["Draft"] }, "error"],
])("text checks on %s: %j", async (name, checks, status) => {
  expect(new Set((await gradeFile(name, checks)).match(/^\w+/gm))).toEqual(new Set([status]));
});

const NOTES = "'Q1''s notes'!";

test.each([
  ["Totals!B4", 2550.75, "passed"],
  ["totals!$b$4", "2,550.75", "passed"],
  ["B4", "= sum(B2:B3)", "passed"],
  ["B4", { value: 2551, within: 0.25, formula: true }, "passed"],
  ["B4", { value: 2551, within: 0.2 }, "failed"],
  ["B4", 2550.7500001, "failed: it is the number 2550.75, shown as 2,550.75, from =SUM(B2:B3)"],
  ["B4", "=SUM(B2:B2)", "failed"],
  ["B4", { formula: false }, "failed"],
  ["B2", { formula: true }, "failed: it is the number 1200.5, shown as 1,200.50, with no formula"],
  ["A2", "north", 'failed: it is the text "North"'],
  ["A2", null, "failed"],
  ["A9", null, "passed"],
  ["A9", 0, "failed: it is empty; the sheet's cells run from A1 to C4"],
  ["Total!A9", null, `failed: there is no sheet "Total"; the workbook has "Totals", "Q1's notes", "Hidden"`],
  ["Q1's notes!A1", "2026-03-31", "passed"],
  [`${NOTES}A1`, { date: "2026-04-01" }, "failed: it is the date 2026-03-31"],
  [`${NOTES}A1`, 46112, "failed"],
  [`${NOTES}B1`, { date: "2026-03-31 9:30" }, "passed"],
  [`${NOTES}B1`, { date: "2026-03-31" }, "failed"],
  [`${NOTES}C1`, { date: "09:30" }, "passed"],
  [`${NOTES}D1`, true, "passed"],
  [`${NOTES}D1`, 1, "failed: it is TRUE"],
  [`${NOTES}E1`, 0.125, "passed"],
  [`${NOTES}F1`, 7, 'failed: it is the text "007"'],
  [`${NOTES}G1`, 0.1 + 0.2, "passed"],
])("cells: %s is %j", async (cell, expected, outcome) => {
  expect(await gradeFile("libreoffice.xlsx", { cells: { [cell]: expected } })).toMatch(outcome);
});

test.each(["openpyxl.xlsx", "xlsxwriter.xlsx"])(
  "an uncomputed formula in %s matches no value, including 0 and null",
  async (name) => {
    for (const value of [0, 2550.75, null, "", { value: "=SUM(B2:B3)" }]) {
      expect(await gradeFile(name, { cells: { B4: value } })).toMatch(
        /^error: its formula =SUM\(B2:B3\) has no computed/,
      );
    }
    expect(await gradeFile(name, { cells: { B4: "=SUM(B2:B3)" } })).toMatch(/^passed/);
    expect(await gradeFile(name, { cells: { B4: { value: 2550.75, formula: "=B2" } } })).toMatch(/^failed/);
  },
);

test("text is not a date, formula strings are case-sensitive, and an invalid formula's cached value is ignored", async () => {
  const content = await createWorkbookWithRows(`<row><c t="inlineStr"><is><t>2026-03-31</t></is></c>
    <c t="str"><f>_xlfn.CONCAT('Totals'!A1, "a b")</f><v>x</v></c><c><f>SUM(#REF!)</f><v>6</v></c></row>`);
  const gradeCells = (cells: object) => gradeFile("a.xlsx", { cells }, content);
  expect(await gradeCells({ A1: { date: "2026-03-31" } })).toMatch("failed: it is the text");
  expect(await gradeCells({ B1: '=concat(Totals!A1,"a b")' })).toMatch(/^passed/);
  expect(await gradeCells({ B1: '=CONCAT(Totals!A1,"A b")' })).toMatch(/^failed/);
  expect(await gradeCells({ C1: 6 })).toBe("failed: its formula =SUM(#REF!) holds #REF!");
});

test("cellErrors lists the first five errors and counts the rest", async () => {
  const content = await createWorkbookWithRows('<row><c t="e"><v>#N/A</v></c></row>'.repeat(7));
  expect(await gradeFile("a.xlsx", { cellErrors: false }, content)).toMatch(/^failed: .*A5 is #N\/A; and 2 more$/);
});

test.each([
  ["libreoffice.xlsx", { cellErrors: false }, "passed"],
  ["libreoffice-broken.xlsx", { cellErrors: false }, "failed: Sheet!A1 is #DIV/0!, from =1/0; Sheet!B1"],
  ["openpyxl-broken.xlsx", { cellErrors: false }, "Sheet!C1: its formula =Gone!A1 names the sheet Gone"],
  ["openpyxl.xlsx", { cellErrors: false }, "error: cannot tell: 4 formulas have no computed value (Totals!C2,"],
  ["openpyxl.xlsx", { charts: 1 }, "passed"],
  ["xlsxwriter.xlsx", { charts: 1 }, "passed"],
  ["python-pptx.pptx", { charts: 1 }, "passed"],
  ["python-pptx.pptx", { charts: 2 }, "failed: it has 1 chart"],
  ["python-docx.docx", { charts: 1 }, "failed: it has 0 charts"],
  ["openpyxl-chart-none.xlsx", { charts: 1 }, "failed: chart 1 is empty: it has no series"],
  ["openpyxl-chart-blank.xlsx", { charts: 1 }, "failed: chart 1 is empty: there is no number in 'Sheet'!$Z$1:$Z$9"],
  ["openpyxl-chart-text.xlsx", { charts: 1 }, "failed: chart 1 is empty: there is no number"],
  ["openpyxl-chart-zeros.xlsx", { charts: 1 }, "failed: chart 1 is empty: all of its values are 0"],
  ["openpyxl-chart-formulas.xlsx", { charts: 1 }, "error: cannot tell: the file holds no computed values"],
  ["libreoffice.docx", { pictures: 1 }, "passed"],
  ["libreoffice-notes.docx", { pictures: 1 }, "failed: it has 0 pictures"],
  ["matplotlib-bars.png", { minColor: 0.05 }, "passed"],
  ["matplotlib-bars.png", { minColor: 0.9 }, /^failed: \d\d(\.\d)?% of it is$/],
  ["matplotlib-empty.png", { minColor: 0.001 }, "failed: none of it is, as in an empty chart"],
])("%s: %j", async (name, checks, outcome) => expect(await gradeFile(name, checks)).toMatch(outcome));

test.each([
  [{ total: 6 }, '\uFEFF{"total": 6.0, "more": 1}', "passed"],
  [{ total: 6 }, '{"total": "6"}', 'failed: total is "6", not 6'],
  [{ rows: [{ n: 1 }, { n: 2 }] }, '{"rows": [{"n": 1, "m": 0}, {"m": 2}]}', "failed: rows[1].n is missing"],
  [{ note: null }, "{}", "failed: note is missing"],
  [[1], "[1, 2]", "failed: it is a list of length 2"],
  [{}, "{'total': 6}", "is not JSON"],
  [{}, "{} // a comment", "is not JSON"],
])("json: %j on %j", async (json, content, outcome) => {
  expect(await gradeFile("a.json", { json }, content)).toMatch(outcome);
});

test("a content check is an error if a glob matches an unsupported format", async () => {
  expect(await gradeFile("a.csv", { cellErrors: false }, "a", "a.*")).toMatch("error: that check is for xlsx files");
});

test.each([
  [{ "a.xlsx": { cells: {} } }, "checks nothing"],
  [{ "a.xlsx": { cells: { B2: {} } } }, "cells.B2 is empty, so it checks nothing"],
  [{ "a.xlsx": { cells: { "Totals!B2:B4": 1 } } }, "is not a reference to a single cell"],
  [{ "a.xlsx": { cells: { B2: { fromula: "=1" } } } }, "fromula is not a known key"],
  [{ "a.xlsx": { cells: { B2: [1] } } }, "should be a number or a string"],
  [{ "a.xlsx": { cells: { B2: { within: 1 } } } }, "needs a number"],
  [{ "a.xlsx": { cells: { B2: { date: "31/03/2026" } } } }, "is not a date"],
  [{ "a.xlsx": { cellErrors: true } }, "can only be false"],
  [{ "*.csv": { cells: { B2: 1 } } }, "is for xlsx files"],
  [{ "a.png": { minColor: 0 } }, "above 0"],
  [{ "a.json": { json: null } }, "checks nothing"],
  [{ "a.json": { json: { ids: [2 ** 60] } } }, "json.ids[0] has too many digits"],
])("%j is rejected at planning", async (files, cause) => {
  const tests = createTestRunner(
    createTempDirectory(createTallyFiles([{ name: "a", run: "true", expect: { files } }])),
  );
  await expect(async () => tests.plan()).rejects.toThrow(cause);
});

test("an output in a subdirectory is reported in the result, and not sent to the model", async () => {
  const run = 'mkdir -p "$OUTPUT_DIR/out/q1" && cd "$OUTPUT_DIR/out" && touch log.txt q1/report.md';
  const model = await startScriptedModel(respondInOrder(call(run), createTextReply("Done.")));
  const files = { "report.md": {} };
  const cases = [
    { name: "script", run, expect: { files } },
    { ...PROMPT_CASE, expect: { triggered: false, files } },
  ];
  const { results } = await runCliJson(createTempDirectory(createTallyFiles(cases)), "test", model.env);
  const actual = expect.stringMatching(/^\$OUTPUT_DIR\/out\/q1\/report.md was not returned: only .* top level/);
  expect(results.map(({ checks }) => checks.at(-1))).toMatchObject([1, 2].map(() => ({ status: "failed", actual })));
  expect(JSON.stringify(model.bodies)).not.toContain("out/q1/report.md");
});

test("a credential inside a document is graded, but appears in no result, report or stored file", async () => {
  const token = "token-of-the-handbook";
  const content = await editSample("python-docx.docx", { "word/document.xml": (xml) => xml.replace("North", token) });
  const files = { "a.docx": { matches: ["token-\\w+"], contains: ["West"] } };
  const testCase = { name: "a", run: 'cp "$INPUT_DIR/a.docx" "$OUTPUT_DIR"', files: ["a.docx"], expect: { files } };
  const dir = createTempDirectory({ ...createTallyFiles([testCase]), "skills/tally/evals/a.docx": content });
  const { results, report } = await runCliJson(dir, "test --target local", { SKILLKIT_MCP_HANDBOOK: token });
  expect(results[0].checks.slice(-2).map(({ status }) => status)).toEqual(["failed", "passed"]);
  expect(JSON.stringify(results) + readText(dir, report)).not.toContain("token-of");
  expect(readText(dir, results[0].files[0].path)).toContain("was not kept");
});
