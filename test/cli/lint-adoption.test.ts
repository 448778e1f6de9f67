import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { runCli, runCliJson, startCli } from "../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory, readText, writeTree } from "../support/directory.js";

const PIP_INSTALL_BODY = "```sh\npip install pot\n```";
const createSkillsWithWarning = (...names: string[]) =>
  Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, createSkillMd(name, PIP_INSTALL_BODY)]));

test("--max-warnings fails only above the limit, and reports the limit", async () => {
  const dir = createTempDirectory(createSkillsWithWarning("tea", "pot"));
  expect((await runCli(dir, "lint --max-warnings 2")).code).toBe(0);
  expect(await runCli(dir, "lint --max-warnings 1")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("over the 1"),
  });
  expect((await runCli(dir, "lint --max-warnings some")).code).toBe(2);
});

test("--quiet shows only errors, and still counts warnings", async () => {
  const dir = createTempDirectory({
    ...createSkillsWithWarning("tea"),
    "skills/pot/SKILL.md": createSkillMd("pot", "[a](a.md)"),
  });
  expect(await runCliJson(dir, "lint --quiet")).toMatchObject({
    summary: { warnings: 1 },
    findings: [{ skill: "pot" }],
  });
  expect(await runCli(dir, "lint tea --quiet --strict")).toMatchObject({
    code: 1,
    stdout: expect.not.stringContaining("pip"),
  });
});

test("counts by rule are printed only when there are many findings", async () => {
  const dir = createTempDirectory(createSkillsWithWarning(...Array.from({ length: 11 }, (_, i) => `tea${i}`)));
  expect((await runCli(dir, "lint")).stdout).toMatch(/11 warning +container-install, in 11 skills/);
  expect((await runCli(dir, "lint tea1 tea2")).stdout).not.toContain(", in 2 skills");
});

test("a SKILL.md outside skills/ gets a note, unless it is an installed copy or the config sets skills", async () => {
  const dir = createTempDirectory({
    ...createSkillFiles("tea"),
    "drafts/pot/SKILL.md": createSkillMd("pot"),
    ".claude/skills/tea/SKILL.md": "",
  });
  expect(await runCli(dir, "lint --strict")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("drafts/pot/SKILL.md"),
  });
  expect((await runCliJson(dir, "lint")).passedOver).toEqual(["drafts/pot/SKILL.md"]);
  writeTree(dir, { "skillkit.config.json": '{ "skills": ["skills/*"] }' });
  expect((await runCli(dir, "lint")).stderr).toBe("");
});

test("pack prints lint warnings", async () => {
  const dir = createTempDirectory({
    "skills/tea/SKILL.md": createSkillMd("tea", "Read `чай.md`."),
    "skills/tea/чай.md": "Tea\n",
  });
  const { code, stdout } = await runCli(dir, "pack --surface claude-ai");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/warning\[path-characters\].*Packed/s)]);
});

test.each(readdirSync("templates"))(
  "an unedited %s template is a note in lint, and a warning in publish",
  async (name) => {
    const dir = createTempDirectory();
    await runCli(dir, ["new", "report-writer", "--template", name, "--description", "Use for reports."]);
    expect(await runCliJson(dir, "lint --strict")).toMatchObject({
      code: 0,
      findings: [{ rule: "template-unedited", severity: "note", message: expect.stringContaining(name) }],
    });
    const { code, stderr } = await runCli(dir, "publish --target local");
    expect([code, stderr]).toEqual([0, expect.stringContaining("warning[template-unedited]")]);
    const file = "skills/report-writer/SKILL.md";
    writeTree(dir, { [file]: readText(dir, file).replace(/\n# .*/s, "\n# Reports\n\nWrite the report.\n") });
    expect((await runCli(dir, "lint")).stdout).not.toContain("template-unedited");
  },
);

test.each([
  ["cases.yaml", "cases:\n  - name: a\n    promt: Brew.\n", 3],
  ["evals.json", '{\n  "evals": [,]\n}', 2],
])("an invalid %s is a warning at its line, and does not stop a publish", async (name, text, line) => {
  const dir = createTempDirectory({ ...createSkillFiles("tea"), [`skills/tea/evals/${name}`]: text });
  expect(await runCliJson(dir, "lint")).toMatchObject({
    code: 0,
    findings: [{ rule: "cases-invalid", severity: "warning", file: `skills/tea/evals/${name}`, line }],
  });
  expect((await runCli(dir, "publish --target local")).code).toBe(0);
});

test("watch reports a case file that becomes invalid, and hides the finding once the baseline records it", async () => {
  const dir = createTempDirectory(createSkillFiles("tea"));
  const { output } = startCli(dir, "watch --no-upload --json");
  const getLastLintedEvent = () =>
    JSON.parse(output.stdout.split("\n").findLast((line) => line.includes('"linted"')) ?? "{}");
  const pollOptions = { timeout: 60_000 };
  await expect.poll(() => output.stdout, pollOptions).toContain('"ready"');
  writeTree(dir, { "skills/tea/evals/cases.yaml": "cases: [" });
  await expect.poll(getLastLintedEvent, pollOptions).toMatchObject({ findings: [{ rule: "cases-invalid" }] });
  await runCli(dir, "lint --write-baseline");
  await expect.poll(getLastLintedEvent, pollOptions).toMatchObject({ findings: [] });
});
