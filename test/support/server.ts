import type { AddressInfo } from "node:net";
import Anthropic from "@anthropic-ai/sdk";
import { serve } from "@hono/node-server";
import { onTestFinished } from "vitest";
import { createLocalApi, type LocalApiOptions } from "../../src/targets/local/api.js";
import { createTempDirectory } from "./directory.js";
import { openProject } from "./open-project.js";

export const API_KEY = "dummy-key-for-loopback-tests";

/** Middleware between a client and the API. It can respond itself, or call `next` and modify the response. */
export type Interceptor = (request: Request, next: () => Promise<Response>) => Promise<Response | "drop">;

export function createApiError(status: number, type: string, headers = {}, errorCode?: string) {
  const details = errorCode && { error_code: errorCode };
  return Response.json(
    { type: "error", error: { type, message: `scripted ${type}`, details } },
    { status, headers: { "request-id": "req_scripted", "retry-after-ms": "1", ...headers } },
  );
}

export const rejectDownloads: Interceptor = async (request, next) =>
  request.url.includes("/content") ? createApiError(403, "permission_error") : next();

/** Applies `interceptor` to the first `times` requests with `method`. Other requests go to `fallback`, or pass through. */
export function interceptFirst(
  method: string,
  interceptor: Interceptor,
  times = 1,
  fallback?: Interceptor,
): Interceptor {
  let remainingCount = times;
  return (request, next) => {
    if (request.method === method && remainingCount-- > 0) return interceptor(request, next);
    return fallback ? fallback(request, next) : next();
  };
}

/** The server handles the request, and the connection drops before the response. */
export const dropResponse: Interceptor = (_, next) => next().then(() => "drop");

/** Starts a loopback workspace: the local target's routes, authenticated by `key`, with ids in the API's format. */
export async function startWorkspace({ key = API_KEY, ...options }: LocalApiOptions & { key?: string } = {}) {
  const api = createLocalApi(openProject(createTempDirectory()), { idMark: "01", ...options });
  const state = {
    requests: [] as string[],
    intercept: ((_, next) => next()) as Interceptor,
    /** Other workspaces at the same address. A request goes to the one that accepts its key. */
    siblingWorkspaces: [],
    isAuthorized: (request: Request) => request.headers.get("authorization") === `Bearer ${key}`,
    async respond(request: Request) {
      state.requests.push(`${request.method} ${new URL(request.url).pathname}`);
      if (!state.isAuthorized(request)) return createApiError(401, "authentication_error");
      return state.intercept(request, () => api.fetch(request));
    },
  };
  const server = serve({
    hostname: "127.0.0.1",
    port: 0,
    overrideGlobalObjects: false,
    async fetch(request, { incoming }) {
      const response = await (
        state.siblingWorkspaces.find(({ isAuthorized }) => isAuthorized(request)) ?? state
      ).respond(request);
      if (response !== "drop") return response;
      incoming.socket.destroy();
      return new Response();
    },
  });
  await new Promise((resolve) => server.once("listening", resolve));
  onTestFinished(async () => {
    server.close();
    server.closeAllConnections();
    await api.close();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = new Anthropic({
    apiKey: API_KEY,
    baseURL: url,
    fetch: (input, init) => api.fetch(new Request(input, init)),
  });
  return Object.assign(state, {
    url,
    local: api,
    /** The environment variables that point the CLI at this workspace. */
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key },
    /** A second client, which bypasses `intercept` and `requests`. */
    client,
    listSkillIds: async () => (await client.skills.list({ limit: 1000 })).data.map(({ id }) => id),
    /** Oldest first. */
    listVersionIds: async (id: string) =>
      (await client.skills.versions.list(id, { limit: 1000 })).data.map((version) => version.id).reverse(),
  });
}
