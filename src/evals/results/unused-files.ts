import { posix } from "node:path";
import { groupBy } from "../../base/groups.js";
import { decodeText } from "../../base/text.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { isLicenseFile } from "../../skill/references/roles.js";
import { isScript } from "../../syntax/language.js";
import type { Plan } from "../planning/plan.js";
import { filterToolSteps, type ToolStep } from "../trace/steps.js";
import type { TestResult } from "./result.js";

const OPENS_NO_FILE = /^\s*(?:cd|ls|tree|find(?!.*-exec))\s/;

/** The files of a skill's bundle that no run of the tested version read or started. */
export interface UnusedFiles {
  skill: string;
  /** Files that no transcript mentions. */
  unused: string[];
  /** Files that a script or a command may have opened without the transcript showing it. */
  uncertain: string[];
  /** True if some case of the suite did not complete. That case might use files that are listed in `unused`. */
  partial: boolean;
}

/** Returns an entry for each tested skill that ran a command and whose files are available. */
export async function findUnusedFiles(
  tested: Plan["tested"],
  results: readonly TestResult[],
  skillsDirectory: string,
): Promise<UnusedFiles[]> {
  const bySkill = groupBy(
    results.filter(({ baseline, steps }) => !baseline && steps.length > 0),
    ({ skill }) => skill,
  );
  const entries: UnusedFiles[] = [];
  for (const { content, suite } of tested) {
    const skillResults = bySkill.get(content.name);
    if (!skillResults) continue;
    // `loadFiles` may download, so it is called only if a new run that called a tool has already fetched the files. A replayed or reused run must work without an API key.
    const wasFetched = skillResults.some(
      ({ replayed, reused, steps, reason }) => !replayed && !reused && !reason && filterToolSteps(steps).length > 0,
    );
    const files = await (wasFetched ? content.loadFiles() : content.loadLocalFiles()).catch(() => undefined);
    if (!files) continue;
    const completedCases = new Set(skillResults.filter(({ reason }) => !reason).map((result) => result.case));
    const partial = suite.cases.length === 0 || suite.cases.some(({ name }) => !completedCases.has(name));
    entries.push({
      skill: content.name,
      ...classifyFiles(content.name, files, skillResults, skillsDirectory),
      partial,
    });
  }
  return entries;
}

export function classifyFiles(
  skill: string,
  files: readonly BundleFile[],
  results: readonly TestResult[],
  skillsDirectory: string,
) {
  const usedPaths = new Set(results.flatMap(({ filesRead }) => filesRead));
  const isUsed = ({ path }: BundleFile) => usedPaths.has(`${skill}/${path}`);
  const calls = results.flatMap(({ steps }) => filterToolSteps(steps));
  const commandWords = new Set(calls.flatMap(({ input, change }) => extractWords(`${input} ${change?.after ?? ""}`)));
  const pathPrefixes = [...new Set(calls.flatMap((call) => extractPathPrefixes(call, `${skillsDirectory}/${skill}/`)))];
  const scriptWords = new Set<string>();
  const unused = new Set(files.filter((file) => !isUsed(file) && !isLicenseFile(file.path)));
  const uncertain: string[] = [];

  const canBeOpened = (file: BundleFile) => {
    const { dir, name, base, ext } = posix.parse(file.path);
    const hasAllWords = (words: Set<string>, text: string) => extractWords(text).every((word) => words.has(word));
    if (hasAllWords(commandWords, base) || hasAllWords(scriptWords, base)) return true;
    if (pathPrefixes.some((prefix) => file.path.startsWith(prefix))) return true;
    if (isScriptFile(file))
      return (
        hasAllWords(scriptWords, name === "__init__" ? posix.basename(dir) : name) || hasAllWords(commandWords, name)
      );
    // A script can compute a data file's path, so any script may have opened any data file. A Markdown file counts only if a script names its directory.
    return ext === ".md" ? dir !== "" && hasAllWords(scriptWords, posix.basename(dir)) : scriptWords.size > 0;
  };
  // A script that may have run can open further files, so iterate to a fixed point.
  let reachedFiles = files.filter(isUsed);
  do {
    for (const { content } of reachedFiles.filter(isScriptFile)) {
      for (const word of extractWords(decodeText(content) ?? "")) scriptWords.add(word);
    }
    reachedFiles = [...unused].filter(canBeOpened);
    for (const file of reachedFiles) unused.delete(file);
    uncertain.push(...reachedFiles.map(({ path }) => path));
  } while (reachedFiles.some(isScriptFile));
  return { unused: [...unused].map(({ path }) => path).sort(), uncertain: uncertain.sort() };
}

/** Returns the path prefixes that a call may reach through a directory or a glob, as in `cp tea/assets/* .` */
function extractPathPrefixes({ kind, input, change }: ToolStep, root: string): string[] {
  const commands = kind === "view" ? [] : `${input}\n${change?.after ?? ""}`.split(/[;&|\n]/);
  return commands
    .filter((command) => !OPENS_NO_FILE.test(command))
    .flatMap((command) => command.split(/[\s"'`=(),]+/))
    .filter((word) => word.includes("/"))
    .flatMap((word) => {
      const [literalPrefix = "", ...rest] = word.split(/[*?[{$]/);
      const path = posix.normalize(rest.length > 0 ? literalPrefix : `${literalPrefix}/`);
      return path.startsWith(root) ? path.slice(root.length) : path;
    });
}

function isScriptFile({ path, content }: BundleFile): boolean {
  return isScript(path, content.subarray(0, 200).toString());
}

/** Returns each word and each dot-joined sequence of words, so that both `rates.csv` and `helpers` in `helpers.run` match. */
function extractWords(text: string): string[] {
  const joined = text.match(/[\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)*/gu) ?? [];
  return [...new Set(joined)].flatMap((word) => [word, ...word.split(".")]);
}
