import { truncateText } from "../../../base/format.js";
import type { Span } from "../../../syntax/lines.js";
import { describeStep, type ToolStep } from "../../trace/steps.js";

const CONTEXT_LENGTH = 60;
const MAX_EXCERPT_LENGTH = 400;

export function createExcerpt(text: string): string {
  return truncateText(text.trim(), MAX_EXCERPT_LENGTH);
}

/** Truncates `text` in the middle, for a message whose conclusion may be at either end. */
export function truncateMiddle(text: string): string {
  const trimmed = text.trim();
  if (trimmed.length <= 2 * MAX_EXCERPT_LENGTH) return trimmed;
  return `${createExcerpt(trimmed)}\n…${trimmed.slice(-MAX_EXCERPT_LENGTH).replace(/^[\uDC00-\uDFFF]/, "")}`;
}

/** Formats `step` for a verdict's `evidence`. */
export function quoteCall(step: ToolStep): string {
  return createExcerpt(describeStep(step));
}

/** Returns the span with up to `CONTEXT_LENGTH` characters of its line on each side. */
export function quoteSpan(text: string, { start, end }: Span): string {
  const before =
    text
      .slice(Math.max(0, start - CONTEXT_LENGTH), start)
      .split("\n")
      .at(-1) ?? "";
  const [after = ""] = text.slice(end, end + CONTEXT_LENGTH).split("\n");
  const getEllipsis = (side: string) => (side.length === CONTEXT_LENGTH ? "…" : "");
  return createExcerpt(`${getEllipsis(before)}${before}${text.slice(start, end)}${after}${getEllipsis(after)}`);
}
