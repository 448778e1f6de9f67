import { SkillkitError } from "../../base/error.js";
import { compareText } from "../../base/paths.js";
import { MAX_SKILLS_PER_REQUEST } from "../../platform/api-limits.js";
import type { Project } from "../../project/project.js";
import { type Case, isJudged, isRecorded, isTriggerCase, listExpectations, type Turn } from "../cases/case.js";
import type { SelectedCases } from "../cases/suite.js";
import { type Expectations, listChecks } from "../grading/checks/catalog.js";
import type { PlanOptions } from "../options.js";
import type { RunIdentity } from "../results/result.js";
import { resolveBaselines } from "./baselines.js";
import { createNoCasesError } from "./select.js";
import { listSetups, type Setup } from "./setup.js";
import type { ContentResolver, SkillContent } from "./skill-content.js";

/** One trial of one case, on one version, in one setup. */
export interface RunRequest {
  identity: RunIdentity;
  case: Case;
  /** The version under test. Undefined for the baseline of `--against none`. */
  content: SkillContent | undefined;
  /** The case's checks that apply to this run. */
  expect: Expectations;
  turns?: Turn[];
  setup: Setup;
  /** Sorted by name, because their order is part of the prompt cache's key. */
  mounted: SkillContent[];
  /** Selects the runner. `stored` replays a recording or an earlier test run. */
  source: "sandbox" | "target" | "stored";
  /** `asked` sends undecided `judge` statements to a model. `skip` skips them, under `scriptsOnly`. `none` has none to send. */
  judge: "run" | "skip" | "not-needed";
  /** Whether the run or its judge sends a request to a model. */
  needsModel: boolean;
  /** The names of the skills that the `triggered` check is about. */
  subjects: string[];
  /** The run stops as soon as one of these skills triggers, because no later step can change its result. */
  stopsOn: string[];
}

export interface Plan {
  /** Ordered by trial within each case, so that after an interruption every version and setup has about as many trials. */
  runs: RunRequest[];
  tested: (SelectedCases & { content: SkillContent; baseline?: SkillContent })[];
}

type Side = { baseline: boolean; content: SkillContent | undefined };

export async function planRuns(
  project: Project,
  selections: SelectedCases[],
  contents: ContentResolver,
  options: PlanOptions,
): Promise<Plan> {
  const { env, version = env, against } = options;
  const warn = (message: string) => options.onEvent?.({ type: "warning", message });
  const names = selections.map(({ suite }) => suite.skill.name);
  const unpinnedSkills = findUnpinnedSkills(names, env, contents);
  const testable = selections.map(({ suite }) => suite.skill).filter(({ name }) => !unpinnedSkills.has(name));
  const baselines = await resolveBaselines(project, contents, testable, { against, warn });
  const together = (options.together ?? [])
    .map(({ name }) => name)
    .filter((name) => !env || contents.isPinned(name, env));

  const plan: Plan = { runs: [], tested: [] };
  for (const selection of selections) {
    const { name } = selection.suite.skill;
    if (unpinnedSkills.has(name)) {
      warn(`${name} has no pin in ${env}, so it is not tested`);
      continue;
    }
    const content = await contents.resolve(name, version);
    const sides: Side[] = [{ baseline: false, content }];
    if (baselines.has(name)) sides.push({ baseline: true, content: baselines.get(name) });

    plan.tested.push({ ...selection, content, baseline: sides[1]?.content });
    for (const testCase of selection.cases) {
      const entries = [
        ...(testCase.kind === "prompt" ? [...together, ...(options.builtIn ?? [])] : []),
        ...(testCase.settings.skills ?? []),
      ];
      const companions = await Promise.all(entries.map((entry) => contents.resolveCompanion(entry, env)));
      const subjects = options.prompt && together.length > 0 ? together : [name];
      // `--prompt` shows the complete answer, so it never stops at the trigger.
      const stopsOn = isTriggerCase(testCase) && !options.prompt ? subjects : [];
      for (const run of expandCase(name, testCase, sides, companions, options))
        plan.runs.push({ ...run, subjects, stopsOn });
    }
  }
  if (against === "none" && !plan.runs.some(({ identity }) => identity.baseline)) {
    throw createNoCasesError(
      "no case can run without its skill",
      "--against none needs a prompt case with a check of its output, such as text, files or judge",
    );
  }
  return plan;
}

