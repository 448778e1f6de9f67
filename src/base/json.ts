import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type * as v from "valibot";
import { memoize } from "./memoize.js";
import { type DataSource, type KeyPath, validateData } from "./schema.js";
import { computePosition, describeInvisibleCharacter, readTextFile } from "./text.js";
import { CODE_FENCE_ERROR, createFileError, type UserFile } from "./user-file.js";

export interface JsonOptions extends UserFile {
  /** Allows comments and trailing commas. For hand-written files that only skillkit reads. */
  allowJsonc?: boolean;
  help?: string;
}

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/y;
const MAX_DEPTH = 100;
const MAX_DEPTH_MESSAGE = `is nested over ${MAX_DEPTH} levels deep`;

/** Parses `text`, and reports errors with positions. A duplicate key is an error: `JSON.parse` would drop its first value. */
export function parseJson(text: string, options: JsonOptions): { data: unknown; source: DataSource } {
  const { file, code, cwd } = options;
  // Building the syntax tree is five times slower than `JSON.parse`, so it is deferred until a position is needed.
  const getTree = memoize(() => parseWithPositions(text, options));
  const locate = (path: KeyPath) => {
    const node = findNodeAtLocation(getTree(), path) ?? findNodeAtLocation(getTree(), path.slice(0, -1));
    return node && computePosition(text, (node.parent?.type === "property" ? node.parent : node).offset);
  };
  return { data: tryParseStrict(text) ?? getNodeValue(getTree()), source: { file, code, cwd, locate } };
}

/** Returns undefined unless `text` is strict JSON with no duplicate key, nested at most `MAX_DEPTH` levels. */
function tryParseStrict(text: string): unknown {
  try {
    const data: unknown = JSON.parse(text);
    // Valid JSON has one colon for each key, so fewer keys than colons means that `JSON.parse` dropped a duplicate.
    return countKeys(data, 0) === countColons(text) ? data : undefined;
  } catch {
    return undefined;
  }
}

/** Counts the colons outside strings in valid JSON. Allocates no substrings, because a lockfile can be several megabytes. */
function countColons(text: string): number {
  let colonCount = 0;
  for (let index = 0; index < text.length; index += 1) {
    if (text[index] === ":") colonCount += 1;
    if (text[index] !== '"') continue;
    JSON_STRING.lastIndex = index;
    JSON_STRING.test(text);
    index = JSON_STRING.lastIndex - 1;
  }
  return colonCount;
}

/** Counts the object keys in `value` recursively. Returns NaN, which equals no count, if `MAX_DEPTH` is exceeded. */
function countKeys(value: unknown, depth: number): number {
  if (typeof value !== "object" || value === null) return 0;
  if (depth >= MAX_DEPTH) return Number.NaN;
  const children = Object.values(value);
  return children.reduce<number>(
    (sum, child) => sum + countKeys(child, depth + 1),
    Array.isArray(value) ? 0 : children.length,
  );
}

function parseWithPositions(text: string, options: JsonOptions): Node {
  const { allowJsonc = false, help = "fix the JSON at that position" } = options;
  const createError = (message: string, offset: number) =>
    createFileError(options, message, { help, ...computePosition(text, offset) });

  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: allowJsonc, disallowComments: !allowJsonc });
  } catch {
    // `parseTree` throws only on a stack overflow.
    throw createError(MAX_DEPTH_MESSAGE, 0);
  }
  if (tree === undefined && text.trim() === "") throw createError("is empty", 0);
  const [error] = errors;
  const pasteError = error && findPasteError(text, error);
  if (pasteError)
    throw createFileError(options, pasteError.message, {
      help: pasteError.help,
      ...computePosition(text, pasteError.offset),
    });
  if (error) throw createError(`is not valid JSON: ${splitCamelCase(printParseErrorCode(error.error))}`, error.offset);
  if (tree === undefined) throw createError("contains no JSON value", 0);
  const structureError = findStructureError(tree, 0);
  if (structureError) throw createError(structureError.message, structureError.offset);

  return tree;
}

/** Detects syntax errors typical of text pasted from a chat, a web page, a word processor or another language. */
function findPasteError(text: string, { offset, length }: ParseError) {
  const fenceOffset = text.search(/^[ \t]*(?:```|~~~)/m);
  if (fenceOffset !== -1) return { ...CODE_FENCE_ERROR, offset: fenceOffset };
  const token = text.slice(offset, offset + length);
  if (token.startsWith('"')) return undefined;
  if (/[“”‘’„]/.test(token))
    return { message: "is not valid JSON: it has a curly quote", help: 'replace it with "', offset };
  if (/^(?:NaN|Infinity|undefined|None|True|False)$/.test(token))
    return {
      message: `is not valid JSON: it has ${token}`,
      help: "write a number, true or false, or remove the key",
      offset,
    };
  const invisibleCharacter = describeInvisibleCharacter(token);
  return (
    invisibleCharacter && {
      message: `is not valid JSON: it has ${invisibleCharacter}`,
      help: "replace it with an ordinary space",
      offset,
    }
  );
}

/** Reads the JSON file `options.file` and validates it against `schema`. */
export function readJsonFile<Schema extends v.GenericSchema>(
  schema: Schema,
  options: JsonOptions,
  maxBytes: number,
): v.InferOutput<Schema> {
  const { data, source } = parseJson(readTextFile(options, maxBytes), options);
  return validateData(schema, data, source);
}

function findStructureError(node: Node, depth: number): { message: string; offset: number } | undefined {
  if (depth > MAX_DEPTH) return { message: MAX_DEPTH_MESSAGE, offset: node.offset };
  const seenKeys = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === "property" ? child.children?.[0] : undefined;
    if (key && seenKeys.has(key.value)) return { message: `has the key "${key.value}" twice`, offset: key.offset };
    if (key) seenKeys.add(key.value);
    const nestedError = child.children && findStructureError(child, key ? depth : depth + 1);
    if (nestedError) return nestedError;
  }
  return undefined;
}

function splitCamelCase(camelCase: string): string {
  return camelCase.replace(/(?<=.)[A-Z]/g, " $&").toLowerCase();
}
