import { createSkillWithBody } from "../../../src/lint/examples.js";
import type { LinterOptions } from "../../../src/lint/lint.js";
import type { Example } from "../../../src/lint/rule.js";
import { lintExample } from "../support.js";

export const FILES = { "references/guide.md": "# Guide\n", "scripts/brew.py": "print(1)\n" };
export const formatCodeBlock = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\``;

/** Returns the `reference-*` findings of a skill with `body`, `FILES` and `files`. */
export async function lintReferences(body: string, files: Example = {}, options?: LinterOptions) {
  const allFindings = await lintExample({ ...createSkillWithBody(body, FILES), ...files }, options);
  return allFindings.filter(({ rule }) => rule.startsWith("reference-"));
}

/** Returns each reference finding as `severity rule target`. */
export async function summarizeTargets(body: string, files: Example = {}, options?: LinterOptions): Promise<string[]> {
  return (await lintReferences(body, files, options)).map(
    ({ severity, rule, target }) => `${severity} ${rule} ${target}`,
  );
}

/** Returns each reference finding as `severity kind reason`. */
export async function summarizeReasons(body: string, files: Example = {}, options?: LinterOptions): Promise<string[]> {
  const referenceFindings = await lintReferences(body, files, options);
  return referenceFindings.map(
    ({ severity, rule, reason }) => `${severity} ${rule.replace("reference-", "")} ${reason}`,
  );
}
