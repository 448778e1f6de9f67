import type { LintedSkill } from "../linted-skill.js";
import type { Violation } from "../rule.js";
import { type BrokenReference, getReferenceReport } from "./broken-references.js";
import { COPIED_PAGE } from "./suppressions.js";

/** Returns a violation for each broken reference of `kind`. `describe` supplies its message, help and fix. */
export function listReferenceViolations<Kind extends BrokenReference["kind"]>(
  skill: LintedSkill,
  kind: Kind,
  describe: (reference: Extract<BrokenReference, { kind: Kind }>) => Pick<Violation, "message" | "help" | "fix">,
): Violation[] {
  return getReferenceReport(skill)
    .brokenReferences.filter(
      (reference): reference is Extract<BrokenReference, { kind: Kind }> => reference.kind === kind,
    )
    .map((reference) => ({
      file: reference.file,
      span: reference.span,
      target: reference.rawPath,
      isUncertain: reference.isUncertain,
      reason: reference.reason,
      cause: getCause(reference),
      ...describe(reference),
    }));
}

/** Returns the target file, so that different spellings of one path are grouped into one finding. */
function getCause(reference: BrokenReference): string {
  // All the links of a copied page are grouped into one finding.
  if (reference.reason === COPIED_PAGE) return reference.file.path;
  switch (reference.kind) {
    case "missing":
      return reference.expectedPath;
    case "case":
      return reference.actual;
    case "ignored":
      return reference.path;
    case "outside":
      return reference.location;
  }
}
