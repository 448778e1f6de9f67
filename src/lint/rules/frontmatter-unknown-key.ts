import { groupBy } from "../../base/groups.js";
import { findClosestMatch } from "../../base/suggest.js";
import { PORTABLE_KEYS } from "../../platform/api-limits.js";
import { CLAUDE_CODE_KEYS } from "../../platform/claude-code.js";
import type { Field } from "../../syntax/fields.js";
import { createSkillWithFields } from "../examples.js";
import { moveUnderMetadata } from "../metadata-fix.js";
import type { Rule } from "../rule.js";
import { API_DOCS, SPECIFICATION } from "../sources.js";

const MAX_KEYS_IN_MESSAGE = 8;

export const frontmatterUnknownKey: Rule = {
  id: "frontmatter-unknown-key",
  summary: "The frontmatter has a key that the surface does not accept",
  reason: `The valid keys are ${PORTABLE_KEYS.join(", ")}; anything else belongs under \`metadata\`. Claude Code accepts additional keys, and ignores unknown ones.`,
  source: `${SPECIFICATION}; ${API_DOCS}`,
  severity: { api: "error", "claude-ai": "error", "claude-code": "warning", spec: "error" },
  guardsUpload: true,
  fixable: true,
  examples: {
    bad: createSkillWithFields("version: 2.0.0"),
    good: createSkillWithFields("metadata:", "  version: 2.0.0"),
  },
  *check(skill) {
    const { surface } = skill;
    const validKeys = surface === "claude-code" ? [...PORTABLE_KEYS, ...CLAUDE_CODE_KEYS] : PORTABLE_KEYS;
    const droppedFields = skill.droppedFields;
    const unknownFields = skill.fields.filter(
      (field) => !validKeys.includes(field.key) && !droppedFields.includes(field),
    );
    // claude.ai's help page lists `dependencies` as a valid key, but its upload error message does not, so the key is
    // only a warning.
    const isDisputed = (key: string) => surface === "claude-ai" && key === "dependencies";
    const customFields = unknownFields.filter(({ key }) => !isDisputed(key) && !findIntendedKey(key));
    const { moved, fix } = moveUnderMetadata(skill, customFields);
    const getFieldHelp = (field: Field) =>
      moved.has(field)
        ? "move it under `metadata`, or run `skillkit lint --fix`"
        : getKeyHelp(field.key, skill.dropsKeys);
    // Keys with the same help have a common cause, such as a skill written for Claude Code.
    for (const [help, fields] of groupBy(unknownFields, getFieldHelp)) {
      const listedKeys = fields.slice(0, MAX_KEYS_IN_MESSAGE).map(({ key }) => key);
      for (const field of fields) {
        const { key, keySpan: span } = field;
        const otherKeys = listedKeys.filter((other) => other !== key).map((other) => `"${other}"`);
        const suffix = otherKeys.length > 0 ? `, nor is ${otherKeys.join(" or ")}` : "";
        const message = `"${key}" is not a frontmatter key on the ${surface} surface${suffix}`;
        yield {
          span,
          message,
          help,
          cause: help,
          isUncertain: isDisputed(key),
          fix: moved.has(field) ? fix : undefined,
        };
      }
    }
  },
};

/** Returns the known key that `key` equals or misspells. Such a key must not be moved under `metadata`. */
function findIntendedKey(key: string): string | undefined {
  const closestKey = findClosestMatch(key, [...PORTABLE_KEYS, ...CLAUDE_CODE_KEYS]);
  // Short words are often similar by chance (`date` and `name`), so a short key must have the same letters as the known
  // key.
  return closestKey && (key.length > 5 || [...closestKey].sort().join("") === [...key.toLowerCase()].sort().join(""))
    ? closestKey
    : undefined;
}

function getKeyHelp(key: string, dropsKeys: boolean): string {
  if (CLAUDE_CODE_KEYS.includes(key) && dropsKeys)
    return "put each Claude Code key on its own lines, with no YAML anchor that another key uses, so that skillkit can remove it for this surface";
  if (CLAUDE_CODE_KEYS.includes(key))
    return "only Claude Code supports it: remove it, or list both `claude-code` and this surface under `ship`";
  const closestKey = findIntendedKey(key);
  return closestKey ? `did you mean "${closestKey}"?` : "remove it, or move it under `metadata` as text";
}
