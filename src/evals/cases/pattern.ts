import { createContext, Script } from "node:vm";
import { findForeignSyntax } from "./pattern-dialect.js";

export const PATTERN_TIMEOUT_MS = 1000;

const LEADING_FLAGS = /^\(\?([ims]+)\)/;

/** Compiles a user's `pattern`, which may start with `(?i)` or `(?s)`. Throws a SyntaxError if it is invalid. */
function compilePattern(pattern: string): RegExp {
  const [prefix = "", flags = ""] = LEADING_FLAGS.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length);
  // Unicode mode rejects unnecessary escapes such as `\-`, so it is enabled only for syntax that requires it.
  const unicodeFlag = /\\[pPu]\{|\p{Extended_Pictographic}/u.test(source) ? "u" : "";
  return new RegExp(source, [...new Set(`m${flags}${unicodeFlag}`)].join(""));
}

/** Returns an error message if `pattern` is invalid or matches any text. */
export function getPatternError(pattern: string): string | undefined {
  const foreignSyntax = findForeignSyntax(pattern.replace(LEADING_FLAGS, ""));
  if (foreignSyntax)
    return `has ${foreignSyntax.syntax}, which JavaScript reads differently from other dialects: ${foreignSyntax.help}`;
  try {
    const regex = compilePattern(pattern);
    const hasAssertion = /[$^]|\\[bB]|\(\?<?[=!]/.test(regex.source);
    return !hasAssertion && findMatch(pattern, "") === "" ? "matches any text, so it checks nothing" : undefined;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return `is not a regular expression: ${error.message.split(": ").at(-1)}`;
  }
}

const searchScript = new Script("pattern.exec(text)?.[0] ?? null");
let vmContext: object | undefined;

/** Returns the first match of `pattern` in `text`, null if there is none, or undefined on timeout. */
export function findMatch(pattern: string, text: string): string | null | undefined {
  vmContext ??= createContext();
  Object.assign(vmContext, { pattern: compilePattern(pattern), text });
  try {
    // A backtracking regular expression can be interrupted only in a vm context.
    return searchScript.runInContext(vmContext, { timeout: PATTERN_TIMEOUT_MS });
  } catch {
    return undefined;
  }
}
