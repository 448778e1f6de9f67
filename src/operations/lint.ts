import { existsSync } from "node:fs";
import { join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { toDisplayPath } from "../base/paths.js";
import { BaselineRecorder } from "../lint/baseline/baseline.js";
import { getBaselineFile, readBaseline, writeBaseline } from "../lint/baseline/file.js";
import { isError } from "../lint/finding.js";
import { type LinterOptions, lintDirectories, loadProjectBaseline } from "../lint/lint.js";
import type { Surface } from "../platform/surfaces.js";
import { CONFIG_FILE } from "../project/names.js";
import type { Project } from "../project/project.js";
import { readSkillDirectory, type SkillDirectory } from "../project/skill-directory.js";
import { findUndiscoveredSkills } from "../project/undiscovered-skills.js";
import { createCaseChecker } from "./case-check.js";
import type { CallerContext, DryRunOption, SkillsOption } from "./context.js";
import { countFindings, createLinterOptions, type FindingReport, reportFinding } from "./findings.js";
import { type OperationContext, runOperation } from "./operation-context.js";
import type { Result } from "./result.js";

export interface LintOptions extends SkillsOption, DryRunOption {
  /** Default: every surface that a skill ships to. */
  surface?: Surface;
  /** Apply the safe automatic fixes. */
  fix?: boolean;
  /** Fail on warnings too. */
  strict?: boolean;
  /** Fail on more warnings than this. */
  maxWarnings?: number;
  /** Return only errors. `summary` still counts the other findings, and they can still fail the run. */
  quiet?: boolean;
  /** Record the current findings, so that only new ones are reported. */
  writeBaseline?: boolean;
  /** Called as each file is fixed. */
  onFix?(fixedFile: FixedFile): void;
}

export interface FixedFile {
  file: string;
  /** The rule of each fix. */
  rules: string[];
  diff: string;
}

export type LintResult = Result<{
  summary: { skills: number; errors: number; warnings: number; notes: number };
  /** The findings that remain in the files on disk. */
  findings: FindingReport[];
  /** Set if the project has a baseline. `recorded` counts the locations that the baseline hid, and `mended` counts the baseline's locations that no longer have a finding. */
  baseline?: { file: string; written: boolean; recorded: number; mended: number };
  /** The SKILL.md files outside `skills/`, which were not linted. */
  passedOver?: string[];
  /** `dryRun` and `fixes` are set only with `fix`. */
  dryRun?: boolean;
  fixes?: FixedFile[];
}>;

export function lintSkills(context: CallerContext, options: LintOptions): Promise<LintResult> {
  return runOperation(context, async (operation) => {
    validateOptions(options);
    const { project, cwd } = operation;
    const selectors = options.skills ?? [];
    const selectedSkills = operation.selectSkills(selectors);
    const recorder = options.writeBaseline ? createBaselineRecorder(project, selectors) : undefined;
    const baseline = recorder ?? loadProjectBaseline(project);
    const linterOptions = { ...createLinterOptions(project, selectors, selectedSkills), surface: options.surface };
    const skills = options.fix ? await applyFixes(operation, selectedSkills, linterOptions, options) : selectedSkills;
    const checkCases = await createCaseChecker(project, skills);
    const findings = lintDirectories(project, skills, { ...linterOptions, baseline: baseline ?? false, checkCases });
    if (recorder) writeBaseline(project, recorder.skills);

    const counts = countFindings(findings);
    // A finding that remains after `--fix` is in a file that must not be rewritten, so it is not fixable.
    const overridesAfterFix = options.fix && !options.dryRun && { fixable: false };
    const visibleFindings = options.quiet ? findings.filter(isError) : findings;
    const file = toDisplayPath(getBaselineFile(project).file, cwd);
    return {
      summary: { skills: skills.length, ...counts },
      findings: visibleFindings.map((finding) => ({ ...reportFinding(finding, cwd), ...overridesAfterFix })),
      baseline: baseline && { file, written: recorder !== undefined, ...baseline.counts },
      passedOver: selectors.length === 0 ? reportUnlintedSkills(operation, skills, options) : undefined,
      error: createLintError(counts, options),
    };
  });
}

function validateOptions({ dryRun, fix, writeBaseline, maxWarnings = 0 }: LintOptions): void {
  const createUsageError = (message: string, help: string) => new SkillkitError("usage", message, { help });
  if (dryRun && writeBaseline)
    throw createUsageError("--dry-run cannot be combined with --write-baseline", "pass only one of them");
  if (dryRun && !fix) throw createUsageError("--dry-run requires --fix", "without --fix, lint changes nothing");
  if (!Number.isInteger(maxWarnings) || maxWarnings < 0) {
    throw createUsageError(
      `--max-warnings must be an integer >= 0, received ${maxWarnings}`,
      "pass a number such as 10",
    );
  }
}

/** Creates a recorder that starts with the existing baseline, so that skills that are not linted keep their entries. Entries of deleted directories are dropped. */
function createBaselineRecorder(project: Project, selectors: readonly string[]): BaselineRecorder {
  const existingEntries = readBaseline(project, { dropConflict: selectors.length === 0 }) ?? [];
  const exists = (dir: string) =>
    [dir, dir.normalize("NFD")].some((candidate) => existsSync(join(project.root, candidate)));
  return new BaselineRecorder(new Map([...existingEntries].filter(([dir]) => exists(dir))));
}

function createLintError({ errors, warnings }: ReturnType<typeof countFindings>, { strict, maxWarnings }: LintOptions) {
  const warningLimit = strict ? 0 : (maxWarnings ?? Number.POSITIVE_INFINITY);
  if (errors === 0 && warnings <= warningLimit) return undefined;
  const limitSuffix = !strict && warnings > warningLimit ? `, over the ${warningLimit} that --max-warnings allows` : "";
  return new SkillkitError(
    "lint-failed",
    `found ${formatCount(errors, "error")} and ${formatCount(warnings, "warning")}${limitSuffix}`,
  );
}

function reportUnlintedSkills(
  operation: OperationContext,
  skills: SkillDirectory[],
  { quiet }: LintOptions,
): string[] | undefined {
  const files = findUndiscoveredSkills(operation.project, skills).map((file) => toDisplayPath(file, operation.cwd));
  if (files.length === 0) return undefined;
  const subject =
    files.length === 1 ? `${files[0]} is` : `${files[0]} and ${formatCount(files.length - 1, "more skill")} are`;
  const help = `"skills" in ${CONFIG_FILE} selects the skill directories`;
  if (!quiet) operation.note(`note: ${subject} outside skills/, and so not linted or published; ${help}`);
  return files;
}

/** Returns `skills` as read from disk after the fixes. */
async function applyFixes(
  operation: OperationContext,
  skills: SkillDirectory[],
  linterOptions: LinterOptions,
  options: LintOptions,
) {
  const { dryRun = false } = options;
  const { formatFixDiff, planFixes, writeFileFix } = await import("../lint/fix.js");
  const fixes: FixedFile[] = [];
  const changes = planFixes(operation.project, skills, linterOptions);
  Object.assign(operation.partialResult, { dryRun, fixes });
  for (const change of changes) {
    if (!dryRun) writeFileFix(change, operation.cwd);
    const fixedFile = {
      file: toDisplayPath(change.file, operation.cwd),
      rules: change.rules,
      diff: formatFixDiff(change, operation.cwd),
    };
    fixes.push(fixedFile);
    options.onFix?.(fixedFile);
  }
  return skills.map(({ file }) => readSkillDirectory(file, operation.project));
}
