import { posix } from "node:path";
import { crc32 } from "node:zlib";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { formatBytes, formatNumber } from "../../base/format.js";
import { sum } from "../../base/sum.js";
import { type Block, UnreadableFileError } from "../document.js";
import { FORMAT_NAMES, getFormatFromName, isBitmap } from "../formats.js";
import { MAX_ENTRIES, MAX_EXPANDED_BYTES, MAX_PICTURE_BYTES, MAX_XML_BYTES } from "../limits.js";
import { describeSignature } from "./signature.js";
import { getChildren, parseXml, type XmlElement, XmlError, type XmlOptions } from "./xml.js";

const ENCRYPTION_MARKER = Buffer.from("EncryptedPackage", "utf16le");
/** The first byte of an OLE compound file. An encrypted Office file has that format instead of zip. */
const COMPOUND_FILE_FIRST_BYTE = 0xd0;
const FORMAT_NAMES_BY_ROOT = new Map([
  ["document", FORMAT_NAMES.docx],
  ["workbook", FORMAT_NAMES.xlsx],
  ["presentation", FORMAT_NAMES.pptx],
]);

/** A relationship from one part of an Office package to another. In these parsers, a "part" is a file in the zip archive. */
export interface Relationship {
  id: string;
  /** The last segment of the type URI, such as `header`. */
  type: string;
  path: string;
}

/** A docx, xlsx or pptx file: a zip archive of XML parts linked by relationships. */
export class OfficePackage {
  /** The path of the document, the workbook or the presentation. */
  readonly mainPath: string;
  /** Set by `parseBlocks` when it finds a shape, so that a file with shapes but no text is not reported as empty. */
  hasShapes = false;
  private readonly parts: Map<string, Buffer>;
  private readonly relationshipCache = new Map<string, Relationship[]>();
  private readonly rootCache = new Map<string, XmlElement>();
  private remainingPictureBytes = MAX_PICTURE_BYTES;

  private constructor(parts: Map<string, Buffer>) {
    this.parts = parts;
    const [main] = this.findRelationships("", "officeDocument");
    if (!main) throw new Error("it is a zip archive of other files");
    this.mainPath = main.path;
  }

  /** Throws unless the root element of the main part is `rootName`. */
  static async open(content: Buffer, rootName: string): Promise<OpenedPackage> {
    if (content[0] === COMPOUND_FILE_FIRST_BYTE && content.includes(ENCRYPTION_MARKER))
      throw new UnreadableFileError("it is protected by a password");
    const shouldKeep = ({ fileName, uncompressedSize }: Entry) =>
      isXml(fileName) || uncompressedSize <= MAX_PICTURE_BYTES;
    const office = new OfficePackage((await readArchive(content, shouldKeep)).entries);
    const root = office.parsePart(office.mainPath);
    if (root.name !== rootName)
      throw new Error(`it is ${FORMAT_NAMES_BY_ROOT.get(root.name) ?? "another kind of Office file"}`);
    return { office, root };
  }

  /** The path of each part, in lower case. */
  get paths(): string[] {
    return [...this.parts.keys()];
  }

  parsePart(path: string, options?: XmlOptions): XmlElement {
    const content = this.parts.get(path.toLowerCase());
    if (!content) throw new Error(`it is damaged: its part ${path} is missing`);
    try {
      if (options) return parseXml(content, options);
      const root = this.rootCache.get(path.toLowerCase()) ?? parseXml(content);
      this.rootCache.set(path.toLowerCase(), root);
      return root;
    } catch (error) {
      if (!(error instanceof XmlError)) throw error;
      throw new Error(`it is damaged: its part ${path} is not XML (${error.message})`);
    }
  }

  findRelationships(sourcePath: string, type: string): Relationship[] {
    return this.listRelationships(sourcePath).filter((relationship) => relationship.type === type);
  }

  /** Returns the target path of the relationship `id` of the part `sourcePath`. */
  resolveRelationship(sourcePath: string, id: string | undefined): string | undefined {
    return this.listRelationships(sourcePath).find((relationship) => relationship.id === id)?.path;
  }

