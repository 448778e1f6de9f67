import type { ProcessEnv } from "../base/context.js";
import { redactCredentials } from "../base/credentials.js";
import { findSpanBefore, type Span } from "../syntax/lines.js";
import { findSecrets, type Secret } from "./secrets.js";

/** A substring of a secret is masked in a message if it has at least this many characters. */
const MIN_LEAK_LENGTH = 8;

export function maskSecrets(text: string): string {
  return sliceAndMask(text, findSecrets(text), { start: 0, end: text.length });
}

/** Removes the credentials in `processEnv`, and every recognised secret, from `text` before it is stored. */
export function redactSecrets(text: string, processEnv: ProcessEnv): string {
  const redacted = redactCredentials(text, processEnv);
  return findSecrets(redacted)
    .filter(({ certainty }) => certainty !== "placeholder")
    .reduceRight((result, { start, end }) => `${result.slice(0, start)}[redacted]${result.slice(end)}`, redacted);
}

/** Returns a slice of `text` with `secrets` replaced by `*`. Offsets and line endings are preserved. */
export function sliceAndMask(text: string, secrets: readonly Secret[], { start, end }: Span): string {
  let masked = "";
  let cursor = end;
  for (let secret = findSpanBefore(secrets, cursor - 1); secret && secret.end > start && cursor > start; ) {
    const overlap = { start: Math.max(secret.start, start), end: Math.min(secret.end, cursor) };
    masked = text.slice(overlap.start, overlap.end).replace(/[^\r\n]/g, "*") + text.slice(overlap.end, cursor) + masked;
    cursor = overlap.start;
    secret = findSpanBefore(secrets, cursor - 1);
  }
  return text.slice(start, cursor) + masked;
}

/** Returns a function that masks, in a message, any full or partial quotation of the `secrets` within `range`. */
export function createMessageMasker(
  text: string,
  secrets: readonly Secret[],
  range: Span,
): (message: string) => string {
  const values: string[] = [];
  for (let secret = findSpanBefore(secrets, range.end); secret && secret.end >= range.start; ) {
    values.push(text.slice(Math.max(secret.start, range.start), Math.min(secret.end, range.end)).toLowerCase());
    secret = findSpanBefore(secrets, secret.start - 1);
  }
  const secretText = values.join("\n");
  return (message) => {
    if (secretText === "") return message;
    const characters = message.split("");
    for (let index = 0; index + MIN_LEAK_LENGTH <= message.length; index++) {
      const window = message.slice(index, index + MIN_LEAK_LENGTH).toLowerCase();
      if (secretText.includes(window)) characters.fill("*", index, index + MIN_LEAK_LENGTH);
    }
    return characters.join("");
  };
}
