import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSkillWithBody, createSkillWithFields } from "../../src/lint/examples.js";
import { createExampleProject, createLintConfig, SAMPLE_API_KEY } from "../lint/support.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory, readText } from "../support/directory.js";

const createCaseMismatchProject = () =>
  createExampleProject(createSkillWithBody("First read `FORMS.md`.", { "forms.md": "" }));

test("a finding shows its location, source excerpt and help", async () => {
  expect(await runCli(createCaseMismatchProject(), "lint")).toEqual({
    code: 1,
    stderr: "",
    stdout: `error[reference-case]: FORMS.md is not in the bundle, but forms.md is
  --> skills/tea/SKILL.md:5:13
   |
 5 | First read \`FORMS.md\`.
   |             ^^^^^^^^
help: the container is case-sensitive; \`skillkit lint --fix\` corrects this

     Checked 1 skill: 1 error
\`skillkit lint --fix\` fixes 1 finding.
`,
  });
});

test("--json and --format json print the same document, with paths relative to the working directory", async () => {
  const cwd = join(createCaseMismatchProject(), "skills");
  const { code, ...document } = await runCliJson(cwd, "lint");
  expect(document).toMatchObject({
    ok: false,
    error: { code: "lint-failed" },
    findings: [
      {
        rule: "reference-case",
        severity: "error",
        skill: "tea",
        file: "tea/SKILL.md",
        line: 5,
        column: 13,
        target: "FORMS.md",
      },
    ],
  });
  expect(JSON.parse((await runCli(cwd, "lint --format json")).stdout)).toEqual(document);
});

test("the concise and github formats print one line per finding", async () => {
  const root = createExampleProject(createSkillWithBody("", { "a,b%.txt": "" }));
  expect((await runCli(root, "lint --format concise")).stdout).toMatch(
    /^skills\/tea\/a,b%.txt:1:1: warning\[file-unreferenced\]: /,
  );
  const { stdout } = await runCli(join(root, "skills"), "lint --format github", { GITHUB_WORKSPACE: root });
  expect(stdout).toMatch(
    /^::warning file=skills\/tea\/a%2Cb%25.txt,line=1,col=1,endColumn=1,title=file-unreferenced::.*%0Ahelp: /,
  );
});

test("SARIF is valid against its schema", async () => {
  const sarifPackage = createRequire(createRequire(import.meta.url).resolve("@microsoft/jest-sarif"));
  const Ajv = sarifPackage("ajv");
  const ajv = new Ajv({ schemaId: "auto", validateSchema: false, logger: false });
  const validate = ajv.compile(sarifPackage("./schemas/sarif-2.1.0-rtm.5.json"));
  const log = JSON.parse(
    (
      await runCli(
        createExampleProject(createSkillWithBody("[a](a.md)", { "green tea.txt": "" })),
        "lint --format sarif",
      )
    ).stdout,
  );
  expect([validate(log), validate.errors]).toEqual([true, null]);
  expect(log.runs[0].results.map(({ ruleId }) => ruleId)).toEqual([
    "reference-missing",
    "file-unreferenced",
    "path-characters",
  ]);
  log.runs[0].results[0].level = "fatal";
  expect(validate(log)).toBe(false);
});

test("a warning fails only with --strict, and a usage error exits with 2", async () => {
  const root = createExampleProject(createSkillWithFields("name: brew"));
  const pendingRuns = ["lint", "lint --strict", "lint --dry-run", "lint --format sarif --json", "lint coffee"].map(
    (line) => runCli(root, line),
  );
  expect((await Promise.all(pendingRuns)).map(({ code }) => code)).toEqual([0, 1, 2, 2, 2]);
  const misspeltProject = createExampleProject({
    ...createSkillWithFields(),
    ...createLintConfig({ skills: { tae: {} } }),
  });
  expect(await runCliJson(misspeltProject, "lint")).toMatchObject({ code: 2, error: { help: 'did you mean "tea"?' } });
});

test("linting one skill still finds a duplicate name among the project's other skills", async () => {
  const root = createTempDirectory({ ...createSkillFiles("tea"), "skills/copy/SKILL.md": createSkillMd("tea") });
  expect((await runCliJson(root, "lint skills/tea")).findings).toMatchObject([{ rule: "name-duplicate" }]);
});

test("--fix --dry-run shows the diff and changes nothing; --fix applies it", async () => {
  const root = createCaseMismatchProject();
  const dryRun = await runCli(root, "lint --fix --dry-run");
  expect(dryRun).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("-First read `FORMS.md`.\n+First read `forms.md`.\n"),
  });
  expect(readText(root, "skills/tea/SKILL.md")).toContain("FORMS.md");
  expect(await runCliJson(root, "lint --fix")).toMatchObject({
    code: 0,
    findings: [],
    fixes: [{ rules: ["reference-case"] }],
  });
});

test.each([
  "",
  "--json",
  "--format concise",
  "--format github",
  "--format sarif",
  "--fix --dry-run",
  "--fix --dry-run --json",
])("no part of a secret is printed by lint %s, even with its rule off", async (flags) => {
  const frontmatter = createSkillWithFields(
    `name: ${SAMPLE_API_KEY}`,
    `token: ${SAMPLE_API_KEY}`,
    `description: Use for <b ${SAMPLE_API_KEY}>`,
  )["SKILL.md"];
  const body = `${SAMPLE_API_KEY} ${"x".repeat(30)} [a](a.md?k=${SAMPLE_API_KEY}) Read FORMS.md ${"x".repeat(30)} ${SAMPLE_API_KEY}\n[b](#${SAMPLE_API_KEY})\n`;
  const root = createExampleProject({
    "SKILL.md": frontmatter + body,
    "forms.md": "",
    ...createLintConfig({ rules: { secret: "off" } }),
  });
  const { code, stdout, stderr } = await runCli(root, `lint ${flags}`.trim());
  expect([code, stdout]).toEqual([1, expect.stringContaining("reference-missing")]);
  for (let offset = 7; offset + 6 <= SAMPLE_API_KEY.length; offset++)
    expect(stdout + stderr).not.toContain(SAMPLE_API_KEY.slice(offset, offset + 6));
});

test("rules lists the rules, and explains one", async () => {
  const cwd = createTempDirectory();
  expect((await runCli(cwd, "rules")).stdout).toMatch(/^reference-case +error +A reference differs/m);
  expect((await runCli(cwd, "rules reference-case")).stdout).toContain("Read GUIDE.md first.");
  expect((await runCliJson(cwd, "rules name-reserved")).rules).toMatchObject([
    { severity: { api: "error", spec: "off" }, guardsUpload: true },
  ]);
  expect(await runCliJson(cwd, "rules secrte")).toMatchObject({ code: 2, error: { help: 'did you mean "secret"?' } });
});
