import { isModuleInContainer } from "../../platform/python-modules.js";
import { findInvocations } from "../../skill/active-scripts.js";
import { type BundlePaths, getDirectoryName, joinPaths } from "../../skill/references/paths.js";
import { resolveImport } from "../../skill/references/resolve-import.js";
import type { SourceFile } from "../../skill/source-file.js";
import type { Import } from "../../syntax/script-parts.js";
import { createSkillWithBody } from "../examples.js";
import type { LintedSkill } from "../linted-skill.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

const SETS_PATH = /\bsys\.path\b|\baddsitedir\b|\b__package__\b/;
const PACKAGE_FILES = ["pyproject.toml", "setup.py"];
const SCRIPTS = { "scripts/brew.py": "from scripts.kettle import boil\n", "scripts/kettle.py": "def boil(): pass\n" };

export const importUnreachable: Rule = {
  id: "import-unreachable",
  summary: "A Python script is run in a way that breaks its imports",
  reason:
    "When a script is run by its path, Python searches the script's directory for modules, not the working directory, and relative imports fail. The rule ignores a skill that sets the module search path, or that is an installable package.",
  source: REAL_SKILLS,
  severity: "warning",
  examples: {
    bad: createSkillWithBody("Run `python scripts/brew.py`.", SCRIPTS),
    good: createSkillWithBody("Run `python -m scripts.brew`.", SCRIPTS),
  },
  *check(skill) {
    const { bundle } = skill.graph;
    for (const file of skill.activeScripts) {
      if (file.kind !== "python") continue;
      // A module that does not exist has `candidatePaths`. It is skipped here, because `reference-missing` reports it.
      const isUnreachable = (importStatement: Import) =>
        isUnreachableFrom(getDirectoryName(file.path), importStatement, bundle) &&
        !resolveImport(file, importStatement, bundle).candidatePaths;
      if (!file.script?.importCandidates().some(isUnreachable) || hasCustomSearchPath(skill, file)) continue;
      const [invocation] = findInvocations(skill.graph.texts, file);
      if (!invocation) continue;
      const location = `${invocation.file.path}:${invocation.file.lines.getPosition(invocation.start).line}`;
      const module = file.path.replace(/\.py$/, "").replaceAll("/", ".");
      for (const importStatement of file.script.findImports(isUnreachable).filter(({ optional }) => !optional)) {
        yield {
          file,
          span: importStatement,
          cause: file.path,
          message: `${importStatement.specifier} cannot be imported when ${file.path} is run by its path, as it is at ${location}`,
          help: `import it from the script's own directory, or run \`python -m ${module}\` from the skill directory`,
        };
      }
    }
  },
};

/** Whether the import is relative, or its package is in an ancestor of `directory` but not in `directory` itself. */
function isUnreachableFrom(directory: string, { specifier }: Import, bundle: BundlePaths): boolean {
  const [topLevelModule = ""] = specifier.split(".");
  if (topLevelModule === "") return true;
  if (isModuleInContainer(topLevelModule)) return false;
  const containsModule = (searchDirectory: string) => {
    const path = joinPaths(searchDirectory, topLevelModule);
    return (
      bundle.files.has(`${path}.py`) || (bundle.directories.get(path)?.some((file) => file.endsWith(".py")) ?? false)
    );
  };
  const isInAncestor = (searchDirectory: string): boolean =>
    searchDirectory !== "" &&
    (containsModule(getDirectoryName(searchDirectory)) || isInAncestor(getDirectoryName(searchDirectory)));
  return !containsModule(directory) && isInAncestor(directory);
}

function hasCustomSearchPath({ graph, texts }: LintedSkill, script: SourceFile): boolean {
  if (PACKAGE_FILES.some((name) => graph.bundle.findBySuffix(name).length > 0)) return true;
  if (graph.texts.some(({ text }) => text.includes("PYTHONPATH"))) return true;
  const importedPaths = (script.script?.importCandidates() ?? [])
    .filter((importStatement) => !isUnreachableFrom(getDirectoryName(script.path), importStatement, graph.bundle))
    .flatMap((importStatement) => resolveImport(script, importStatement, graph.bundle).files);
  return [script.path, ...importedPaths].some((path) => SETS_PATH.test(texts.get(path)?.text ?? ""));
}
