import { expect, test } from "vitest";
import { MAX_ENTRIES, MAX_EXPANDED_BYTES, MAX_XML_BYTES } from "../../src/documents/limits.js";
import { createWorkbookWithRows, createZip, editSample, parseAs, readSample } from "./support.js";

const VALID_SAMPLES = [
  "python-docx.docx",
  "openpyxl.xlsx",
  "python-pptx.pptx",
  "reportlab.pdf",
  "pillow.png",
  "pillow.jpg",
  "pillow.gif",
  "pillow.webp",
];
const createInvalidResult = (cause: string) => ({ status: "invalid", reason: expect.stringContaining(cause) });
const createUnreadableResult = (cause: string) => ({ status: "unreadable", reason: expect.stringContaining(cause) });

test.each(VALID_SAMPLES)(
  "%s is invalid if its content is empty, truncated, plain text or another format",
  async (name) => {
    const content = readSample(name);
    expect((await parseAs(name)).status).toBe("read");
    expect(await parseAs(name, Buffer.alloc(0))).toEqual(createInvalidResult("0 bytes"));
    expect(await parseAs(name, Buffer.from("Here is your file"))).toEqual(
      createInvalidResult('it is text, starting "Here is'),
    );
    for (const length of [content.length >> 1, content.length - 8]) {
      expect(await parseAs(name, content.subarray(0, length))).toEqual(createInvalidResult("cut off"));
    }
    for (const otherName of VALID_SAMPLES.filter((candidate) => candidate !== name)) {
      expect((await parseAs(name, readSample(otherName))).status, otherName).toBe("invalid");
    }
  },
);

test.each([
  ["a.docx", "openpyxl.xlsx", "it is an Excel workbook"],
  ["a.xlsx", "reportlab.pdf", "it is a PDF"],
  ["a.png", "pillow.jpg", "JPG"],
])("%s with the content of %s reports the actual format", async (name, actualSample, cause) => {
  expect(await parseAs(name, readSample(actualSample))).toEqual(createInvalidResult(cause));
});

test.each(["python-docx-blank.docx", "openpyxl-blank.xlsx", "python-pptx-blank.pptx", "reportlab-blank.pdf"])(
  "%s is reported as empty",
  async (name) => expect(await parseAs(name)).toEqual(createInvalidResult("it is empty")),
);

test("a slide that contains only a shape is not empty", async () => {
  expect((await parseAs("python-pptx-shape.pptx")).status).toBe("read");
});

test("corruption inside a file is reported", async () => {
  const flipBit = (name: string, offset: number) =>
    Buffer.from(readSample(name).map((byte, index) => byte ^ Number(index === offset)));
  const sheet = "xl/worksheets/sheet2.xml";
  for (const [name, content] of [
    ["a.xlsx", flipBit("openpyxl.xlsx", 100)],
    ["a.png", flipBit("matplotlib-bars.png", 300)],
    ["a.xlsx", await editSample("openpyxl.xlsx", { [sheet]: () => undefined })],
    ["a.xlsx", await editSample("openpyxl.xlsx", { [sheet]: (xml) => xml.slice(0, -30) })],
    ["a.xlsx", await createWorkbookWithRows('<row><c t="s"><v>999</v></c></row>')],
    ["a.pdf", Buffer.from("%PDF-1.4\nnothing\n%%EOF")],
  ] as const) {
    expect(await parseAs(name, content)).toEqual(createInvalidResult("it is damaged"));
  }
  expect(await parseAs("a.docx", await createZip({ "a.txt": "a" }))).toEqual(
    createInvalidResult("a zip archive of other files"),
  );
});

test.each([
  ['<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0h1"/></svg>', { status: "read" }],
  ['\uFEFF<?xml version="1.0"?><!DOCTYPE svg [<!ENTITY a "b">]><svg><text>&a;</text></svg>', { status: "read" }],
  ["<svg/>", createInvalidResult("draws nothing")],
  ["<svg><path", createInvalidResult("cut off")],
  ["<html><p/></html>", createInvalidResult("<html>")],
])("the SVG %j is validated", async (text, expected) =>
  expect(await parseAs("a.svg", Buffer.from(text))).toMatchObject(expected),
);

test("a password-protected file is unreadable, not invalid", async () => {
  expect(await parseAs("reportlab-locked.pdf")).toEqual(createUnreadableResult("password"));
});

/** Creates a zip whose central directory declares `size` as the uncompressed size of its only entry. */
async function createZipWithDeclaredSize(name: string, size: number, content = "a"): Promise<Buffer> {
  const bytes = await createZip({ [name]: content });
  bytes.writeUInt32LE(size, bytes.indexOf("PK\x01\x02") + 24);
  return bytes;
}

test("archive limits apply to declared sizes and entry counts, and an entry may not exceed its declared size", async () => {
  expect(await parseAs("a.docx", await createZipWithDeclaredSize("a.bin", MAX_EXPANDED_BYTES + 1))).toEqual(
    createUnreadableResult("expands to over"),
  );
  expect(await parseAs("a.docx", await createZipWithDeclaredSize("a.xml", MAX_XML_BYTES + 1))).toEqual(
    createUnreadableResult("of XML"),
  );
  expect(await parseAs("a.docx", await createZipWithDeclaredSize("a.xml", 10, "a".repeat(1e6)))).toEqual(
    createInvalidResult("too many bytes"),
  );
  const tooManyEntries = await createZip({ a: "a" });
  tooManyEntries.writeUInt16LE(MAX_ENTRIES + 1, tooManyEntries.lastIndexOf("PK\x05\x06") + 10);
  expect(await parseAs("a.zip", tooManyEntries)).toEqual(createUnreadableResult("entries"));
});

test("custom entities, deep nesting and shared string amplification are rejected", async () => {
  const editBody = (edit: (xml: string) => string) => editSample("python-docx.docx", { "word/document.xml": edit });
  const addEntity = (xml: string) => xml.replace("?>", '?><!DOCTYPE d [<!ENTITY a "b">]>').replace("North", "&a;");
  expect(await parseAs("a.docx", await editBody(addEntity))).toEqual(createInvalidResult("is not XML"));
  const addDeepNesting = (xml: string) =>
    xml.replace("<w:body>", `$&${"<a>".repeat(100_000)}${"</a>".repeat(100_000)}`);
  expect(await parseAs("a.docx", await editBody(addDeepNesting))).toEqual(createUnreadableResult("stack"));
  const repeatedStringWorkbook = await createWorkbookWithRows(`<row>${'<c t="s"><v>0</v></c>'.repeat(1000)}</row>`, {
    "xl/sharedStrings.xml": (xml: string) => xml.replace("Region", "a".repeat(100_000)),
  });
  expect(await parseAs("a.xlsx", repeatedStringWorkbook)).toEqual(createUnreadableResult("its text is over the limit"));
});

test("a read that times out is unreadable, and the next read succeeds", async () => {
  const largeWorkbook = await createWorkbookWithRows("<row><c><v>1</v></c></row>".repeat(50_000));
  const [slowResult, nextResult] = await Promise.all([
    parseAs("a.xlsx", largeWorkbook, 1),
    parseAs("a.zip", await createZip({ next: "a" })),
  ]);
  expect([slowResult, nextResult.status]).toEqual([createUnreadableResult("takes over 0.001 s"), "read"]);
});