  createPictureBlock(path = ""): Block {
    const [content, format] = [this.parts.get(path.toLowerCase()), getFormatFromName(path)];
    if (!content || !isBitmap(format) || content.length > this.remainingPictureBytes) return { kind: "picture" };
    this.remainingPictureBytes -= content.length;
    return { kind: "picture", url: `data:image/${format};base64,${content.toString("base64")}` };
  }

  private listRelationships(sourcePath: string): Relationship[] {
    const cached = this.relationshipCache.get(sourcePath);
    if (cached) return cached;
    const directory = posix.dirname(sourcePath);
    const file = posix.join(directory, "_rels", `${posix.basename(sourcePath)}.rels`);
    const relationships = getChildren(this.parts.has(file.toLowerCase()) ? this.parsePart(file) : undefined)
      .filter(({ attributes }) => attributes.TargetMode !== "External")
      .map(({ attributes: { Id = "", Type = "", Target = "" } }) => ({
        id: Id,
        type: posix.basename(Type),
        path: posix.resolve("/", directory, Target).slice(1),
      }));
    this.relationshipCache.set(sourcePath, relationships);
    return relationships;
  }
}

export interface OpenedPackage {
  office: OfficePackage;
  root: XmlElement;
}

/** Verifies every entry, and returns those that match `shouldKeep`, keyed by lower-case name. Size limits are checked before inflating. */
export async function readArchive(
  content: Buffer,
  shouldKeep: (entry: Entry) => boolean,
): Promise<{ entries: Map<string, Buffer>; count: number }> {
  if (content.toString("latin1", 0, 2) !== "PK") throw new Error(describeSignature(content));
  const zip = await yauzl.fromBufferPromise(content, { validateEntrySizes: true }).catch(() => {
    throw new Error("it is cut off: the end of its zip archive is missing");
  });
  try {
    const entries = new Map<string, Buffer>();
    const allEntries = await listEntries(zip, shouldKeep);
    for (const entry of allEntries.filter((candidate) => candidate.canDecodeFileData())) {
      const bytes = await inflateEntry(zip, entry, shouldKeep(entry));
      if (bytes) entries.set(entry.fileName.toLowerCase(), bytes);
    }
    return { entries, count: allEntries.length };
  } catch (error) {
    throw error instanceof UnreadableFileError || !(error instanceof Error)
      ? error
      : new Error(`it is damaged: ${error.message}`);
  }
}

async function listEntries(zip: ZipFile, shouldKeep: (entry: Entry) => boolean): Promise<Entry[]> {
  if (zip.entryCount > MAX_ENTRIES) throw new UnreadableFileError(`it has over ${formatNumber(MAX_ENTRIES)} entries`);
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) if (!entry.fileName.endsWith("/")) entries.push(entry);
  const sumSizes = (subset: Entry[]) => sum(subset.map(({ uncompressedSize }) => uncompressedSize));
  if (sumSizes(entries) > MAX_EXPANDED_BYTES)
    throw new UnreadableFileError(`it expands to over ${formatBytes(MAX_EXPANDED_BYTES)}`);
  if (sumSizes(entries.filter((entry) => isXml(entry.fileName) && shouldKeep(entry))) > MAX_XML_BYTES) {
    throw new UnreadableFileError(`it expands to over ${formatBytes(MAX_XML_BYTES)} of XML`);
  }
  return entries;
}

async function inflateEntry(zip: ZipFile, entry: Entry, shouldKeep: boolean): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let checksum = 0;
  for await (const chunk of await zip.openReadStreamPromise(entry)) {
    checksum = crc32(chunk, checksum);
    if (shouldKeep) chunks.push(chunk);
  }
  if (checksum !== entry.crc32) throw new Error(`${entry.fileName} does not match its checksum`);
  return shouldKeep ? Buffer.concat(chunks) : undefined;
}

function isXml(path: string): boolean {
  return /\.(xml|rels)$/i.test(path);
}
