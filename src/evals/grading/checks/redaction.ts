import { hasRedactionMarker } from "../../../base/credentials.js";

/** Stored in place of a document that contained a credential. */
export const WITHHELD_DOCUMENT = Buffer.from("This file held a credential, and was not kept.");

export const REDACTION_GAP = "a credential was redacted from it";

export function isRedacted(content: string | Buffer): boolean {
  if (typeof content === "string") return hasRedactionMarker(content);
  return content.equals(WITHHELD_DOCUMENT) || hasRedactionMarker(content.toString("latin1"));
}
