import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { parseJson } from "../../base/json.js";
import { readTextFile } from "../../base/text.js";
import { EVALS_DIRECTORY } from "../../project/names.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { MAX_CASE_FILE_BYTES } from "../../project/test-config.js";
import type { ParsedCase } from "./case.js";
import type { CaseFile } from "./case-files.js";
import { readCasesYaml, type YamlCases } from "./cases-yaml.js";
import { JSON_READERS } from "./evals-json.js";
import { type FixtureResolver, selectBaseDirectory } from "./fixtures.js";
import { resolveFixtures } from "./prepare.js";
import { parseYaml } from "./yaml.js";

export interface ParsedCaseFile extends CaseFile, YamlCases {}

interface ReadContext {
  skill: SkillDirectory;
  cwd: string;
  fixtures: FixtureResolver;
}

/** Reads `standardFiles` and `extraFiles`, skipping any extra file that a case lists as an input. */
export function readCaseFiles(
  standardFiles: CaseFile[],
  extraFiles: CaseFile[],
  context: ReadContext,
): ParsedCaseFile[] {
  const parsedFiles = standardFiles.map((file) => readCaseFile(file, context));
  if (extraFiles.length === 0) return parsedFiles;

  const inputFiles = new Set<string>();
  const getRealPath = ({ path }: CaseFile) => realpathSync(join(context.skill.dir, EVALS_DIRECTORY, path));
  const addInputs = (parsed: ParsedCaseFile) => {
    const inputs = parsed.cases.flatMap((parsedCase) => resolveFixtures(parsedCase, context.fixtures));
    for (const { file } of inputs) if (file !== getRealPath(parsed)) inputFiles.add(file);
    return parsed;
  };
  for (const parsed of parsedFiles) addInputs(parsed);
  // An error is not thrown until all files have been read. A later file may list the invalid file as an input, and it is then not a case file.
  const attempts = extraFiles.flatMap((file): { file: CaseFile; result: ParsedCaseFile | SkillkitError }[] => {
    if (inputFiles.has(getRealPath(file))) return [];
    try {
      return [{ file, result: addInputs(addNamePrefix(readCaseFile(file, context))) }];
    } catch (error) {
      if (error instanceof SkillkitError) return [{ file, result: error }];
      throw error;
    }
  });
  for (const { file, result } of attempts) {
    if (inputFiles.has(getRealPath(file))) continue;
    if (result instanceof SkillkitError) throw result;
    parsedFiles.push(result);
  }
  return parsedFiles;
}

function readCaseFile({ path, format }: CaseFile, { skill, cwd }: ReadContext): ParsedCaseFile {
  const evalsDirectory = join(skill.dir, EVALS_DIRECTORY);
  const userFile = { file: join(evalsDirectory, path), code: "cases-invalid", cwd } as const;
  const text = readTextFile(userFile, MAX_CASE_FILE_BYTES);
  if (format === "cases") {
    const parsed = readCasesYaml(text, userFile);
    const directories = [evalsDirectory, dirname(userFile.file)] as const;
    const setBase = (parsedCase: ParsedCase) => ({
      ...parsedCase,
      base: selectBaseDirectory(parsedCase.definition.files, ...directories),
    });
    return { ...parsed, path, format, cases: path.includes("/") ? parsed.cases.map(setBase) : parsed.cases };
  }
  const { data, source } = /\.json/i.test(path)
    ? parseJson(text, { ...userFile, allowJsonc: true })
    : parseYaml(text, userFile);
  const warnings: string[] = [];
  const cases = JSON_READERS[format]({ data, source, skill, warn: (message) => warnings.push(message) });
  return { path, format, defaults: {}, cases, warnings };
}

/** Prefixes generated case names such as `eval-1` with the file path, to keep them unique across files. */
function addNamePrefix(parsed: ParsedCaseFile): ParsedCaseFile {
  if (parsed.format === "cases") return parsed;
  const prefix = parsed.path.replace(/\.\w+$/, "").replaceAll("/", "-");
  const addPrefix = (parsedCase: ParsedCase) => ({
    ...parsedCase,
    definition: { ...parsedCase.definition, name: `${prefix}-${parsedCase.definition.name}` },
  });
  return { ...parsed, cases: parsed.cases.map(addPrefix) };
}
