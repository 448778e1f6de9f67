// Detects PCRE, Python and POSIX regular expression syntax that JavaScript rejects or interprets differently.

export interface ForeignSyntax {
  /** The unsupported syntax, as it appears in the pattern. */
  syntax: string;
  /** How to get the same effect in JavaScript. */
  help: string;
}

const POSIX_CLASSES = new Map([
  ["alnum", "A-Za-z0-9"],
  ["alpha", "A-Za-z"],
  ["ascii", "\\x00-\\x7f"],
  ["blank", " \\t"],
  ["cntrl", "\\x00-\\x1f\\x7f"],
  ["digit", "0-9"],
  ["graph", "!-~"],
  ["lower", "a-z"],
  ["print", " -~"],
  ["punct", "!-\\/:-@\\[-`{-~"],
  ["space", "\\s"],
  ["upper", "A-Z"],
  ["word", "\\w"],
  ["xdigit", "0-9A-Fa-f"],
]);

const END_OF_TEXT_HELP = "write (?![\\s\\S]) for the end of the text, or $ for the end of a line";
const ESCAPE_HELP: Record<string, string> = {
  A: "write (?<![\\s\\S]) for the start of the text, or ^ for the start of a line",
  Z: END_OF_TEXT_HELP,
  z: END_OF_TEXT_HELP,
  h: "write [ \\t]",
  H: "write [^ \\t]",
  R: "write \\n",
  N: "write [^\\n], or the character itself",
  K: "write a lookbehind, (?<=…)",
  Q: "escape each special character with a backslash, or use `contains`",
  X: "write \\P{M}\\p{M}*",
  a: "write \\x07",
  e: "write \\x1b",
  g: "write a backreference as \\1 or \\k<name>",
  k: "write a named backreference as \\k<name>, with a group (?<name>…)",
  p: "write the property in braces, as in \\p{L}",
  P: "write the property in braces, as in \\P{L}",
  x: "write two hex digits, as in \\x41, or \\u{1F600}",
  u: "write four hex digits, as in \\u00e9, or \\u{1F600}",
  U: "write a code point as \\u{1F600}, and a backslash as \\\\",
};

const VALID_LETTER_ESCAPE = /^\\(?:[bBdDfnrsStvwW]|c[A-Za-z]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|[upP]\{|k<)/;
/** An escape, a character class, or any other single character. A POSIX class does not close the enclosing character class. */
const TOKEN = /\\[\s\S]|\[(?:\[:\^?[a-z]+:\]|\\[\s\S]|[^\]\\])*\]|[\s\S]/gu;

/** Each pattern is matched at the start of every token that is neither an escape nor a character class. */
const CONSTRUCTS: [pattern: RegExp, getHelp: (match: RegExpExecArray) => string][] = [
  [/^\(\?P<(\w+)>/, ([, name]) => `write (?<${name}>`],
  [/^\(\?P=(\w+)\)/, ([, name]) => `write \\k<${name}>`],
  [/^\(\?>/, () => "write (?:"],
  [/^\(\?#/, () => "remove the comment"],
  [/^\(\?[a-zA-Z-]+\)/, () => "the only inline flags are (?i), (?s) and (?m), at the start of the pattern"],
  [/^([*+?])\+/, ([, quantifier]) => `write ${quantifier}`],
  [/^\{,(\d+)\}/, ([, max]) => `write {0,${max}}`],
];

/** Returns the first non-JavaScript syntax in `source`, which must not have leading flags. */
export function findForeignSyntax(source: string): ForeignSyntax | undefined {
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    const foreignSyntax = token.startsWith("\\")
      ? (checkEscape(source, index) ?? checkWordBoundary(source, index))
      : token.startsWith("[")
        ? checkCharacterClass(token, source, index)
        : checkConstruct(source.slice(index));
    if (foreignSyntax) return foreignSyntax;
  }
  return undefined;
}

/** Reports a letter escape that JavaScript does not support. JavaScript would silently read `\A`, for example, as the letter `A`. */
function checkEscape(source: string, index: number): ForeignSyntax | undefined {
  const letter = source.charAt(index + 1);
  const isMissingNamedGroup = letter === "k" && !/\(\?<[^=!]/.test(source);
  if (!/[A-Za-z]/.test(letter) || (VALID_LETTER_ESCAPE.test(source.slice(index)) && !isMissingNamedGroup))
    return undefined;
  const help = ESCAPE_HELP[letter] ?? `write ${letter} for the letter, or \\\\${letter} for a backslash and the letter`;
  return { syntax: `\\${letter}`, help };
}

/** Reports a `\b` next to a non-ASCII letter. JavaScript's `\b` recognizes only ASCII letters, so `\bÜber\b` never matches the word "Über". */
function checkWordBoundary(source: string, index: number): ForeignSyntax | undefined {
  if (source[index + 1] !== "b") return undefined;
  const [before, after] = [source.charAt(index - 1), source.charAt(index + 2)];
  const isNonAsciiLetter = (character: string) => /[^\P{L}A-Za-z]/u.test(character);
  if (/[\w\\]/.test(before + after)) return undefined;
  if (isNonAsciiLetter(after)) return { syntax: `\\b${after}`, help: `write (?<![\\p{L}\\p{N}_])${after}` };
  if (isNonAsciiLetter(before)) return { syntax: `${before}\\b`, help: `write ${before}(?![\\p{L}\\p{N}_])` };
  return undefined;
}

function checkCharacterClass(token: string, source: string, index: number): ForeignSyntax | undefined {
  for (const { 0: syntax, 1: negation, 2: name = "", index: offset } of token.matchAll(/\[:(\^?)([a-z]+):\]/g)) {
    const members = POSIX_CLASSES.get(name);
    if (members === undefined) continue;
    const isAlone = offset === 0 || token === `[${syntax}]`;
    if (isAlone || negation) return { syntax: isAlone ? token : syntax, help: `write [${negation}${members}]` };
    return { syntax, help: `write ${members} inside the brackets` };
  }
  // In other dialects, a leading `]` is a member of the class. In JavaScript it closes the class, and `[^]` matches any character.
  const hasLaterBracket = /^(?:\\[\s\S]|[^[\]\\])*\]/.test(source.slice(index + token.length));
  if (token === "[]" || (token === "[^]" && hasLaterBracket))
    return { syntax: token, help: "write a literal bracket as \\[ or \\]" };
  if (/&&\[/.test(token))
    return { syntax: "&&[", help: "write an intersection with a lookahead, as in (?![aeiou])[a-z]" };
  for (const { index: offset } of token.matchAll(/\\[\s\S]/g)) {
    const foreignSyntax = checkEscape(source, index + offset);
    if (foreignSyntax) return foreignSyntax;
  }
  return undefined;
}

function checkConstruct(rest: string): ForeignSyntax | undefined {
  for (const [pattern, getHelp] of CONSTRUCTS) {
    const match = pattern.exec(rest);
    if (match) return { syntax: match[0], help: getHelp(match) };
  }
  return undefined;
}
