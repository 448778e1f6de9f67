import { createHash } from "node:crypto";
import { compareText } from "./paths.js";

/** Returns the hex SHA-256 of the JSON value `data`, independent of key order. */
export function computeFingerprint(data: unknown): string {
  const sortKeys = (_: string, value: unknown) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => compareText(a, b)))
      : value;
  return computeSha256(JSON.stringify(data ?? null, sortKeys));
}

/** Converts `text` to a unique file name that is valid on every platform. Appends a hash if `text` has to be altered. */
export function toSlug(text: string): string {
  if (/^[a-z0-9][a-z0-9_-]{0,63}$/.test(text) && !/^(con|prn|aux|nul|com\d|lpt\d)$/.test(text)) return text;
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return [...words.join("-").slice(0, 48).split("-").filter(Boolean), computeFingerprint(text).slice(0, 8)].join("-");
}

/** Returns the SHA-256 of `content` as a hex string. */
export function computeSha256(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest("hex");
}
