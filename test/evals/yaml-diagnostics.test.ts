import { expect, test } from "vitest";
import { parse } from "yaml";
import { readCasesYaml } from "../../src/evals/cases/cases-yaml.js";
import { parseYaml } from "../../src/evals/cases/yaml.js";

const FILE = { file: "/project/cases.yaml", code: "cases-invalid", cwd: "/project" } as const;
const createCaseFile = (lines: string) => `cases:\n  - name: a\n${lines.replace(/^/gm, "    ")}\n`;
const createTextCheck = (lines: string) => `run: ls\nexpect:\n  text:\n${lines.replace(/^/gm, "    ")}`;
const createFileCheck = (lines: string) => `run: ls\nexpect:\n  files:\n${lines.replace(/^/gm, "    ")}`;

function loadCase(lines: string) {
  try {
    const { cases, warnings } = readCasesYaml(createCaseFile(lines), FILE);
    return { definition: cases[0].definition, warnings };
  } catch (error) {
    return { errorText: `${error.message}; ${error.help}`, line: error.location.line };
  }
}

test.each([
  ["run: ! grep -q XXX f", "parses as a tag"],
  ["run: ! 'grep -q XXX f'", "parses as a tag"],
  ["run: &>/dev/null grep x f", "parses as an anchor"],
  ['run: grep -c "a # b" f', 'truncates at "#"'],
  ["run: >\n  python3 a.py\n  test -f out", '"test -f out" joined'],
  ["run: set -e\n  python3 a.py", '"python3 a.py" joined'],
  ["run: >\n  # the main script\n  ./a.py", '"./a.py" joined'],
  ["run: >\n  python3 a.py \\\n  --strict", "backslashes"],
  ["prompt: Close issue #42 for me", "'Close issue #42 for me'"],
  ["prompt: p\nexpect:\n  judge:\n    - It posts to #general", "'It posts to #general'"],
  [createTextCheck("contains:\n  - Order #42"), "'Order #42'"],
  [createTextCheck("contains:\n  - Invoice # 7"), "'Invoice # 7'"],
  [createTextCheck("contains:\n  - ## Summary"), "'## Summary'"],
  [createTextCheck("contains:\n  - ! important"), "parses as a tag"],
  [createTextCheck("contains:\n  - &amp; more"), "parses as an anchor"],
  [createTextCheck("excludes: ['(?i)todo']"), "matches: ['(?i)^(?!.*(?:todo))']"],
  [createTextCheck("contains: [2,550.75]"), "'2,550.75'"],
  [createTextCheck("contains: [a,b, $1,000]"), "'$1,000'"],
  [createTextCheck("contains: [Total: 6]"), "needs quotes"],
  [createTextCheck("excludes:\n  - TODO\n    - FIXME"), "joins to the one above"],
  [createTextCheck('excludes: ["C:\\temp"]'), "control character"],
  [createTextCheck('matches: ["^(?!.*\\bTODO)"]'), "control character"],
  ["description: &note Order #42\nrun: ls\nexpect: { text: { contains: [*note] } }", "'Order #42'"],
  ["run: ls\nexpect:\n  files:\n    {a,b}: { exists: false }", "reads as a list or a map"],
  ['run: ls\nexpect: { files: { 1: { contains: [x] }, "1": {} } }', "duplicate key"],
  ["run: ls\nexpect: { files: { &k a: { contains: [x] }, *k : {} } }", "duplicate key"],
  ["run: ls\nexpect: { files: { a: !!set { contains } } }", '"!!set"'],
  [createFileCheck("a.xlsx: { cells: { Totals!B2: 2,550.75 } }"), "with no commas, or put it in quotes: '2,550.75'"],
  [createFileCheck("a.xlsx: { cells: { B2: =SUM(A1, A2) } }"), "'=SUM(A1, A2)'"],
  [createFileCheck("a.xlsx:\n  cells:\n    B2: #REF!"), "'#REF!'"],
  [createFileCheck("a.xlsx:\n  cells:\n    B2:"), "write null"],
  [createFileCheck("a.xlsx: { cells: { B2: 007 } }"), "'007'"],
  [createFileCheck("a.json: { json: { total: 2,550 } }"), "'2,550'"],
  [createFileCheck("a.json: { json: { total:6 } }"), "between the key and its value"],
  [createFileCheck("a.json: { json: { most: .inf } }"), "reads as Infinity"],
  [createFileCheck("a.json:\n  json:\n    title: Order #42"), "'Order #42'"],
  ["run: ls\nexpect:", "expect should be an object, not null"],
])("%j is rejected", (lines, cause) => {
  expect(loadCase(lines).errorText).toContain(cause);
});

