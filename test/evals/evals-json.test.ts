import { describe, expect, test } from "vitest";
import { computeSuiteDigest } from "../../src/evals/cases/digest.js";
import { loadSuite } from "../../src/evals/cases/suite.js";
import { discoverSkills } from "../../src/project/discover.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillFiles, createTempDirectory, type FileTree, writeTree } from "../support/directory.js";
import { createTallyFiles, startScriptedModel } from "../support/model.js";
import { openProject } from "../support/open-project.js";

function loadEvals(evals: FileTree) {
  const files = Object.entries(evals).map(([path, content]) => [`skills/tea/evals/${path}`, content]);
  const project = openProject(
    createTempDirectory({ ...createSkillFiles("tea"), "skillkit.config.json": "{}", ...Object.fromEntries(files) }),
  );
  return loadSuite(project, discoverSkills(project).skills[0]);
}

function getLoadError(evals: FileTree) {
  try {
    loadEvals(evals);
  } catch (error) {
    return { text: `${error.message}; ${error.help}` };
  }
  return undefined;
}

describe("evals.json and triggers.json", () => {
  const createEvalsFile = (...entries: object[]) => ({
    "evals.json": JSON.stringify({ skill_name: "tea", evals: entries }),
  });

  test("judges assertions or expectations, falls back to expected_output, and resolves files from the skill directory", () => {
    const { cases, warnings } = loadEvals({
      ...createEvalsFile(
        { id: 1, prompt: "a", expected_output: "Tea", files: ["evals/files/x.csv"], assertions: ["Hot"] },
        { id: 2, prompt: "b", expected_output: "Tea", files: [], expectations: ["Strong"] },
        { id: 3, prompt: "c", expected_output: "Tea" },
      ),
      "files/x.csv": "1",
      "triggers.json": '[{ "query": "Brew", "should_trigger": true }, { "query": "Code", "should_trigger": false }]',
    });
    expect(warnings).toEqual([]);
    expect(cases).toMatchObject([
      { name: "eval-1", input: "a", fixtures: [{ name: "x.csv" }], expect: { triggered: true, judge: ["Hot"] } },
      { name: "eval-2", expect: { judge: ["Strong"] } },
      { name: "eval-3", expect: { judge: ["The result fits this description: Tea"] } },
      { name: "trigger-1", input: "Brew", expect: { triggered: true } },
      { name: "trigger-2", expect: { triggered: false } },
    ]);
  });

  test("a top-level list loads, with one warning per unknown note key", () => {
    const entries = [true, false].map((should_trigger) => ({ prompt: "a", should_trigger, mood: "Hm" }));
    const { cases, warnings } = loadEvals({ "evals.json": JSON.stringify(entries) });
    expect(cases.map(({ expect }) => expect.triggered)).toEqual([true, false]);
    expect(warnings).toEqual([expect.stringContaining('"mood" is treated as a note')]);
  });

  test.each([
    [createEvalsFile({ prompt: "a", asertions: ["x"] }), 'did you mean "assertions"'],
    [createEvalsFile({ prompt: "a", expected: "x" }), "expected is not a known key"],
    [createEvalsFile({ prompt: "a", must_include: ["x"] }), "must_include is not a known key"],
    [createEvalsFile({ prompt: "a", file_names: ["a.md"] }), "file_names is not a known key"],
    [createEvalsFile({ prompt: "a", success_criteria: "It is hot" }), "if it is a check"],
    [createEvalsFile({ prompt: "a", min_level: 3 }), "if it is a check"],
    [{ "evals.json": '{ "rubric": { "tone": 1 }, "evals": [] }' }, "rubric is not a known key"],
    [createEvalsFile({ prompt: "a", assertions: [7] }), "assertions[0] should be a sentence or an object"],
    [createEvalsFile({ prompt: "a", files: [{ path: "a.md", content: "x" }] }), "save the file under evals/"],
    [{ "evals.json": "[".repeat(1_900_000) }, "over 100 levels deep"],
    [{ "evals.json": "```json\n[]\n```" }, "remove the ``` lines"],
    [createEvalsFile({ id: 1 }), "evals[0].prompt is missing"],
    [{ "triggers.json": '[{ "query": "a" }]' }, "should_trigger is missing"],
    [{ "triggers.json": "{}" }, "evals is missing"],
  ])("invalid input and unknown keys that may be checks are rejected: %#", (files, cause) => {
    expect(getLoadError(files)?.text).toContain(cause);
  });

  test.each([
    { text: "It is hot" },
    { name: "hot", text: "It is hot" },
    { name: "hot", description: "It is hot" },
    { text: "It is hot", type: "behavioral", id: 3, weight: 2 },
    { id: "hot", type: "file_exists", description: "It is hot", pattern: null },
    { text: "It is hot", passed: false, evidence: "It was cold" },
  ])("the assertion %j is equivalent to its statement", (assertion) => {
    const suite = loadEvals(createEvalsFile({ prompt: "a", assertions: [assertion] }));
    expect(suite.warnings).toEqual([]);
    expect(computeSuiteDigest(suite)).toBe(
      computeSuiteDigest(loadEvals(createEvalsFile({ prompt: "a", assertions: ["It is hot"] }))),
    );
  });

  test.each([
    [{ type: "regex", value: "x" }, '"value"'],
    [{ description: "Tests pass", type: "file_exists", path: "tests/" }, '"Tests pass" is not graded'],
    [{ type: "not_contains", text: "TODO" }, 'its type, "not_contains"'],
    [{ text: "Mentions coffee", negate: true }, '"negate"'],
    [{ name: "has-header" }, '"has-header" is not graded'],
  ])("the assertion %j is reported as ungraded", (assertion, expectedWarning) => {
    const suite = loadEvals(createEvalsFile({ prompt: "a", assertions: ["Hot", assertion] }));
    expect(suite.cases).toMatchObject([{ expect: { judge: ["Hot"] }, ungraded: [{}] }]);
    expect(suite.warnings).toEqual([expect.stringContaining(expectedWarning)]);
    // A pass from before the assertion was added must not count.
    expect(computeSuiteDigest(suite)).not.toBe(
      computeSuiteDigest(loadEvals(createEvalsFile({ prompt: "a", assertions: ["Hot"] }))),
    );
  });

  test("version keys, notes and empty values do not change the digest", () => {
    const notes = { tags: ["smoke"], authorNotes: ["a", "b"], metadata: { level: 2 }, files: null, setup: [] };
    const file = { $schema: "x", schema_version: 1, notes: ["Hm"], test_cases: [{ query: "a", ...notes }] };
    const suite = loadEvals({ "evals.json": JSON.stringify(file) });
    expect(suite.warnings).toEqual([]);
    expect(computeSuiteDigest(suite)).toBe(computeSuiteDigest(loadEvals(createEvalsFile({ prompt: "a" }))));
  });

  test("expected_behavior is judged in addition to the assertions", () => {
    const { cases } = loadEvals(
      createEvalsFile(
        { prompt: "a", assertions: ["Hot"], expected_behavior: ["Boils", "Pours"] },
        { prompt: "b", expected_behaviour: "It declines" },
      ),
    );
    expect(cases.map(({ expect }) => expect.judge)).toEqual([
      ["Hot", "Boils", "Pours"],
      ["The result fits this description: It declines"],
    ]);
  });

  test("a comment and a trailing comma do not change the digest", () => {
    const suite = loadEvals({ "evals.json": '// Tea\n[{ "prompt": "a", },]' });
    expect(computeSuiteDigest(suite)).toBe(computeSuiteDigest(loadEvals(createEvalsFile({ prompt: "a" }))));
  });

  test("files may be relative to evals/", () => {
    const { cases } = loadEvals({ ...createEvalsFile({ prompt: "a", files: ["data/x.csv"] }), "data/x.csv": "1" });
    expect(cases[0].fixtures).toMatchObject([{ name: "x.csv" }]);
  });

  test("trigger-evals.json is read instead of a missing triggers.json, or in addition to an existing one", () => {
    const entries = [{ query: "Brew", should_trigger: true }];
    const standardFile = { "triggers.json": JSON.stringify(entries) };
    const alternateFile = { "trigger-evals.json": JSON.stringify({ skill_name: "tea", evals: entries }) };
    expect(loadEvals(alternateFile)).toMatchObject({ warnings: [], cases: [{ name: "trigger-1", input: "Brew" }] });
    expect(loadEvals({ ...standardFile, ...alternateFile })).toMatchObject({
      warnings: [],
      cases: [{ name: "trigger-1" }, { name: "trigger-evals-trigger-1" }],
    });
  });

  test("warnings about 50,000 note keys are capped", () => {
    const notes = Object.fromEntries(Array.from({ length: 50_000 }, (_, n) => [`remark${n}`, "x"]));
    const { warnings } = loadEvals(createEvalsFile({ prompt: "a", ...notes }));
    expect(warnings.slice(5)).toEqual([expect.stringContaining("49,995 more notes")]);
  });
});

test("an ungraded assertion is an error and blocks the gate", async () => {
  const model = await startScriptedModel();
  const createAssertionsFile = (...assertions: unknown[]) => ({
    "skills/tally/evals/evals.json": JSON.stringify([
      { prompt: "Use tally", files: ["evals/numbers.txt"], assertions },
    ]),
  });
  const gatedProject = createTallyFiles([], { environments: { production: { requireTests: true } } });
  const dir = createTempDirectory({ ...gatedProject, ...createAssertionsFile('It says "total: 6"') });
  expect((await runCli(dir, "test", model.env)).code).toBe(0);

  writeTree(dir, createAssertionsFile('It says "total: 6"', { name: "is-short", type: "max_length", value: 5 }));
  const { code, results, gate } = await runCliJson(dir, "test", model.env);
  expect([code, gate.passed]).toEqual([2, []]);
  expect(results[0].checks.slice(1)).toMatchObject([{ status: "passed" }, { status: "error", expected: "is-short" }]);
  expect((await runCliJson(dir, "publish --pin", model.env)).error.code).toBe("tests-required");
});
