import { expect, test } from "vitest";
import { createSkillWithBody, createSkillWithFields } from "../../src/lint/examples.js";
import { parseFrontmatter } from "../../src/syntax/frontmatter.js";
import { runCli, runCliJson } from "../support/cli.js";
import { readText } from "../support/directory.js";
import { createExampleProject, lintExample, summarizeFindings } from "./support.js";

const CLAUDE_CODE = { surface: "claude-code" } as const;
const FRONTMATTER = createSkillWithFields()["SKILL.md"];

test.each([
  ["<!-- By the tea team -->\n", "a comment", `${FRONTMATTER}<!-- By the tea team -->\nSteep.\n`],
  ["# Tea\n\n", "text", `${FRONTMATTER}# Tea\n\nSteep.\n`],
  ["\n\n", "a blank line", `${FRONTMATTER}Steep.\n`],
])("%j before the frontmatter is the only finding, and is fixed", async (leadingText, cause, expected) => {
  const root = createExampleProject({ "SKILL.md": `${leadingText}${FRONTMATTER}Steep.\n` });
  expect((await runCliJson(root, "lint --surface claude-code")).findings).toMatchObject([
    { severity: "error", line: 1, message: expect.stringContaining(`${cause} precedes the frontmatter`) },
  ]);
  expect((await runCli(root, "lint --surface claude-code --fix")).code).toBe(0);
  expect(readText(root, "skills/tea/SKILL.md")).toBe(expected);
});

test("a leading blank line is accepted for the API, and frontmatter in a code block is ignored", async () => {
  expect(await summarizeFindings({ "SKILL.md": `\n${FRONTMATTER}` })).toEqual([]);
  expect(await summarizeFindings({ "SKILL.md": `Write:\n\n\`\`\`\n${FRONTMATTER}\`\`\`\n` }, CLAUDE_CODE)).toEqual([
    "warning description-missing",
  ]);
});

test.each([
  [["description: Use for tea.", "  Keywords: green, black"], 4, "Use for tea. Keywords: green, black"],
  [["description: Use for tea.", "", "  Keywords: green,", "  black"], 5, "Use for tea.\nKeywords: green, black"],
  [['description: "Use for: tea."', "", "  Keywords: green"], 5, "Use for: tea.\nKeywords: green"],
  [["description: Use for", "  tea.", "  use when: thirsty"], 5, "Use for tea. use when: thirsty"],
  [["description: 泡茶。", "  关键词: 绿茶"], 4, "泡茶。 关键词: 绿茶"],
])("the indented label in %j is reported at its line, and --fix quotes it", async (lines, line, description) => {
  const root = createExampleProject(createSkillWithFields(...lines, "license: MIT"));
  expect((await runCliJson(root, "lint")).findings).toMatchObject([
    { line, column: 3, message: expect.stringContaining("is indented under description") },
  ]);
  await runCli(root, "lint --fix");
  expect(parseFrontmatter(readText(root, "skills/tea/SKILL.md"))).toMatchObject({
    data: { description, license: "MIT" },
  });
});

test("a field that is indented by mistake is reported at its line, without a fix", async () => {
  expect(await lintExample(createSkillWithFields("description: Use for tea", "  license: MIT"))).toMatchObject([
    { line: 4, fix: undefined, help: expect.stringContaining("align it") },
  ]);
});

test.each([
  ["description: Use for tea: green", ["warning frontmatter-invalid"]],
  ["argument-hint: [kind] [size]", ["warning frontmatter-invalid"]],
  ["argument-hint: [kind]", []],
  ["description: Use for tea.\n  Keywords: green", ["error frontmatter-invalid"]],
])("on claude-code, %j is an error only if the client cannot read the frontmatter", async (line, expected) => {
  expect(await summarizeFindings(createSkillWithFields(line), CLAUDE_CODE)).toEqual(expected);
});

