import { SkillkitError } from "../../../base/error.js";
import { groupBy } from "../../../base/groups.js";
import type { Project } from "../../../project/project.js";
import type { SkillDirectory } from "../../../project/skill-directory.js";
import { type Case, isTriggerCase } from "../../cases/case.js";
import { getConfigSettings, loadSuite, type SelectedCases } from "../../cases/suite.js";
import type { PlanOptions } from "../../options.js";
import { planRuns, type RunRequest } from "../../planning/plan.js";
import type { ContentResolver } from "../../planning/skill-content.js";
import { type Query, sortByHash } from "./queries.js";

/** Every candidate runs on each of the other skills' queries, so they are sampled down to this many. */
const MAX_OTHER_SKILL_QUERIES = 40;

export interface QueryRuns {
  skillQueries: Query[];
  otherSkillQueries: Query[];
  /** The run of each query on the unmodified skill, keyed by query text. */
  runs: Map<string, RunRequest>;
  /** The first query's run, or a run with the project's settings if there are no queries. Proposal requests use its model. */
  defaultRun: RunRequest;
}

/** Plans a query for each trigger case of `skill` and, with `options.together`, for each prompt that should trigger another skill. */
export async function planQueries(
  project: Project,
  skill: SkillDirectory,
  contents: ContentResolver,
  options: PlanOptions,
): Promise<QueryRuns> {
  const suite = loadSuite(project, skill);
  for (const message of suite.warnings) options.onEvent?.({ type: "warning", message });
  const triggerCases = dedupeByPrompt(suite.cases.filter(isTriggerCase));
  const otherSkillCases = (options.together ?? [])
    .filter(({ name }) => name !== skill.name)
    .flatMap((other) =>
      loadSuite(project, other)
        .cases.filter(({ kind, expect }) => kind === "prompt" && expect.triggered)
        .map((testCase) => ({ text: testCase.input, owner: other.name, testCase })),
    )
    // A query that should trigger both skills is assigned to the skill being tuned.
    .filter(({ text }) => !triggerCases.some(({ input, expect }) => input === text && expect.triggered));
  const sampledCases = sortByHash([...new Map(otherSkillCases.map((other) => [other.text, other])).values()]).slice(
    0,
    MAX_OTHER_SKILL_QUERIES,
  );
  const negativeCases = sampledCases
    .filter(({ text }) => !triggerCases.some(({ input }) => input === text))
    .map(({ owner, testCase }) => toNegativeCase(owner, testCase));

  const defaultCase: Case = {
    name: "",
    declaredName: "",
    tags: [],
    kind: "prompt",
    input: "",
    fixtures: [],
    expect: {},
    settings: getConfigSettings(project),
  };
  const selection: SelectedCases = { suite, cases: [...triggerCases, ...negativeCases, defaultCase] };
  const { runs } = await planRuns(project, [selection], contents, { ...options, repeat: 1 });
  const owners = new Map(sampledCases.map(({ text, owner }) => [text, owner]));
  const runsByText = new Map(
    runs.map((run) => {
      // Stop the run as soon as the skill that owns the query triggers, to avoid paying for the rest of the task.
      const owner = negativeCases.includes(run.case) ? owners.get(run.case.input) : undefined;
      return [run.case.input, owner ? { ...run, stopsOn: [...run.stopsOn, owner] } : run];
    }),
  );
  const toQuery = ({ input, expect }: Case): Query => ({ text: input, shouldTrigger: expect.triggered === true });
  const [defaultRun] = runs;
  if (!defaultRun) throw new Error("the plan has no run");
  runsByText.delete("");
  return {
    skillQueries: triggerCases.map(toQuery),
    otherSkillQueries: negativeCases.map(toQuery),
    runs: runsByText,
    defaultRun,
  };
}

/** Keeps one case per prompt, because a duplicate could be in both the training and the held-out set. Throws if duplicates disagree on `triggered`. */
function dedupeByPrompt(cases: Case[]): Case[] {
  return [...groupBy(cases, ({ input }) => input).values()].map(([first, ...duplicates]) => {
    const conflictingCase = duplicates.find(({ expect }) => expect.triggered !== first.expect.triggered);
    if (!conflictingCase) return first;
    const message = `the cases "${first.name}" and "${conflictingCase.name}" have the same prompt but different values for \`triggered\``;
    throw new SkillkitError("cases-invalid", message, { help: "remove one, or make their prompts differ" });
  });
}

function toNegativeCase(owner: string, testCase: Case): Case {
  return {
    ...testCase,
    name: `${owner} ${testCase.name}`,
    turns: undefined,
    ungraded: undefined,
    expect: { triggered: false },
  };
}
