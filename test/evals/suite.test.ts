import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { computeSuiteDigest } from "../../src/evals/cases/digest.js";
import { createTempDirectory, type FileTree, readJson } from "../support/directory.js";
import { createSymlink } from "../support/platform.js";
import { createSingleCaseFile, createTeaProject, getLoadError, loadFirstSuite, loadTeaSuite } from "./support.js";

describe("cases.yaml", () => {
  const VALID_CASES = "cases:\n  - name: thé\n    prompt: |\n      Brew\n      it\n    files: [a b/茶.txt]\n";
  const computeDigest = (evals: FileTree, test = {}) =>
    computeSuiteDigest(loadTeaSuite({ "a b/茶.txt": "x\ny\n", ...evals }, test));

  test.each([
    ["CRLF and a byte-order mark", { "cases.yaml": `\ufeff${VALID_CASES.replaceAll("\n", "\r\n")}` }],
    ["cases.yml, with blank lines and comments", { "cases.yml": `\n# tea\n---\n${VALID_CASES}\n\n` }],
    [
      "a Windows path, and a fixture with CRLF",
      { "cases.yaml": VALID_CASES.replace("/", "\\"), "a b/茶.txt": "x\r\ny\r\n" },
    ],
    [
      "an explicit default, a description and a timeout",
      { "cases.yaml": `${VALID_CASES}    expect: { triggered: true }\n    description: Hm\n    timeout: 5\n` },
    ],
  ])("%s: the digest is unchanged", (_, evals) => {
    expect(computeDigest(evals)).toBe(computeDigest({ "cases.yaml": VALID_CASES }));
  });

  test("the digest changes with a check, a fixture, or config that the cases use", () => {
    const validFiles = { "cases.yaml": VALID_CASES };
    const digests = [
      computeDigest(validFiles),
      computeDigest({ "cases.yaml": `${VALID_CASES}    expect: { triggered: false }\n` }),
      computeDigest({ ...validFiles, "a b/茶.txt": "z" }),
      computeDigest(validFiles, { model: "other" }),
      computeDigest(validFiles, { system: "Be brief" }),
    ];
    expect(new Set(digests).size).toBe(5);
    expect(computeDigest(validFiles, { concurrency: 2, judgeModel: "unused", prices: {} })).toBe(digests[0]);
    expect(computeDigest(createSingleCaseFile("run: ls"), { model: "other" })).toBe(
      computeDigest(createSingleCaseFile("run: ls")),
    );
  });

  test("numbers and booleans in text fields keep their source text", () => {
    const [testCase] = loadTeaSuite(
      createSingleCaseFile("run: true, expect: { text: { contains: [1.10, 007, true] } }"),
    ).cases;
    expect([testCase.input, testCase.expect.text.contains]).toEqual(["true", ["1.10", "007", "true"]]);
  });

  test("settings merge from the config, the file's defaults and the case", () => {
    const text = "defaults: { model: b, request: { x: 2, y: 2 } }\ncases: [{ name: a, prompt: p, request: { y: 3 } }]";
    const [{ settings }] = loadTeaSuite(
      { "cases.yaml": text },
      { model: "a", system: "s", request: { w: 1, x: 1 } },
    ).cases;
    expect(settings).toEqual({ model: "b", system: "s", request: { w: 1, x: 2, y: 3 } });
  });

  test("a misspelt key is reported with its position and a suggestion", () => {
    const text = "cases:\r\n  - name: a\r\n    run: ls\r\n    expect:\r\n      text: { contians: [x] }\r\n";
    expect(getLoadError({ "cases.yaml": text })).toMatchObject({
      line: 5,
      column: 15,
      text: expect.stringContaining('did you mean "contains"'),
    });
  });

  test.each([
    ["expect: {}", "neither prompt nor run"],
    ["prompt: p, run: ls", "both prompt and run"],
    ['prompt: " "', "prompt is empty"],
    ["run: ls, expect: { text: {} }", "checks nothing"],
    ["run: ls, expect: { files: {} }", "checks nothing"],
    ["run: ls, expect: { text: { contains: [] } }", "checks nothing"],
    ['run: ls, expect: { text: { contains: [""] } }', "checks nothing"],
    ["run: ls, expect: { text: { matches: ['\\d*'] } }", "matches any text"],
    ["run: ls, expect: { text: { matches: ['(a'] } }", "is not a regular expression"],
    ["run: ls, expect: { text: { contains: x } }", "should be a list"],
    ["run: ls, expect: { files: { a.md: { contain: [x] } } }", 'did you mean "contains"'],
    ["run: ls, expect: { files: [a.md] }", "is a list"],
    ["run: ls, expect: [exitCode: 1]", "is a list"],
    ["run: ls, expect: { files: { out/a.md: {} } }", "top level of $OUTPUT_DIR"],
    ["run: ls, expect: { files: { a: { exists: false, contains: [x] } } }", "must not exist"],
    ["run: ls, expect: { triggered: true }", "needs a model"],
    ["run: ls, model: m", "needs a model"],
    ["prompt: p, expect: { exitCode: 0 }", "is for script cases"],
    ["prompt: p, expect: { triggered: no }", "true or false"],
    ["prompt: p, request: { model: m }", 'set "model" instead'],
    ["prompt: p, prompt: q", "duplicate key"],
    ["prompt: !important do it", "is not valid YAML"],
    ["prompt: p, request: &loop { again: *loop }", "cannot be expanded"],
    ["run: ls, files: [cases.yml]", "evals/cases.yaml?"],
    ["run: ls }\n  - { name: a, run: ls", 'duplicate case name "a"'],
  ])("{ %s } is rejected", (fields, cause) => {
    expect(getLoadError(createSingleCaseFile(fields))?.text).toContain(cause);
  });

  test.each([
    [{ "cases.yaml": "# nothing\n" }, "is empty"],
    [{ "cases.yaml": "```yaml\ncases: []\n```\n" }, "remove the ``` lines"],
    [{ "cases.yaml": "cases:\n  - name:\u00a0a\n    run: ls\n" }, "no-break spaces"],
    [{ "cases.yaml": "- name: a\n" }, "put `cases:`"],
    [{ "cases.yaml": "cases: []\n---\ncases: []\n" }, "several documents"],
    [{ "cases.yaml": "casesVersion: 2\nnew: 1\n" }, "upgrade"],
    [{ "cases.yaml": "cases: []", "cases.yml": "cases: []" }, "has both"],
    [{ "cases.yaml": Buffer.from("\ufeffcases: []", "utf16le") }, "not UTF-8"],
    [{ "cases.yaml": `# ${"x".repeat(2_000_000)}` }, "over the limit"],
    [{ "cases.yaml": `cases: ${"[".repeat(50_000)}` }, "over 100 levels deep"],
    [{ "cases.yaml": "- ".repeat(200) }, "over 100 levels deep"],
    [{ "cases.yaml": "[".repeat(1_900_000) }, "over 250,000 keys and items"],
    [{ "cases.yaml": `a: &a 1\nb: [${"*a,".repeat(10_001)}]` }, "over 10,000 aliases"],
    [{ "cases.yaml": `a: "${"\\q".repeat(900_000)}"` }, "Invalid escape"],
    [{ "cases.yaml": Array.from({ length: 50_000 }, (_, n) => `k${n}: 1`).join("\n") }, "k0 is not a known key"],
    [
      {
        "cases.yaml": Array.from({ length: 30 }, (_, n) => `k${n}: &k${n} [${n ? `*k${n - 1}, *k${n - 1}` : 1}]`).join(
          "\n",
        ),
      },
      "alias",
    ],
    [{ ...createSingleCaseFile("run: ls, files: [.env]"), ".env": "A=1" }, "may contain secrets"],
  ])("an invalid or oversized file is rejected: %#", (evals, cause) => {
    expect(getLoadError(evals)?.text).toContain(cause);
  });

  test.skipIf(process.platform === "win32")("a fixture outside the project is rejected, by path or by symlink", () => {
    const outside = join(createTempDirectory({ "private.txt": "x" }), "private.txt");
    expect(getLoadError(createSingleCaseFile(`run: ls, files: ["${outside}"]`))?.text).toContain("outside the project");
    const dir = createTeaProject(createSingleCaseFile("run: ls, files: [link]"));
    createSymlink(outside, join(dir, "skills/tea/evals/link"));
    expect(() => loadFirstSuite(dir)).toThrow("outside the project");
  });

  test("an unread file that looks like a case file causes a warning, but a fixture does not", () => {
    const { warnings } = loadTeaSuite({
      ...createSingleCaseFile("run: ls, files: [data.json]"),
      "data.json": "1",
      "case.yaml": "",
    });
    expect(warnings).toEqual([expect.stringContaining("case.yaml is not read")]);
  });

  test.each(["Cases.yaml", "case.yaml", "cases.yaml.txt", "eval.json"])(
    "%s is an error if the correctly named case file is missing",
    (name) => {
      expect(() => loadTeaSuite({ [name]: "" })).toThrow("would not be read");
    },
  );

  test("the manual's examples load", () => {
    const page = ["cases", "checks"]
      .map((name) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), "utf8"))
      .join("");
    const suites = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) =>
      loadTeaSuite({
        "cases.yaml": text.startsWith("expect:") ? `cases:\n  - name: fragment\n    run: "false"\n    ${text}` : text,
        "fixtures/sales.csv": "",
      }),
    );
    expect(suites.map(({ cases }) => cases.length)).toEqual([3, 1, 1, 2, 1, 1, 1]);
  });

  test("the schema converts to JSON Schema", () => {
    const { properties } = readJson(process.cwd(), "dist/schemas/cases.schema.json");
    expect(properties.cases.items.anyOf[0].properties.expect).toMatchObject({ additionalProperties: false });
  });
});
