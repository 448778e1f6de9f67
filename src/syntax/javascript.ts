import { type Options, parse, type Token, tokenizer, tokTypes } from "acorn";
import type { FunctionCall, Import, ScriptParts } from "./script-parts.js";

/** acorn's tokens have a `value`, which its type declarations omit. */
type ValueToken = Token & { value?: unknown };

/** The parser's duplicate-declaration check is quadratic, so a longer text is only tokenized. */
const MAX_PARSED_LENGTH = 200_000;

const OPTIONS: Options = { ecmaVersion: "latest", allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true };

/**
 * Finds imports and calls in acorn's tokens instead of its AST. acorn cannot parse TypeScript or JSX, but can tokenize
 * most of both.
 */
export function parseJavaScript(text: string): ScriptParts {
  const { tokens, unreadFrom } = tokenize(text);
  const imports: Import[] = [];
  const calls: FunctionCall[] = [];
  // For each open brace, whether it is inside `try` or `catch`.
  const guardStack: boolean[] = [];
  // The token index of each open parenthesis.
  const parenthesisStack: number[] = [];
  let lastOpenIndex = 0;
  for (const [i, { type }] of tokens.entries()) {
    if (type === tokTypes.braceL || type === tokTypes.dollarBraceL) {
      const keyword = tokens[tokens[i - 1]?.type === tokTypes.parenR ? lastOpenIndex - 1 : i - 1]?.type;
      guardStack.push(guardStack.at(-1) || keyword === tokTypes._try || keyword === tokTypes._catch);
    } else if (type === tokTypes.braceR) guardStack.pop();
    else if (type === tokTypes.parenL) parenthesisStack.push(i);
    else if (type === tokTypes.parenR) {
      lastOpenIndex = parenthesisStack.pop() ?? 0;
      // A `{` after the parentheses makes this a definition, not a call.
      if (tokens[i + 1]?.type !== tokTypes.braceL) calls.push(...parseCallBefore(tokens, lastOpenIndex));
    } else imports.push(...parseImportAt(tokens, i, guardStack.at(-1) ?? false));
  }
  return { imports, calls: calls.sort((a, b) => a.start - b.start), commands: [], unreadFrom };
}

/** Prefers the parser's tokens, because only the parser can always distinguish a regular expression from a division. */
function tokenize(text: string): { tokens: ValueToken[]; unreadFrom?: number } {
  for (const sourceType of text.length > MAX_PARSED_LENGTH ? [] : (["module", "script"] as const)) {
    const tokens: Token[] = [];
    if (tryParse(() => parse(text, { ...OPTIONS, sourceType, onToken: tokens }))) return { tokens };
  }
  const tokens: Token[] = [];
  const isComplete = tryParse(() => {
    for (const token of tokenizer(text, OPTIONS)) tokens.push(token);
  });
  return { tokens, unreadFrom: isComplete ? undefined : (tokens.at(-1)?.end ?? 0) };
}

function tryParse(runParser: () => unknown): boolean {
  try {
    runParser();
    return true;
  } catch (error) {
    // Deeply nested brackets overflow the stack.
    if (error instanceof SyntaxError || error instanceof RangeError) return false;
    throw error;
  }
}

/** Returns the import whose specifier is `tokens[i]`: after `from` or `import`, or inside `import()` or `require()`. */
function parseImportAt(tokens: ValueToken[], i: number, optional: boolean): Import[] {
  const token = tokens[i];
  if (token?.type !== tokTypes.string && token?.type !== tokTypes.template) return [];
  const isTemplate = token.type === tokTypes.template;
  // A template's backticks are separate tokens.
  const tokenDistance = isTemplate ? 2 : 1;
  if (isTemplate && [i - 1, i + 1].some((index) => tokens[index]?.type !== tokTypes.backQuote)) return [];
  const isArgument = tokens[i - tokenDistance]?.type === tokTypes.parenL;
  const keywordIndex = i - tokenDistance - (isArgument ? 1 : 0);
  const word = isDot(tokens[keywordIndex - 1]) ? undefined : getWord(tokens[keywordIndex]);
  const nextType = tokens[i + tokenDistance]?.type;
  const isImport = isArgument
    ? (word === "import" || word === "require") && (nextType === tokTypes.parenR || nextType === tokTypes.comma)
    : !isTemplate && (word === "import" || word === "from");
  const quoteLength = isTemplate ? 0 : 1;
  const span = { start: token.start + quoteLength, end: token.end - quoteLength };
  return isImport ? [{ ...span, specifier: String(token.value), names: [], optional }] : [];
}

function parseCallBefore(tokens: ValueToken[], parenthesisIndex: number): FunctionCall[] {
  const last = tokens[parenthesisIndex - 1];
  if (last?.type !== tokTypes.name) return [];
  let first = parenthesisIndex - 1;
  while (isDot(tokens[first - 1]) && tokens[first - 2]?.type === tokTypes.name) first -= 2;
  if (tokens[first - 1]?.type === tokTypes._function) return [];
  const names = tokens.slice(first, parenthesisIndex).flatMap((token) => getWord(token) ?? []);
  const name = (isDot(tokens[first - 1]) ? "." : "") + names.join(".");
  return [{ start: tokens[first]?.start ?? last.start, end: last.end, name }];
}

function getWord(token: ValueToken | undefined): string | undefined {
  return token?.type === tokTypes.name || token?.type.keyword ? String(token?.value) : undefined;
}

function isDot(token: Token | undefined): boolean {
  return token?.type === tokTypes.dot || token?.type === tokTypes.questionDot;
}