/** Plans one run of `testCase` on `content`, with the suite's settings and without its judge. */
export function planDefaultRun(testCase: Case, content: SkillContent, companions: SkillContent[]): RunRequest {
  const [run] = expandCase(content.name, testCase, [{ baseline: false, content }], companions, { scriptsOnly: true });
  if (!run) throw new Error(`no run was planned for ${content.name} ${testCase.name}`);
  return { ...run, subjects: [content.name], stopsOn: [] };
}

function* expandCase(
  skill: string,
  testCase: Case,
  sides: Side[],
  companions: SkillContent[],
  options: PlanOptions,
): Generator<Omit<RunRequest, "subjects" | "stopsOn">> {
  const isPrompt = testCase.kind === "prompt";
  const route = chooseRoute(testCase, options);
  const repeat = options.repeat ?? (isPrompt ? testCase.settings.repeat : undefined) ?? 1;
  const setups = listSetups(testCase, options);
  for (let trial = 1; trial <= repeat; trial += 1) {
    for (const setup of setups) {
      for (const { baseline, content } of sides) {
        const checks = content ? { expect: testCase.expect, turns: testCase.turns } : getChecksWithoutSkill(testCase);
        if (!checks) continue;
        const identity: RunIdentity = {
          skill,
          case: testCase.name,
          kind: testCase.kind,
          input: testCase.input,
          version: content?.label ?? "none",
          digest: content?.digest ?? null,
          baseline,
          setup: setup.label,
          model: isPrompt ? setup.model : null,
          toolVersion: isPrompt ? setup.toolVersion : null,
          trial,
        };
        yield {
          identity,
          case: testCase,
          content,
          ...checks,
          setup,
          ...route,
          mounted: listMountedSkills(skill, content, companions),
        };
      }
    }
  }
}

function chooseRoute(
  testCase: Case,
  { recordings, scriptsOn, scriptsOnly }: PlanOptions,
): Pick<RunRequest, "source" | "judge" | "needsModel"> {
  if (recordings === "replay" && isRecorded(testCase))
    return { source: "stored", judge: "not-needed", needsModel: false };
  const source = testCase.kind === "prompt" || scriptsOn === "target" ? "target" : "sandbox";
  // `scriptsOnly` must cost nothing, because `watch` runs it on every save.
  const judge = !isJudged(testCase) ? "not-needed" : scriptsOnly ? "skip" : "run";
  return { source, judge, needsModel: source === "target" || judge === "run" };
}

/** Returns the checks of `testCase` that apply when the skill is not mounted, or undefined if there are none. */
function getChecksWithoutSkill(testCase: Case): Pick<RunRequest, "expect" | "turns"> | undefined {
  const filterChecks = (expect: Expectations): Expectations =>
    Object.fromEntries(
      listChecks(expect).flatMap(({ kind, check, expected }) => (check.needsSkill ? [] : [[kind, expected]])),
    );
  const checks = {
    expect: filterChecks(testCase.expect),
    turns: testCase.turns?.map((turn) => ({ ...turn, expect: filterChecks(turn.expect) })),
  };
  return testCase.kind === "prompt" && listExpectations(checks).some((expect) => listChecks(expect).length > 0)
    ? checks
    : undefined;
}

/** Returns the checksum of the skill under test, if it is known. */
export function getTestedChecksum({ mounted, identity }: RunRequest): string | undefined {
  return mounted.find(({ name }) => name === identity.skill)?.checksum;
}

function listMountedSkills(
  skill: string,
  content: SkillContent | undefined,
  companions: SkillContent[],
): SkillContent[] {
  const byName = new Map(companions.map((companion) => [companion.name, companion]));
  if (content) byName.set(skill, content);
  else byName.delete(skill);
  if (byName.size > MAX_SKILLS_PER_REQUEST) {
    throw new SkillkitError(
      "usage",
      `a request can mount at most ${MAX_SKILLS_PER_REQUEST} skills, received ${byName.size}`,
      {
        help: "name the skills that compete for the same prompts",
      },
    );
  }
  return [...byName.values()].sort((a, b) => compareText(a.name, b.name));
}

/**
 * Returns the `names` that the environment `ref` does not pin, which are skipped. If it pins none of them, returns an empty
 * set, so that resolving `ref` later throws an error.
 */
function findUnpinnedSkills(names: string[], ref: string | undefined, contents: ContentResolver): Set<string> {
  const unpinnedNames = ref === undefined ? [] : names.filter((name) => !contents.isPinned(name, ref));
  return new Set(unpinnedNames.length < names.length ? unpinnedNames : []);
}
