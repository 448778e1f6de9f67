import type { Position } from "../base/text.js";

/** A range of offsets in a text. `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** Maps offsets to lines in logarithmic time, so that many findings in a large file are cheap to locate. */
export class LineIndex {
  private readonly starts = [0];
  readonly text: string;

  constructor(text: string) {
    this.text = text;
    for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", end + 1)) this.starts.push(end + 1);
  }

  get count(): number {
    return this.starts.length;
  }

  getPosition(offset: number): Position {
    const line = countWhile(this.starts, (start) => start <= offset);
    return { line, column: offset - this.getLineSpan(line).start + 1 };
  }

  /** Returns the span of the 1-based `line`, without its line ending. */
  getLineSpan(line: number): Span {
    const start = this.starts[line - 1] ?? this.text.length;
    const end = (this.starts[line] ?? this.text.length + 1) - 1;
    return { start, end: end > start && this.text[end - 1] === "\r" ? end - 1 : end };
  }

  getLineSpanAt(offset: number): Span {
    return this.getLineSpan(this.getPosition(offset).line);
  }
}

/** Returns the last of the sorted `spans` that starts at or before `offset`. */
export function findSpanBefore<Item extends Span>(spans: readonly Item[], offset: number): Item | undefined {
  return spans[countWhile(spans, ({ start }) => start <= offset) - 1];
}

/** Returns the span that contains `offset`. `spans` must be sorted and disjoint. */
export function findEnclosingSpan<Item extends Span>(spans: readonly Item[], offset: number): Item | undefined {
  const span = findSpanBefore(spans, offset);
  return span && offset < span.end ? span : undefined;
}

export function getMatchSpan(match: RegExpMatchArray): Span {
  const start = match.index ?? 0;
  return { start, end: start + match[0].length };
}

/** Counts the leading `items` that satisfy `predicate`, by binary search. No later item may satisfy it. */
function countWhile<Item>(items: readonly Item[], predicate: (item: Item) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (predicate(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}
