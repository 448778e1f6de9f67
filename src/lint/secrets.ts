import { getMatchSpan, type Span } from "../syntax/lines.js";
import { KEY_FORMATS } from "./key-formats.js";

/** The span covers the secret value. */
export interface Secret extends Span {
  /** A noun phrase for messages, such as "an Anthropic API key". */
  kind: string;
  /** `certain` for a credential-specific format; `likely` for a random value assigned to a name such as `token`. */
  certainty: "certain" | "likely" | "placeholder";
}

export const URL_PASSWORD_KIND = "a password in a URL";

/** A key does not start inside a word, as `sk-` does in `task-`, but it may follow an escape such as `\n`. */
const WORD_START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[A-Za-z\d]))`;
const KEYS = KEY_FORMATS.map(([kind, { source }]) => ({
  kind,
  pattern: new RegExp(WORD_START + source, "g"),
  stickyPattern: new RegExp(source, "y"),
}));
/** If two keys are adjacent, the match of the first can include up to this many characters of the second key's prefix. */
const MAX_PREFIX_OVERLAP = 16;
/** A single-pass pre-check, because most texts contain no key. */
const ANY_KEY = new RegExp(KEY_FORMATS.map(([, { source }]) => source).join("|"));

// The body may be the lines of a PEM file, or a string with escapes.
const PRIVATE_KEY = /PRIVATE KEY(?: BLOCK)?-----((?:[\w+/=\s\\"',:>#.]|-(?!----))*)/g;
const NAMED_VALUE =
  /(?:(?:api|access|secret|private|account)[_-]?key|secret|token|passw(?:or)?d)["']?[ \t]{0,20}[:=][ \t]{0,20}["'`]?([\w+/=.~!@#%^&*-]{8,})/gi;
/** Tokens with these prefixes are identifiers, and grant no access. */
const IDENTIFIER_TOKEN_PREFIX =
  /(?:public(?:_?key)?|page|next|continuation|cursor|sync|file|folder|node|doc(?:ument)?|sheet)_?$/i;
const MAX_LABEL_LENGTH = "private_key=".length;
const BEARER_TOKEN = /bearer (?=([\w+/=.~-]{20,}))/gi;
const URL_PASSWORD = /:\/\/[^\s:/@]{0,64}:([^\s:/@]{4,128})@(?=([\w.-]*))/g;
/** A password in documentation is usually a variation on one of these words. */
const PASSWORD_WORD =
  /p(?:[a4]|%40)[s5]{2}|pwd|[s5][e3]cr[e3]t|t[o0]k[e3]n|admin|test|demo|hunter2|qwerty|abc123|postgres|mysql/i;
const LOOPBACK_HOST = /^(?:localhost|127\.|0\.0\.0\.0|host\.docker\.internal)/;
const EXAMPLE_HOST = /^[^.]*$|example|\.(?:test|invalid|localhost)$|^(?:my|your|some|host\b|proxy\b)/i;

const PLACEHOLDER =
  /example|sample|dummy|fake|placeholder|changeme|redacted|replace|insert|your|[_-]here|test[_-]?(?:key|token)|xxxx|\*\*\*|\.\.\.|(.)\1{5}|abcdef|123456|[<{$]/i;

/** Finds everything in `text` that looks like a credential. The results are sorted and do not overlap. */
export function findSecrets(text: string, { formatsOnly = false } = {}): Secret[] {
  const contextualSecrets = formatsOnly
    ? []
    : [...findNamedValues(text), ...findBearerTokens(text), ...findUrlPasswords(text)];
  return mergeOverlaps([...findKnownKeys(text), ...findPrivateKeys(text), ...contextualSecrets]);
}

function* findKnownKeys(text: string): Generator<Secret> {
  const searchedEnds = new Set<number>();
  for (const { kind, pattern } of ANY_KEY.test(text) ? KEYS : []) {
    for (const match of text.matchAll(pattern)) {
      for (let key: Secret | undefined = classifyKey(kind, match); key; key = findAdjacentKey(text, key)) {
        yield key;
        if (searchedEnds.has(key.end)) break;
        searchedEnds.add(key.end);
      }
    }
  }
}

/**
 * Finds a key that directly follows `previous`.
 * The normal search misses it, because it starts inside a word or inside the match of `previous`.
 */
function findAdjacentKey(text: string, previous: Secret): Secret | undefined {
  for (let start = previous.end - MAX_PREFIX_OVERLAP; start <= previous.end; start++) {
    for (const { kind, stickyPattern } of KEYS) {
      stickyPattern.lastIndex = start;
      const match = stickyPattern.exec(text);
      if (match && stickyPattern.lastIndex > previous.end) return classifyKey(kind, match);
    }
  }
  return undefined;
}

function classifyKey(kind: string, match: RegExpExecArray): Secret {
  const [, value = ""] = match;
  const isReal = !isPlaceholder(value) && (countCharacterClassChanges(value) >= 4 || /^[A-Z\d]+$/.test(value));
  return { ...getMatchSpan(match), kind, certainty: isReal ? "certain" : "placeholder" };
}

function* findPrivateKeys(text: string): Generator<Secret> {
  for (const match of text.matchAll(PRIVATE_KEY)) {
    const body = match[1] ?? "";
    const line = /[A-Za-z\d+/]{40}/.exec(body);
    if (!line) continue;
    const { end } = getMatchSpan(match);
    const isReal = !body.includes("...") && countCharacterClassChanges(body.slice(line.index)) >= 4;
    yield {
      start: end - body.length + line.index,
      end,
      kind: "a private key",
      certainty: isReal ? "certain" : "placeholder",
    };
  }
}

function* findNamedValues(text: string): Generator<Secret> {
  NAMED_VALUE.lastIndex = 0;
  for (let match = NAMED_VALUE.exec(text); match; match = NAMED_VALUE.exec(text)) {
    const [, value = ""] = match;
    // Move back, because the matched value may include the label of the next value, such as `token=`.
    NAMED_VALUE.lastIndex -= Math.min(value.length, MAX_LABEL_LENGTH);
    const name = text.slice(Math.max(0, match.index - 12), match.index);
    if (!isRandom(value) || IDENTIFIER_TOKEN_PREFIX.test(name)) continue;
    const isAws = /^[\w+/]{40}$/.test(value) && /secret_?$/i.test(name);
    yield createSecret("a password or token", value, getMatchSpan(match).end, isAws ? "certain" : "likely");
  }
}

function* findBearerTokens(text: string): Generator<Secret> {
  for (const match of text.matchAll(BEARER_TOKEN)) {
    const value = match[1] ?? "";
    if (isRandom(value))
      yield createSecret("a password or token", value, getMatchSpan(match).end + value.length, "likely");
  }
}

function* findUrlPasswords(text: string): Generator<Secret> {
  for (const match of text.matchAll(URL_PASSWORD)) {
    const [, password = "", host = ""] = match;
    const end = getMatchSpan(match).end - 1;
    yield {
      start: end - password.length,
      end,
      kind: URL_PASSWORD_KIND,
      certainty: classifyPassword(password, host),
    };
  }
}

function classifyPassword(password: string, host: string): Secret["certainty"] {
  // `$` marks a variable only at the start, or before a bracket or an upper-case name.
  if (isPlaceholder(password.replace(/(?<=.)\$(?![{(]|[A-Z_]+$)/g, "!"))) return "placeholder";
  const isLoopback = LOOPBACK_HOST.test(host);
  const isRealHost = !isLoopback && !EXAMPLE_HOST.test(host);
  const hasPasswordWord = PASSWORD_WORD.test(password);
  if (isRandom(password)) return isRealHost || (!isLoopback && !hasPasswordWord) ? "certain" : "likely";
  const isPlausible =
    password.length >= 8 && /[a-z]/.test(password) && /\d/.test(password.replace(/%[\da-f]{2}/gi, ""));
  return isPlausible && isRealHost && !hasPasswordWord ? "certain" : "placeholder";
}

function createSecret(kind: string, value: string, end: number, certainty: Secret["certainty"]): Secret {
  return { start: end - value.length, end, kind, certainty: isPlaceholder(value) ? "placeholder" : certainty };
}

export function isPlaceholder(value: string): boolean {
  // A placeholder often has the alphabet interleaved with digits, and a sample JWT has sample claims.
  const claims = value.startsWith("eyJ") ? Buffer.from(value.split(".")[1] ?? "", "base64url").toString() : "";
  return PLACEHOLDER.test(value) || /abcdefg/i.test(value.replace(/\d/g, "")) || /1234567|example/.test(claims);
}

/**
 * Whether `value` looks generated.
 * Such values switch between letters, capitals and digits much more often than words do.
 */
function isRandom(value: string): boolean {
  const isEthereumAddress = /^0x[\da-f]{40}$/i.test(value);
  const prefix = value.slice(0, 64);
  return (
    !isEthereumAddress &&
    value.length >= 10 &&
    /\d/.test(prefix) &&
    countCharacterClassChanges(prefix) >= Math.max(5, prefix.length * 0.3)
  );
}

function countCharacterClassChanges(value: string): number {
  return (value.slice(0, 200).match(/[A-Z][a-z]{2,}|[a-z]+|[A-Z]+|\d+/g)?.length ?? 1) - 1;
}

const CERTAINTY_RANK = { certain: 2, likely: 1, placeholder: 0 };

/** Merges overlapping `secrets`. A merged secret has the `kind` and `certainty` of its most certain part. */
function mergeOverlaps(secrets: Secret[]): Secret[] {
  const disjoint: Secret[] = [];
  for (const secret of secrets.sort((a, b) => a.start - b.start)) {
    const last = disjoint.at(-1);
    if (!last || last.end <= secret.start) disjoint.push(secret);
    else {
      const moreCertain = CERTAINTY_RANK[secret.certainty] > CERTAINTY_RANK[last.certainty] ? secret : last;
      disjoint[disjoint.length - 1] = { ...moreCertain, start: last.start, end: Math.max(last.end, secret.end) };
    }
  }
  return disjoint;
}
