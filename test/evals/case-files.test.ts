import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { computeSuiteDigest } from "../../src/evals/cases/digest.js";
import * as skillkit from "../../src/index.js";
import { createSkillMd, createTempDirectory, writeTree } from "../support/directory.js";
import { createSymlink } from "../support/platform.js";
import { createSingleCaseFile, createTeaProject, getLoadError, loadFirstSuite, loadTeaSuite } from "./support.js";

const MAIN_FILE = createSingleCaseFile("run: ls");
const EXTRA_CASES = "cases:\n  - name: b\n    run: exit 1\n";
const getNames = (files: object) => loadTeaSuite({ ...MAIN_FILE, ...files }).cases.map(({ name }) => name);

describe("a case file with a non-standard name", () => {
  test.each([
    ["regressions.yaml", EXTRA_CASES, "b"],
    ["cases/more.yaml", EXTRA_CASES, "b"],
    ["billing/edge/More.YML", EXTRA_CASES.replaceAll("\n", "\r\n"), "b"],
    ["prompts.yaml", "\ufeffcases:\n  - { name: b, prompt: Brew }\n", "b"],
    ["more.json", JSON.stringify({ cases: [{ name: "b", run: "ls" }] }), "b"],
    ["more.json", JSON.stringify({ skill_name: "tea", evals: [{ id: 1, prompt: "Brew" }] }), "more-eval-1"],
    ["cases/near.yaml", "- { query: Brew, should_trigger: false }\n", "cases-near-trigger-1"],
  ])("%s is loaded into the suite", (path, text, name) => {
    expect(loadTeaSuite({ ...MAIN_FILE, [path]: text })).toMatchObject({
      warnings: [],
      cases: [{ name: "a" }, { name }],
    });
  });

  test("fails the test run when its case fails", async () => {
    const cwd = createTeaProject({ ...MAIN_FILE, "cases/more.yaml": EXTRA_CASES });
    expect(await skillkit.test({ cwd, target: "local" })).toMatchObject({
      ok: false,
      summary: { passed: 1, failed: 1 },
    });
  });

  test.each([
    ["a misspelt check", "cases:\n  - { name: b, prompt: Brew, expect: { txet: {} } }", 'did you mean "text"'],
    ["a misspelt expect", "cases:\n  - { name: b, prompt: Brew, expected: { ran: [a] } }", 'did you mean "expect"'],
    ["a misspelt prompt", "cases:\n  - { name: b, promt: Brew, expect: {} }", 'did you mean "prompt"'],
    ["a misspelt prompt and no check", "cases:\n  - { name: b, promt: Brew }", 'did you mean "prompt"'],
    ["a misspelt cases", "case:\n  - { name: b, run: ls }", 'did you mean "cases"'],
    ["another top-level key", "tests:\n  - { name: b, run: ls, expect: { exitCode: 1 } }", "tests is not a known key"],
    ["no cases key", "- { name: b, run: ls, expect: { exitCode: 1 } }", "put `cases:`"],
    ["one case at the top level", "name: b\nrun: ls\nexpect: { exitCode: 1 }", "name is not a known key"],
    ["no dash", "cases:\n  name: b\n  run: ls", "cases should be a list"],
    ["no name", "cases:\n  - { run: ls }", "name is missing"],
    ["invalid YAML", "cases:\n  - name: b\n    prompt: Say: hi\n", "is not valid YAML"],
    ["a tab", "cases:\n\t- name: b\n\t  run: ls\n", "indent with spaces"],
    ["a Markdown fence", `\`\`\`yaml\n${EXTRA_CASES}\`\`\`\n`, "remove the ``` lines"],
    ["a no-break space", EXTRA_CASES.replace("run: ", "run:\u00a0"), "no-break space"],
    ["UTF-16", Buffer.from(`\ufeff${EXTRA_CASES}`, "utf16le"), "is not UTF-8"],
    ["a duplicate name", "cases:\n  - { name: a, run: ls }", "the first is in skills/tea/evals/cases.yaml"],
  ])("with %s is an error", (_title, content, cause) => {
    const error = getLoadError({ ...MAIN_FILE, "cases/more.yaml": content });
    expect(error).toMatchObject({ file: expect.stringContaining("more.yaml"), text: expect.stringContaining(cause) });
  });

  test("is checked by lint even without a cases.yaml", async () => {
    const { findings } = await skillkit.lint({
      cwd: createTeaProject({ "more.yaml": "cases:\n  - { name: b, run: ls, expct: {} }" }),
    });
    expect(findings).toMatchObject([{ rule: "cases-invalid" }]);
  });

  test("inherits the defaults of cases.yaml, and its own defaults apply only to itself", () => {
    const { cases } = loadTeaSuite({
      "cases.yaml": "defaults: { model: first, repeat: 2 }\ncases: [{ name: a, prompt: Brew }]",
      "more.yaml": "defaults: { model: second }\ncases: [{ name: b, prompt: Brew }]",
    });
    expect(cases.map(({ settings }) => settings)).toEqual([
      { model: "first", repeat: 2 },
      { model: "second", repeat: 2 },
    ]);
  });

  test("resolves inputs from evals/ or its own directory, and is excluded from $EVALS_DIR", () => {
    const { cases } = loadTeaSuite({
      "cases/more.yaml":
        "cases:\n  - { name: a, run: ls, files: [a.txt], expect: { check: ls } }\n  - { name: b, run: ls, files: [b.txt] }",
      "a.txt": "a",
      "cases/b.txt": "b",
    });
    expect(cases.map(({ fixtures }) => fixtures[0].name)).toEqual(["a.txt", "b.txt"]);
    expect(cases[0].graderFiles.map(({ name }) => name)).toEqual(["a.txt", "cases/b.txt"]);
  });

  test.skipIf(process.platform === "win32")(
    "is found through a symlink inside the project, and rejected through one that leaves it",
    () => {
      const dir = createTeaProject(MAIN_FILE);
      writeTree(dir, { "shared/more.yaml": EXTRA_CASES });
      createSymlink(join(dir, "shared"), join(dir, "skills/tea/evals/cases"));
      createSymlink(join(dir, "shared"), join(dir, "shared/loop"));
      expect(loadFirstSuite(dir).cases).toHaveLength(2);
      createSymlink(
        join(createTempDirectory({ "more.yaml": EXTRA_CASES }), "more.yaml"),
        join(dir, "shared/outside.yaml"),
      );
      expect(() => loadFirstSuite(dir)).toThrow("outside the project");
    },
  );

  test("is an error if it is next to SKILL.md", () => {
    const dir = createTeaProject(MAIN_FILE);
    writeTree(dir, { "skills/tea/cases.yaml": EXTRA_CASES });
    expect(() => loadFirstSuite(dir)).toThrow("skills/tea/cases.yaml would not be read");
  });
});

