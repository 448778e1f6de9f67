import { stripVTControlCharacters } from "node:util";

/** Characters that have no width, or that look like a plain space. */
const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]|[^\P{Zs} ]|[^\P{Cc}\n\r\t]/gu;
/** Characters that are not folded, because NFKC maps them to letters or digits that look different, such as `²` to `2`. */
const VISIBLY_DISTINCT = /[\p{No}\p{Lm}\p{So}ªº]/u;
const FOLDABLE = /[^ -~\n\r\t]/gu;
/** How JSON and HTML write a character that is not ASCII. */
const ESCAPE = /\\u([\da-f]{4})|&#x([\da-f]{2,5});|&#(\d{3,6});|&nbsp;/gi;
const NO_BREAK_SPACE_CODE_POINT = 0xa0;

/** Maps an ASCII character to the punctuation and the Cyrillic and Greek letters that look like it. */
const LOOKALIKES: Record<string, string> = {
  "'": "\u2018\u2019\u201a\u201b\u2032\u02b9\u02bb\u02bc\u00b4",
  '"': "\u201c\u201d\u201e\u201f\u2033",
  "-": "\u2010\u2011\u2012\u2013\u2212",
  "/": "\u2044\u2215",
  ":": "\u2236\ua789",
  A: "\u0410\u0391",
  B: "\u0412\u0392",
  C: "\u0421",
  E: "\u0415\u0395",
  H: "\u041d\u0397",
  I: "\u0406\u0399",
  J: "\u0408",
  K: "\u041a\u039a",
  M: "\u041c\u039c",
  N: "\u039d",
  O: "\u041e\u039f",
  P: "\u0420\u03a1",
  S: "\u0405",
  T: "\u0422\u03a4",
  X: "\u0425\u03a7",
  Y: "\u04ae\u03a5",
  Z: "\u0396",
  a: "\u0430",
  c: "\u0441",
  e: "\u0435",
  i: "\u0456",
  j: "\u0458",
  o: "\u043e\u03bf",
  p: "\u0440",
  s: "\u0455",
  x: "\u0445",
  y: "\u0443",
};

const foldedCharacters = new Map(
  Object.entries(LOOKALIKES).flatMap(([ascii, lookalikes]) => [...lookalikes].map((lookalike) => [lookalike, ascii])),
);

/** Removes invisible characters, and replaces look-alike ones with their plain form. Line breaks are preserved. */
export function foldLookalikes(text: string): string {
  return text.replace(FOLDABLE, foldCharacter).normalize("NFC");
}

/** Strips terminal colours from `text` and decodes its escapes, then applies `foldLookalikes`. */
export function foldOutput(text: string): string {
  return foldLookalikes(stripVTControlCharacters(text).replace(ESCAPE, decodeEscape));
}

export function escapeInvisible(text: string): string {
  return text.replace(INVISIBLE, (character) => `<${formatCodePoint(character)}>`);
}

/** Describes each visible character that folding changes and that occurs in only one of `text` and `other`. */
export function listLookalikes(text: string, other: string): string[] {
  const characters = [...new Set(text + other)].filter(
    (character) => text.includes(character) !== other.includes(character) && escapeInvisible(character) === character,
  );
  return characters
    .filter((character) => foldLookalikes(character) !== character)
    .map((character) => `${character} (${formatCodePoint(character)}) for ${foldLookalikes(character)}`);
}

function foldCharacter(character: string): string {
  let folded = foldedCharacters.get(character);
  if (folded === undefined) {
    const visible = character.replace(INVISIBLE, /\p{Zs}/u.test(character) ? " " : "");
    folded = VISIBLY_DISTINCT.test(character) ? visible : visible.normalize("NFKC");
    foldedCharacters.set(character, folded);
  }
  return folded;
}

/** Decodes one match of `ESCAPE`. An escaped ASCII character is kept, so that `excludes: ["<script>"]` passes on escaped HTML. */
function decodeEscape(sequence: string, json?: string, hexadecimal?: string, decimal?: string): string {
  const hexDigits = json ?? hexadecimal;
  // `&nbsp;` is the only sequence with no digits.
  const codePoint =
    hexDigits === undefined ? Number(decimal ?? NO_BREAK_SPACE_CODE_POINT) : Number.parseInt(hexDigits, 16);
  return codePoint < 0x80 ? sequence : String.fromCodePoint(codePoint);
}

function formatCodePoint(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}
