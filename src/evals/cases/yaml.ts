import { type Document, isMap, isNode, isScalar, visit } from "yaml";
import { memoize } from "../../base/memoize.js";
import { toDisplayPath } from "../../base/paths.js";
import type { DataSource, KeyPath } from "../../base/schema.js";
import { computePosition } from "../../base/text.js";
import { CODE_FENCE_ERROR, createFileError, type UserFile } from "../../base/user-file.js";
import { TEXT_KEYS } from "./keys.js";
import { findYamlDiagnostics, getParentKey } from "./yaml-diagnostics/find.js";
import { MAX_ALIASES, parseSingleDocument } from "./yaml-document.js";

const MAX_WARNINGS = 20;

export interface ParsedYaml {
  data: unknown;
  /** Returns `data` with every number and boolean as its source text. */
  getLiteralData(): unknown;
  source: DataSource;
  warnings: string[];
}

/** Parses a case file. Errors include the line and column. */
export function parseYaml(rawText: string, file: UserFile): ParsedYaml {
  const text = rawText.replace(/\r\n?/g, "\n");
  const createError = (message: string, offset: number, help = getSyntaxHelp(text)) =>
    createFileError(file, message, { help, ...computePosition(text, offset) });

  // A line that starts with ``` is a Markdown code fence, because YAML allows no backtick at the start of an unindented line.
  const fenceOffset = text.search(/^```/m);
  if (fenceOffset !== -1) throw createError(CODE_FENCE_ERROR.message, fenceOffset, CODE_FENCE_ERROR.help);
  const document = parseSingleDocument(text, createError);
  // The parser only warns about an unknown tag and drops it, so warnings are treated as errors.
  const [syntaxError] = [...document.errors, ...document.warnings];
  if (syntaxError) throw createError(`is not valid YAML: ${syntaxError.message}`, syntaxError.pos[0]);
  if (document.contents === null) throw createError("is empty", 0, "start it with `cases:` and a list");

  let data: unknown;
  try {
    data = toData(document, (key, isKey) => key !== undefined && (isKey || TEXT_KEYS.has(key)));
  } catch (error) {
    const [reason] = (error instanceof Error ? error.message : String(error)).split("\n");
    throw createError(`cannot be expanded: ${reason}`, 0, "check its aliases; text that starts with * needs quotes");
  }

  const diagnostics = findYamlDiagnostics(document, text);
  const firstError = diagnostics.find(({ isWarning }) => !isWarning);
  if (firstError) throw createError(firstError.message, firstError.offset, firstError.help);
  const warnings = diagnostics
    .slice(0, MAX_WARNINGS)
    .map(
      ({ message, offset, help }) =>
        `${toDisplayPath(file.file, file.cwd)}:${computePosition(text, offset).line} ${message}; ${help}`,
    );
  const getLiteralData = memoize((): object => Object(toData(document, () => true)));
  return {
    data,
    getLiteralData,
    source: { ...file, locate: (path) => computePosition(text, findOffset(document, path)) },
    warnings,
  };
}

/** Suggests a fix for tab indentation or missing quotes. Both are common in pasted text, and the parser's messages rarely name them. */
function getSyntaxHelp(text: string): string {
  if (/^ *\t/m.test(text)) return "indent with spaces";
  return 'text that contains ": " or " #", or starts with a symbol, needs quotes';
}

/** Converts `document` to plain data. Scalars for which `isText` returns true keep their source text. */
function toData(document: Document, isText: (parentKey: string | undefined, isKey: boolean) => boolean): unknown {
  visit(document, {
    Scalar(role, node, ancestors) {
      // Strings and merge keys (symbols) are left unchanged. So is a null map value, but a null key or list item may be read as text.
      if (["string", "symbol"].includes(typeof node.value) || !node.source) return;
      if (node.value === null && role === "value") return;
      if (isText(getParentKey(ancestors), role === "key")) node.value = node.source;
    },
  });
  // The JSON round trip throws on a circular alias.
  return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MAX_ALIASES })));
}

/** Returns the offset of the key or item at `path`, or of its closest existing ancestor. */
function findOffset(document: Document, path: KeyPath): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? findOffset(document, path.slice(0, -1));
}
