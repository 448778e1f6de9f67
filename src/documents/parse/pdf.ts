// Polyfills that PDF.js needs on Node 20.
import "core-js/actual/array-buffer/transfer-to-fixed-length.js";
import "core-js/actual/iterator/index.js";
import "core-js/actual/set/index.js";
import { fileURLToPath } from "node:url";
import { getDocumentProxy, getResolvedPDFJS } from "unpdf";
import * as v from "valibot";
import { type Block, type Document, type Section, UnreadableFileError } from "../document.js";
import { describeSignature } from "./signature.js";

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;
type Page = Awaited<ReturnType<Pdf["getPage"]>>;

/** `%PDF-` and `%%EOF` must be within this many bytes of the start and the end of the file. */
const MARKER_SEARCH_BYTES = 1024;

/** The annotation fields that contain a form value, a note or a link target. */
const Annotation = v.object({
  fieldType: v.nullish(v.string()),
  fieldValue: v.fallback(v.nullish(v.union([v.string(), v.array(v.string())])), undefined),
  contentsObj: v.nullish(v.object({ str: v.string() })),
  subtype: v.nullish(v.string()),
  unsafeUrl: v.nullish(v.string()),
});

export async function parsePdf(content: Buffer): Promise<Omit<Document, "format">> {
  if (!content.subarray(0, MARKER_SEARCH_BYTES).includes("%PDF-")) throw new Error(describeSignature(content));
  // PDF.js would recover part of a truncated file without an error, so truncation is detected here.
  if (!content.subarray(-MARKER_SEARCH_BYTES).includes("%%EOF")) throw new Error("it is cut off: its end is missing");
  const document = await readPages(content).catch((error: Error) => {
    if (error.name === "PasswordException") throw new UnreadableFileError("it is protected by a password");
    // PDF.js reports its parser's errors as text in `details`. A TypeError is a failure of PDF.js, not of the file.
    const isParserFailure = /^(Type|Reference|Range)Error/.test(
      "details" in error ? String(error.details) : error.name,
    );
    throw isParserFailure
      ? new UnreadableFileError(`PDF.js failed on it: ${error.message}`)
      : new Error(`it is damaged: ${error.message}`);
  });
  if (!document) throw new Error("it is empty: nothing is drawn on any page");
  return document;
}

/** Returns undefined if no page has text or graphics. */
async function readPages(content: Buffer): Promise<Omit<Document, "format"> | undefined> {
  const pdf = await getDocumentProxy(new Uint8Array(content), {
    // Character maps for Chinese, Japanese and Korean fonts that are not embedded. The build copies them to `cmaps/`.
    // PDF.js requires a trailing `/`, so the path's last character, which is `\` on Windows, is replaced.
    cMapUrl: fileURLToPath(new URL("cmaps/", import.meta.url)).replace(/.$/, "/"),
    cMapPacked: true,
    useSystemFonts: true,
    stopAtErrors: true,
    verbosity: 0,
  });
  try {
    const pages = await Promise.all(Array.from({ length: pdf.numPages }, (_, index) => pdf.getPage(index + 1)));
    const sections: Section[] = [];
    for (const page of pages) sections.push({ title: `page ${page.pageNumber}`, blocks: await parsePageBlocks(page) });
    const document = { sections, pages: pages.length, hiddenText: await readHiddenText(pdf, pages) };
    const pagesWithoutText = pages.filter((_, index) => sections[index]?.blocks.length === 0);
    for (const page of pagesWithoutText) {
      const gap = `page ${page.pageNumber} has pictures or drawings and no text, as a scan does`;
      if (await hasGraphics(page)) return { ...document, gap };
    }
    return pagesWithoutText.length < pages.length ? document : undefined;
  } finally {
    await pdf.loadingTask.destroy();
  }
}

/** Returns the document properties and the link targets. */
async function readHiddenText(pdf: Pdf, pages: Page[]): Promise<string[]> {
  const properties = Object.entries((await pdf.getMetadata()).info).flatMap(([key, value]) =>
    ["Title", "Author", "Subject", "Keywords"].includes(key) ? String(value) : [],
  );
  const annotations = await Promise.all(pages.map((page) => page.getAnnotations()));
  return [
    ...properties,
    ...v.parse(v.array(Annotation), annotations.flat()).flatMap(({ unsafeUrl }) => unsafeUrl ?? []),
  ];
}

async function parsePageBlocks(page: Page): Promise<Block[]> {
  const { items } = await page.getTextContent();
  const pageText = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
  const annotationTexts = v
    .parse(v.array(Annotation), await page.getAnnotations())
    .filter(({ subtype }) => subtype !== "Popup")
    .flatMap(({ fieldType, fieldValue, contentsObj }) =>
      fieldType === "Btn" ? [] : (fieldValue ?? contentsObj?.str ?? []),
    );
  return [pageText, ...annotationTexts]
    .filter((text) => text.trim() !== "")
    .map((text) => ({ kind: "paragraph", text }));
}

async function hasGraphics(page: Page): Promise<boolean> {
  const { OPS } = await getResolvedPDFJS();
  const paintOperators = Object.entries(OPS).flatMap(([name, code]) =>
    /^(paint|show|shading|constructPath)/.test(name) ? code : [],
  );
  return (await page.getOperatorList()).fnArray.some((code) => paintOperators.includes(code));
}
