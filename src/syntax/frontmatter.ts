import matter from "gray-matter";
import { type Document, isMap, isScalar, parseDocument, visit } from "yaml";
import { MAX_FRONTMATTER_BYTES } from "../platform/api-limits.js";

/** The offsets of the frontmatter's delimiters in the parsed text. */
interface Fences {
  /** The start of the opening `---`. */
  open: number;
  yamlStart: number;
  /** The start of the closing `---`. */
  yamlEnd: number;
  bodyStart: number;
}

export type Frontmatter =
  | { kind: "parsed"; fences: Fences; data: Record<string, unknown>; document: Document.Parsed }
  | { kind: "invalid"; fences: Fences; message: string; offset: number }
  | { kind: "missing" | "unclosed" | "too-large"; message: string; offset: number };

const MAX_ALIASES = 100;

/** Parses the frontmatter of a SKILL.md. The ranges in `document` are relative to `fences.yamlStart`. */
export function parseFrontmatter(text: string): Frontmatter {
  const fences = findFences(text);
  if ("kind" in fences) return fences;
  const createInvalidResult = (message: string, offset = 0): Frontmatter => ({
    kind: "invalid",
    fences,
    message,
    offset: fences.yamlStart + offset,
  });

  const source = text.slice(fences.yamlStart, fences.yamlEnd);
  if (Buffer.byteLength(source) > MAX_FRONTMATTER_BYTES) {
    return {
      kind: "too-large",
      message: "the frontmatter is over the API's limit of 256,000 bytes",
      offset: fences.open,
    };
  }
  // `uniqueKeys` takes quadratic time, so `findDuplicateKey` replaces it.
  const document = parseDocument(source, { uniqueKeys: false, prettyErrors: false, logLevel: "silent" });
  const [error] = document.errors;
  if (error) return createInvalidResult(error.message, error.pos[0]);
  if (document.contents !== null && !isMap(document.contents))
    return createInvalidResult("expected `key: value` lines");
  const duplicate = findDuplicateKey(document);
  if (duplicate) return createInvalidResult(`the key "${duplicate.key}" appears twice`, duplicate.offset);
  try {
    return { kind: "parsed", fences, document, data: document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {} };
  } catch (aliasError) {
    return createInvalidResult(aliasError instanceof Error ? aliasError.message : String(aliasError));
  }
}

/** Normalizes a SKILL.md for the API: LF line endings, and fences that are exactly `---` and a newline. */
export function normalizeSkillMarkdown(text: string): string {
  const lfText = text.replace(/\r+\n/g, "\n");
  const fences = findFences(lfText);
  if ("kind" in fences) return lfText;
  return `---\n${lfText.slice(fences.yamlStart, fences.yamlEnd)}---\n${lfText.slice(fences.bodyStart)}`;
}

// gray-matter only extracts the frontmatter, and the `yaml` package parses it, because `yaml` keeps positions.
// gray-matter's own engines are replaced with no-ops, so that it never executes code.
const skipParsing = () => ({});
const MATTER_OPTIONS = { engines: { yaml: skipParsing, javascript: skipParsing } };

function findFences(text: string): Fences | Extract<Frontmatter, { kind: "missing" | "unclosed" | "too-large" }> {
  const open = text.search(/\S/);
  // Nothing may follow the dashes: gray-matter treats a word there as a language, and would execute a `---js` block.
  const opening = /^---[ \t]*\r*\n/.exec(text.slice(open));
  if (!opening || (open > 0 && text[open - 1] !== "\n")) {
    return { kind: "missing", message: "the file does not start with a `---` line", offset: Math.max(open, 0) };
  }
  const yamlStart = open + opening[0].length;
  // Only the text up to the closing fence is passed to gray-matter, because it copies its entire input.
  const closingIndex = text.indexOf("\n---", yamlStart - 1);
  const head = text.slice(yamlStart, closingIndex === -1 ? undefined : closingIndex + "\n---".length);
  const yamlEnd = yamlStart + matter(`---\n${head}`, MATTER_OPTIONS).matter.length;
  // The closing fence is validated here, because gray-matter also accepts a longer one, or none.
  const closing = /^---[ \t]*\r*(\n|$)/.exec(text.slice(yamlEnd));
  if (!closing) return { kind: "unclosed", message: "no `---` line closes the frontmatter", offset: open };
  return { open, yamlStart, yamlEnd, bodyStart: yamlEnd + closing[0].length };
}

function findDuplicateKey(document: Document.Parsed): { key: string; offset: number } | undefined {
  let duplicate: { key: string; offset: number } | undefined;
  visit(document, {
    Map(_, map) {
      const keys = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        if (keys.has(key.value)) duplicate ??= { key: String(key.value), offset: key.range?.[0] ?? 0 };
        keys.add(key.value);
      }
    },
  });
  return duplicate;
}
