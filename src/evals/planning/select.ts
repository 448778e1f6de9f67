import { SkillkitError } from "../../base/error.js";
import { formatCount, formatList } from "../../base/format.js";
import { resolveUserPath } from "../../base/paths.js";
import { suggestAlternatives } from "../../base/suggest.js";
import { matchesWildcard } from "../../base/wildcard.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { type Case, isTriggerCase } from "../cases/case.js";
import { FixtureResolver } from "../cases/fixtures.js";
import { getConfigSettings, loadSuite, type SelectedCases } from "../cases/suite.js";
import type { SelectionOptions } from "../options.js";
import { selectFailedCases } from "./failed-cases.js";

/** Loads the suites of `skills` and returns the cases that `options` select. Throws `no-cases` if there are none. */
export function selectCases(
  project: Project,
  skills: readonly SkillDirectory[],
  options: SelectionOptions,
): SelectedCases[] {
  if (options.prompt) return [selectPrompt(project, skills, options.prompt, options)];

  const suites = skills.map((skill) => loadSuite(project, skill));
  const warn = (message: string) => options.onEvent?.({ type: "warning", message });
  for (const { warnings } of suites) warnings.forEach(warn);
  const emptySuites = suites.filter(({ cases }) => cases.length === 0).map(({ skill }) => skill.name);
  if (emptySuites.length === suites.length)
    throw createNoCasesError(`${formatSubject(emptySuites)} no cases`, "write them in the skill's evals/cases.yaml");
  if (emptySuites.length > 0) warn(`${formatSubject(emptySuites)} no cases`);

  const allCases = suites.flatMap(({ cases }) => cases);
  // Under `changed`, `skills` are only the changed ones. Names and tags were validated earlier, against all skills.
  if (!options.changed) assertKnownNamesAndTags(allCases, options);
  const matchingCases = allCases.filter((testCase) => matchesNameAndTag(testCase, options));
  if (matchingCases.length === 0) throw createNoCasesError("no case matches both --case and --tag");
  const selectedCases = new Set(filterByShard(filterByKind(matchingCases, options), options));
  const selections = suites
    .map((suite) => ({ suite, cases: suite.cases.filter((testCase) => selectedCases.has(testCase)) }))
    .filter(({ cases }) => cases.length > 0);
  return options.failed ? selectFailedCases(project, selections, options) : selections;
}

export function createNoCasesError(message: string, help?: string): SkillkitError {
  return new SkillkitError("no-cases", message, { help });
}

/** Throws if a `--case` pattern or a `--tag` matches none of `cases`, so that a typo is not reported as a success. */
export function assertKnownNamesAndTags(cases: Case[], { cases: patterns = [], tags = [] }: SelectionOptions): void {
  const unmatched = patterns.find((pattern) => !cases.some((testCase) => matchesName(pattern, testCase)));
  if (unmatched !== undefined) {
    const names = cases.map(({ name }) => name);
    throw createNoCasesError(`no case is named "${unmatched}"`, suggestAlternatives(unmatched, names));
  }
  const knownTags = [...new Set(cases.flatMap((testCase) => testCase.tags))];
  const unknownTag = tags.find((tag) => !knownTags.includes(tag));
  if (unknownTag !== undefined) {
    throw createNoCasesError(
      `no case has the tag "${unknownTag}"`,
      suggestAlternatives(unknownTag, knownTags) ?? "no case has any tags; add them under a case's `tags` key",
    );
  }
}

function matchesNameAndTag(testCase: Case, { cases: patterns = [], tags = [] }: SelectionOptions): boolean {
  const hasName = patterns.length === 0 || patterns.some((pattern) => matchesName(pattern, testCase));
  return hasName && (tags.length === 0 || tags.some((tag) => testCase.tags.includes(tag)));
}

function matchesName(pattern: string, { name, declaredName }: Case): boolean {
  return matchesWildcard(pattern, name) || pattern === declaredName;
}

/** The options that select one kind of case, each with the message and help for an empty selection. */
const KIND_FILTERS = {
  scriptsOnly: {
    accepts: ({ kind }: Case) => kind === "script",
    emptyError: ["there is no script case", "a script case has `run` in place of `prompt`"],
  },
  triggers: {
    accepts: isTriggerCase,
    emptyError: [
      "there is no trigger case",
      "a trigger case is a prompt whose only check is `triggered`, or an entry of evals/triggers.json",
    ],
  },
  // Trigger cases are excluded: only the description decides whether a skill triggers, and `--ablate` never removes it.
  ablate: {
    accepts: (testCase: Case) => !isTriggerCase(testCase),
    emptyError: ["no case can detect a removed section", "--ablate needs a case that checks more than `triggered`"],
  },
} as const;

/** Whether `options` select `testCase`, ignoring `shard`. */
export function isSelected(testCase: Case, options: SelectionOptions): boolean {
  const kinds = Object.entries(KIND_FILTERS).filter(([option]) => options[option as keyof typeof KIND_FILTERS]);
  return matchesNameAndTag(testCase, options) && kinds.every(([, { accepts }]) => accepts(testCase));
}

function filterByKind(cases: Case[], options: SelectionOptions): Case[] {
  let filtered = cases;
  for (const [option, { accepts, emptyError }] of Object.entries(KIND_FILTERS)) {
    if (!options[option as keyof typeof KIND_FILTERS]) continue;
    filtered = filtered.filter(accepts);
    const [message, help] = emptyError;
    if (filtered.length === 0) throw createNoCasesError(message, help);
  }
  return filtered;
}

/** Assigns cases round-robin, prompts first, to balance the shards. A case's trials and baseline stay in one shard. */
function filterByShard(cases: Case[], { shard }: SelectionOptions): Case[] {
  if (!shard) return cases;
  const shardCases = ["prompt", "script"]
    .flatMap((caseKind) => cases.filter(({ kind }) => kind === caseKind))
    .filter((_, index) => index % shard.count === shard.index - 1);
  if (shardCases.length > 0) return shardCases;
  throw createNoCasesError(
    `shard ${shard.index}/${shard.count} of ${formatCount(cases.length, "case")} is empty`,
    "use fewer shards",
  );
}

function selectPrompt(
  project: Project,
  skills: readonly SkillDirectory[],
  { text, files = [] }: NonNullable<SelectionOptions["prompt"]>,
  { together }: SelectionOptions,
): SelectedCases {
  const [skill] = skills;
  if (!skill || (skills.length > 1 && !together)) {
    throw new SkillkitError("usage", `--prompt needs exactly one skill, received ${skills.length}`, {
      help: "name the skill, or pass --together to see which of them triggers",
    });
  }
  if (text.trim() === "") throw new SkillkitError("usage", "the value of --prompt is empty");
  const fixtures = new FixtureResolver(project.cwd).resolve(
    project.cwd,
    files.map((file) => resolveUserPath(file, project.cwd)),
    (_, message, help) => new SkillkitError("usage", `--file ${message}`, { help }),
  );
  // `--prompt` runs once unless `--repeat` is passed, so the config's `repeat` and `passRate` are dropped.
  const { repeat: _, passRate: __, ...settings } = getConfigSettings(project);
  const promptCase: Case = {
    name: "prompt",
    declaredName: "prompt",
    tags: [],
    kind: "prompt",
    input: text,
    fixtures,
    expect: { triggered: true },
    settings,
  };
  return { suite: { skill, cases: [], warnings: [] }, cases: [promptCase] };
}

function formatSubject(names: string[]): string {
  return `${formatList(names)} ${names.length === 1 ? "has" : "have"}`;
}
