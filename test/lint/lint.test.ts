import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createSkillWithBody, createSkillWithFields } from "../../src/lint/examples.js";
import { lintDirectories } from "../../src/lint/lint.js";
import { Peers } from "../../src/lint/peers.js";
import type { Example } from "../../src/lint/rule.js";
import { discoverSkills } from "../../src/project/discover.js";
import { createSkillDirectory } from "../../src/project/skill-directory.js";
import { createSkillFiles, createSkillMd, createTempDirectory } from "../support/directory.js";
import { openProject } from "../support/open-project.js";
import { createExampleProject, createLintConfig, lintExample, summarizeFindings } from "./support.js";

test("one broken skill never hides the findings of another", async () => {
  const project = openProject(
    createTempDirectory({ ...createSkillFiles("tea", "claude-notes"), "skills/bare/SKILL.md": "Text." }),
  );
  expect(lintDirectories(project, discoverSkills(project).skills, { forUpload: true })).toMatchObject([
    { skill: "bare", severity: "error" },
    { skill: "claude-notes", rule: "name-reserved", severity: "error" },
  ]);
});

const listUploadErrors = async (example: Example) => {
  const project = openProject(createExampleProject(example));
  const findings = lintDirectories(project, discoverSkills(project).skills, { forUpload: true });
  return findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule);
};

test("an invalid .skillignore or a wrong-case skill.md gives a finding instead of an exception", async () => {
  expect(await summarizeFindings({ ...createSkillWithFields(), ".skillignore": { latin1: "é" } })).toEqual([
    "error file-unreadable",
  ]);
  expect(await summarizeFindings({ ...createSkillWithFields(), ".skillignore": "*.md" })).toEqual([
    "error file-unreadable",
  ]);
  expect(await summarizeFindings({ "skill.md": createSkillWithBody("[a](a.md)")["SKILL.md"] })).toEqual([
    "error skill-file-name",
    "error reference-missing a.md",
  ]);
});

test("the config sets a rule's severity for the project, and overrides it per skill", async () => {
  const brokenSkill = createSkillWithBody("[a](a.md)");
  const rules = { "reference-missing": "note" };
  expect(await summarizeFindings({ ...brokenSkill, ...createLintConfig({ rules }) })).toEqual([
    "note reference-missing a.md",
  ]);
  expect(
    await summarizeFindings({
      ...brokenSkill,
      ...createLintConfig({ rules, skills: { tea: { rules: { "reference-missing": "off" } } } }),
    }),
  ).toEqual([]);
  expect(
    await summarizeFindings({
      ...createSkillWithFields("model: haiku"),
      ...createLintConfig({ skills: { tea: { surface: "claude-code" } } }),
    }),
  ).toEqual([]);
});

test("an unknown rule in the config is rejected with its location", async () => {
  await expect(
    summarizeFindings({ ...createSkillWithFields(), ...createLintConfig({ rules: { secrte: "off" } }) }),
  ).rejects.toMatchObject({
    code: "config-invalid",
    help: 'did you mean "secret"?',
    location: { line: 1, column: 19 },
  });
});

test("a disable comment applies only to the rules that it names and the lines that it covers", async () => {
  const body = [
    "[a](a.md) <!-- skillkit-disable-line secret, reference-missing -- made later -->",
    "<!-- skillkit-disable-next-line reference-missing -->",
    "```bash\ncd x\npython scripts/b.py\n```",
    "[c](c.md) <!-- skillkit-disable-line secret -->",
    "[d](d.md) `<!-- skillkit-disable-line reference-missing -->` and `e.py`",
  ].join("\n");
  const script = "# skillkit-disable-file container-import\n\nimport pot\n";
  expect(await summarizeFindings(createSkillWithBody(body, { "e.py": script }))).toEqual([
    "error reference-missing c.md",
    "error reference-missing d.md",
  ]);
});

test("an upload applies the config, except that rules that guard uploads cannot be disabled", async () => {
  const disablingConfig = createLintConfig({
    surface: "claude-code",
    rules: { "reference-missing": "off", "name-reserved": "off" },
  });
  expect(await listUploadErrors({ ...createSkillWithBody("[a](a.md)"), ...disablingConfig })).toEqual([]);
  expect(await listUploadErrors({ ...createSkillWithFields("name: claude-tea"), ...disablingConfig })).toEqual([
    "name-reserved",
  ]);
  expect(await listUploadErrors(createSkillWithFields("name: ../x # skillkit-disable-line name-format"))).toEqual([
    "name-format",
  ]);
});

