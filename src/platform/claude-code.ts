// How Claude Code lists skills to the model, as observed with version 2.1.358.

/** `description` and `when_to_use` are joined, then truncated to this many characters. */
export const MAX_LISTED_CHARACTERS = 1536;

/**
 * The total length, in terminal columns, of the skill list that remains for a user's skills after Claude Code's built-in
 * skills, on a model with a 1M-token context window. Skills that exceed this budget are listed by name only.
 */
export const LISTING_BUDGET = 23_600;

const DOUBLE_WIDTH_CHARACTER = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60]/g;

/** Returns how much of `LISTING_BUDGET` a skill's line uses. A Chinese, Japanese or Korean character counts as two columns. */
export function countListingColumns(name: string, description: string, whenToUse?: string): number {
  const text = (whenToUse ? `${description} - ${whenToUse}` : description).trim().slice(0, MAX_LISTED_CHARACTERS);
  return `- ${name}: ${text}\n`.replace(DOUBLE_WIDTH_CHARACTER, "  ").length;
}

/** The documented frontmatter keys that Claude Code accepts in addition to `PORTABLE_KEYS`. */
export const CLAUDE_CODE_KEYS = [
  "when_to_use",
  "argument-hint",
  "arguments",
  "disable-model-invocation",
  "user-invocable",
  "disallowed-tools",
  "model",
  "effort",
  "context",
  "agent",
  "background",
  "hooks",
  "paths",
  "shell",
];

/** Plausible marketplace names that Claude Code was observed to reject. The list is not exhaustive. */
export const RESERVED_MARKETPLACES = [
  "agent-skills",
  "anthropic-plugins",
  "claude-code-plugins",
  "claude-plugins-official",
  "builtin",
  "inline",
  "skills-dir",
  "synced",
];

/** Claude Code's validator rejects, or warns about, a matching plugin name, because it could be mistaken for Anthropic's. */
export const RESERVED_PLUGIN_NAME = /^cc-plugin-|(^|-)(claude|anthropics?)(-|$)/;
