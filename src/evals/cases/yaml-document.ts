import { Composer, CST, type Document, Lexer, Parser } from "yaml";
import { formatNumber } from "../../base/format.js";
import { MAX_OUTPUT_FILES } from "../../sandbox/limits.js";

export const MAX_ALIASES = 10_000;
const MAX_DEPTH = 100;
/** The maximum number of keys and list items. A typical case file reaches the file size limit first. */
const MAX_ENTRIES = 250_000;
/** The maximum number of keys under `expect.files`. A command cannot return more files than this. */
const MAX_EXPECTED_FILES = MAX_OUTPUT_FILES;
const ENTRY_TOKEN_TYPES = new Set(["comma", "seq-item-ind", "map-value-ind", "flow-seq-start", "flow-map-start"]);

type OffsetErrorFactory = (message: string, offset: number, help?: string) => Error;

/** Parses one YAML document. The number of entries is checked before parsing, because the parser allocates about 1 kB for each. */
export function parseSingleDocument(text: string, createError: OffsetErrorFactory): Document {
  assertWithinLimits(text, createError);
  // `diagnoseKeys` detects duplicate keys instead of the parser, whose `uniqueKeys` check is quadratic and treats `1` and `"1"` as different keys.
  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: "error" });
  let firstError: Error | undefined;
  const onError = (position: number | [number, number] | { offset: number }, _code: string, message: string) => {
    const offset = typeof position === "number" ? position : "offset" in position ? position.offset : position[0];
    firstError ??= createError(`is not valid YAML: ${message}`, offset);
    throw firstError;
  };
  // Replace the composer's error handler with one that throws. The composer has no option to stop at the first error, and one long string can contain a million errors.
  Object.assign(composer, { onError });
  const [document, secondDocument] = composer.compose(parseTokens(text, createError), true, text.length);
  if (!document) throw new Error("the YAML composer returned no document");
  if (secondDocument && document.errors.length === 0) {
    throw createError("contains several documents", secondDocument.range[0], "remove this `---`");
  }
  return document;
}

function assertWithinLimits(text: string, createError: OffsetErrorFactory): void {
  const createLimitError = (limit: number, noun: string) =>
    createError(`has over ${formatNumber(limit)} ${noun}`, 0, "move large data into an input file");
  let [entryCount, aliasCount] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token) ?? "";
    if (ENTRY_TOKEN_TYPES.has(type) && ++entryCount > MAX_ENTRIES)
      throw createLimitError(MAX_ENTRIES, "keys and items");
    if (type === "alias" && ++aliasCount > MAX_ALIASES) throw createLimitError(MAX_ALIASES, "aliases");
  }
}

/** Stops at the first error token, since only that one is reported. */
function* parseTokens(text: string, createError: OffsetErrorFactory): Generator<CST.Token> {
  const parser = new Parser();
  for (const source of new Lexer().lex(text)) {
    for (const token of parser.next(source)) {
      yield token;
      if (token.type === "error") return;
    }
    if (parser.stack.length > MAX_DEPTH) {
      throw createError(`nests YAML over ${MAX_DEPTH} levels deep`, parser.offset, "check its brackets and indents");
    }
    if (hasTooManyExpectedFiles(parser.stack)) {
      const message = `has over ${formatNumber(MAX_EXPECTED_FILES)} keys under expect.files`;
      throw createError(message, parser.offset, "use a glob, or a `check` command");
    }
  }
  yield* parser.end();
}

/** `stack` is the parser's open collections, outermost first. */
function hasTooManyExpectedFiles(stack: readonly CST.Token[]): boolean {
  const getOpenKey = (token: CST.Token | undefined) =>
    token && "items" in token ? CST.resolveAsScalar(token.items.at(-1)?.key)?.value : undefined;
  return stack.some(
    (token, depth) =>
      "items" in token &&
      token.items[MAX_EXPECTED_FILES]?.key &&
      getOpenKey(stack[depth - 1]) === "files" &&
      getOpenKey(stack[depth - 2]) === "expect",
  );
}