test.each([
  ["metadata: { tested: true, version: 2 }", "api", "warning"],
  ["license: 2026", "api", "warning"],
  ["metadata: { tested: true }", "spec", "error"],
  ["description: [draft]", "api", "error"],
] as const)("%j on %s gives one %s for an upload", async (line, surface, severity) => {
  expect(await summarizeFindings(createSkillWithFields(line), { surface, forUpload: true })).toEqual([
    `${severity} frontmatter-type`,
  ]);
});

test("unknown keys with the same help are one finding that names them all", async () => {
  expect(await lintExample(createSkillWithFields("model: haiku", "licence: MIT", "context: fork"))).toMatchObject([
    { message: expect.stringMatching(/"model".*"context"/) },
    { help: 'did you mean "license"?' },
  ]);
});

test("89 placeholders are one finding, and text about placeholders gives none", async () => {
  expect(await summarizeFindings(createSkillWithBody("- [TODO: say how]\n".repeat(89)))).toEqual([
    "warning template-placeholder",
  ]);
  expect(await summarizeFindings(createSkillWithBody('Mark each gap with "[TODO: source]".'))).toEqual([]);
  expect(await summarizeFindings(createSkillWithFields("description: TODOを整理する。"))).toEqual([]);
});

test.each([
  "Análise de contratos via OCR, com tabelas.",
  "Genera informes de ventas from CSV y los exporta",
  "Erstellt Berichte und Tabellen from Excel mit Diagrammen",
  "Crée des rapports for Excel",
  "PDF and Word 문서를 요약합니다",
  "PDF and Word の文書を要約する",
])("description-trigger ignores a non-English description: %s", async (description) => {
  expect(await summarizeFindings(createSkillWithFields(`description: ${description}`))).toEqual([]);
});

test("a long description with no trigger is only a note", async () => {
  const description = `A guide to ${"green, black, white and oolong tea, ".repeat(4)}and pots.`;
  expect(await summarizeFindings(createSkillWithFields(`description: ${description}`))).toEqual([
    "note description-trigger",
  ]);
});

test.each([
  ["当用户需要审查、修改、总结或者翻译一份合同时使用这个技能。", "合同", "发票"],
  ["Úsalo cuando el usuario pida revisar, resumir o traducir un contrato de la empresa.", "contrato", "informe"],
])(
  "non-English descriptions with the same template but different subjects are not similar: %s",
  async (text, subject, otherSubject) => {
    const createPair = (description: string) => ({
      ...createSkillWithFields(`description: ${text}`),
      "../pot/SKILL.md": createSkillWithFields("name: pot", `description: ${description}`)["SKILL.md"],
    });
    expect(await summarizeFindings(createPair(text.replace(subject, otherSubject)))).toEqual([]);
    expect(await summarizeFindings(createPair(text))).toEqual(["warning description-similar"]);
  },
);

test("name-duplicate ignores an agent's copy unless it is uploaded, and a plugin's skill on claude-code", async () => {
  const exampleWithCopy = { ...createSkillWithFields(), "../../.agents/skills/tea/SKILL.md": FRONTMATTER };
  expect(await summarizeFindings(exampleWithCopy)).toEqual([]);
  expect(await summarizeFindings(exampleWithCopy, { forUpload: true })).toEqual(["error name-duplicate"]);
  expect(await summarizeFindings({ ...createSkillWithFields(), "../../dist/tea/SKILL.md": FRONTMATTER })).toEqual([]);
  const exampleWithPlugin = {
    ...createSkillWithFields(),
    "../../pot/skills/tea/SKILL.md": `${FRONTMATTER}Pour.`,
    "../../pot/.claude-plugin/plugin.json": "{}",
  };
  expect(await summarizeFindings(exampleWithPlugin, CLAUDE_CODE)).toEqual([]);
  expect(await summarizeFindings(exampleWithPlugin)).toEqual(["error name-duplicate"]);
});
