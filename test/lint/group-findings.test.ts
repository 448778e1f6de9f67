import { expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { runCliJson } from "../support/cli.js";
import { readText } from "../support/directory.js";
import { createExampleProject, lintExample } from "./support.js";

const INSTRUCTION = "Read `notes\\green.md`.";
const createExample = (comment = "") =>
  createSkillWithBody(`${INSTRUCTION} ${comment}\n\nThen read \`more.md\`.\n\n${INSTRUCTION}`, {
    "more.md": `${INSTRUCTION}\n`,
    "notes/green.md": "Sencha\n",
  });

test("violations with the same cause are one finding, which counts and lists the other locations", async () => {
  const { findings } = await runCliJson(createExampleProject(createExample()), "lint");
  expect(findings).toMatchObject([
    {
      line: 5,
      message: expect.stringContaining("(and in 2 other locations)"),
      otherPlaces: [
        { file: "skills/tea/SKILL.md", line: 9, column: 7, endColumn: 21 },
        { file: "skills/tea/more.md", line: 1 },
      ],
    },
  ]);
});

test("a disable comment at one location does not hide the others", async () => {
  expect(await lintExample(createExample("<!-- skillkit-disable-line reference-separator -->"))).toMatchObject([
    { line: 9, otherPlaces: [{ line: 1 }] },
  ]);
});

test("--fix rewrites every location of a grouped finding, in every file", async () => {
  const root = createExampleProject(createExample());
  expect(await runCliJson(root, "lint --fix")).toMatchObject({ code: 0, findings: [] });
  const fixedInstruction = "Read `notes/green.md`.";
  const expected = createSkillWithBody(`${fixedInstruction} \n\nThen read \`more.md\`.\n\n${fixedInstruction}`);
  expect(readText(root, "skills/tea/SKILL.md")).toBe(expected["SKILL.md"]);
  expect(readText(root, "skills/tea/more.md")).toBe(`${fixedInstruction}\n`);
});

test("a grouped finding is located at its most severe occurrence", async () => {
  expect(await lintExample(createSkillWithBody("a \u200b b\n\nc\u202ed"))).toMatchObject([
    { severity: "warning", line: 7, otherPlaces: [{ line: 5 }] },
  ]);
});
