import type { Span } from "../syntax/lines.js";

/** The span is the line of the first marker. */
export interface MergeConflict extends Span {
  lastMarkerOffset: number;
  /** True if all three markers are present, false for a leftover marker. */
  isComplete: boolean;
}

const MARKER = /^(?:<{7}|>{7})(?: (.*))?$|^={7}$/gm;
/** Some tools' edit formats reuse git's markers with these labels. Such markers are not conflicts. */
const EDIT_LABEL = /^(?:SEARCH|REPLACE|ORIGINAL|UPDATED)\b/;
/** A label that git writes after a closing marker: a ref name, or a commit hash and its subject. */
const GIT_LABEL = /^(?:\S+|[\da-f]{7,40} \(.*\))$/;

/** Finds git conflict markers in `text`. */
export function findConflicts(text: string): MergeConflict[] {
  if (!text.includes("<<<<<<<") && !text.includes(">>>>>>>")) return [];
  const conflicts: MergeConflict[] = [];
  let current: { conflict: MergeConflict; hasSeparator: boolean } | undefined;
  for (const { 0: line, 1: label = "", index: start } of text.matchAll(MARKER)) {
    const conflict = { start, end: start + line.length, lastMarkerOffset: start, isComplete: false };
    if (EDIT_LABEL.test(label)) current = undefined;
    else if (line.startsWith("<")) {
      conflicts.push(conflict);
      current = { conflict, hasSeparator: false };
    } else if (line.startsWith("=")) {
      if (current) current.hasSeparator = true;
    } else if (current) {
      Object.assign(current.conflict, { lastMarkerOffset: start, isComplete: current.hasSeparator });
      current = undefined;
    } else if (GIT_LABEL.test(label)) conflicts.push(conflict);
  }
  return conflicts;
}
