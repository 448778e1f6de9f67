import { readFileSync, realpathSync } from "node:fs";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { SkillkitError } from "../base/error.js";
import { groupBy } from "../base/groups.js";
import { isInside, toDisplayPath } from "../base/paths.js";
import { replaceFile } from "../base/replace-file.js";
import { decodeText } from "../base/text.js";
import type { Project } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { applySkillEdits, readSkill } from "../skill/read.js";
import type { DirectorySkill } from "../skill/skill.js";
import { type Edit, type Finding, type FindingLocation, listFindingLocations } from "./finding.js";
import { createLinter, type LinterOptions } from "./lint.js";
import { maskSecrets } from "./mask.js";

/** A file's complete text before and after its fixes, including any byte-order mark. */
export interface FileFix {
  /** An absolute path. */
  file: string;
  before: string;
  after: string;
  /** The rule id of each applied fix. */
  rules: string[];
}

type FixableLocation = FindingLocation & { rule: string };

/** One fix can reveal another: each corrected YAML line lets the parser reach the next error. */
const MAX_PASSES = 50;
/**
 * The limit per file and pass, because the overlap check takes quadratic time.
 * Further fixes are deferred to the next pass.
 */
const MAX_FIXES_PER_PASS = 2000;

/** Computes all fixes, including those of findings in the baseline. Writes nothing. */
export function planFixes(project: Project, skills: readonly SkillDirectory[], options: LinterOptions = {}): FileFix[] {
  const lint = createLinter(project, skills, { ...options, baseline: false });
  const fixByFile = new Map<string, FileFix>();
  const editedTexts = new Map<string, string>();

  const fixFile = (skill: SkillDirectory, file: string, locations: FixableLocation[]): boolean => {
    const fileFix = fixByFile.get(file) ?? createFileFix(project, skill, file);
    if (!fileFix) return false;
    const byteOrderMark = fileFix.before.startsWith("\ufeff") ? "\ufeff" : "";
    const { text, appliedRules } = applyFixes(fileFix.after.slice(byteOrderMark.length), locations);
    fixByFile.set(file, { ...fileFix, after: byteOrderMark + text, rules: [...fileFix.rules, ...appliedRules] });
    editedTexts.set(file, text);
    return true;
  };

  for (const directory of skills) {
    const original = readSkill(project, directory);
    for (let pass = 1; pass <= MAX_PASSES; pass++) {
      const fixableLocations = lint(applySkillEdits(original, selectSkillEdits(original, editedTexts))).flatMap(
        listFixableLocations,
      );
      const fixedFiles = [...groupBy(fixableLocations, ({ file }) => file)].filter(([file, locations]) =>
        fixFile(directory, file, locations),
      );
      if (fixedFiles.length === 0) break;
    }
  }
  return [...fixByFile.values()];
}

function listFixableLocations(finding: Finding): FixableLocation[] {
  return listFindingLocations(finding).flatMap((location) => (location.fix ? { ...location, rule: finding.rule } : []));
}

/** Returns the skill's entries of `editedTexts`, keyed by path within the skill instead of absolute path. */
function selectSkillEdits(
  { directory, entryPath, selection }: DirectorySkill,
  editedTexts: ReadonlyMap<string, string>,
): Map<string, string> {
  const files = [{ path: entryPath, source: directory.file }, ...selection.files];
  return new Map(
    files.flatMap(({ path, source = "" }) => {
      const text = editedTexts.get(source);
      return text === undefined ? [] : [[path, text]];
    }),
  );
}

export function writeFileFix({ file, before, after }: FileFix, cwd: string): void {
  const current = readFileSync(file, "utf8");
  // If two skills link to the same file, the fix for the first skill has already been written.
  if (current === after) return;
  if (current !== before) {
    throw new SkillkitError("file-changed", `${toDisplayPath(file, cwd)} changed while it was being fixed`, {
      help: "the file was not modified; run the command again",
      location: { file },
    });
  }
  replaceFile(file, after);
}

/** Returns a unified diff with every secret masked. */
export function formatFixDiff({ file, before, after }: FileFix, cwd: string): string {
  const path = toDisplayPath(file, cwd);
  const patchOptions = { context: 2, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(
    `a/${path}`,
    `b/${path}`,
    maskSecrets(before),
    maskSecrets(after),
    undefined,
    undefined,
    patchOptions,
  );
}

/** Returns undefined if `file` must not be rewritten: it is not UTF-8, or resolves outside both `project` and `skill`. */
function createFileFix(project: Project, skill: SkillDirectory, file: string): FileFix | undefined {
  const realPath = realpathSync(file);
  const bytes = readFileSync(file);
  const isInProjectOrSkill = isInside(project.root, realPath) || isInside(realpathSync(skill.dir), realPath);
  if (!isInProjectOrSkill || decodeText(bytes) === undefined) return undefined;
  const text = bytes.toString();
  return { file, before: text, after: text, rules: [] };
}

/**
 * Applies the fixes of `locations` to `original`.
 * A fix that overlaps or adjoins an earlier fix is deferred to the next pass.
 */
function applyFixes(original: string, locations: FixableLocation[]): { text: string; appliedRules: string[] } {
  const edits: Edit[] = [];
  const appliedRules: string[] = [];
  for (const { rule, fix = [] } of locations.slice(0, MAX_FIXES_PER_PASS)) {
    const isAlreadyApplied = fix.every((edit) => edits.includes(edit));
    if (!isAlreadyApplied && fix.some((edit) => edits.some(({ start, end }) => edit.start <= end && start <= edit.end)))
      continue;
    if (!isAlreadyApplied) edits.push(...fix);
    appliedRules.push(rule);
  }
  let text = "";
  let offset = 0;
  for (const edit of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    text += original.slice(offset, edit.start) + edit.text;
    offset = edit.end;
  }
  return { text: text + original.slice(offset), appliedRules };
}
