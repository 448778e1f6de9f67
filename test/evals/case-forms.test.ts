import { execFileSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ALL_CHECKS } from "../../src/evals/grading/checks/catalog.js";
import { quoteAt } from "../../src/syntax/shell-quoting.js";
import { runCliJson } from "../support/cli.js";
import { createTempDirectory, readText } from "../support/directory.js";
import { createSymlink, requireCapability } from "../support/platform.js";
import { createSingleCaseFile, createTeaProject, getLoadError, loadFirstSuite, loadTeaSuite } from "./support.js";

describe("an `each` table", () => {
  test("generates one case per row, using source text in strings and typed values elsewhere", () => {
    const { cases } = loadTeaSuite({
      "a.csv": "",
      "cases.yaml": `cases:
  - name: price-{{ tea }}
    each:
      - { tea: green, price: 1.10, code: 0, words: [a, 2.50], file: a.csv }
    run: echo {{price}}
    files: ["{{file}}"]
    expect:
      exitCode: "{{code}}"
      text: { contains: ["{{price}}", "at {{price}}"], excludes: "{{words}}" }
      files: { "{{tea}}.txt": {} }
`,
    });
    expect(cases).toMatchObject([{ name: "price-green", input: "echo 1.10", fixtures: [{ name: "a.csv" }] }]);
    expect(cases[0].expect).toEqual({
      exitCode: 0,
      text: { contains: ["1.10", "at 1.10"], excludes: ["a", "2.50"] },
      files: { "green.txt": {} },
    });
  });

  test("numbers its cases, is selected by its declared name, and does not substitute in other cases", async () => {
    const each = [{ word: "it's $HOME" }, { word: "{{word}}" }];
    const cases = [
      { name: "echo", each, run: "echo {{word}}", expect: { text: { contains: ["{{word}}"] } } },
      { name: "plain", run: "echo '{{word}}'" },
    ];
    const dir = createTeaProject({ "cases.yaml": JSON.stringify({ cases }) });
    expect(loadFirstSuite(dir).cases[2].input).toBe("echo '{{word}}'");
    expect((await runCliJson(dir, "test --target local --case echo")).results).toMatchObject([
      { case: "echo-1", status: "passed", answer: "it's $HOME\n" },
      { case: "echo-2", status: "passed", answer: "{{word}}\n" },
    ]);
  });

  test("a value is shell-quoted correctly in every position of a command", () => {
    const commands = ["printf %s X", "printf %s 'X'", 'printf %s "X"', "printf %s $'X'", 'printf %s "$(printf %s X)"'];
    requireCapability("a POSIX shell");
    const heredocs = ["cat <<END\nX\nEND", "cat <<'END'\nX\nEND"];
    const value = fc.string({ unit: fc.constantFrom(..."a '\"$`\\;*#&(~é"), minLength: 1 });
    const checkQuoting = (text: string) => {
      const quotedCommands = [...commands, ...heredocs].map((command) =>
        command.replace("X", () => quoteAt(command, command.indexOf("X"), text)),
      );
      const stdout = execFileSync("bash", ["-c", quotedCommands.join("\necho\n")], {
        cwd: createTempDirectory(),
        encoding: "utf8",
      });
      expect(stdout.split("\n").filter(Boolean)).toEqual(quotedCommands.map(() => text));
    };
    fc.assert(fc.property(value, checkQuoting), { numRuns: 40 });
  });
});

describe("input files", () => {
  const TREE = {
    "in/b.csv": "",
    "in/deep/a.csv": "",
    "in/c.txt": "",
    "in/.DS_Store": "",
    "in/~$b.xlsx": "",
    "[1].csv": "",
  };

  test.each([
    ["in/", ["b.csv", "c.txt", "a.csv"]],
    ["in\\deep", ["a.csv"]],
    ["in/*.csv", ["b.csv"]],
    ["in/**/*.{csv,md}", ["b.csv", "a.csv"]],
    ["in/b.csv', 'in/*", ["b.csv", "c.txt"]],
    ["[1].csv", ["[1].csv"]],
  ])("%s expands to the matching files", (path, names) => {
    expect(
      loadTeaSuite({ ...TREE, ...createSingleCaseFile(`run: ls, files: ['${path}']`) }).cases[0].fixtures.map(
        ({ name }) => name,
      ),
    ).toEqual(names);
  });

  test("a symlink that leaves the project is rejected in an input directory and in $EVALS_DIR", () => {
    for (const fields of ["run: ls, files: [in]", "run: ls, expect: { check: ls }"]) {
      const dir = createTeaProject({ ...TREE, ...createSingleCaseFile(fields) });
      createSymlink(join(createTempDirectory({ key: "" }), "key"), join(dir, "skills/tea/evals/in/key"));
      expect(() => loadFirstSuite(dir)).toThrow("outside the project");
    }
  });
});

