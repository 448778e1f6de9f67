import { LineIndex, type Span } from "./lines.js";

/** Lines of a file without their indentation, `>` markers and carriage returns, with a mapping back to file offsets. */
export class ExtractedText {
  readonly text: string;
  private readonly lines: LineIndex;
  /** For each line, the file offset minus the offset in `text`. */
  private readonly offsetDeltas: number[];

  /** `text` starts on the 1-based line `firstLine` of `source`. */
  constructor(text: string, source: LineIndex, firstLine: number) {
    this.text = text;
    this.lines = new LineIndex(text);
    this.offsetDeltas = Array.from({ length: this.lines.count }, (_, i) => {
      const lineSpan = this.lines.getLineSpan(i + 1);
      const line = text.slice(lineSpan.start, lineSpan.end);
      // Leading spaces may be an expanded tab, so they are not compared.
      const trimmedLine = line.trimStart();
      const { start, end } = source.getLineSpan(firstLine + i);
      return start + source.text.slice(start, end).lastIndexOf(trimmedLine) - (lineSpan.end - trimmedLine.length);
    });
  }

  /** Converts an `offset` in `text` to an offset in the file. */
  toFileOffset(offset: number): number {
    return offset + (this.offsetDeltas[this.lines.getPosition(offset).line - 1] ?? 0);
  }
}

/** A text with a mapping from its offsets to file offsets. */
export type LocatedText = Pick<ExtractedText, "text" | "toFileOffset">;

/** For `text` that appears verbatim in its file at the offset `start`. */
export function createLocatedText(text: string, start: number): LocatedText {
  return { text, toFileOffset: (offset) => start + offset };
}

export function toFileSpan(located: LocatedText, start: number, end: number): Span {
  return { start: located.toFileOffset(start), end: located.toFileOffset(end) };
}
