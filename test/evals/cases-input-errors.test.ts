import { describe, expect, test } from "vitest";
import { computeSuiteDigest } from "../../src/evals/cases/digest.js";
import { findMatch, getPatternError } from "../../src/evals/cases/pattern.js";
import { createTempDirectory } from "../support/directory.js";
import { openProject } from "../support/open-project.js";
import { createSingleCaseFile, getLoadError, loadTeaSuite } from "./support.js";

describe("a regular expression in another dialect", () => {
  test.each([
    ["[[:digit:]]+", "[0-9]", "7"],
    ["[:space:]", "[\\s]", " "],
    ["[[:punct:]]", "[!-\\/:-@\\[-`{-~]", "]"],
    ["[[:^alpha:]]", "[^A-Za-z]", "7"],
    ["\\ATotal", "(?<![\\s\\S])", ""],
    ["(?i)done\\Z", "(?![\\s\\S])", ""],
    ["done\\z", "(?![\\s\\S])", ""],
    ["a\\hb", "[ \\t]", "\t"],
    ["\\pL", "\\p{L}", "é"],
    ["\\x{e9}", "\\u{1F600}", "😀"],
    ["\\bÜber", "(?<![\\p{L}\\p{N}_])Ü", "Ü"],
    ["café\\b", "é(?![\\p{L}\\p{N}_])", "é"],
  ])("%s is rejected with the suggestion %s, which matches %j", (pattern, replacement, text) => {
    expect(getPatternError(pattern)).toContain(replacement);
    expect(findMatch(replacement, text)).toBe(text);
  });

  test.each([
    ["^(?!.*[_[:upper:]])", "write A-Z inside the brackets"],
    ["a{,3}b", "{0,3}"],
    ["(?P<total>\\d+)", "(?<total>"],
    ["a++", "write +"],
    ["a(?i)b", "at the start"],
    ["[]a]", "\\]"],
    ["[^]a]", "\\]"],
    ["[a-z&&[^b]]", "lookahead"],
    ["[\\h,]", "[ \\t]"],
    ["\\Q1+1\\E", "contains"],
    ["C:\\Data\\Lib", "\\\\L"],
  ])("%s is rejected with %j", (pattern, help) => {
    expect(getPatternError(pattern)).toContain(help);
  });

  test.each([
    "\\\\A\\\\Z",
    "\\[\\[:digit:\\]\\]",
    "[:;]-?\\)",
    "a[^]*b[xy]",
    "\\<div\\>\\-\\_",
    "(?<n>a)\\k<n>",
    "\\x41\\u00e9\\cJ",
    "(?is)\\p{Lu}\\u{e9}",
    "\\bv2\\b日本",
    "C\\++ \\{,3}[*+]+",
  ])("%s is valid JavaScript and is accepted", (pattern) => {
    expect(getPatternError(pattern)).toBeUndefined();
  });

  test.each([
    "run: ls, expect: { text: { matches: ['\\Aa'] } }",
    "run: ls, expect: { files: { a.txt: { matches: ['\\Aa'] } } }",
    "turns: [{ prompt: a, expect: { text: { matches: ['\\Aa'] } } }]",
    "run: ls, each: [{ pattern: '\\Aa' }], expect: { text: { matches: ['{{pattern}}'] } }",
  ])("is rejected when loading %s", (fields) => {
    expect(getLoadError(createSingleCaseFile(fields))?.text).toContain("has \\A");
  });
});

