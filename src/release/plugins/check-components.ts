// Detects components that Claude Code would fail to load or start. test/claude-code/ confirms each case with the
// client.

import { posix } from "node:path";
import { COMPONENT_FIELDS, HOOKS_FILE, LSP_FILE, MCP_FILE } from "../../platform/plugin-layout.js";
import { TOOL_DIRECTORIES } from "../../project/names.js";
import { listFieldPaths } from "../../project/plugin-manifests.js";
import type { SelectionContext } from "../../skill/bundle/exclusions.js";
import { parseShell } from "../../syntax/shell.js";
import type { PluginViolation } from "./assemble.js";
import { type AssembledPlugin, createPathLookup, type PluginFile, parseJsonFields } from "./assemble.js";
import { normalizePath } from "./files.js";

const DEFAULT_CONFIG_FILES = { hooks: HOOKS_FILE, mcpServers: MCP_FILE, lspServers: LSP_FILE };
const PLUGIN_ROOT_PATH = /^\$(?:\{CLAUDE_PLUGIN_ROOT\}|CLAUDE_PLUGIN_ROOT)\/([^$*?{}`]+)$/;
const INTERPRETER = /^(?:node|bun|deno|npx|tsx|python[\d.]*|uv|bash|sh|zsh|ruby|perl|pwsh)$/;
const SCRIPT_FILE = /\.(?:[cm]?[jt]s|py|sh|bash|rb|pl|ps1)$/;
/** Matches `||`, `if`, `test` and `[`. A command line with such a condition may handle a missing script itself. */
const SHELL_GUARD = /\|\||(?:^|[\s;&])(?:if|test|\[\[?)\s/;

export function findComponentViolations(project: SelectionContext, plugin: AssembledPlugin): PluginViolation[] {
  const hasPath = createPathLookup(plugin);
  const violations = findPathViolations(plugin, hasPath);
  for (const { field, definition, file } of listDefinitions(project, plugin)) {
    const label = file?.path ?? `its "${field}"`;
    if (field === "hooks" && file && !isHooksFile(definition)) {
      violations.push({
        message: `has no top-level "hooks" object in ${label}, so Claude Code loads none of these hooks`,
        help: 'nest the events: { "hooks": { "PreToolUse": […] } }',
        file: file.sourceFile,
      });
    }
    const missingPaths = listCommandLines(definition, field === "hooks")
      .flatMap((words) => findExecutedPath(words) ?? [])
      .filter((path) => !hasPath(path) && !path.split("/").some((segment) => TOOL_DIRECTORIES.has(segment)));
    for (const path of new Set(missingPaths)) {
      violations.push({
        message: `starts \${CLAUDE_PLUGIN_ROOT}/${path} in ${label}, and does not contain that file`,
        help: `correct the path, or ship the file: commit it in the plugin's "folder", within its "include" if it has one. A file that git ignores also needs the line !${path} in the plugin's .skillignore`,
        file: file?.sourceFile,
      });
    }
  }
  return violations;
}

/** Returns the unnormalized paths that the manifest and the marketplace entry declare for `field`. */
export function listDeclaredPaths({ manifest, entry }: AssembledPlugin, field: string): string[] {
  return [manifest[field], entry[field]]
    .flatMap((value) => [
      ...listFieldPaths(value),
      // `commands` can also map each name to `{ source }`.
      ...(field === "commands" && isObject(value)
        ? Object.values(value).flatMap((command) => (isObject(command) ? listFieldPaths(command.source) : []))
        : []),
    ])
    .filter((path) => !/^https?:\/\//.test(path));
}

function findPathViolations(plugin: AssembledPlugin, hasPath: (path: string) => boolean): PluginViolation[] {
  const manifestAgents = listFieldPaths(plugin.manifest.agents);
  return COMPONENT_FIELDS.flatMap((field) =>
    listDeclaredPaths(plugin, field).flatMap((path) => {
      const createViolation = (reason: string, help: string) => ({
        message: `has "${path}" under "${field}" in its manifest, ${reason}`,
        help,
      });
      if (!hasPath(path)) {
        return createViolation(
          "and does not contain that path",
          `correct the path, or ship it from the plugin's "folder"`,
        );
      }
      if (!path.startsWith("./") && path !== ".") {
        return createViolation("which Claude Code rejects", `write it as "./${path}"`);
      }
      if (field === "agents" && manifestAgents.includes(path) && !path.endsWith(".md")) {
        return createViolation(
          "which Claude Code rejects",
          "list each agent's .md file, or remove the field to load agents/",
        );
      }
      return [];
    }),
  );
}

interface Definition {
  field: string;
  definition: unknown;
  /** Undefined for a definition that is inline in the manifest or in the marketplace entry. */
  file?: PluginFile;
}

/** Returns the definitions of hooks and servers, from the default files, the declared files and the inline fields. */
function listDefinitions(project: SelectionContext, plugin: AssembledPlugin): Definition[] {
  return Object.entries(DEFAULT_CONFIG_FILES).flatMap(([field, defaultPath]): Definition[] => {
    const paths = [defaultPath, ...listDeclaredPaths(plugin, field).map(normalizePath)];
    const files = plugin.files.filter(({ path }) => paths.includes(path) && path.endsWith(".json"));
    return [
      ...files.map((file) => ({ field, definition: parseJsonFields(project, file), file })),
      { field, definition: [plugin.manifest[field], plugin.entry[field]] },
    ];
  });
}

/** A valid hooks file has a `hooks` object or, for hooks written as JavaScript modules, a `modules` key. */
function isHooksFile(definition: unknown): boolean {
  return isObject(definition) && ("hooks" in definition ? isObject(definition.hooks) : "modules" in definition);
}

/** Returns the argv of the first program that each `command` in `definition` runs unconditionally. */
function listCommandLines(definition: unknown, isShell: boolean): string[][] {
  if (typeof definition !== "object" || definition === null) return [];
  if (!isObject(definition) || typeof definition.command !== "string") {
    return Object.values(definition).flatMap((child) => listCommandLines(child, isShell));
  }
  const { command, args } = definition;
  if (!isShell || Array.isArray(args)) return [[command, ...listFieldPaths(args)]];
  if (SHELL_GUARD.test(command)) return [];
  // Only the first command is checked, because a later command may run a file that an earlier one created.
  const firstCommand = parseShell(command).commands.find(({ words }) => words[0]?.value !== "cd");
  return firstCommand ? [firstCommand.words.map(({ value }) => value)] : [];
}

/** Returns the plugin-relative path of `program`, or of its script if it is an interpreter. */
function findExecutedPath([program = "", ...args]: string[]): string | undefined {
  const programPath = PLUGIN_ROOT_PATH.exec(program)?.[1];
  if (programPath !== undefined || !INTERPRETER.test(posix.basename(program))) return programPath;
  return PLUGIN_ROOT_PATH.exec(args.find((argument) => SCRIPT_FILE.test(argument)) ?? "")?.[1];
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
