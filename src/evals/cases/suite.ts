import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { formatCount } from "../../base/format.js";
import { memoize } from "../../base/memoize.js";
import { isDirectory, toDisplayPath } from "../../base/paths.js";
import { createDataError } from "../../base/schema.js";
import { findClosestMatch } from "../../base/suggest.js";
import { assertSafeLinks } from "../../project/links.js";
import { CONFIG_FILE, EVALS_DIRECTORY, RECORDINGS_DIRECTORY } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import type { RunSettings } from "../../project/test-config.js";
import { type Case, countAllowedFailures, type ParsedCase } from "./case.js";
import { CASES_DIRECTORY, type CaseFile, DRAFT_FILE_NAME, detectFileFormat, findExtraCaseFiles } from "./case-files.js";
import { ALTERNATE_TRIGGER_FILES, JSON_FILES } from "./evals-json.js";
import { FixtureResolver } from "./fixtures.js";
import { mergeSettings, prepareCase } from "./prepare.js";
import { readCaseFiles } from "./read-case-files.js";
import { validateSettings } from "./validate.js";

/** All the cases of one skill. */
export interface Suite {
  skill: SkillDirectory;
  cases: Case[];
  warnings: string[];
}

export interface SelectedCases {
  suite: Suite;
  /** The cases of `suite` that are selected to run. */
  cases: Case[];
}

const ERROR_CODE = "cases-invalid";
const YAML_FILES = ["cases.yaml", "cases.yml"];
const CASE_FILES = [...YAML_FILES, ...JSON_FILES];

export function loadSuite(project: Project, skill: SkillDirectory): Suite {
  const evalsDirectory = join(skill.dir, EVALS_DIRECTORY);
  const { cwd } = project;
  const allowedRoots = [project.root, skill.dir];
  for (const name of [...CASE_FILES, ...ALTERNATE_TRIGGER_FILES])
    assertSafeLinks({ file: join(evalsDirectory, name), code: ERROR_CODE, cwd }, allowedRoots);
  const names = listNames(evalsDirectory);
  const standardFiles = selectStandardFiles(evalsDirectory, names, cwd);
  const extraFiles = findExtraCaseFiles(
    project,
    skill,
    standardFiles.map(({ path }) => path),
  );
  const fixtures = new FixtureResolver(cwd, allowedRoots);
  const caseFiles = readCaseFiles(standardFiles, extraFiles, { skill, cwd, fixtures });
  assertUniqueNames(caseFiles.flatMap(({ cases }) => cases));

  const isCaseFile = (path: string) => CASE_FILES.includes(path) || caseFiles.some((file) => file.path === path);
  const getGraderFiles = memoize(() =>
    fixtures.resolveDirectory(
      evalsDirectory,
      (path) => isCaseFile(path) || path === RECORDINGS_DIRECTORY,
      (message, help) => new SkillkitError(ERROR_CODE, `$EVALS_DIR ${message}`, { help }),
    ),
  );
  const suiteDefaults = caseFiles.find(({ path }) => YAML_FILES.includes(path))?.defaults ?? {};
  const suiteSettings = mergeSettings(getConfigSettings(project), suiteDefaults);
  const cases = caseFiles.flatMap(({ defaults, cases: parsedCases }) => {
    const settings = mergeSettings(suiteSettings, defaults);
    return parsedCases.map((parsedCase) => prepareCase(parsedCase, { settings, fixtures, getGraderFiles }));
  });

  const isUnread = (path: string) => !isCaseFile(path) && !fixtures.has(join(evalsDirectory, path));
  const unreadPaths = names.filter(isUnread);
  const nestedNames = names.includes(CASES_DIRECTORY) ? listNames(join(evalsDirectory, CASES_DIRECTORY)) : [];
  const nestedUnreadPaths = nestedNames.map((name) => `${CASES_DIRECTORY}/${name}`).filter(isUnread);
  assertNoMisnamedCaseFiles(evalsDirectory, unreadPaths, names, cwd);
  assertNoCasesOutsideEvals(project, skill);
  const warnings = [
    ...caseFiles.flatMap((file) => file.warnings),
    ...listPassRateWarnings(cases).map((warning) => `${skill.name}: ${warning}`),
    ...listUnreadFileWarnings(skill, [...unreadPaths, ...nestedUnreadPaths], cwd),
  ];
  return { skill, cases, warnings: [...new Set(warnings)] };
}

/** Whether evals/ has a file in the cases.yaml format under a non-standard name. */
export function hasExtraCaseFile(project: Project, skill: SkillDirectory): boolean {
  return findExtraCaseFiles(project, skill, CASE_FILES).some(({ format }) => format === "cases");
}

