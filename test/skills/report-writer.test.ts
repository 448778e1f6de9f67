import { test } from "vitest";
import { describeEachSandbox } from "../sandbox/support.js";
import { expectOutputs } from "./support.js";

const expectReports = (table) => expectOutputs("report-writer", "scripts/report.py", table);
const TOTAL = "| Sum | 2 | 1,234.60 |";

describeEachSandbox(() => {
  test("report.py parses tables with different encodings, separators and layouts", () =>
    expectReports({
      "a byte-order mark, CRLF and blank lines": [["\ufeffItem,Sum\r\n\r\na,1234.50\r\n,\r\nb,0.10\r\n"], TOTAL],
      "carriage returns alone": [["Item,Sum\ra,1234.50\rb,0.10"], TOTAL],
      "semicolons and decimal commas": [["Item;Sum\na;1.234,50\nb;0,10\n"], TOTAL],
      "a declared separator": [["sep=|\nItem|Sum\na|1 234,50\nb|0,10\n"], TOTAL],
      "tabs, in UTF-16": [
        [Buffer.from("\ufeffItem\tSum\né\t1'234.50\nb\t.10\n", "utf16le"), "--encoding", "utf-16"],
        TOTAL,
      ],
      "quotes, padding and a line break": [['Item, Sum\n"a,\n""b""" , "1,234.50"\nb, 0.10\n'], TOTAL],
      "a title, a total and a footnote": [
        ["Costs,,\nItem,Unit,Sum\na,x,1234.50\nb,y,0.10\nGrand total,,1234.60\nSource: ledger,,\n"],
        TOTAL,
        "line 1, above",
        "line 5, as a total",
        "line 6, as a remark",
      ],
      "a data row named Total": [["Item,Sum\nTotal,1234.50\nb,0.10\n", "--keep-totals"], TOTAL],
      "one column": [["Sum\n1234.50\n0.10\n"], TOTAL],
      "no column names": [["a,1\nb,2\n", "--header-line", "0"], "| Column 2 | 2 | 3 |"],
      "years as column names": [["Item,2025,2026\na,1,2\nb,3,4\n"], "| 2026 | 2 | 6 |"],
      "a last row with a missing value": [["Item,Sum\na,1234.50\nb,0.10\nc,\n"], "Rows: 3", "Missing values in Sum: 1"],
      "a separator after each row": [["Item,Sum\na,1234.50,\nb,0.10,\n"], TOTAL],
    }));

  test("report.py computes exact results", () =>
    expectReports({
      "beyond float precision": [["Sum\n9007199254740993\n0.1\n0.2\n"], "| 9,007,199,254,740,993.3 |"],
      "a mean that ends in five": [["Sum\n1.00\n1.01\n"], "| Sum | 2 | 2.01 | 1.01 | 1.01 |"],
      negatives: [['Sum\n($1.00)\n-$2\n4.00-\n−8\n"$12,34,567"\n1e2\n'], "| Sum ($) | 6 | 1,234,652.00 |"],
      percentages: [["Rate\n10%\n20%\n"], "| Rate (%) | 2 |  | 15.00 |"],
      labels: [["userId,Branch,Year,Sum\n1,007,2025,5\n2,008,2026,6\n"], "not added up: userId, Branch, Year"],
      "group names with different spellings": [
        ["Team,Sum\nA|b,1\na|B.,2\nNA,4\n,8\n"],
        "| A\\|b | 2 | 50.0% | 3 |",
        "| NA | 1 |",
      ],
      "one month of several": [
        ["Day,Sum\n31/01/2026,1\n01/02/2026,2\n3 Feb 2026,4\n", "--where", "day=2026-02"],
        "Period: 2026-02-01 to 2026-02-03",
        "| Sum | 2 | 6 |",
      ],
      "a choice of decimal mark": [["Item;Sum\na;1.250\n", "--decimal", "comma"], "| Sum | 1 | 1,250 |"],
    }));

  test("report.py reports the cause of ambiguous or invalid input", () =>
    expectReports({
      "an ambiguous number": [["Item,Sum\na,5\nb,1.250\n"], 'line 3, column "Sum": "1.250" could be 1250'],
      "an ambiguous date": [["Day,Sum\n03/04/2026,1\n"], "2026-04-03 (--dates dmy) or 2026-03-04 (--dates mdy)"],
      "mixed decimal marks": [["Item;Sum\na;1.5\nb;2,5\n"], '"2,5" is not written the way that "1.5" on line 2 is'],
      "two currencies": [["Sum\n$1\n€2\n"], "mixes $ and €"],
      "a word among numbers": [["Sum\n1\n2\npending\n"], 'line 4, column "Sum": "pending" is not a number'],
      "an unquoted comma": [["Item,Sum,Note\na,5,\nb,1,200,\nc,7,\n"], "line 3 has 4 values"],
      "an unclosed quote": [['Item,Sum\n"a,1\nb,2\n'], "line 2 has a stray or unclosed"],
      "no column names": [["a,1\nb,2\n"], "line 1 looks like data"],
      "another encoding": [[Buffer.from("Item,Sum\né,1\n", "latin1")], "Pass --encoding"],
      "an unknown column": [["Item,Sum\na,1\n", "--group", "Region"], "The columns are: Item, Sum"],
      "an empty file": [["\n"], "the file is empty"],
    }));
});
