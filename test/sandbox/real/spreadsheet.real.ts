import { expect, test } from "vitest";
import { runCli, runCliJson } from "../../support/cli.js";
import { createTempDirectory, readText, writeTree } from "../../support/directory.js";
import { runPageCommands } from "../../support/doc-page.js";
import {
  createBashCall,
  createTextReply,
  createVerdictReply,
  respondInOrder,
  startScriptedModel,
} from "../../support/model.js";
import { describeEachSandbox } from "../support.js";

/** Each row is a skill name, the text to replace in its script, the replacement, and the expected failure message. */
const SCRIPT_BUGS = [
  ["wrong-total", "total = sum", "total = max", "it is the number 1200.5"],
  [
    "missing-sheet",
    'write_data(book.add_worksheet("Data")',
    "(0",
    'there is no sheet "Data"; the workbook has "Totals"',
  ],
  ["broken-formula", "=SUM(B2:B{last})", "=SUM(#REF!)", "Totals!B5: its formula =SUM(#REF!) holds #REF!"],
  ["empty-chart", "$B$2:$B", "$C$2:$C", 'the chart "Sales by region" is empty: there is no number in Totals!$C$2:$C$4'],
  ["empty-picture", "axes.bar(", "(", "none of it is, as in an empty chart"],
  ["cut-off-file", "document.save(path)", "document.save(path); path.write_bytes(path.read_bytes()[:5000])", "cut off"],
];

const EXPECTED_SUMMARY = "Sales from 2026-01-12 to 2026-03-30 came to 2,550.75. North led, with 1,200.50.";
/** Each row is Python that edits the sheet `s` of the template's fixture, and the script's expected output. */
const WORKBOOK_CASES = [
  [
    "s.insert_rows(4); s.insert_rows(1, 2); s.insert_cols(1); s['A1'] = 'Q1'; s.append(['', 'Total', '', '=1'])",
    EXPECTED_SUMMARY,
  ],
  ["s['B1'] = ' REGION '; s['B5'] = 'ｎｏｒｔｈ.'; s['C5'] = '500.50'; s['A2'] = '12 Jan 2026'", EXPECTED_SUMMARY],
  ["s['A2'] = '12/01/2026'", 'Sales!A2 holds "12/01/2026", and should be a date'],
  ["s['C2'] = '1.234'", 'Sales!C2 holds "1.234", and should be a number'],
  ["s['C2'] = '=600+100'", "Sales!C2 is a formula with no saved value"],
  ["s.parent.copy_worksheet(s)", "several sheets hold sales (Sales, Sales Copy)"],
];

async function scaffoldSkills(...names: string[]): Promise<string> {
  const dir = createTempDirectory();
  for (const name of names) await runCli(dir, `new ${name} --template spreadsheet`);
  return dir;
}

describeEachSandbox((kind) => {
  test("the unmodified spreadsheet template passes with a model that follows its instructions", async () => {
    const command = 'python3 /skills/sales/scripts/report.py "$INPUT_DIR/sales.xlsx" "$OUTPUT_DIR"';
    const model = await startScriptedModel((turn) => {
      if (turn.isJudge)
        return createVerdictReply({ statement: 1, evidence: "South 925.25", reason: "they do", verdict: "pass" });
      return turn.prompt.includes("sales.xlsx")
        ? respondInOrder(createBashCall(command))(turn)
        : createTextReply("Lima.");
    });
    const { code, results } = await runCliJson(await scaffoldSkills("sales"), "test", model.env);
    expect([code, results.map(({ status }) => status)]).toEqual([0, Array(4).fill("passed")]);
  });

  if (kind !== "bubblewrap") return;

  test("each injected bug in the template's script fails with a message that states the cause", async () => {
    const dir = await scaffoldSkills(...SCRIPT_BUGS.map(([name]) => name));
    for (const [name, original, replacement] of SCRIPT_BUGS) {
      const script = `skills/${name}/scripts/report.py`;
      writeTree(dir, { [script]: readText(dir, script).replace(original, () => replacement) });
    }
    const { code, stdout, stderr } = await runCli(dir, "test --target local --case makes-all-three-files");
    const failures = (stdout + stderr).split(/^failed: /m);
    expect(code).toBe(1);
    for (const [name, , , expectedMessage] of SCRIPT_BUGS)
      expect(failures.find((failure) => failure.startsWith(name))).toContain(expectedMessage);
  });

  test("the template's script reads irregular workbooks, or names the cell that it cannot read", async () => {
    const dir = await scaffoldSkills("sales");
    const cases = WORKBOOK_CASES.map(([edit, expectedOutput], index) => ({
      name: `workbook-${index}`,
      files: ["fixtures/sales.xlsx"],
      run: `python3 -c "import openpyxl; s = openpyxl.load_workbook('$INPUT_DIR/sales.xlsx').active; ${edit}; s.parent.save('a.xlsx')"
        python3 /skills/sales/scripts/report.py a.xlsx "$OUTPUT_DIR"`,
      expect: { exitCode: expectedOutput === EXPECTED_SUMMARY ? 0 : 1, text: { contains: [expectedOutput] } },
    }));
    writeTree(dir, { "skills/sales/evals/cases.yaml": JSON.stringify({ cases }) });
    const { code, stdout } = await runCli(dir, "test --target local");
    expect(code, stdout).toBe(0);
  });

  test("the commands in docs/documents.md print the documented output", () => runPageCommands("docs/documents.md"));
});
