import type { ProcessEnv } from "./context.js";
import { SkillkitError } from "./error.js";

/** The standard proxy environment variables. An empty string means unset. */
export interface ProxySettings {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
}

const PROXY_PROTOCOLS = ["http:", "https:", "socks5:"];
const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"];

/** Returns undefined if no proxy is set. Throws `connection` for a malformed URL, and omits the URL from the message. */
export function readProxySettings(processEnv: ProcessEnv): ProxySettings | undefined {
  const [httpProxy, httpsProxy] = ["HTTP_PROXY", "HTTPS_PROXY"].map((name) => parseProxyUrl(processEnv, name));
  if (!httpProxy && !httpsProxy) return undefined;
  const noProxy = readVariable(processEnv, "NO_PROXY")?.value ?? "";
  // A proxy on another machine cannot reach a server on this machine's loopback interface.
  const hasRemoteProxy = [httpProxy, httpsProxy].some((url) => url && !LOOPBACK_HOSTS.includes(url.hostname));
  const bypassedHosts = [...noProxy.split(/[,\s]+/), ...(hasRemoteProxy ? LOOPBACK_HOSTS : [])].filter(Boolean);
  if (bypassedHosts.includes("*")) return undefined;
  return { httpProxy: httpProxy?.href ?? "", httpsProxy: httpsProxy?.href ?? "", noProxy: bypassedHosts.join(",") };
}

/** The lower-case spelling takes precedence, as in curl. */
function readVariable(processEnv: ProcessEnv, upperCaseName: string): { name: string; value: string } | undefined {
  return [upperCaseName.toLowerCase(), upperCaseName]
    .map((name) => ({ name, value: processEnv[name]?.trim() ?? "" }))
    .find(({ value }) => value !== "");
}

function parseProxyUrl(processEnv: ProcessEnv, upperCaseName: string): URL | undefined {
  const variable = readVariable(processEnv, upperCaseName);
  if (!variable) return undefined;
  const { name, value } = variable;
  // `socks5h` asks the proxy to resolve host names, which undici's `socks5` always does.
  const text = value.includes("://") ? value.replace(/^socks5h:/, "socks5:") : `http://${value}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // An unescaped /, ? or # in the password ends the host early, so the user name would be parsed as the host.
  const isValid =
    url &&
    PROXY_PROTOCOLS.includes(url.protocol) &&
    !`${url.pathname}${url.search}${url.hash}`.includes("@") &&
    !/%(?![\da-f]{2})/i.test(`${url.username}:${url.password}`);
  if (isValid) return url;
  throw new SkillkitError("connection", `${name} is not a valid http, https or socks5 proxy URL`, {
    help: "write it as http://user:password@host:port, with the user name and password percent-encoded",
  });
}
