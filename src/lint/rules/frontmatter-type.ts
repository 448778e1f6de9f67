import { isCollection, isScalar } from "yaml";
import type { SourceFile } from "../../skill/source-file.js";
import { type Field, listFields, quoteYaml } from "../../syntax/fields.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule, Violation } from "../rule.js";
import { SPECIFICATION } from "../sources.js";

const TEXT_KEYS = ["name", "description", "license", "compatibility"];

export const frontmatterType: Rule = {
  id: "frontmatter-type",
  summary: "A value that should be a string has another type",
  reason:
    "YAML parses `1.10` as the number 1.1 and `[draft]` as a list. The fields must be strings, and `metadata` must map strings to strings. An upload requires `name` and `description` to be strings. A wrong type in any other field is a warning, because it is not known to fail an upload. On the `spec` surface it is an error.",
  source: SPECIFICATION,
  severity: { api: "error", "claude-ai": "error", "claude-code": "warning", spec: "error" },
  guardsUpload: true,
  fixable: true,
  examples: {
    bad: createSkillWithFields("metadata: { version: 1.10 }"),
    good: createSkillWithFields('metadata: { version: "1.10" }'),
  },
  *check(skill) {
    const { frontmatter, fields, entry, surface } = skill;
    if (frontmatter?.kind !== "parsed" || !entry) return;
    const isUncertain = surface !== "spec";
    for (const field of fields) {
      const isWrongType = TEXT_KEYS.includes(field.key) && typeof field.value !== "string" && field.value !== null;
      const isRequired = field.key === "name" || field.key === "description";
      if (isWrongType)
        yield { ...createTypeViolation(entry, field, field.key, isRequired), isUncertain: isUncertain && !isRequired };
    }
    const metadata = skill.findField("metadata");
    // Claude Code ignores the content of `metadata`.
    if (!metadata || metadata.value === null || surface === "claude-code") return;
    if (typeof metadata.value !== "object" || Array.isArray(metadata.value)) {
      const message = `metadata should be a map, but YAML reads it as ${describeValue(metadata.value)}`;
      yield { span: metadata.valueSpan, isUncertain, message, help: "write indented `key: value` lines under it" };
    }
    for (const field of listFields(frontmatter, metadata)) {
      if (typeof field.value === "string") continue;
      const violation = createTypeViolation(entry, field, `metadata.${field.key}`, false);
      yield { ...violation, isUncertain, cause: violation.help };
    }
  },
};

/**
 * With `bracketsAreText`, a value such as `[draft]` is treated as text, and the fix quotes it. Otherwise it is assumed to
 * be an intentional list, and has no fix.
 */
function createTypeViolation(
  { text }: SourceFile,
  { value, node, valueSpan }: Field,
  label: string,
  bracketsAreText: boolean,
): Violation {
  const rawText = text.slice(valueSpan.start, valueSpan.end);
  const isPlain = isScalar(node) && value !== null && !node.tag;
  const canQuote = isPlain || (bracketsAreText && isCollection(node) && node.flow === true && !/["'\n]/.test(rawText));
  return {
    span: valueSpan,
    message: `${label} should be text, but YAML reads it as ${describeValue(value)}`,
    help: canQuote ? "put it in quotes, or run `skillkit lint --fix`" : "write it as a single string",
    fix: canQuote ? [{ ...valueSpan, text: quoteYaml(rawText) }] : undefined,
  };
}

function describeValue(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a map";
  return typeof value === "string" ? "text" : `the ${typeof value} ${value}`;
}
