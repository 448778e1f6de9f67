import type { Import } from "./script-parts.js";

/**
 * Matches an import statement, which begins at the start of a line or after `;` or `:`. It ends at the next line break,
 * `;` or `:`, unless a backslash continues the line. `BRACKETED` matches a list of names in parentheses after it.
 */
const STATEMENT = /(?:^|[;:])[ \t\f]*(from|import)\b((?:[^\r\n;:#(\\]+|\\\r?\n){0,200})/gm;
const BRACKETED = /\((?:[^()#]+|#.*){0,200}/y;
const NAME = /[\w\u0080-\uffff]+/g;

/** A line that must start a new top-level statement, unless it is inside a string. */
const TOP_LEVEL = /^(?:def|class|import|from|if|try)\b/gm;

/**
 * A fast search that returns every import in source order, including false matches in strings and comments. Each span
 * covers the statement, and `optional` is always false.
 */
export function findPythonImportCandidates(text: string): Import[] {
  return Array.from(text.matchAll(STATEMENT)).flatMap(({ 0: matchText, 1: keyword, 2: rest = "", index: start }) => {
    const end = start + matchText.length;
    const createCandidate = (module: string, names: string[]) => {
      return { start, end, specifier: module.replace(/[\s\\]/g, ""), names, optional: false };
    };
    if (keyword === "import") return rest.split(",").map((part) => createCandidate(part.split(/\sas\b/)[0] ?? "", []));
    const [module = "", importedNames] = rest.split(/\bimport\b/);
    BRACKETED.lastIndex = end;
    return importedNames === undefined
      ? []
      : createCandidate(module, (BRACKETED.exec(text)?.[0] ?? importedNames).match(NAME) ?? []);
  });
}

/** Returns the start of the next top-level statement after `offset`. Parsing up to it includes the handlers of an enclosing `try`. */
export function findPythonStatementEnd(text: string, offset: number): number {
  TOP_LEVEL.lastIndex = offset;
  return TOP_LEVEL.exec(text)?.index ?? text.length;
}
