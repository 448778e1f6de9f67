import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { suggestName } from "../../src/skill/name.js";
import { normalizeSkillMarkdown, parseFrontmatter } from "../../src/syntax/frontmatter.js";

const CANONICAL = "---\nname: tea\ndescription: Brews tea.\n---\n";

test.each([
  ["a canonical file", CANONICAL],
  ["CRLF", CANONICAL.replaceAll("\n", "\r\n")],
  ["no newline after the closing fence", CANONICAL.trimEnd()],
  ["leading blank lines", `\n \n${CANONICAL}`],
  ["spaces after the fences", CANONICAL.replaceAll("---", "---  ")],
])("%s parses to the same data and ships in canonical form", (_, text) => {
  expect(parseFrontmatter(text)).toMatchObject({ kind: "parsed", data: { name: "tea", description: "Brews tea." } });
  expect(normalizeSkillMarkdown(text)).toBe(CANONICAL);
});

test.each([
  ["", "missing"],
  ["# Tea\n", "missing"],
  ["  ---\nname: tea\n---\n", "missing"],
  ["---\nname: tea\n", "unclosed"],
  ["---\nname: tea\n----\n", "unclosed"],
  ["---\ndescription: Brews tea: green\n---\n", "invalid"],
  ["---\nname: a\nname: b\n---\n", "invalid"],
  ["---\n- a\n---\n", "invalid"],
  ["---\nname: *nowhere\n---\n", "invalid"],
  [`---\nname: ${"x".repeat(256_000)}\n---\n`, "too-large"],
])("invalid input %# is rejected", (text, kind) => {
  expect(parseFrontmatter(text).kind).toBe(kind);
});

test("empty frontmatter has no keys", () => {
  expect(parseFrontmatter("---\n---\nBody\n")).toMatchObject({ kind: "parsed", data: {}, fences: { bodyStart: 8 } });
});

test("a ---js block is not run", () => {
  expect(parseFrontmatter("---js\n(globalThis.frontmatterRan = true, {})\n---\n").kind).toBe("missing");
  expect(globalThis.frontmatterRan).toBeUndefined();
});

test("an alias bomb is rejected", () => {
  const levels = Array.from({ length: 12 }, (_, i) => `k${i + 1}: &k${i + 1} [${`*k${i},`.repeat(9)}]`);
  expect(parseFrontmatter(`---\nk0: &k0 [x]\n${levels.join("\n")}\n---\n`)).toMatchObject({
    kind: "invalid",
    message: expect.stringContaining("alias"),
  });
});

test("data round-trips with LF and CRLF, and conversion to the shipped form is idempotent", () => {
  const data = fc.dictionary(fc.stringMatching(/^[a-z]{1,8}$/), fc.string({ unit: "grapheme" }), { minKeys: 1 });
  fc.assert(
    fc.property(data, fc.string(), fc.constantFrom("\n", "\r\n"), (fields, body, lineEnding) => {
      const text = `---\n${stringify(fields)}---\n${body}`.replaceAll("\n", lineEnding);
      const shipped = normalizeSkillMarkdown(text);
      expect(parseFrontmatter(text).data).toEqual({ ...fields });
      expect(parseFrontmatter(shipped).data).toEqual({ ...fields });
      expect(normalizeSkillMarkdown(shipped)).toBe(shipped);
    }),
  );
});

test.each([
  ["Report Writer", "report-writer"],
  ["reportWriter", "report-writer"],
  ["claude-notes", "notes"],
  ["Résumé__v2!", "resume-v2"],
  ["日本語", undefined],
])("the name %s suggests %s", (rawName, name) => {
  expect(suggestName(rawName)).toBe(name);
});
