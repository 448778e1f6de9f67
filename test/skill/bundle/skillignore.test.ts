import { join } from "node:path";
import fc from "fast-check";
import ignore from "ignore";
import { expect, test } from "vitest";
import { IgnoreRules } from "../../../src/skill/bundle/ignore-rules.js";
import { selectFiles } from "../../../src/skill/bundle/select.js";
import { createTempDirectory, type FileTree } from "../../support/directory.js";

function listShipped(paths: string[], extraFiles: FileTree): string[] {
  const root = createTempDirectory({ ...Object.fromEntries(paths.map((path) => [`tea/${path}`, ""])), ...extraFiles });
  return selectFiles({ root, cwd: root }, join(root, "tea")).files.map(({ path }) => path);
}

test("a .skillignore in a subdirectory is relative to that directory, and takes precedence there", () => {
  const paths = ["a.csv", "data/a.csv", "data/keep.log", "data/b.log", "data/raw/a.csv", "data/raw/b.txt"];
  const files = { "tea/.skillignore": "*.log\n", "tea/data/.skillignore": "/a.csv\n!keep.log\nraw/*.txt\n" };
  expect(listShipped(paths, files)).toEqual(["a.csv", "data/keep.log", "data/raw/a.csv"]);
});

test.each(["*.log\rwip/\r", "*.log\r\nwip/\r\n", "# notes\r*.log\rwip/\n"])(
  "the line endings of %j are recognised",
  (text) => {
    expect(listShipped(["a.log", "a.md", "wip/b.md"], { "tea/.skillignore": text })).toEqual(["a.md"]);
  },
);

test("the macOS Icon file is matched by a pattern with a carriage return", () => {
  for (const text of ["Icon\r\r\n", "Icon[\r]\n"]) expect(new IgnoreRules(text).test("Icon\r").ignored).toBe(true);
});

const DOT_FILES = ["app/.env", "app/.env.example", "app/.git/HEAD", "app/.github/ci.yml", "app/.gitignore"];

test.each([
  ["!app/.gitignore\n!.github/\n!.env.example\n", ["app/.env.example", "app/.github/ci.yml", "app/.gitignore"]],
  ["!app/.*\n!.git/\n!.env\n", ["app/.env.example", "app/.github/ci.yml", "app/.gitignore"]],
  ["*\n!app/\n!app/**\n", []],
  ["!other/.gitignore\n", []],
  ["!.gitignore\napp/.gitignore\n", []],
])("a `!` line includes a dotfile that it names, but never .env or .git: %j", (text, expected) => {
  expect(listShipped(DOT_FILES, { "tea/.skillignore": text })).toEqual(expected);
});

test("every line of a .skillignore of nearly 1 MB applies", () => {
  const lines = Array.from({ length: 45_000 }, (_, i) => `build/**/*.part${i}\n`).join("");
  const paths = ["build/a.part44999", "build/a.part7", "build/a.txt", "build/b.part7"];
  expect(listShipped(paths, { ".skillignore": "", "tea/.skillignore": `${lines}!b.part7\n` })).toEqual(paths.slice(2));
});

test("the indexed matcher for a long file agrees with the ignore library", () => {
  const filler = Array.from({ length: 120 }, (_, i) => `filler${i}`);
  const concatArbitrary = (parts: string[]) =>
    fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 5 }).map((list) => list.join(""));
  const pattern = concatArbitrary(["a", "b", ".c", "/", "*", "**", "?", "!", "[ab]", "[", "]", "\\", "\\a", " ", "#"]);
  const path = fc.array(concatArbitrary(["a", "b", ".c", " ", "!", "["]), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(fc.array(pattern, { maxLength: 8 }), path, fc.boolean(), (patterns, segments, isDirectory) => {
      const text = [...filler, ...patterns].join("\n");
      const testedPath = segments.join("/") + (isDirectory ? "/" : "");
      const { ignored, unignored } = ignore({ ignorecase: false, allowRelativePaths: true }).add(text).test(testedPath);
      expect(new IgnoreRules(text).test(testedPath)).toMatchObject({ ignored, unignored });
    }),
    { numRuns: 1000 },
  );
});
