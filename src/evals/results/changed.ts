import type { SkillDirectory } from "../../project/skill-directory.js";
import { Drafts } from "../../release/drafts.js";
import { TestOutcomeStore } from "../../release/gate/outcome-store.js";
import type { Session } from "../../targets/session.js";
import { loadSuite } from "../cases/suite.js";
import type { CaseFilterOptions, PlanOptions } from "../options.js";
import { planRuns } from "../planning/plan.js";
import { assertKnownNamesAndTags, isSelected } from "../planning/select.js";
import { ContentResolver } from "../planning/skill-content.js";
import { findLatestResult } from "./lookup.js";

/** Returns the `skills` that have a selected case with no pass for their current bundle, in the configuration given by `options`. */
export async function findSkillsWithoutPass(
  session: Session,
  skills: readonly SkillDirectory[],
  options: CaseFilterOptions & PlanOptions,
): Promise<SkillDirectory[]> {
  const { project } = session;
  const store = new TestOutcomeStore(session, { lenient: true });
  const contents = new ContentResolver(session, new Drafts(session), [...(options.together ?? []), ...skills]);
  const suites = skills.map((skill) => loadSuite(project, skill));
  assertKnownNamesAndTags(
    suites.flatMap(({ cases }) => cases),
    options,
  );
  const planOptions = { ...options, against: undefined, repeat: 1 };
  const skillsToRun: SkillDirectory[] = [];
  for (const suite of suites) {
    const cases = suite.cases.filter((testCase) => isSelected(testCase, options));
    if (cases.length === 0 || (options.env !== undefined && !contents.isPinned(suite.skill.name, options.env)))
      continue;
    const { runs } = await planRuns(project, [{ suite, cases }], contents, planOptions);
    if (runs.some((run) => findLatestResult(store, suite, run)?.status !== "passed")) skillsToRun.push(suite.skill);
  }
  return skillsToRun;
}
