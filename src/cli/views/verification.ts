import { formatCount, formatList } from "../../base/format.js";
import { groupBy } from "../../base/groups.js";
import type { CaseVerdict, SkillVerification } from "../../release/gate/verification.js";
import type { Terminal } from "../terminal.js";

/** Prints one line per skill that has cases, and one line for all skills without cases. */
export function printVerifications(terminal: Terminal, verifications: readonly SkillVerification[]): void {
  const skillsWithoutCases: string[] = [];
  for (const { skill, affectedBy, cases, loadError } of verifications) {
    if (cases.length === 0 && loadError === undefined) {
      skillsWithoutCases.push(skill);
      continue;
    }
    const subject = affectedBy ? `${skill} with ${formatList(affectedBy)}` : skill;
    const details = loadError === undefined ? describeCases(cases) : `its cases cannot be loaded: ${loadError}`;
    const isVerified = cases.some(({ status }) => status === "passed") && !cases.some(hasError);
    terminal.printStep(
      isVerified ? "Verified" : "Unverified",
      `${subject}  (${details})`,
      isVerified ? "green" : "yellow",
    );
    for (const { name, reason } of cases.filter(hasError).slice(0, 1)) terminal.printStep("", `"${name}": ${reason}`);
  }
  if (skillsWithoutCases.length > 0)
    terminal.printStep("Unverified", `${formatList(skillsWithoutCases)}  (no cases)`, "yellow");
}

/** Returns text such as `3 script cases passed; 2 prompt cases not run`. */
function describeCases(cases: readonly CaseVerdict[]): string {
  const describeStatus = (verdict: CaseVerdict) =>
    verdict.status === "passed" ? "passed" : hasError(verdict) ? "gave no result" : "not run";
  const sortedCases = cases.toSorted((a, b) => Number(a.kind === "prompt") - Number(b.kind === "prompt"));
  return [...groupBy(sortedCases, (verdict) => `${verdict.kind} ${describeStatus(verdict)}`).values()]
    .map((group) => `${formatCount(group.length, `${group[0].kind} case`)} ${describeStatus(group[0])}`)
    .join("; ");
}

function hasError({ status, reason }: CaseVerdict): boolean {
  return status === "unverified" && reason !== undefined;
}
