import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createSkillWithBody, createSkillWithFields } from "../../src/lint/examples.js";
import { planFixes, writeFileFix } from "../../src/lint/fix.js";
import { discoverSkills } from "../../src/project/discover.js";
import { parseFrontmatter } from "../../src/syntax/frontmatter.js";
import { readText, writeTree } from "../support/directory.js";
import { openProject } from "../support/open-project.js";
import { getMode, setMode } from "../support/platform.js";
import { createExampleProject, lintProject } from "./support.js";

const planProjectFixes = (root: string) => planFixes(openProject(root), discoverSkills(openProject(root)).skills);

/** Applies all fixes, asserts that a second run finds none, and returns the text of SKILL.md. */
function applyProjectFixes(root: string): string {
  for (const fileFix of planProjectFixes(root)) writeFileFix(fileFix, process.cwd());
  expect(planProjectFixes(root)).toEqual([]);
  return readText(root, "skills/tea/SKILL.md");
}

test.each([
  [["description: Use for tea: green or black"], ['description: "Use for tea: green or black"']],
  [['description: Use: "hot" C:\\tea, it\'s good'], ["description: 'Use: \"hot\" C:\\tea, it''s good'"]],
  [
    ["description: Use for tea", "  of Any Kind: all", "license: a: b"],
    ['description: "Use for tea', '  of Any Kind: all"', 'license: "a: b"'],
  ],
  [
    ["name: 2048", "description: [draft]  # soon"],
    ['name: "2048"', 'description: "[draft]"  # soon'],
  ],
  [["metadata: { version: 1.10, beta: true }"], ['metadata: { version: "1.10", beta: "true" }']],
  [
    ["version: 2.10 # new", "license: MIT", "date: today"],
    ["metadata:", '  version: "2.10" # new', "  date: today", "license: MIT"],
  ],
  [
    ["metadata:", "    a: b", "version: 2.0.0"],
    ["metadata:", "    version: 2.0.0", "    a: b"],
  ],
  [
    ["version: 2.0.0", "metadata:", "  a: b"],
    ["metadata:", "  version: 2.0.0", "  a: b"],
  ],
  [["metadata: { a: b }", "version: 2.0.0"], ['metadata: { version: "2.0.0", a: b }']],
])("%j is fixed, and every other byte is preserved", (before, after) => {
  const formatWindowsFile = (lines: string[]) =>
    `\ufeff${createSkillWithFields(...lines)["SKILL.md"]}Body  \n\n\n`.replaceAll("\n", "\r\n");
  expect(applyProjectFixes(createExampleProject({ "SKILL.md": formatWindowsFile(before) }))).toBe(
    formatWindowsFile(after),
  );
});

test.each([
  [["name: brew-tea"]],
  [["licence: MIT"]],
  [["model: haiku"]],
  [["tags: [a, b]"]],
  [["version: 2", "metadata:", "  version: one"]],
  [["metadata:", "  tags: [a, b]"]],
  [["description: Use for tea", "  license: MIT"]],
  [['description: "Use for "green" tea"']],
])("%j is reported but not fixed, because the fix is ambiguous", async (lines) => {
  const root = createExampleProject(createSkillWithFields(...lines));
  expect(planProjectFixes(root)).toEqual([]);
  expect(await lintProject(root)).not.toEqual([]);
});

test("quoting a description preserves every character", () => {
  const root = createExampleProject(createSkillWithFields());
  const words = fc.array(fc.constantFrom("tea", "it's", '"hot"', "a\\b", "#1", "é:", "[x]", "{y}", "*", "%"), {
    maxLength: 6,
  });
  fc.assert(
    fc.property(words, (list) => {
      const description = ["Use", "for:", "tea", ...list].join(" ");
      writeTree(root, { "skills/tea/SKILL.md": createSkillWithFields(`description: ${description}`)["SKILL.md"] });
      expect(parseFrontmatter(planProjectFixes(root)[0].after)).toMatchObject({ data: { description } });
    }),
  );
});

test("the case fix changes only the reference and a link label that repeats it", () => {
  const files = { "docs/guide.md": "# Pot\n" };
  const createExample = (path: string) =>
    createSkillWithBody(`[${path}](./${path}#pot) and \`{baseDir}/${path}\`. A GUIDE.`, files);
  expect(applyProjectFixes(createExampleProject(createExample("Docs/GUIDE.md")))).toBe(
    createExample("docs/guide.md")["SKILL.md"],
  );
});

test("a fix preserves a symbolic link and the file mode, and skips a file that is not UTF-8", () => {
  const root = createExampleProject({
    "SKILL.md": { linkTo: "../../real.md" },
    "../../real.md": createSkillWithBody("Read NOTES.md.")["SKILL.md"],
    "notes.md": { latin1: "é [a](A.md)" },
    "a.md": "",
  });
  setMode(join(root, "real.md"), 0o640);
  expect(applyProjectFixes(root)).toContain("Read notes.md.");
  expect(lstatSync(join(root, "skills/tea/SKILL.md")).isSymbolicLink()).toBe(true);
  expect(getMode(join(root, "real.md")) & 0o777).toBe(0o640);
  expect(readFileSync(join(root, "skills/tea/notes.md"), "latin1")).toBe("é [a](A.md)");
});

test("a file that changed after the fix was planned is not overwritten", () => {
  const root = createExampleProject(createSkillWithFields("version: 1"));
  const [fileFix] = planProjectFixes(root);
  writeTree(root, { "skills/tea/SKILL.md": "newer" });
  expect(() => writeFileFix(fileFix, process.cwd())).toThrow("changed while it was being fixed");
  expect(readText(root, "skills/tea/SKILL.md")).toBe("newer");
});
