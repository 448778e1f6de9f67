import { NODE_PACKAGES } from "../../platform/inventory.js";
import { isModuleInContainer } from "../../platform/python-modules.js";
import { listBundledModules, parseNodePackageName } from "../../skill/dependencies.js";
import type { SourceFile } from "../../skill/source-file.js";
import type { Import } from "../../syntax/script-parts.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { CONTAINER_DOCS } from "../sources.js";

export const containerImport: Rule = {
  id: "container-import",
  summary: "A script imports a Python module or a Node package that the container may not have",
  reason:
    "The module is not in the standard library, the bundle or the container's documented libraries, and it cannot be installed. The documented list may be incomplete, so this is a warning, reported once per module. The rule ignores tests and samples that the skill does not run, imports under an `if`, and imports whose failure is caught.",
  source: CONTAINER_DOCS,
  severity: { api: "warning" },
  examples: {
    bad: createSkillWithBody("Run `brew.py`.", { "brew.py": "import teapot\n" }),
    good: createSkillWithBody("Run `brew.py`.", { "brew.py": "import csv\nimport pandas\n" }),
  },
  *check(skill) {
    const scripts = skill.activeScripts;
    if (scripts.length === 0) return;
    const bundledModuleNames = listBundledModules(skill.graph.bundle.files);
    const findMissingPackage = (file: SourceFile, importStatement: Import) =>
      file.kind === "python"
        ? findMissingPythonModule(importStatement, bundledModuleNames)
        : findMissingNodePackage(file, importStatement);
    for (const file of scripts) {
      // Skip JSX components and type declarations: they belong to the user's application, and are never run directly.
      if (file.kind === "shell" || /\.(?:[jt]sx|d\.ts)$/.test(file.path)) continue;
      for (const importStatement of file.script?.findImports(
        (candidate) => findMissingPackage(file, candidate) !== undefined,
      ) ?? []) {
        if (importStatement.optional) continue;
        const name = findMissingPackage(file, importStatement);
        yield {
          file,
          span: importStatement,
          cause: `${file.kind} ${name}`,
          message: `${name} is not in the standard library or the bundle, and is not documented as installed in the API's container`,
          help: "bundle it, use a documented library, or verify with a prompt case that it is installed",
        };
      }
    }
  },
};

/** Matches `bundledModuleNames` case-insensitively, because `reference-case` reports a case mismatch. */
function findMissingPythonModule({ specifier }: Import, bundledModuleNames: ReadonlySet<string>): string | undefined {
  const [module = ""] = specifier.split(".");
  return module === "" || isModuleInContainer(module) || bundledModuleNames.has(module.toLowerCase())
    ? undefined
    : module;
}

function findMissingNodePackage({ text }: SourceFile, { specifier, start }: Import): string | undefined {
  const name = parseNodePackageName(specifier);
  if (name === undefined || NODE_PACKAGES.includes(name)) return undefined;
  // TypeScript removes type-only imports before the script runs.
  return /\b(?:im|ex)port type [^;"']*["']?$/.test(text.slice(Math.max(0, start - 300), start)) ? undefined : name;
}
