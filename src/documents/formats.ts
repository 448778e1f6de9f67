import { extname } from "node:path";
import type { Format } from "./document.js";

export const FORMAT_NAMES: Record<Format, string> = {
  docx: "a Word document",
  xlsx: "an Excel workbook",
  pptx: "a PowerPoint presentation",
  pdf: "a PDF",
  png: "a PNG image",
  jpeg: "a JPEG image",
  gif: "a GIF image",
  webp: "a WebP image",
  svg: "an SVG image",
  zip: "a zip archive",
};

const EXTENSIONS: Record<Format, string[]> = {
  docx: [".docx", ".docm", ".dotx"],
  xlsx: [".xlsx", ".xlsm", ".xltx"],
  pptx: [".pptx", ".pptm", ".potx", ".ppsx"],
  pdf: [".pdf"],
  png: [".png"],
  jpeg: [".jpg", ".jpeg"],
  gif: [".gif"],
  webp: [".webp"],
  svg: [".svg"],
  zip: [".zip"],
};

/** Returns the format that the extension of `name` indicates. */
export function getFormatFromName(name: string): Format | undefined {
  const extension = extname(name).toLowerCase();
  return (Object.keys(EXTENSIONS) as Format[]).find((format) => EXTENSIONS[format].includes(extension));
}

/** Whether text checks search the text extracted from files of `format`, rather than their bytes. */
export function hasDocumentText(format: Format | undefined): boolean {
  return format === "docx" || format === "xlsx" || format === "pptx" || format === "pdf";
}

export function isBitmap(format: Format | undefined): format is "png" | "jpeg" | "gif" | "webp" {
  return format === "png" || format === "jpeg" || format === "gif" || format === "webp";
}