test("peers are compared but not linted, and a stale entry for the linted skill is not a duplicate", async () => {
  const project = openProject(
    createTempDirectory({ ...createSkillFiles("tea"), "skills/copy/SKILL.md": createSkillMd("tea", "[a](a.md)") }),
  );
  const [copy, tea] = discoverSkills(project).skills;
  expect(lintDirectories(project, [tea], { peers: [copy] })).toMatchObject([
    { rule: "name-duplicate", file: tea.file },
  ]);
  expect(lintDirectories(project, [tea], { peers: [{ ...tea }] })).toEqual([]);
});

test("the description index finds the same similar skills as pairwise comparison", () => {
  const descriptions = fc.array(fc.subarray([..."abcdefghij"], { minLength: 4 }), { minLength: 2, maxLength: 8 });
  fc.assert(
    fc.property(descriptions, (lists) => {
      const allSkills = lists.map((words, i) =>
        createSkillDirectory(`/s${i}/SKILL.md`, `---\ndescription: ${words.join(" ")}\n---\n`),
      );
      const indexed = new Peers(allSkills, []);
      for (const skill of allSkills)
        expect(Boolean(indexed.findSimilarSkill(skill))).toBe(
          Boolean(new Peers([skill], allSkills).findSimilarSkill(skill)),
        );
    }),
  );
});

test("for any text, each finding's line and columns select the text that it reports", () => {
  const fragments = [
    "[a](",
    ")",
    "`",
    "```",
    "\n",
    "\r\n",
    "# ",
    "- ",
    "|",
    "<!--",
    "../",
    "{baseDir}/",
    "scripts/",
    "a.md",
    "#b",
    "%",
    "see ",
    "🍵",
    "\u202e",
    "---",
    "name: ",
    ": ",
    '"',
  ];
  const project = openProject(createTempDirectory(createSkillFiles("tea")));
  const checkedCounts = { withTarget: 0, withoutTarget: 0 };
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...fragments), { size: "large", maxLength: 60 }),
      fc.boolean(),
      (parts, inBody) => {
        const text = inBody ? createSkillMd("tea", parts.join("")) : `---\n${parts.join("")}\n---\n`;
        const lines = text.split(/\r?\n/);
        const skill = createSkillDirectory(join(project.root, "skills/tea/SKILL.md"), text);
        for (const finding of lintDirectories(project, [skill])) {
          for (const { line, column, endColumn } of [finding, ...(finding.otherPlaces ?? [])]) {
            expect(lines[line - 1]).toBeDefined();
            expect(column).toBeGreaterThanOrEqual(1);
            expect(endColumn).toBeGreaterThanOrEqual(column);
            expect(endColumn).toBeLessThanOrEqual(lines[line - 1].length + 1);
          }
          const { line, column, endColumn, target, excerpt } = finding;
          if (!excerpt) {
            expect({ line, column, endColumn, target }).toEqual({ line: 1, column: 1, endColumn: 1 });
            continue;
          }
          const markedText = lines[line - 1].slice(column - 1, endColumn - 1);
          // An excerpt has at most 60 characters before the marked text, and 120 of it.
          expect(excerpt.before.slice(-60)).toBe(lines[line - 1].slice(0, column - 1).slice(-60));
          expect(excerpt.marked).toBe(markedText.slice(0, 120));
          if (target !== undefined) expect(markedText).toBe(target);
          checkedCounts[target === undefined ? "withoutTarget" : "withTarget"] += 1;
        }
      },
    ),
    // Few random texts contain a broken link, so this example guarantees one.
    { examples: [[["🍵", "[a](", "a.md", ")"], true]] },
  );
  expect(checkedCounts.withTarget).toBeGreaterThan(0);
  expect(checkedCounts.withoutTarget).toBeGreaterThan(0);
});

test("a rule's findings in one skill are capped at 200, and the last one says so", async () => {
  const findings = await lintExample(
    createSkillWithBody(Array.from({ length: 300 }, (_, i) => `[a](${i}.md)`).join("\n")),
  );
  expect(findings).toHaveLength(200);
  expect(findings[199].message).toContain("not shown");
});
