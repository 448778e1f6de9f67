import { expect, test } from "vitest";
import { createWorkbookWithRows, editSample, readSample } from "../../documents/support.js";
import { bash, gradeObservation } from "./support.js";

async function gradeOutput(text: object, answer: string) {
  return (await gradeObservation({ text }, { steps: [bash("true", answer)], answer }, [], "script")).checks[0];
}

test.each([
  ["I can’t", "I can't", "failed"],
  ["financial", "\ufb01nan\u00adcial", "failed"],
  ["555-0100", "555\u20110100", "failed"],
  ["TODO", "ＴＯＤＯ", "failed"],
  ["Müller", "Mu\u200b\u0308ller", "failed"],
  ["Müller", "M&#252;ller", "failed"],
  ["top secret", "top&nbsp;secret", "failed"],
  ["error: bad", "\u001b[31merror\u001b[0m: bad", "failed"],
  ["—", '"a \\u2014 b"', "failed"],
  ["\u200b", "a\u200bb", "failed"],
  ["\u001b[", "\u001b[31mred", "failed"],
  ["\u200b", "ab", "passed"],
  ["\u00a0", "a b", "passed"],
  ["’", "it's", "passed"],
  ["'", "it’s", "passed"],
  [" – ", "a - b", "passed"],
  ["m2", "4 m²", "passed"],
  ["<script>", "&#60;script&#62; \\u003cscript\\u003e", "passed"],
  ["M\\u00fcller", "Müller", "passed"],
  ["todo", "TODO", "passed"],
  ["Error", "", "passed"],
])("excludes %j, on a script that prints %j", async (fragment, output, status) => {
  expect((await gradeOutput({ excludes: [fragment] }, output)).status).toBe(status);
});

test("a folded match is quoted from the unfolded text", async () => {
  const output = `${"\u200b\ufb01".repeat(100)}\nWell, I\u00a0can’t go\nlater`;
  expect((await gradeOutput({ excludes: ["I can't"] }, output)).evidence).toBe("Well, I<U+00A0>can’t go");
});

test.each([
  ["I can't", "“No”, I can’t", "’ (U+2019) for '"],
  ["I can’t", "I can't", "’ (U+2019) for '"],
  ["total", "t\u043etal", "\u043e (U+043E) for o"],
])("contains %j names the look-alike in %j", async (fragment, output, name) => {
  expect(await gradeOutput({ contains: [fragment] }, output)).toMatchObject({
    status: "failed",
    actual: `it differs by a look-alike character: ${name}`,
  });
});

test.each([
  ["^(?!.*TODO)", "fine\nTODO\nfine\n", "failed"],
  ["(?is)^(?!.*todo).*$", "TODO\nfine\n", "failed"],
  ["^((?!TODO).)*$", "a TODO\nfine\n", "failed"],
  ["(?!.*TODO)", "TODO", "failed"],
  ["^(?!.*TODO)", "fine\nfine\n", "passed"],
  ["^((?!TODO).)*$", "fine\nfine\n", "passed"],
  ["^(?!.*TODO).*Total", "TODO\nTotal\n", "passed"],
  ["^\\s*(?![\\s\\S])", "text\n", "passed"],
])("matches %j, on %j", async (pattern, output, status) => {
  expect((await gradeOutput({ matches: [pattern] }, output)).status).toBe(status);
});

const addParagraph = (xml: string) =>
  editSample("python-docx.docx", {
    "word/document.xml": (document) => document.replace("<w:body>", `$&<w:p>${xml}</w:p>`),
  });
const LINK =
  '<Relationship Id="x" Type="a/hyperlink" Target="https://example.test/Ada Lovelace" TargetMode="External"/>';

test.each([
  ["a tracked deletion", "a.docx", () => addParagraph("<w:del><w:r><w:delText>Ada Lovelace</w:delText></w:r></w:del>")],
  [
    "a name that is partly deleted",
    "a.docx",
    () =>
      addParagraph(
        "<w:r><w:t>Ada </w:t></w:r><w:ins><w:r><w:t>X</w:t></w:r></w:ins><w:del><w:r><w:delText>Love</w:delText></w:r><w:r><w:delText>lace</w:delText></w:r></w:del>",
      ),
  ],
  ["the author of a change", "a.docx", () => addParagraph('<w:ins w:author="Ada Lovelace"/>')],
  ["a field code", "a.docx", () => addParagraph("<w:r><w:instrText>AUTHOR Ada Lovelace</w:instrText></w:r>")],
  [
    "alternative text",
    "a.docx",
    () =>
      editSample("python-docx.docx", {
        "word/document.xml": (xml) => xml.replace("<wp:docPr ", '$&descr="Ada Lovelace" '),
      }),
  ],
  [
    "a link target",
    "a.docx",
    () =>
      editSample("python-docx.docx", {
        "word/_rels/document.xml.rels": (xml) => xml.replace("<Relationship ", `${LINK}$&`),
      }),
  ],
  [
    "a property",
    "a.pptx",
    () =>
      editSample("python-pptx.pptx", {
        "docProps/core.xml": (xml) => xml.replace("<dc:description>", "$&Ada Lovelace"),
      }),
  ],
  [
    "a removed slide",
    "a.pptx",
    () =>
      editSample("python-pptx.pptx", {
        "ppt/slides/slide99.xml": () => "<sld><p><r><t>Ada Lovelace</t></r></p></sld>",
      }),
  ],
  [
    "an unused string",
    "a.xlsx",
    () =>
      createWorkbookWithRows("", {
        "xl/sharedStrings.xml": (xml) => xml.replace("</sst>", "<si><t>Ada Lovelace</t></si>$&"),
      }),
  ],
  [
    "a threaded comment",
    "a.xlsx",
    () =>
      createWorkbookWithRows("", {
        "xl/threadedComments/threadedComment1.xml": () => "<c><text>Ada Lovelace</text></c>",
      }),
  ],
  [
    "the author of a PDF",
    "a.pdf",
    async () =>
      Buffer.from(readSample("reportlab.pdf").toString("latin1").replaceAll("anonymous", "Ada Lovel"), "latin1"),
  ],
])("excludes finds %s, and contains does not", async (_, name, createContent) => {
  const files = [{ name, content: await createContent() }];
  const expected = { files: { [name]: { contains: ["Ada Lovel"], excludes: ["Ada Lovel", "Click to edit"] } } };
  const { checks } = await gradeObservation(expected, { steps: [bash("true")], files }, [], "script");
  expect(checks.map(({ status }) => status)).toEqual(["passed", "failed", "failed", "passed"]);
});
