import { expect, test } from "vitest";
import { TEMPLATES } from "../../src/scaffold/built-in-templates.js";
import { describeEachSandbox } from "../sandbox/support.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createTempDirectory, readText, writeTree } from "../support/directory.js";
import { listSkillNames } from "./support.js";

/** The spreadsheet template needs `sandbox setup`, so test/sandbox/real/ runs its cases. */
const SELF_CONTAINED_TEMPLATES = Object.keys(TEMPLATES).filter((name) => name !== "spreadsheet");

/** Creates a skill from each of `templates`, named after it, and one from notes. */
async function scaffoldAll(templates = SELF_CONTAINED_TEMPLATES): Promise<string> {
  const dir = createTempDirectory({
    "notes.md": "# Refunds\n\nRefund unused goods.\n\n## Steps\n\nLook up the order.\n",
  });
  for (const name of templates) await runCli(dir, `new ${name} --template ${name}`);
  await runCli(dir, "new --from notes.md");
  expect(listSkillNames(dir)).toEqual([...templates, "notes"].sort());
  return dir;
}

const listSkillsWithStatus = (status: string, results) =>
  [...new Set(results.filter((result) => result.status === status).map(({ skill }) => skill))].sort();

test("every template passes lint --strict, even when used twice in one project", async () => {
  const dir = await scaffoldAll(Object.keys(TEMPLATES));
  await runCli(dir, "new report-writer");
  const { code, findings } = await runCliJson(dir, "lint --strict");
  expect([code, findings.filter(({ rule }) => rule !== "template-unedited")]).toEqual([0, []]);
});

test("discovery does not treat a template as a skill", async () => {
  expect((await runCliJson("templates", "lint .")).error.code).toBe("no-skills");
});

describeEachSandbox(() => {
  test("every template passes its script cases with no key, and has prompt cases", async () => {
    const dir = await scaffoldAll();
    const { code, results } = await runCliJson(dir, "test");
    expect(code).toBe(0);
    expect(listSkillsWithStatus("passed", results)).toEqual(listSkillNames(dir));
    expect(listSkillsWithStatus("skipped", results)).toEqual(listSkillNames(dir));
  });
});

test("every template has a script case that fails when a bug is introduced", async () => {
  const dir = await scaffoldAll();
  const mutations = [
    ["script/scripts/measure.py", "> args.max_words", "< args.max_words"],
    ["instructions/SKILL.md", "Subject: Remove", "Subject: removed"],
    ["reference/SKILL.md", "(resources/paging.md)", "(resources/errors.md)"],
    ["document/examples/minutes.md", "## Actions", "## Tasks"],
    ["notes/SKILL.md", "## Steps", ""],
  ];
  for (const [path, originalText, mutatedText] of mutations) {
    writeTree(dir, { [`skills/${path}`]: readText(dir, `skills/${path}`).replace(originalText, mutatedText) });
  }
  expect(listSkillsWithStatus("failed", (await runCliJson(dir, "test")).results)).toEqual(listSkillNames(dir));
});
