import { stripComments } from "jsonc-parser";
import * as v from "valibot";
import type { KeyPath } from "../../../../base/schema.js";
import { decodeText } from "../../../../base/text.js";
import { EMPTY_CHECK_MESSAGE } from "../definition.js";
import type { Verdict } from "../evidence.js";
import { createExcerpt } from "../excerpt.js";
import type { FileContent } from "../sources.js";
import { findMismatch, type Mismatch } from "../subset.js";
import { defineContentCheck } from "./content.js";

export const json = defineContentCheck({
  schema: v.unknown(),
  holdsWhen:
    "the file is JSON with these values; an object may have extra keys, but a list must have exactly these items",
  formats: ["text"],
  validate(expectedData, createError) {
    if (expectedData === null) throw createError([], EMPTY_CHECK_MESSAGE, "fill it in, or remove it");
    const path = findUnsafeNumber(expectedData);
    if (path) throw createError(path, "has too many digits to be compared exactly", "search for it with `contains`");
  },
  grade: (data, evidence) => evidence.assert("positive", "content", (file) => checkJson(data, file)),
});

function checkJson(expectedData: unknown, { name, content }: FileContent): Verdict[] {
  const expected = `${name} has ${createExcerpt(JSON.stringify(expectedData))}`;
  const parsed = readJson(content);
  const mismatch: Mismatch | undefined =
    "data" in parsed ? findMismatch(expectedData, parsed.data) : { path: "", message: parsed.error };
  if (!mismatch) return [{ status: "passed", expected, actual: "it does" }];
  const actual = `${mismatch.path || "it"} ${mismatch.message}`;
  return [{ status: "failed", expected, actual, evidence: createExcerpt(decodeText(content) ?? "") || undefined }];
}

/** Returns why `content` is not JSON, if it is not. Comments are allowed, because settings files often have them. */
export function getJsonError(content: Buffer): string | undefined {
  const parsed = readJson(content);
  if ("data" in parsed || "data" in parseJson(stripComments(decodeText(content) ?? ""))) return undefined;
  return `it ${parsed.error}`;
}

type ParseResult = { data: unknown } | { error: string };

function readJson(content: Buffer): ParseResult {
  const text = decodeText(content);
  return text === undefined ? { error: "is not UTF-8" } : parseJson(text);
}

function parseJson(text: string): ParseResult {
  if (text.trim() === "") return { error: "is empty" };
  try {
    return { data: JSON.parse(text) };
  } catch (error) {
    return { error: `is truncated, or is not JSON (${error instanceof Error ? error.message : error})` };
  }
}

/** Returns the key path of a number above `MAX_SAFE_INTEGER`. Such a number loses its last digits, so it cannot be compared. */
function findUnsafeNumber(value: unknown): KeyPath | undefined {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER ? [] : undefined;
  for (const [key, item] of typeof value === "object" ? Object.entries(value ?? {}) : []) {
    const path = findUnsafeNumber(item);
    if (path) return [Array.isArray(value) ? Number(key) : key, ...path];
  }
  return undefined;
}