export function getConfigSettings({ root, cwd, config }: Project): RunSettings {
  const { concurrency: _, prices: __, scriptModel: ___, maxCost: ____, ...settings } = config.test ?? {};
  validateSettings(settings, { file: join(root, CONFIG_FILE), code: "config-invalid", cwd, locate: () => undefined }, [
    "test",
  ]);
  return settings;
}

function listNames(directory: string): string[] {
  return isDirectory(directory) ? readdirSync(directory) : [];
}

/** Selects the case files that are recognized by name. */
function selectStandardFiles(evalsDirectory: string, names: string[], cwd: string): CaseFile[] {
  const [yamlName, otherYamlName] = YAML_FILES.filter((name) => names.includes(name));
  if (otherYamlName !== undefined) {
    const message = `${toDisplayPath(evalsDirectory, cwd)}/ has both ${yamlName} and ${otherYamlName}`;
    throw new SkillkitError(ERROR_CODE, message, { help: "merge them into one file" });
  }
  const paths = [
    ["cases", yamlName],
    ["evals", names.find((name) => name === "evals.json")],
    ["triggers", ["triggers.json", ...ALTERNATE_TRIGGER_FILES].find((name) => names.includes(name))],
  ] as const;
  return paths.flatMap(([format, path]) => (path === undefined ? [] : [{ path, format }]));
}

/** Warns if `passRate` is below 1 but, after rounding up, still requires all `repeat` runs to pass. */
function listPassRateWarnings(cases: Case[]): string[] {
  return cases.flatMap((testCase) => {
    const { passRate = 1, repeat = 1 } = testCase.settings;
    if (testCase.kind === "script" || passRate === 1 || countAllowedFailures(testCase, repeat) > 0) return [];
    return `passRate ${passRate} of ${formatCount(repeat, "run")} allows no failure; increase repeat or decrease passRate`;
  });
}

function assertUniqueNames(cases: ParsedCase[]): void {
  const filesByName = new Map<string, string>();
  for (const { definition, source, keyPath } of cases) {
    const firstFile = filesByName.get(definition.name);
    if (firstFile !== undefined) {
      const location = firstFile === source.file ? "" : `; the first is in ${toDisplayPath(firstFile, source.cwd)}`;
      throw createDataError(
        source,
        keyPath,
        `has the duplicate case name "${definition.name}"${location}`,
        "rename one of the cases",
      );
    }
    filesByName.set(definition.name, source.file);
  }
}

function assertNoCasesOutsideEvals({ root, cwd }: Project, { dir }: SkillDirectory): void {
  for (const file of YAML_FILES.map((name) => join(dir, name)).filter((path) => existsSync(path))) {
    assertSafeLinks({ file, code: ERROR_CODE, cwd }, [root, dir]);
    if (detectFileFormat(file) !== "cases") continue;
    throw new SkillkitError(
      ERROR_CODE,
      `${toDisplayPath(file, cwd)} would not be read, because it is outside ${EVALS_DIRECTORY}/`,
      {
        help: `move it into ${EVALS_DIRECTORY}/`,
        location: { file },
      },
    );
  }
}

/** Throws if the name of an unread file looks like a misspelling of a standard case file that does not exist. Its cases would otherwise be skipped silently. */
function assertNoMisnamedCaseFiles(directory: string, unreadPaths: string[], names: string[], cwd: string): void {
  const hasYaml = YAML_FILES.some((name) => names.includes(name));
  for (const name of unreadPaths.filter((path) => path.includes(".") && !DRAFT_FILE_NAME.test(path))) {
    const intendedName = findClosestMatch(name, CASE_FILES);
    if (intendedName === undefined || (YAML_FILES.includes(intendedName) ? hasYaml : names.includes(intendedName)))
      continue;
    const file = join(directory, name);
    throw new SkillkitError(
      ERROR_CODE,
      `${toDisplayPath(file, cwd)} would not be read, because it is not named ${intendedName}`,
      {
        help: `rename it to ${intendedName}`,
        location: { file },
      },
    );
  }
}

/** Warns about unread files that were probably intended as case files. */
function listUnreadFileWarnings({ dir }: SkillDirectory, unreadPaths: string[], cwd: string): string[] {
  const misnamedFiles = unreadPaths
    .filter((name) => /\.(ya?ml|json)$/i.test(name) || (name.includes(".") && findClosestMatch(name, CASE_FILES)))
    .map((name) => join(dir, EVALS_DIRECTORY, name));
  const misplacedFiles = CASE_FILES.map((name) => join(dir, name)).filter((file) => existsSync(file));
  return [...misnamedFiles, ...misplacedFiles].map(
    (file) =>
      `${toDisplayPath(file, cwd)} is not read: cases go under evals/, in the format of cases.yaml, evals.json or triggers.json`,
  );
}
