import { memoize } from "../base/memoize.js";
import { parseJavaScript } from "./javascript.js";
import type { Language } from "./language.js";
import { parsePython } from "./python.js";
import { findPythonImportCandidates, findPythonStatementEnd } from "./python-search.js";
import type { Command, FunctionCall, Import, ScriptParts } from "./script-parts.js";
import { parseShell } from "./shell.js";
import { findShellParseLimit } from "./shell-limits.js";

/** Every import contains one of these keywords. */
const IMPORT_KEYWORD = { javascript: /\b(?:import|export|require)\b/, shell: /\bsource\b|(?<![\w.])\.[ \t\\]/ };
/** The typical form of an import by relative path. */
const LOCAL_IMPORT = { javascript: /\b(?:import|require|from)[ (]{0,4}["']\./, shell: /\s(?:source|\.) +["$]/ };

/**
 * A script that is parsed on first access. The Python parser is by far the slowest, so in Python a regular expression
 * first finds possible imports and calls, and the script is parsed only as far as the last match that a caller needs.
 */
export class Script {
  private readonly text: string;
  private readonly language: Language;
  private parsed?: { parts: ScriptParts; until: number };

  constructor(text: string, language: Language) {
    this.text = text;
    this.language = language;
  }

  /** Every import. In Python these are unconfirmed, and may include false matches in strings. */
  readonly importCandidates: () => Import[] = memoize(() => {
    if (this.language === "python") return findPythonImportCandidates(this.text);
    return IMPORT_KEYWORD[this.language].test(this.text) ? this.parseUpTo().imports : [];
  });

  /**
   * Returns the confirmed imports that satisfy `predicate`. `predicate` is first applied to `importCandidates`, whose
   * `optional` is always false in Python, so it must not require `optional` to be true.
   */
  findImports(predicate: (imported: Import) => boolean): Import[] {
    const last = this.importCandidates().findLast(predicate);
    return last ? this.parseUpTo(last.end).imports.filter(predicate) : [];
  }

  /** Returns the script's calls, at least up to the last match of the global pattern `search`. */
  findCallsUpTo(search: RegExp): FunctionCall[] {
    const last = Array.from(this.text.matchAll(search)).at(-1);
    return last ? this.parseUpTo(last.index + last[0].length).calls : [];
  }

  get commands(): Command[] {
    return this.language === "shell" ? this.parseUpTo().commands : [];
  }

  /**
   * The offset from which imports may have been missed: where a size limit stopped the parser, or where parsing failed if
   * the rest of the text appears to contain a relative import.
   */
  get uncheckedFrom(): number | undefined {
    const { text, language } = this;
    const limitOffset = language === "shell" ? findShellParseLimit(text) : undefined;
    if (limitOffset !== undefined) return limitOffset;
    if (language === "python" || !LOCAL_IMPORT[language].test(text)) return undefined;
    const from = this.parseUpTo().unreadFrom;
    return from !== undefined && LOCAL_IMPORT[language].test(text.slice(from)) ? from : undefined;
  }

  /** Parses the script at least up to the end of the statement at `offset`. */
  private parseUpTo(offset = this.text.length): ScriptParts {
    const { text, language } = this;
    const until = language === "python" ? findPythonStatementEnd(text, offset) : text.length;
    if (!this.parsed || this.parsed.until < until) {
      const parseSource = { python: parsePython, javascript: parseJavaScript, shell: parseShell }[language];
      this.parsed = { parts: parseSource(text, until), until };
    }
    return this.parsed.parts;
  }
}