test("an error includes its line number", () => {
  expect(loadCase(createTextCheck("contains:\n  - Total\n  - Order #42")).line).toBe(8);
});

test.each([
  [createTextCheck("contains: [name,total]"), "cases.yaml:6 has text that YAML splits"],
  ["prompt: p\nexpect: { judge: [It names no price, date or place] }", "splits at its comma"],
  [createTextCheck("excludes:\n  - TODO\n    FIXME"), "joins into one string"],
  [createTextCheck("excludes:\n  - |\n    TODO"), "only at the end of a line"],
  ["run: >\n  ls -l\n  grep x f", "joined by YAML"],
  ["<<: { expect: { text: { contains: [x] } } }\nrun: ls\nexpect: { exitCode: 0 }", 'the check "text" is dropped'],
  [createTextCheck("<<: [{ contains: [x] }, { contains: [y] }]"), 'the check "contains" is dropped'],
])("%j may be intentional, so it loads with a warning", (lines, warning) => {
  const definition = parse(createCaseFile(lines), { merge: true }).cases[0];
  expect(loadCase(lines)).toEqual({ definition, warnings: [expect.stringContaining(warning)] });
});

test.each([
  "run: ls # lists them",
  "run: ls #lists them",
  "run: echo $# a#b",
  "run: '! grep -q XXX f'",
  "run: |\n  # first\n  ! grep -q XXX f\n  test -f out",
  "run: >\n  python3 a.py\n  --strict\n  input.csv &&\n  test -f out;\n  cat out |\n  grep x",
  "run: >\n  TZ=UTC LANG=C\n  python3 a.py",
  "run: timeout 5\n  python3 a.py",
  "run: >\n  python3 a.py\n\n  test -f out",
  "run: &unused ls",
  "prompt: Write the report\n  - and be brief # a note",
  "prompt: p\ndescription: See #42\nrequest: { metadata: { contains: [1,2] } }",
  "prompt: p\nexpect: { judge: [It is short, It is polite] }",
  createTextCheck("contains:\n  - Total # of all rows\n  - Sum    #aligned\n  - 'Order #42' #quoted\n  - C#"),
  createTextCheck("contains: ['2,550.75', !!str 5, March, April] # all of them"),
  createTextCheck('excludes: ["Error:\\nnone", "\\e[", "C:\\\\temp", \'\\b\']'),
  createTextCheck("<<: { contains: [x], excludes: [z] }\ncontains: [y]"),
])("%j loads as plain YAML, with no warning", (lines) => {
  expect(loadCase(lines)).toEqual({ definition: parse(createCaseFile(lines), { merge: true }).cases[0], warnings: [] });
});

test("file names and search strings keep their source text, even if they are special in JavaScript or YAML", () => {
  const names = ["constructor", "prototype", "__proto__", "1.10", "007", "null", "True"];
  const files = names.map((name) => `${name}: { excludes: [null, .NaN, 1e3] }`).join(", ");
  const { definition } = loadCase(`run: ls\nexpect: { files: { ${files} } }`);
  expect(Object.entries(definition.expect.files)).toEqual(
    names.map((name) => [name, { excludes: ["null", ".NaN", "1e3"] }]),
  );
  const yaml11File = parseYaml(
    `%YAML 1.1\n---\n${createCaseFile(createTextCheck("excludes: [2026-01-31, no]"))}`,
    FILE,
  );
  expect(yaml11File.data).toMatchObject({ cases: [{ expect: { text: { excludes: ["2026-01-31", "no"] } } }] });
});

test("values in cells and json keep their types, regardless of key names", () => {
  const { definition, warnings } = loadCase(
    createFileCheck(`a.json: { json: { name: 7, run: true, contains: [1,2], request: null, 1.10: 0.5, day: 2026-03-31 } }
a.xlsx:
  cells:
    Totals!B2: 2,550.75
    B3: 2026-03-31 09:30   # a comment
json: { contains: [1.10] }`),
  );
  expect([definition.expect.files, warnings]).toEqual([
    {
      "a.json": { json: { name: 7, run: true, contains: [1, 2], request: null, "1.10": 0.5, day: "2026-03-31" } },
      "a.xlsx": { cells: { "Totals!B2": "2,550.75", B3: "2026-03-31 09:30" } },
      json: { contains: ["1.10"] },
    },
    [],
  ]);
});

test("regex alternation under excludes causes a warning, and a Markdown table row does not", () => {
  expect(JSON.stringify(loadCase(createTextCheck("excludes: ['TODO|FIXME']")).warnings)).toContain(
    "regular expression",
  );
  expect(loadCase(createTextCheck("excludes: ['| a | b |', '|a|b|', '*.tmp']")).warnings).toEqual([]);
});
