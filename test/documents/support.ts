import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { ZipArchive } from "archiver";
import yauzl from "yauzl";
import { formatOf } from "../../src/documents/formats.js";
import { readDocument } from "../../src/documents/read.js";

/** A file that samples/make.py wrote. */
export const sample = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url));

export const readAs = (name: string, content: Uint8Array = sample(name), timeLimitMs?: number) =>
  readDocument({ format: formatOf(name), content }, timeLimitMs);

export async function documentOf(name: string, content?: Uint8Array) {
  const reading = await readAs(name, content);
  if (reading.status !== "read") throw new Error(`${name}: ${reading.problem}`);
  return reading.document;
}

export async function zip(entries: Record<string, string | Buffer>): Promise<Buffer> {
  const archive = new ZipArchive({ zlib: { level: 1 } });
  for (const [name, content] of Object.entries(entries)) archive.append(Buffer.from(content), { name });
  const [bytes] = await Promise.all([buffer(archive), archive.finalize()]);
  return bytes;
}

/** An Office sample with some parts rewritten. A part whose edit gives undefined is left out. */
export async function edited(name: string, edits: Record<string, (xml: string) => string | undefined>) {
  const archive = await yauzl.fromBufferPromise(sample(name));
  const parts: Record<string, string | Buffer> = {};
  for await (const entry of archive.eachEntry()) {
    parts[entry.fileName] = await buffer(await archive.openReadStreamPromise(entry));
  }
  for (const [part, edit] of Object.entries(edits)) {
    const [before, after] = [String(parts[part] ?? ""), edit(String(parts[part] ?? ""))];
    if (after === before) throw new Error(`the edit does not change ${part}`);
    if (after === undefined) delete parts[part];
    else parts[part] = after;
  }
  return zip(parts);
}

/** A workbook whose first sheet, Totals, has these rows of XML. */
export const withRows = (rows: string, more = {}) =>
  edited("libreoffice.xlsx", {
    "xl/worksheets/sheet1.xml": (xml) =>
      xml.replace(/<sheetData>.*<\/sheetData>/s, () => `<sheetData>${rows}</sheetData>`),
    ...more,
  });
