/** Returns the first 8 hex digits of `digest`. */
export function formatShortDigest(digest: string | null | undefined): string {
  return digest?.replace("sha256:", "").slice(0, 8) ?? "";
}

/** Formats `time` in UTC, as in `2026-12-01 09:30`. */
export function formatShortTime(time: string): string {
  return new Date(time).toISOString().slice(0, 16).replace("T", " ");
}