const TOOL = "tools: { find: { returns: 1 } }";

test.each([
  ["run: ls, files: ['in/*.md']", "matches no file"],
  ["run: ls, files: ['../../../../*']", "outside the project"],
  ["run: ls, files: [in, other]", "duplicate file name a.csv"],
  ["run: 'echo {{b}}', each: [{ a: 1 }]", 'has no "b"'],
  ["run: 'echo {{a}}', each: [{ a: 2,550.75 }]", "splits at its comma"],
  ["run: 'echo {{a}}', each: [{ a: 1, b: 2 }]", "each[0].b is not used"],
  ["run: 'echo {{a}}', each: [{ a: [1] }]", "should be text or a number"],
  ["run: 'echo {{a}}', each: []", "has no rows"],
  [`run: 'echo {{a}}', each: [${"{ a: 1 }, ".repeat(1001)}]`, "over 1,000 rows"],
  ["run: ls, each: [{ a: 1 }], expcet: { exitCode: '{{a}}' }", 'did you mean "expect"'],
  ["prompt: a, turns: [{ prompt: b }]", "has both prompt and turns"],
  ["turns: []", "is empty"],
  ["turns: [{ prompt: a, expect: [text] }]", "is a list"],
  ["turns: [{ prompt: a, expect: { exitCode: 0 } }]", "turns[0].expect.exitCode is for script cases"],
  ["turns: [{ prompt: a, expect: { triggered: false } }], expect: { triggered: true }", "both true and false"],
  ["prompt: a, tools: { find: {} }", "has neither returns nor error"],
  ["prompt: a, tools: { find: { returns: 1, when: [{ input: {}, returns: 1, error: No }] } }", "when[0] has both"],
  ["prompt: a, tools: { code_execution: { returns: 1 } }", "the code execution tool's name"],
  ["prompt: a, tools: { a b: { returns: 1 } }", "letters, digits"],
  [`prompt: a, ${TOOL}, expect: { notCalled: [fnid] }`, 'did you mean "find"'],
  [`prompt: a, ${TOOL}, expect: { called: [{ find: {}, id: {} }] }`, "indent the arguments"],
  [`run: ls, ${TOOL}`, "needs a model"],
  ["run: ls, repeat: 2", "needs a model"],
  ["run: ls, expect: { maxSteps: 2 }", "needs a model"],
  ["prompt: a, passRate: 66", "such as 0.8"],
  ["prompt: a, passRate: 66%", "such as 0.8"],
  ["prompt: a, passRate: 0", "such as 0.8"],
  ["prompt: a, expect: { maxCost: $1 }", "such as 0.25"],
  ["run: ls, expect: { check: ! grep -q a b }", "parses as a tag"],
  ["run: ls, tags: [a b]", "one word"],
])("{ %s } is rejected", (fields, cause) => {
  expect(getLoadError({ "in/a.csv": "", "other/a.csv": "", ...createSingleCaseFile(fields) })?.text).toContain(cause);
});

test("tool data keeps its types under keys such as name and run", () => {
  const [{ settings, expect: checks }] = loadTeaSuite(
    createSingleCaseFile(
      "prompt: a, tools: { find: { returns: { name: 1 } } }, expect: { called: [{ find: { run: true } }] }",
    ),
  ).cases;
  expect([settings.tools.find.returns, checks.called]).toEqual([{ name: 1 }, [{ find: { run: true } }]]);
});

test("docs/checks.md has a row for each check", async () => {
  const rows = ALL_CHECKS.map(
    ([kind, { caseKind, holdsWhen }]) => `| \`${kind}\` | ${caseKind ? `${caseKind}s` : "both"} | ${holdsWhen} |\n`,
  );
  const table = /(?<=\| Check \| For \| Holds when \|\n\|---\|---\|---\|\n)(\|.*\n)+/;
  const page = readText(".", "docs/checks.md");
  expect(page).toMatch(table);
  await expect(page.replace(table, () => rows.join(""))).toMatchFileSnapshot("../../docs/checks.md");
});
