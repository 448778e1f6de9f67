import { groupBy } from "../base/groups.js";
import { memoizeByKey } from "../base/memoize.js";
import { getMatchSpan, type Span } from "../syntax/lines.js";
import { getReferenceGraph, getSkillTexts } from "./analysis.js";
import type { ReferenceGraph } from "./references/graph.js";
import { getBaseName } from "./references/paths.js";
import { resolveImport } from "./references/resolve-import.js";
import type { Skill } from "./skill.js";
import type { SourceFile } from "./source-file.js";

const TEST_FILE = /(?:^|\/)(?:(?:tests?|__tests__)\/|test_[^/]*\.py$|conftest\.py$)|(?:_test|\.test|\.spec)\.\w+$/;
/** Matches a script that processes templates, as opposed to a script that is a template. */
const TEMPLATE_TOOL =
  /^(?:scripts|bin)\/(?:[\w-]+[_-]template[\w-]*|template[_-][\w-]+)\.\w+$|^(?:fill|render|apply)[\w-]+\.\w+$/;
const SCRIPT_INVOCATION =
  /(?:\b(?:python[\d.]{0,4}|node|tsx|(?:ba|z)?sh|(?:uv|bun|deno) run|bun|[Rr]un|[Ee]xecute)(?: -[A-Za-z]{1,3}| --with[ =]\S{1,60}){0,3} [`"']{0,2}|(?<![\w./])(?=\.\/))([\w./${}<>:-]{1,200}(?:"\/[\w./-]{1,200})?\.(?:py|[cm]?[jt]s|sh))\b/g;

/** The span of a command that runs a script by its path. */
export interface ScriptInvocation extends Span {
  file: SourceFile;
}

/**
 * The scripts that `skill` itself uses.
 * A script that is named like a test or a sample counts only if the skill runs or imports it.
 */
export const getActiveScripts = memoizeByKey((skill: Skill): ReadonlySet<SourceFile> => {
  const graph = getReferenceGraph(skill);
  const scripts = graph.texts.filter(({ script }) => script);
  const activeScripts = new Set(scripts.filter((file) => isActiveScript(skill, file)));
  for (const file of activeScripts.size < scripts.length ? activeScripts : []) {
    for (const imported of file.script?.importCandidates() ?? []) {
      for (const path of resolveImport(file, imported, graph.bundle).files) {
        const importedFile = getSkillTexts(skill).files.get(path);
        if (importedFile?.script) activeScripts.add(importedFile);
      }
    }
  }
  return new Set(scripts.filter((file) => activeScripts.has(file)));
});

/** Whether `file` is only a sample for the user to copy, so that its imports are not dependencies of `skill`. */
export function isUnusedSample(skill: Skill, file: SourceFile): boolean {
  return file.isSample && !(file.script && getActiveScripts(skill).has(file));
}

function isActiveScript(skill: Skill, script: SourceFile): boolean {
  if (TEST_FILE.test(script.path)) {
    // A test is active only if SKILL.md runs it. Test commands in other files are meant for the skill's maintainers.
    const skillFile = getSkillTexts(skill).files.get(skill.entryPath);
    return skillFile !== undefined && findInvocations([skillFile], script).length > 0;
  }
  if (!script.isSample || TEMPLATE_TOOL.test(script.path)) return true;
  const graph = getReferenceGraph(skill);
  return findInvocations(graph.texts, script).length > 0 || getModulePaths(graph).has(script.path);
}

/** The scripts that the instructions run with `python -m`, or import. */
const getModulePaths = memoizeByKey(({ references }: ReferenceGraph) => {
  const modules = references.filter(({ file, mention }) => mention.form === "module" && !file.isSample);
  return new Set(modules.flatMap(({ resolution }) => (resolution.kind === "exact" ? resolution.paths : [])));
});

/** Finds the commands that run the script at `path`, in the Markdown files and shell scripts among `files`. */
export function findInvocations(files: readonly SourceFile[], { path }: SourceFile): ScriptInvocation[] {
  const name = getBaseName(path);
  const texts = files.filter(({ kind, isSample }) => !isSample && (kind === "markdown" || kind === "shell"));
  const invocations = texts.flatMap((file) =>
    file.text.includes(name) ? (getInvocationsByName(file).get(name) ?? []) : [],
  );
  // A path with different directories refers to the user's copy of the script.
  return invocations.filter(
    ({ rawPath }) => rawPath.endsWith(path) || `/${path}`.endsWith(`/${rawPath.replace(/^\.\//, "")}`),
  );
}

/** The invocations in `file`, keyed by the script's file name. */
const getInvocationsByName = memoizeByKey((file: SourceFile) => {
  const invocations = Array.from(file.text.matchAll(SCRIPT_INVOCATION), (match) => ({
    file,
    ...getMatchSpan(match),
    rawPath: match[1] ?? "",
  }));
  return groupBy(invocations, ({ rawPath }) => getBaseName(rawPath));
});
