import { cpSync } from "node:fs";
import { join, relative } from "node:path";
import { resolvePackagePath } from "../base/package.js";
import { toPosix } from "../base/paths.js";
import { decodeText } from "../base/text.js";
import { EVALS_DIRECTORY } from "../project/names.js";
import { getStatePath, makeStateDirectory, type Project } from "../project/project.js";
import type { BundleFile } from "../skill/bundle/bundle.js";
import { createTextFile } from "./starter.js";

const SCHEMA_DIRECTIVE = "# yaml-language-server: $schema=";
const CASES_FILES = [`${EVALS_DIRECTORY}/cases.yaml`, `${EVALS_DIRECTORY}/cases.yml`];

/**
 * Prepends the schema directive, which enables editor validation, if `file` is a cases file. Returns other files
 * unchanged.
 */
export function addSchemaDirective(project: Project, dir: string, file: BundleFile): BundleFile {
  const text = CASES_FILES.includes(file.path) ? decodeText(file.content) : undefined;
  if (text === undefined) return file;
  const schema = relative(join(dir, EVALS_DIRECTORY), getStatePath(project, "schemas", "cases.schema.json"));
  const lines = text.split(/\r?\n/).filter((line) => !line.startsWith(SCHEMA_DIRECTIVE));
  return createTextFile(file.path, [`${SCHEMA_DIRECTIVE}${toPosix(schema)}`, ...lines].join("\n"));
}

/**
 * Copies the JSON schemas to `.skillkit/schemas`, so that their path does not depend on where skillkit is installed.
 */
export function copySchemas(project: Project): void {
  cpSync(resolvePackagePath("dist", "schemas"), makeStateDirectory(project, "schemas"), { recursive: true });
}
