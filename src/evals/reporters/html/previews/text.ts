import { diffArrays } from "diff";
import { formatCount, truncateText } from "../../../../base/format.js";
import { memoize } from "../../../../base/memoize.js";
import { type Fragment, markup } from "../markup.js";

const MAX_TEXT_LENGTH = 6000;
const MAX_LINE_LENGTH = 1500;
const MAX_WORD_EDITS = 100;
const getSegmenter = memoize(() => new Intl.Segmenter("en", { granularity: "word" }));

export function renderTextBlock(text: string, className = "", maxLength = MAX_TEXT_LENGTH): Fragment {
  const omittedLength = text.length - maxLength;
  // Truncate in the middle, because errors are usually at the end.
  const visibleText =
    omittedLength > 0
      ? `${text.slice(0, maxLength / 2)}\n… ${formatCount(omittedLength, "character")} omitted …\n${text.slice(-maxLength / 2)}`
      : text;
  return text.trim() !== "" && markup`<pre class="${className}">${visibleText.trimEnd()}</pre>`;
}

export function truncateLine(text: string): string {
  return truncateText(text, MAX_LINE_LENGTH);
}

/** Returns `left` and `right` as markup. Words that appear on only one side are highlighted. */
export function highlightWordDiff(left: string, right: string): [Fragment, Fragment] {
  // A long line is shown from 100 characters before the first difference.
  let commonPrefixLength = 0;
  while (commonPrefixLength < left.length && left[commonPrefixLength] === right[commonPrefixLength])
    commonPrefixLength += 1;
  const start =
    commonPrefixLength > MAX_LINE_LENGTH / 2 && Math.max(left.length, right.length) > MAX_LINE_LENGTH
      ? commonPrefixLength - 100
      : 0;
  const truncate = (text: string) => truncateLine(start > 0 ? `…${text.slice(start)}` : text);
  const [leftText, rightText] = [truncate(left), truncate(right)];
  const changes = diffArrays(splitWords(leftText), splitWords(rightText), { maxEditLength: MAX_WORD_EDITS });
  if (!changes) return [leftText, rightText];
  const renderSide = (excludedKind: "added" | "removed") =>
    changes
      .filter((change) => !change[excludedKind])
      .map(({ value, added, removed }) => (added || removed ? markup`<mark>${value.join("")}</mark>` : value.join("")));
  return [renderSide("added"), renderSide("removed")];
}

/** `Intl.Segmenter` keeps `2,550.75` as one word, and handles languages written without spaces. */
function splitWords(text: string): string[] {
  return Array.from(getSegmenter().segment(text), ({ segment }) => segment);
}
