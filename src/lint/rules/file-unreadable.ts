import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { BUNDLE_FORMAT } from "../sources.js";

export const fileUnreadable: Rule = {
  id: "file-unreadable",
  summary: "A file that should ship cannot be read",
  reason:
    "SKILL.md must be UTF-8 text and must be in the bundle. Every other bundled file must be a regular file with read permission.",
  source: BUNDLE_FORMAT,
  severity: "error",
  guardsUpload: true,
  examples: {
    bad: { "SKILL.md": { latin1: createSkillWithBody("Serve it with a café crème.")["SKILL.md"] } },
    good: createSkillWithBody("Serve it with a café crème."),
  },
  *check({ readErrors, selection, entryPath }) {
    const defaultHelp = "make it a readable file, or list it in .skillignore";
    for (const [path, { message, help }] of readErrors) {
      yield {
        path,
        message,
        help: help ?? (path === "." || path === entryPath ? "make it a readable file" : defaultHelp),
      };
    }
    for (const { kind, path, message } of selection.errors) {
      if (kind === "unreadable" && !readErrors.has(path)) yield { path, message, help: defaultHelp };
    }
    const excluded = selection.excluded.find(({ path }) => path === entryPath);
    if (excluded) {
      yield {
        message: `${entryPath} is excluded from the bundle: ${excluded.reason}`,
        help: `add \`!${entryPath}\` to the .skillignore that excludes it`,
      };
    }
  },
};
