import { join } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { parseJson } from "../../base/json.js";
import { toDisplayPath } from "../../base/paths.js";
import { decodeText } from "../../base/text.js";
import { createFileError, type UserFile } from "../../base/user-file.js";
import { findFileViolations } from "../../lint/check-files.js";
import { CLAUDE_MANIFEST, MCP_FILE } from "../../platform/plugin-layout.js";
import { IGNORE_FILE, PACK_RECORD, SKILL_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";

/** The files that the client parses, as opposed to those that only a script reads. */
export const CLIENT_PARSED_FILE =
  /^(?:(?:commands|agents)\/.*\.md|hooks\/hooks\.json|\.?mcp\.json|\.lsp\.json|(?:\.claude-plugin\/)?plugin\.json)$/;

/** Throws `plugin-invalid` for the first of `files` that has a reserved name, contains a secret or cannot be parsed. */
export function validatePluginFiles({ root, cwd }: Project, directory: string, files: readonly BundleFile[]): void {
  for (const file of files) {
    const source: UserFile = { file: join(root, directory, file.path), code: "plugin-invalid", cwd };
    assertNotReserved(file.path, source);
    assertNoSecret(file, source);
    if (CLIENT_PARSED_FILE.test(file.path)) assertParsable(file, source);
    if (file.path === CLAUDE_MANIFEST) assertNoInlineSecret([JSON.parse(decodeText(file.content) ?? "")], source);
  }
}

export function assertNoSecret({ path, content }: Pick<BundleFile, "path" | "content">, source: UserFile): void {
  const [violation] = findFileViolations([{ path, size: content.length, read: () => content }]);
  if (!violation) return;
  const message = violation.message.replace(path, () => toDisplayPath(source.file, source.cwd));
  throw new SkillkitError(source.code, message, {
    help: `read it from an environment variable at run time, or list the file in ${IGNORE_FILE}`,
    location: { file: source.file, ...violation.position },
  });
}

/** Applies the stricter checks of `.mcp.json` to the servers and hooks that each of `manifests` defines inline. */
export function assertNoInlineSecret(
  manifests: readonly (Record<string, unknown> | undefined)[],
  source: UserFile,
): void {
  const definitions = manifests.map((manifest) => [manifest?.mcpServers, manifest?.lspServers, manifest?.hooks]);
  const content = Buffer.from(JSON.stringify(definitions, null, 2));
  if (findFileViolations([{ path: MCP_FILE, size: content.length, read: () => content }]).length === 0) return;
  throw createFileError(source, "contains a credential in an inline server or hook", {
    help: "read it from an environment variable at run time",
  });
}

function assertNotReserved(path: string, source: UserFile): void {
  if (path === PACK_RECORD) {
    throw createFileError(source, "shows that the plugin's directory is the output of pack", {
      help: `set "folder" to the directory with the plugin's source files`,
    });
  }
  if (path === SKILL_FILE) {
    throw createFileError(source, "would ship as a skill with no pin", {
      help: `list the skill under the plugin's "skills"`,
    });
  }
}

function assertParsable({ path, content }: BundleFile, source: UserFile): void {
  const text = decodeText(content);
  if (text === undefined)
    throw createFileError(source, "is not UTF-8 text", { help: "save it with the UTF-8 encoding" });
  if (path.endsWith(".json")) parseJson(text, source);
}
