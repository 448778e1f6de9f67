import { type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import type { ProxySettings } from "../base/proxy-settings.js";
import { ProxyRejectionError } from "./proxy-error.js";

export interface PostRequest {
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
}

/** undici reports a proxy's status only in its error message. */
const PROXY_STATUS = /^Proxy (?:response|Authentication Required) \((\d{3})\)/;

export function createProxyClient(settings: ProxySettings) {
  const agent = createAgent(settings);
  // The global `fetch` is used, because undici's does not recognise the global `FormData` of an upload.
  const dispatcher = agent as unknown as RequestInit["dispatcher"];
  return {
    fetch: (url: string | URL | Request, init?: RequestInit) =>
      fetch(url, { ...init, dispatcher }).catch(throwProxyError),
    close: () => agent.destroy(),
  };
}

/** Sends one POST with no timeout, and does not follow redirects. */
export function postThroughProxy(
  settings: ProxySettings,
  url: URL,
  options: PostRequest,
): Promise<Dispatcher.ResponseData> {
  const dispatcher = createAgent(settings);
  const noTimeouts = { headersTimeout: 0, bodyTimeout: 0 };
  // `reset` closes the connection after the response, so the agent holds nothing that needs closing.
  return request(url, { ...options, ...noTimeouts, method: "POST", dispatcher, reset: true }).catch(throwProxyError);
}

/** Plain HTTP is forwarded, not tunnelled: proxies commonly allow CONNECT only to port 443. */
function createAgent(settings: ProxySettings): EnvHttpProxyAgent {
  return new EnvHttpProxyAgent({ ...settings, proxyTunnel: false });
}

function throwProxyError(error: unknown): never {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    const status = PROXY_STATUS.exec(cause.message)?.[1];
    if (status) throw new ProxyRejectionError(Number(status));
  }
  throw error;
}
