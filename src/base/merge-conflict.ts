import type * as v from "valibot";
import { type JsonOptions, parseJson } from "./json.js";
import { validateData } from "./schema.js";
import { readTextFile } from "./text.js";

const CONFLICT_BLOCK = /^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n/gms;

/** Returns our side and their side of `text` if it has git conflict markers, and otherwise `[text]`. */
export function splitConflictSides(text: string): [string, ...string[]] {
  const ourSide = text.replace(CONFLICT_BLOCK, "$1");
  return ourSide === text ? [text] : [ourSide, text.replace(CONFLICT_BLOCK, "$2")];
}

/** `splitConflictSides` for bytes in any encoding. */
export function splitConflictBytes(content: Buffer): Buffer[] {
  return splitConflictSides(content.toString("latin1")).map((side) => Buffer.from(side, "latin1"));
}

/** Reads a generated JSON file. Returns two documents if the file has git conflict markers, and otherwise one. */
export function readJsonSides<Schema extends v.GenericSchema>(
  schema: Schema,
  options: JsonOptions,
  maxBytes: number,
): [v.InferOutput<Schema>, ...v.InferOutput<Schema>[]] {
  const parseSide = (text: string) => {
    const { data, source } = parseJson(text, options);
    return validateData(schema, data, source);
  };
  const [ourSide, ...otherSides] = splitConflictSides(readTextFile(options, maxBytes));
  return [parseSide(ourSide), ...otherSides.map(parseSide)];
}
