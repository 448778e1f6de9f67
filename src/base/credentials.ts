import { unescape as decodePercentEscapes } from "node:querystring";
import type { ProcessEnv } from "./context.js";

const KEY_VARIABLE =
  /^(ANTHROPIC_((AWS_|FOUNDRY_)?API_KEY|AUTH_TOKEN|IDENTITY_TOKEN)|SKILLKIT_(MODEL_KEY|ADMIN_KEY|API_KEY_\w+)|ACTIONS_ID_TOKEN_REQUEST_TOKEN)$/;
const PROXY_VARIABLE = /^https?_proxy$/i;
const TOKEN_VARIABLE = /^SKILLKIT_MCP_\w+$/;

/** Shorter values are placeholders, and are not redacted because they can match unrelated substrings. */
const MIN_KEY_LENGTH = 16;
/** Lower than `MIN_KEY_LENGTH`, because the operator of an MCP server can choose a short token. */
const MIN_TOKEN_LENGTH = 8;

export type Redactor = (text: string) => string;

/** Redacts the credentials in `processEnv` from `text` before it is printed or stored. Servers sometimes echo them. */
export function redactCredentials(text: string, processEnv: ProcessEnv): string {
  return createRedactor(processEnv)(text);
}

/** Returns a reusable `redactCredentials`. Redact before truncating, because a partial key does not match. */
export function createRedactor(processEnv: ProcessEnv): Redactor {
  const credentials = Object.keys(processEnv)
    .filter((name) => KEY_VARIABLE.test(name) || TOKEN_VARIABLE.test(name))
    .map((name) => ({ name, value: processEnv[name]?.trim() ?? "" }))
    .filter(({ name, value }) => value.length >= (TOKEN_VARIABLE.test(name) ? MIN_TOKEN_LENGTH : MIN_KEY_LENGTH))
    .concat(listProxyCredentials(processEnv))
    // A server may echo a value inside JSON or a URL.
    .flatMap(({ name, value }) =>
      [...new Set([value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])].map((encodedValue) => ({
        name,
        encodedValue,
      })),
    )
    // Longest first, because one value can be a substring of another.
    .sort((a, b) => b.encodedValue.length - a.encodedValue.length);
  return (text) =>
    credentials.reduce((redacted, { name, encodedValue }) => redacted.replaceAll(encodedValue, `[${name}]`), text);
}

/** Whether `text` contains a marker that `createRedactor` inserts, such as `[ANTHROPIC_API_KEY]`. */
export function hasRedactionMarker(text: string): boolean {
  const patterns = [KEY_VARIABLE, TOKEN_VARIABLE, PROXY_VARIABLE];
  for (const [, name = ""] of text.matchAll(/\[(\w+)\]/g))
    if (patterns.some((pattern) => pattern.test(name))) return true;
  return false;
}

/**
 * Returns the secrets in each proxy URL: `user:password@`, its Basic authentication token, and the password alone if it
 * has at least `MIN_TOKEN_LENGTH` characters.
 */
function listProxyCredentials(processEnv: ProcessEnv): { name: string; value: string }[] {
  return Object.keys(processEnv)
    .filter((name) => PROXY_VARIABLE.test(name))
    .flatMap((name) => {
      const [, userInfo, password] = /^(?:\w+:\/\/)?([^:]*:(.+))@/.exec(processEnv[name]?.trim() ?? "") ?? [];
      if (!userInfo || !password) return [];
      const basicToken = Buffer.from(decodePercentEscapes(userInfo)).toString("base64");
      const passwords = [password, decodePercentEscapes(password)].filter(({ length }) => length >= MIN_TOKEN_LENGTH);
      return [`${userInfo}@`, basicToken, ...passwords].map((value) => ({ name, value }));
    });
}

/** Returns a deep copy of the JSON value `data`, with `redact` applied to every string. */
export function redactData<Data extends object>(data: Data, redact: Redactor): Data {
  return JSON.parse(JSON.stringify(data, (_, value) => (typeof value === "string" ? redact(value) : value)));
}
