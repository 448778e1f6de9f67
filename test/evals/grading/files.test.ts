import { expect, test } from "vitest";
import { bash, gradeObservation } from "./support.js";

const gradeChecks = async (expected: object, files: Record<string, string | Buffer> = {}, answer = "") => {
  const outputFiles = Object.entries(files).map(([name, content]) => ({ name, content: Buffer.from(content) }));
  return (await gradeObservation(expected, { steps: [bash("true")], files: outputFiles, answer }, [], "script")).checks;
};

test.each([
  ["*.{tmp,bak}", false, "a.bak", "failed"],
  ["*.{tmp,bak}", false, ".a.tmp", "failed"],
  ["*.{tmp,bak}", false, "a.txt", "passed"],
  ["*.[ch]", false, "a.c", "failed"],
  ["draft?.md", false, "draft1.md", "failed"],
  ["a [old].txt", false, "a [old].txt", "failed"],
  ["*.{png,svg}", true, "chart.svg", "passed"],
  ["report[1].txt", true, "report[1].txt", "passed"],
  ["report[1].txt", true, "report1.txt", "failed"],
  ["* (1).txt", true, "a (1).txt", "passed"],
  ["* (1).txt", true, "a 1.txt", "failed"],
  ["{a,b}.txt", true, "{a,b}.txt", "passed"],
  ["!a.txt", true, "b.txt", "failed"],
])("%j with exists: %s, where %j was produced", async (pattern, exists, name, status) => {
  expect((await gradeChecks({ files: { [pattern]: { exists } } }, { [name]: "" }))[0].status).toBe(status);
});

test.each(["TODO", "\uFEFFTODO"])("UTF-16 is not searched as if it were UTF-8: %j", async (text) => {
  const content = Buffer.from(text, "utf16le");
  expect((await gradeChecks({ files: { "a.txt": { excludes: ["TODO"] } } }, { "a.txt": content }))[1].status).toBe(
    "error",
  );
  expect((await gradeChecks({ text: { excludes: ["TODO"] } }, {}, content.toString()))[0].status).toBe("error");
});

test.each([
  ["Total: 6", "a\u200B\nTotal:\u200B 6 cups", "Total:<U+200B> 6 cups"],
  ["1 000", "1\u00A0000", "1<U+00A0>000"],
])("`contains` %j shows the invisible character that prevents a match", async (fragment, answer, evidence) => {
  expect(await gradeChecks({ text: { contains: [fragment] } }, {}, answer)).toMatchObject([
    { status: "failed", actual: "it differs by an invisible character", evidence },
  ]);
});

test("an invisible character in the expected text is escaped too", async () => {
  expect((await gradeChecks({ text: { contains: ["a\u200Bb"] } }, {}, "ab"))[0].expected).toContain("a<U+200B>b");
});
