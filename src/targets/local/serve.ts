import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { SkillkitError } from "../../base/error.js";
import { getErrnoCode } from "../../base/system-error.js";
import type { LocalApi } from "./api.js";
import { ApiError } from "./api-error.js";

export interface LocalServer {
  url: string;
  close(): Promise<void>;
}

const LOOPBACK = "127.0.0.1";

/** Serves the local target over HTTP. It executes commands, so it listens only on loopback, requires `token` and rejects browser requests. */
export async function serveLocalApi(
  api: LocalApi,
  { port, token }: { port: number; token: string },
): Promise<LocalServer> {
  const handleRequest = (request: Request) => {
    const apiError = findAuthorizationError(request, token);
    return apiError ? Response.json(apiError.toResponseBody(), { status: apiError.status }) : api.fetch(request);
  };
  const server = createServer(getRequestListener(handleRequest, { overrideGlobalObjects: false }));
  await once(server.listen(port, LOOPBACK), "listening").catch((cause) => {
    const reason = getErrnoCode(cause) === "EADDRINUSE" ? "is in use" : `cannot be used (${getErrnoCode(cause)})`;
    throw new SkillkitError("port-unavailable", `port ${port} ${reason}`, {
      help: "choose another port with --port",
      cause,
    });
  });
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close();
      server.closeAllConnections();
      await api.close();
    },
  };
}

function findAuthorizationError({ headers, url }: Request, token: string): ApiError | undefined {
  // The host name is checked to prevent DNS rebinding: a page whose domain resolves to loopback still sends that domain in its Host header.
  const isLoopback = [LOOPBACK, "localhost"].includes(new URL(url).hostname);
  if (!isLoopback || headers.has("origin") || headers.has("sec-fetch-site")) {
    return new ApiError(403, "skillkit serve does not accept requests from web pages or for other hosts.");
  }
  const providedKeys = [headers.get("x-api-key"), headers.get("authorization")?.replace(/^Bearer /i, "")];
  if (providedKeys.some((key) => key && timingSafeEqual(computeSha256(key), computeSha256(token)))) return undefined;
  return new ApiError(401, "Use the token that skillkit serve printed as the API key.");
}

function computeSha256(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
