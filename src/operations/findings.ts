import { toDisplayPath } from "../base/paths.js";
import { type Finding, type FindingLocation, isError, listFindingLocations } from "../lint/finding.js";
import { createLinter, type Linter, type LinterOptions } from "../lint/lint.js";
import { RULES } from "../lint/rules/index.js";
import { checkConfiguredSkills } from "../lint/settings.js";
import { findPeerSkills } from "../project/duplicate-names.js";
import type { Project } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { readSkill } from "../skill/read.js";
import type { DirectorySkill } from "../skill/skill.js";

/** The limit on `otherPlaces` in a result. A finding's message still counts all of its locations. */
const MAX_OTHER_LOCATIONS = 200;

export type LocationReport = Omit<FindingLocation, "fix">;

/** A finding as it appears in a result. `file` is relative to the working directory. */
export type FindingReport = Omit<Finding, "fix" | "otherPlaces"> & { fixable: boolean; otherPlaces?: LocationReport[] };

/** Omits `finding.fix`, which may contain a secret. */
export function reportFinding(finding: Finding, cwd: string): FindingReport {
  const { rule, severity, skill, message, help, target, reason, excerpt } = finding;
  const fixable = listFindingLocations(finding).some(({ fix }) => fix);
  const otherLocations = finding.otherPlaces
    ?.slice(0, MAX_OTHER_LOCATIONS)
    .map((location) => reportLocation(location, cwd));
  return {
    rule,
    severity,
    skill,
    ...reportLocation(finding, cwd),
    message,
    help,
    target,
    reason,
    fixable,
    excerpt,
    otherPlaces: otherLocations,
  };
}

function reportLocation({ file, line, column, endColumn }: FindingLocation, cwd: string): LocationReport {
  return { file: toDisplayPath(file, cwd), line, column, endColumn };
}

export function countFindings(findings: readonly Pick<Finding, "severity">[]) {
  const countSeverity = (expectedSeverity: Finding["severity"]) =>
    findings.filter(({ severity }) => severity === expectedSeverity).length;
  return { errors: countSeverity("error"), warnings: countSeverity("warning"), notes: countSeverity("note") };
}

/** Returns the linter options for `skills`. Every operation that lints calls this function, so that all of them report the same findings. */
export function createLinterOptions(
  project: Project,
  selectors: readonly string[],
  skills: readonly SkillDirectory[],
): LinterOptions {
  if (selectors.length === 0) checkConfiguredSkills(project, skills);
  return { peers: findPeerSkills(project, selectors, skills) };
}

/** Creates a linter for skills that are about to be uploaded or packed, with the rules that no config can turn off. */
export function createUploadLinter(
  project: Project,
  { skills: selectors = [], surface }: { skills?: readonly string[]; surface?: "api" | "claude-ai" },
  skills: readonly SkillDirectory[],
): Linter {
  const linterOptions = createLinterOptions(project, selectors, skills);
  return createLinter(project, skills, { ...linterOptions, surface, forUpload: true, isRelease: true });
}

/**
 * Reads and lints one skill at a time, appends its findings to `findings`, and yields it if it has no error.
 * The yielded skill holds the same bytes that were linted, so a file that is saved during the lint cannot ship unlinted.
 */
export function* readValidSkills(
  project: Project,
  directories: readonly SkillDirectory[],
  lint: Linter,
  findings: FindingReport[],
): Generator<DirectorySkill> {
  for (const directory of directories) {
    const skill = readSkill(project, directory);
    const skillFindings = lint(skill);
    findings.push(...skillFindings.map((finding) => reportFinding(finding, project.cwd)));
    if (!skillFindings.some(isError)) yield skill;
  }
}

/** Returns whether `publish` prints the finding in full: every error, and the warnings of `warnsAtUpload` rules. */
export function isShownAtUpload({ rule, severity }: FindingReport): boolean {
  return (
    severity === "error" ||
    (severity === "warning" && RULES.some(({ id, warnsAtUpload }) => id === rule && warnsAtUpload))
  );
}
