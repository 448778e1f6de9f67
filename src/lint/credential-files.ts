import { isPlaceholder } from "./secrets.js";

interface CredentialFormat {
  kind: string;
  path: RegExp;
  /** Captures the secret values. Undefined for a binary format, which is recognised by `path` alone. */
  value?: RegExp;
  /** The format also contains ordinary settings and is often a template, so a `DESCRIPTIVE_VALUE` is not a credential. */
  hasSettings?: true;
}

const JSON_SECRET =
  /"(?:(?:access|refresh|id|session)_?token|(?:client_?)?secret|api_?key|password|auth)"\s*:\s*"([^"]{4,})"/gi;

/** The suffix of a setting name that indicates a credential. */
const SECRET_NAME =
  "(?:passw(?:or)?d|passphrase|_pass|_pwd|secret|token|(?:api|access|secret|private|signing|encryption|master|license|service_role)[_-]?key)";

const FORMATS: CredentialFormat[] = [
  { kind: "a login", path: /(?:^|\/)[._]netrc$/, value: /\bpassword\s+(\S+)/g },
  { kind: "a login", path: /(?:^|\/)\.git-credentials$/, value: /:\/\/[^\s:@]{0,200}:([^\s@]{1,500})@/g },
  { kind: "a login", path: /(?:^|\/)(?:\.pgpass|pgpass\.conf|\.htpasswd)$/, value: /^[^#\n].*:([^\s:]+)\s*$/gm },
  {
    kind: "a login",
    path: /(?:^|\/)(?:\.(?:npmrc|pypirc|yarnrc\.yml|my\.cnf|s3cfg|boto)|\.kube\/config|kubeconfig(?:\.ya?ml)?)$/,
    value: /(?:_auth|token|password|secret_(?:access_)?key|client-key-data) {0,9}[=:] {0,9}(\S+)/gi,
  },
  { kind: "cloud access keys", path: /(?:^|\/)\.aws\/credentials$/, value: /(?:access_key|token) {0,9}= {0,9}(\S+)/g },
  {
    kind: "authentication tokens",
    path: /(?:^|[/._-])(?:credentials?|client_secrets?[\w.-]*|service[_-]?account[\w-]*)\.json$/i,
    value: JSON_SECRET,
  },
  {
    kind: "authentication tokens",
    path: /(?:^|[/._-])(?:tokens?|o?auth|secrets?|session|docker\/config)\.json$/i,
    value: new RegExp(`${JSON_SECRET.source}|"token"\\s*:\\s*"([\\w.+/=-]{20,})"`, "gi"),
  },
  { kind: "authentication tokens", path: /(?:^|[/._-])(?:token|credentials?|creds|cookies|session)\.(?:pickle|pkl)$/i },
  { kind: "a private key", path: /(?:^|\/)id_(?:rsa|dsa|ecdsa|ed25519)$/, value: /^([A-Za-z\d+/]{40,})/gm },
  { kind: "a key store", path: /\.(?:p12|pfx|jks|keystore|kdbx|ppk|keytab)$/i },
  {
    kind: "a browser session",
    path: /(?:^|\/)(?:Cookies|Login Data|cookies\.(?:sqlite|binarycookies)|key[34]\.db|logins\.json)$/,
  },
  {
    kind: "a browser session",
    path: /(?:^|[/._-])(?:cookies?(?:[_-]?jar)?|storage[_-]?state|browser[_-]?state)\.(?:json|txt)$/i,
    value: /"value"\s*:\s*"([^"]{8,})"|\t(?:TRUE|FALSE)\t\d+\t[^\t\n]+\t(\S+)/g,
  },
  {
    // Browser automation tools save their state under arbitrary file names.
    kind: "a browser session",
    path: /\.json$/,
    value:
      /(?:"cookies"\s*:\s*\[\s*\{|"httpOnly")[^{}]{0,500}?"value"\s*:\s*"([^"]+)"|"value"\s*:\s*"([^"]+)"[^{}]{0,500}?"httpOnly"/g,
  },
  {
    kind: "credentials",
    path: /\.env$|(?:^|[/.])env\.(?:prod(?:uction)?|stag(?:e|ing)|dev(?:elopment)?|local)$|(?:^|\/)\.(?:envrc|flaskenv|dev\.vars)$/i,
    value: new RegExp(String.raw`^[ \t]*(?:export )?\w*${SECRET_NAME}[ \t]*=[ \t]*["']?([^\s"'#]+)`, "gim"),
    hasSettings: true,
  },
  {
    kind: "MCP server credentials",
    path: /(?:^|[/._-])(?:mcp(?:[_-]?(?:config|servers|settings))?|claude_desktop_config)\.json$|(?:^|\/)hooks\.json$/i,
    value: new RegExp(
      String.raw`\b(?:Bearer|Basic) +([\w+/=.~$<{-]{8,})(?=[\\"'])|${SECRET_NAME}(?:"\s*[:,]\s*"|=)([^\s"&\\]{8,})`,
      "gi",
    ),
    hasSettings: true,
  },
];

const PLACEHOLDER_VALUE =
  /^["']?(?:pass(?:word)?|secret|token|none|null|todo|\W*|[A-Z]+(?:_[A-Z]+)+)["']?$|^["']?(?:%|op:)/;

/** Most of a skill's files have one of these extensions. They are not tested against `FORMATS`. */
const NON_CREDENTIAL_EXTENSION = /\.(?:md|py|[cm]?[jt]sx?|sh|html|xsd|xml|csv|png|svg|ttf)$/;

/** A flag, a number, a path, a URL, or words that describe the value: `true`, `./key.pem`, `my-api-key`. */
const DESCRIPTIVE_VALUE =
  /^(?:true|false|\d{1,6}|--.*|auth[a-z]+|[.~]*\/.*|\w+:\/\/.*|[\w-]+\.(?:sh|py|js|json|pem)|postgres|mysql|root|admin|guest)$|^(?=\D*$).*(?:pass|secret|token|key|change|test|dev|local)/i;
const TEMPLATE_NAME = /(?:^|[/._-])(?:example|sample|template|tmpl|dist)\.[^/]*$/i;

/** Returns the kind of credential in a tool's credential file, or undefined. Calls `getText` only if `path` matches a format. */
export function detectCredentialKind(path: string, getText: () => string | undefined): string | undefined {
  const containsCredentials = ({ value, hasSettings }: CredentialFormat) => {
    if (!value) return true;
    if (hasSettings && TEMPLATE_NAME.test(path)) return false;
    const values = Array.from(getText()?.matchAll(value) ?? [], ([, first, second]) => first ?? second ?? "");
    return values.some((text) => isRealValue(text) && !(hasSettings && DESCRIPTIVE_VALUE.test(text)));
  };
  return NON_CREDENTIAL_EXTENSION.test(path)
    ? undefined
    : FORMATS.find((format) => format.path.test(path) && containsCredentials(format))?.kind;
}

/**
 * Whether `path` is a `.env` file that sets a real value.
 * `.env` files are excluded from bundles, so this applies only to archive entries.
 */
export function isFilledEnvFile(path: string, text: string | undefined): boolean {
  if (!/(?:^|\/)\.env(?:\.[\w.-]+)?$/.test(path) || /\.(?:example|sample|template|dist)$/.test(path)) return false;
  if (text === undefined) return true;
  return Array.from(text.matchAll(/^[^#\n=]+=[ \t]*(\S+)/gm)).some(([, value = ""]) => isRealValue(value));
}

function isRealValue(value: string): boolean {
  return !isPlaceholder(value) && !PLACEHOLDER_VALUE.test(value);
}
