import { imageSize } from "image-size";
import { PNG } from "pngjs";
import type { Document } from "../document.js";
import { MAX_PIXELS } from "../limits.js";
import { describeSignature } from "./signature.js";
import { getChildren, parseXml, type XmlElement, XmlError } from "./xml.js";

/** A pixel counts as colored if its chroma (0 to 255) exceeds this. The tinted backgrounds of plotting libraries do not. */
const MIN_CHROMA = 24;
const PNG_END = Buffer.from("49454e44ae426082", "hex");
const [JPEG_SCAN, JPEG_END] = [Buffer.from("ffda", "hex"), Buffer.from("ffd9", "hex")];
const GIF_END_BYTE = 0x3b;

/** The header of a truncated image is still valid, so truncation is detected from its last bytes. */
const COMPLETENESS_CHECKS = {
  png: (content: Buffer) => content.includes(PNG_END),
  jpg: (content: Buffer) =>
    content.includes(JPEG_SCAN) && content.lastIndexOf(JPEG_END) > content.lastIndexOf(JPEG_SCAN),
  gif: (content: Buffer) => content.at(-1) === GIF_END_BYTE,
  // A WebP file stores its size at offset 4. That size excludes the first 8 bytes.
  webp: (content: Buffer) => content.length >= content.readUInt32LE(4) + 8,
};

export function parseBitmap(content: Buffer, expectedType: keyof typeof COMPLETENESS_CHECKS): Omit<Document, "format"> {
  const { type = "", width, height } = readImageHeader(content);
  if (type !== expectedType) throw new Error(`it is an image of another kind, ${type.toUpperCase()}`);
  if (!COMPLETENESS_CHECKS[expectedType](content)) throw new Error("it is cut off: its end is missing");
  if (width === 0 || height === 0) throw new Error("it is empty: it has no pixels");
  const shouldDecode = expectedType === "png" && width * height <= MAX_PIXELS;
  return {
    sections: [],
    size: { width, height },
    colorShare: shouldDecode ? computeColorShare(decodePixels(content)) : undefined,
  };
}

export function parseSvg(content: Buffer): Omit<Document, "format"> {
  if (!content.toString().trimStart().startsWith("<")) throw new Error(describeSignature(content));
  let root: XmlElement;
  try {
    // Drawing programs declare custom XML entities, so a reference to one must not be an error.
    root = parseXml(content, { allowsEntities: true });
  } catch (error) {
    throw error instanceof XmlError ? new Error(`it is cut off, or is not XML (${error.message})`) : error;
  }
  if (root.name !== "svg") throw new Error(`it is XML that starts with <${root.name}>`);
  if (getChildren(root).length === 0) throw new Error("it is empty: it draws nothing");
  return { sections: [] };
}

/** Returns RGBA data, four bytes per pixel. */
function decodePixels(png: Buffer): Buffer {
  try {
    // Viewers ignore data after the end marker, but the decoder rejects it.
    return PNG.sync.read(png.subarray(0, png.indexOf(PNG_END) + PNG_END.length)).data;
  } catch (error) {
    throw new Error(`it is damaged: its pixels cannot be decoded (${error instanceof Error ? error.message : error})`);
  }
}

function computeColorShare(pixels: Buffer): number {
  let coloredCount = 0;
  for (let offset = 0; offset < pixels.length; offset += 4) {
    const [red, green, blue] = [pixels[offset] ?? 0, pixels[offset + 1] ?? 0, pixels[offset + 2] ?? 0];
    const chroma = (Math.max(red, green, blue) - Math.min(red, green, blue)) * ((pixels[offset + 3] ?? 0) / 255);
    if (chroma > MIN_CHROMA) coloredCount += 1;
  }
  return coloredCount / (pixels.length / 4);
}

function readImageHeader(content: Buffer): ReturnType<typeof imageSize> {
  try {
    return imageSize(content);
  } catch {
    const description = describeSignature(content);
    throw new Error(description.endsWith("image") ? "it is cut off: its header is not whole" : description);
  }
}
