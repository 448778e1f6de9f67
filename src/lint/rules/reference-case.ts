import { SKILL_FILE } from "../../project/names.js";
import { createSkillWithBody } from "../examples.js";
import type { Edit } from "../finding.js";
import type { BrokenReference } from "../references/broken-references.js";
import { listReferenceViolations } from "../references/violations.js";
import type { Rule } from "../rule.js";
import { CONTAINER_DOCS } from "../sources.js";

export const referenceCase: Rule = {
  id: "reference-case",
  summary: "A reference differs from the file's name in case",
  reason: "The reference works on macOS and Windows, but fails in the container, whose file system is case-sensitive.",
  source: CONTAINER_DOCS,
  severity: "error",
  fixable: true,
  examples: {
    bad: createSkillWithBody("Read GUIDE.md first.", { "guide.md": "Boil the water.\n" }),
    good: createSkillWithBody("Read guide.md first.", { "guide.md": "Boil the water.\n" }),
  },
  check: (skill) =>
    listReferenceViolations(skill, "case", (reference) => {
      // If SKILL.md itself has the wrong case, the fix is to rename the file, not to change the reference.
      const isMiscasedEntry = reference.actual === skill.entryPath && reference.actual !== SKILL_FILE;
      const fix = reference.correctable && !isMiscasedEntry ? createCaseFix(reference) : undefined;
      return {
        message: `${reference.rawPath} is not in the bundle, but ${reference.actual} is`,
        help: `the container is case-sensitive; ${fix ? "`skillkit lint --fix` corrects this" : "match the case of the file name"}`,
        fix,
      };
    }),
};

/**
 * Returns the edits that correct the case of the path's segments.
 * If the link label repeats the path, it is corrected too.
 */
function createCaseFix({
  file,
  span,
  rawPath,
  linkStart,
  actual,
}: Extract<BrokenReference, { kind: "case" }>): Edit[] | undefined {
  const path = rawPath.replace(/\/?(?:[#?].*)?$/, "");
  const actualSegments = actual.split("/");
  const correctedSegments = path.split("/").map((segment, i, { length }) => {
    const name = actualSegments.at(i - length);
    return name?.toLowerCase() === segment.toLowerCase() ? name : segment;
  });
  const text = correctedSegments.join("/");
  if (text === path) return undefined;
  const edit = { start: span.start, end: span.start + path.length, text };
  const prefixLength = path.startsWith("./") ? 2 : 0;
  const labelIndex = file.text.slice(linkStart ?? span.start, span.start).indexOf(path.slice(prefixLength));
  if (linkStart === undefined || labelIndex === -1) return [edit];
  return [
    {
      start: linkStart + labelIndex,
      end: linkStart + labelIndex + path.length - prefixLength,
      text: text.slice(prefixLength),
    },
    edit,
  ];
}
