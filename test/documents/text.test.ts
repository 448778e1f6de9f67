import { expect, test } from "vitest";
import { listBlocks } from "../../src/documents/document.js";
import { extractDocumentText, formatAnnotatedText } from "../../src/documents/text.js";
import { editSample, parseSample } from "./support.js";

const extractText = async (name: string, content?: Buffer) => extractDocumentText(await parseSample(name, content));

test.each(["python-docx.docx", "libreoffice.docx"])(
  "%s: extracts the header, split runs, tables, footer and comments",
  async (name) => {
    expect((await extractText(name)).split("\n")).toEqual([
      "Internal use",
      "Quarterly report",
      "The total is 2,550.75 & rising.",
      "Region\tTotal",
      "North\t1200.5",
      "South",
      "Nested cell\t1350.25",
      "Page footer",
      "Confirm this figure",
    ]);
    expect(listBlocks(await parseSample(name))).toEqual(
      expect.arrayContaining([
        { kind: "paragraph", text: "Quarterly report", isHeading: true },
        { kind: "picture", url: expect.stringMatching(/^data:image\/png;base64,iVBOR/) },
      ]),
    );
  },
);

test("extracts a frame once, includes footnotes and endnotes, and excludes deleted text", async () => {
  expect(await extractText("libreoffice-notes.docx")).toBe("Kept words\nIn a frame\n\tA footnote\n\tAn endnote");
});

test("a document that embeds HTML has a gap", async () => {
  const type = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/aFChunk";
  const content = await editSample("python-docx-blank.docx", {
    "word/_rels/document.xml.rels": (xml) =>
      xml.replace("</R", `<Relationship Id="c" Type="${type}" Target="a.html"/></R`),
  });
  expect((await parseSample("a.docx", content)).gap).toContain("embedded in another format");
});

test.each(["python-pptx.pptx", "libreoffice.pptx"])(
  "%s: extracts slides in order, with notes, groups, charts and layouts",
  async (name) => {
    const text = await extractText(name);
    expect(text).toMatch(
      /^Quarterly report\nRegion\tTotal\nNorth\t1200.5\nSouth\t1350.25\nMention the rain\nOutlook\n/,
    );
    expect(text).toContain("In a group");
    expect(text).toContain("\tApril\tMay\nForecast\t7\t9");
    expect(text).toContain("On the layout");
    expect(text).not.toContain("Click to");
  },
);

test.each(["openpyxl.xlsx", "libreoffice.xlsx"])(
  "%s: extracts every sheet with its notes and page header",
  async (name) => {
    const lines = (await extractText(name)).split("\n");
    expect(lines).toEqual(
      expect.arrayContaining(["Totals", "Sales & costs", "Checked by finance", "Sales by region", "far corner"]),
    );
    expect(lines.slice(-2)).toEqual(["Hidden", "out of sight"]);
    expect(lines).toContain("2026-03-31\t2026-03-31 9:30:00\t9:30:00\tTRUE\t12.5%\t007\t0.3\t緑茶");
  },
);

test("an uncomputed formula is omitted from the text and annotated for the judge", async () => {
  const document = await parseSample("xlsxwriter.xlsx");
  expect(extractDocumentText(document)).toContain("South\t1,350.25\n\n2,550.75\n0\n");
  expect(formatAnnotatedText(document)).toContain(
    "B4: =SUM(B2:B3) (no computed value)\nB5: 2,550.75 (=SUM(B2:B3))\nB6: 0",
  );
});

test.each([
  ["reportlab.pdf", "Quarterly report\nRegion Total\nNorth 1200.5\nSouth 1350.25\nSales rose"],
  ["libreoffice.pdf", "Internal use\nQuarterly report\nThe total is 2,550.75 & rising."],
  ["reportlab-form.pdf", "四半期の売上\nは増えた\nTyped in a field"],
])("%s: extracts the text with no gap", async (name, text) => {
  expect(await extractText(name)).toContain(text);
  expect((await parseSample(name)).gap).toBeUndefined();
});

test("a PDF with a scanned page has a gap", async () => {
  expect(await parseSample("reportlab-scan.pdf")).toMatchObject({ pages: 2, gap: expect.stringMatching(/^page 2 /) });
});
