import type { ProcessEnv } from "../base/context.js";
import { readProxySettings } from "../base/proxy-settings.js";

export type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

export interface HttpClient {
  fetch: Fetch;
  close?(): Promise<void>;
}

/** Returns a client whose `fetch` honours the proxy variables. undici is loaded only if a proxy is set. */
export async function createHttpClient(processEnv: ProcessEnv): Promise<HttpClient> {
  const proxy = readProxySettings(processEnv);
  return proxy ? (await import("./proxy-client.js")).createProxyClient(proxy) : { fetch };
}
