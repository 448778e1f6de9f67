import type { SourceFile } from "../skill/source-file.js";
import { findSpanBefore, getMatchSpan, type Span } from "../syntax/lines.js";

/** A comment such as `<!-- skillkit-disable-next-line reference-missing -- it is made at run time -->`. */
export interface Directive extends Span {
  name: string;
  ids: string[];
  /** The span in which the rules are disabled; undefined if `name` is not a valid directive. */
  coveredSpan: Span | undefined;
}

export const DIRECTIVES = ["skillkit-disable-line", "skillkit-disable-next-line", "skillkit-disable-file"];

const COMMENT = /(?<=(?:<!--|#|\/\/|\/\*|--|;)[ \t]{0,8})(skillkit-(?:disable|ignore)[\w-]*)(.{0,300})/g;

const directivesByFile = new WeakMap<SourceFile, Directive[]>();

export function getDirectives(file: SourceFile): Directive[] {
  const directives = directivesByFile.get(file) ?? (file.text.includes("skillkit-") ? findDirectives(file) : []);
  directivesByFile.set(file, directives);
  return directives;
}

/** Returns a predicate for whether a comment disables `ruleId` at an offset of `file`. */
export function createDisableMatcher(file: SourceFile, ruleId: string): (offset: number) => boolean {
  const spans = getDirectives(file).flatMap(({ coveredSpan, ids }) =>
    coveredSpan && ids.includes(ruleId) ? coveredSpan : [],
  );
  // Extend each span to the furthest end so far, so that only the last span that starts before an offset is checked.
  let end = 0;
  const extendedSpans = spans
    .sort((a, b) => a.start - b.start)
    .map((span) => {
      end = Math.max(end, span.end);
      return { start: span.start, end };
    });
  return (offset) => offset <= (findSpanBefore(extendedSpans, offset)?.end ?? -1);
}

function findDirectives(file: SourceFile): Directive[] {
  return Array.from(file.text.matchAll(COMMENT))
    .filter(({ index }) => file.kind !== "markdown" || !file.markdown.findCodeSpanAt(index))
    .map((match) => {
      const [, name = "", rest = ""] = match;
      const idList = rest.split(/--|\*\//)[0] ?? "";
      const { start } = getMatchSpan(match);
      const end = start + name.length + idList.trimEnd().length;
      return {
        start,
        end,
        name,
        ids: idList.match(/[^\s,:]+/g) ?? [],
        coveredSpan: getCoveredSpan(file, name, start),
      };
    });
}

function getCoveredSpan(file: SourceFile, name: string, offset: number): Span | undefined {
  if (name === "skillkit-disable-file") return { start: 0, end: file.text.length };
  if (name === "skillkit-disable-line") return file.lines.getLineSpanAt(offset);
  if (name !== "skillkit-disable-next-line") return undefined;
  const { line } = file.lines.getPosition(offset);
  // Formatters put a blank line after an HTML comment.
  const lineBelow = file.lines.getLineSpan(line + 1);
  const next = lineBelow.start === lineBelow.end ? file.lines.getLineSpan(line + 2) : lineBelow;
  // A comment inside a fence would be part of the code, so a comment above a fence covers the whole block.
  const fence = file.kind === "markdown" ? file.markdown.findFenceAt(next.start) : undefined;
  return fence?.start === next.start ? fence : next;
}