describe("a hand-edited case file", () => {
  const VALID_CASES =
    "cases:\n  - name: a\n    prompt: Brew\n    repeat: 3\n    passRate: 0.66\n    expect: { triggered: false }\n";

  test.each([
    ["an empty description", `${VALID_CASES}    description:\n`],
    ["a number as description", `${VALID_CASES}    description: 42\n`],
    ["empty tags, files and defaults", `defaults:\n${VALID_CASES}    tags:\n    files:\n`],
    ["quoted numbers", VALID_CASES.replace("0.66", '"0.66"').replace("3", "'3'")],
    ["a quoted boolean", VALID_CASES.replace("false", '"false"')],
  ])("with %s has an unchanged digest", (_title, text) => {
    expect(computeSuiteDigest(loadTeaSuite({ "cases.yaml": text }))).toBe(
      computeSuiteDigest(loadTeaSuite({ "cases.yaml": VALID_CASES })),
    );
  });

  test("a quoted number is still checked against its range", () => {
    expect(getLoadError({ "cases.yaml": VALID_CASES.replace("0.66", '"66"') })).toMatchObject({
      line: 5,
      text: expect.stringContaining("at most 1"),
    });
  });

  test.each([
    ["prompt: ", "prompt:\u00a0", 3],
    ["repeat:", "repeat\u00a0:", 4],
    ["cases:", "cases:\u00a0", 1],
    ["- name", "-\u00a0name", 2],
    ["    passRate", "\u00a0\u00a0\u00a0\u00a0passRate", 5],
    ["triggered: ", "triggered:\u00a0", 6],
    ["triggered: false", "files: { a.pem\u00a0: { exists: false } }", 6],
  ])("replacing %j with %j reports the no-break space and its line", (original, replacement, line) => {
    const error = getLoadError({ "cases.yaml": VALID_CASES.replace(original, replacement) });
    expect(error).toMatchObject({ line, text: expect.stringContaining("no-break space (U+00A0)") });
  });

  test("a Markdown fence is reported with its line, unless it is inside a prompt", () => {
    const error = getLoadError({ "cases.yaml": `Here are the cases\n\n\`\`\`yaml\n${VALID_CASES}\`\`\`\n` });
    expect(error).toMatchObject({ line: 3, text: expect.stringContaining("is inside a Markdown code fence") });
    expect(loadTeaSuite({ "cases.yaml": VALID_CASES.replace("Brew", "|\n      ```") }).cases[0].input).toBe("```\n");
  });

  test("a no-break space in a value is preserved, and is not reported as the cause of another error", () => {
    const text = VALID_CASES.replace("Brew", "Total:\u00a05");
    expect(loadTeaSuite({ "cases.yaml": text }).cases[0].input).toBe("Total:\u00a05");
    expect(getLoadError({ "cases.yaml": text.replace("repeat", "repaet") })?.text).toContain('did you mean "repeat"');
  });

  test.each([
    [
      "block",
      (keys: string[]) =>
        `cases:\n- name: a\n  run: ls\n  expect:\n    files:\n${keys.map((key) => `      ${key}: {}\n`).join("")}`,
    ],
    [
      "JSON",
      (keys: string[]) =>
        JSON.stringify({
          cases: [{ name: "a", run: "ls", expect: { files: Object.fromEntries(keys.map((key) => [key, {}])) } }],
        }),
    ],
  ])("expect.files in %s style accepts at most 1,000 keys", (_style, format) => {
    const keys = Array.from({ length: 1001 }, (_, index) => `${index}.txt`);
    expect(getLoadError({ "cases.yaml": format(keys) })?.text).toContain("over 1,000 keys under expect.files");
    expect(getLoadError({ "cases.yaml": format(keys.slice(1)) })).toBeUndefined();
  });
});

describe("a hand-edited config", () => {
  const readConfig = (text: string) => openProject(createTempDirectory({ "skillkit.config.json": text })).config;

  test("accepts quoted numbers and booleans", () => {
    expect(
      readConfig('{ "test": { "passRate": "0.66" }, "environments": { "production": { "requireTests": "true" } } }'),
    ).toEqual({
      test: { passRate: 0.66 },
      environments: { production: { requireTests: true } },
    });
  });

  test.each([
    ['```json\n{ "test": {} }\n```\n', "Markdown code fence", 1],
    ['Here is the config:\n\n```\n{ "test": {} }\n```\n', "Markdown code fence", 3],
    ['{\n  "test":\u00a0{}\n}', "no-break space", 2],
    ['{\n  "test\u00a0": {}\n}', "no-break space", 2],
    ['{\n  "test": { "passRate": NaN }\n}', "it has NaN", 2],
    ["{\n  “test”: {}\n}", "curly quote", 2],
  ])("%j is rejected with its cause and line", (text, cause, line) => {
    const expected = { message: expect.stringContaining(cause), location: expect.objectContaining({ line }) };
    expect(() => readConfig(text)).toThrow(expect.objectContaining(expected));
  });
});
