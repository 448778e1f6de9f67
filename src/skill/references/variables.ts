import type { Span } from "../../syntax/lines.js";

/** The directory that a host's path variable refers to: the skill's, or that of the plugin that contains the skill. */
export type PathRoot = "skill" | "plugin";

const SKILL_DIRECTORY =
  /(?:(?:claude|this|path[-_]to(?:[-_]this)?)[-_])?(?:skill[-_]?(?:base[-_]?)?(?:dir|directory|path|root|folder|home)|(?<=(?:to|this)[-_])skill|(?<=(?<!\$)\{)baseDir)/;
const PLUGIN_DIRECTORY = /claude_plugin_root/;
/** A shell's `:-default` or `:?message`. */
const FALLBACK = /:[-=?](?:[^{}\n]|\{\w+\})*/;
/** An enclosing variable whose default is the directory variable, as in `${HOME_OF_TEA:-${SKILL_DIR}}`. */
const OUTER_VARIABLE = /\$\{\w+:-/;
const VARIABLE = new RegExp(
  String.raw`^(?:${OUTER_VARIABLE.source})?(?:\$?\{\{?|\$env:|[$<%])(?:${SKILL_DIRECTORY.source}|(${PLUGIN_DIRECTORY.source}))(?:${FALLBACK.source})?(?:\}\}?|[>%])?"?/`,
  "i",
);
const MAX_VARIABLE_LENGTH = 120;

export function splitVariable(path: string): { root: PathRoot | undefined; rest: string } {
  const match = /^[${<%]/.test(path) ? VARIABLE.exec(path) : null;
  return match
    ? { root: match[1] ? "plugin" : "skill", rest: path.slice(match[0].length) }
    : { root: undefined, rest: path };
}

/** Returns the offset of a variable that starts before `word` and is split by a colon or a quote: `${SKILL_DIR:-.}/a.md`. */
export function findVariableStart(text: string, word: Span): number | undefined {
  const searchStart = Math.max(0, word.start - MAX_VARIABLE_LENGTH);
  const precedingText = text.slice(searchStart, word.start);
  const matchIndex = precedingText.search(/(?:\$\{\w+:-)?\$(?:env:|\{?\w+\}?"|\{\w+:[^{}\n]*(?:\}")?)$/);
  return matchIndex !== -1 && VARIABLE.test(text.slice(searchStart + matchIndex, word.end))
    ? searchStart + matchIndex
    : undefined;
}
