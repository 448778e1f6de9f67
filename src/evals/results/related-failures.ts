// Finds failures that affect a release although they were recorded in a different configuration.

import { groupBy } from "../../base/groups.js";
import type { CaseResult } from "../../lockfile/schema.js";
import { getTimestamp } from "../../lockfile/test-outcomes.js";
import type { Project } from "../../project/project.js";
import type { BundleOutcomes, TestOutcomeStore } from "../../release/gate/outcome-store.js";
import type { CaseVerdict } from "../../release/gate/verification.js";
import { SetDefinition } from "../../release/sets.js";
import type { Suite } from "../cases/suite.js";
import type { RunRequest } from "../planning/plan.js";
import { getContentKey, getTestedHashes, hasDefaultModels, isDefaultConfiguration } from "./configuration.js";
import { listCaseResults } from "./lookup.js";
import type { PlannedEnvironment } from "./planned-environment.js";

/**
 * Finds a failure of the run's case that `skillkit test` without flags would reproduce. Its configuration can differ from
 * the run's, because `skillkit test` mounts the companions' directories, whereas the gate mounts their pinned versions.
 */
export async function findCurrentFailure(
  store: TestOutcomeStore,
  environment: PlannedEnvironment,
  { content, identity, case: testCase }: RunRequest,
): Promise<CaseResult | undefined> {
  const results = content ? listCaseResults(store.find(getTestedHashes(identity.skill, content)), testCase) : [];
  for (const result of results) {
    if (result.status !== "failed" || !isDefaultConfiguration(result, testCase)) continue;
    if (await environment.isCurrent(result.mounted)) return result;
  }
  return undefined;
}

/**
 * Finds the `test --set` failures that block a release, keyed by each skill whose pin moves. A failure counts for a skill if
 * it mounted the content that the release would pin, and none of the mounted skills has changed since.
 */
export async function findSetFailures(
  project: Project,
  store: TestOutcomeStore,
  environment: PlannedEnvironment,
  findSuite: (skill: string) => Suite | undefined,
): Promise<Map<string, CaseVerdict>> {
  const verdicts = new Map<string, CaseVerdict>();
  for (const set of SetDefinition.loadAll(project)) {
    const members = set.listSelectedDirectories().map(({ name }) => name);
    const movingMembers = members.filter((member) => environment.isMoving(member));
    for (const owner of movingMembers.length > 0 ? members : []) {
      for (const { result, mounted } of await listSetFailures(store, environment, owner, findSuite(owner))) {
        if (result.set !== set.name || !(await environment.isCurrent(mounted))) continue;
        const command = `skillkit test ${owner} --set ${set.name} --together`;
        const reason = `it is a case of ${owner} with the set ${set.name} mounted; rerun it with \`${command}\``;
        for (const member of movingMembers) {
          const content = environment.getContent(member);
          if (content && mounted[member] === getContentKey(content))
            verdicts.set(member, { name: result.case, kind: "prompt", status: "failed", failedAt: result.at, reason });
        }
      }
    }
  }
  return verdicts;
}

/** Returns the `test --set` failures of the cases of the skill `owner`. Each `mounted` lists all skills of that run, including `owner`. */
async function listSetFailures(
  store: TestOutcomeStore,
  environment: PlannedEnvironment,
  owner: string,
  suite: Suite | undefined,
): Promise<{ result: CaseResult; mounted: Record<string, string> }[]> {
  const contents = suite?.cases.length ? await environment.listCurrentContents(owner) : [];
  return contents.flatMap((content) => {
    const outcomes = store.find(getTestedHashes(owner, content));
    return (suite?.cases ?? []).flatMap((testCase) =>
      listCaseResults(outcomes, testCase)
        .filter(
          (result) => result.status === "failed" && result.set !== undefined && hasDefaultModels(result, testCase),
        )
        .map((result) => ({ result, mounted: { ...result.mounted, [owner]: getContentKey(content) } })),
    );
  });
}

/**
 * Returns the failures that were recorded for another configuration, or for an earlier definition of a case. Only the newest
 * result of each case name counts, and only if `verdicts` has no pass or failure for that name.
 */
export function listOtherFailures({ results }: BundleOutcomes, verdicts: readonly CaseVerdict[]): CaseVerdict[] {
  const decidedNames = new Set(verdicts.flatMap(({ name, status }) => (status === "unverified" ? [] : name)));
  const newestFirst = [...results.values()].flat().sort((a, b) => getTimestamp(b) - getTimestamp(a));
  return Array.from(groupBy(newestFirst, (result) => result.case).values(), ([newest]) => newest)
    .filter((result) => result.status === "failed" && !decidedNames.has(result.case))
    .map(({ case: name, model, at }) => ({ name, kind: model ? "prompt" : "script", status: "failed", failedAt: at }));
}