describe("a YAML or JSON file that is not a case file", () => {
  test.each([
    ["fixtures/sample.yaml", EXTRA_CASES],
    ["files/sample.yaml", EXTRA_CASES],
    ["recordings/a/run.1.json", JSON.stringify({ cases: [{ name: "b", run: "ls" }] })],
    [".old/cases.yaml", EXTRA_CASES],
    ["triggers.draft.json", '[{ "query": "Brew", "should_trigger": true }]'],
    ["results/evals.json", JSON.stringify({ skill_name: "tea", evals: [{ prompt: "Brew" }] })],
    ["scores.json", '[{ "query": "Brew", "should_trigger": true, "trigger_rate": 1, "pass": true }]'],
    ["other-tool.yaml", "prompts: [Brew]\ntests:\n  - vars: { prompt: a }\n    assert: [{ type: contains, value: b }]"],
    ["other-tool.yaml", "cases:\n  - { name: b, prompt: Brew, expected: tea }"],
    ["other-tool.yaml", "cases:\n  - { id: b, prompt: Brew, expect: { must_contain: [tea] } }"],
    ["cases/one.yaml", "id: b\ninput: { prompt: Brew }\nexpect: { files: [a] }"],
    ["expected.yaml", "cases:\n  - { name: b, input: 1, output: 2 }"],
    ["workflow.yml", "jobs:\n  a:\n    steps:\n      - { name: b, run: ls }"],
    ["steps.yml", "- { name: b, run: ls }"],
    ["broken.yaml", "run: [unclosed"],
  ])("%s does not change the suite digest: %j", (path, text) => {
    expect(computeSuiteDigest(loadTeaSuite({ ...MAIN_FILE, [path]: text }))).toBe(
      computeSuiteDigest(loadTeaSuite(MAIN_FILE)),
    );
  });

  test("the cases of a nested sample skill are not loaded", () => {
    expect(
      getNames({ "sample/SKILL.md": createSkillMd("sample", "Sample."), "sample/evals/cases.yaml": EXTRA_CASES }),
    ).toEqual(["a"]);
  });

  test("an input file is not loaded as cases, even if it is invalid and only a later file lists it", () => {
    const invalidSample = "cases:\n  - { name: c, run: ls, expct: {} }";
    const referencingFile = "cases:\n  - { name: b, run: ls, files: [a-sample.yaml] }";
    expect(getNames({ "a-sample.yaml": invalidSample, "more.yaml": referencingFile })).toEqual(["a", "b"]);
  });

  test("causes a warning if it is in evals/cases/", () => {
    expect(loadTeaSuite({ ...MAIN_FILE, "cases/one.yaml": "id: b" }).warnings).toEqual([
      expect.stringContaining("one.yaml is not read"),
    ]);
  });
});
