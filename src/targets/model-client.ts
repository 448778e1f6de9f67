import { request as httpRequest, type IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import * as v from "valibot";
import type { ProcessEnv } from "../base/context.js";
import { redactCredentials } from "../base/credentials.js";
import { SkillkitError } from "../base/error.js";
import { readProxySettings } from "../base/proxy-settings.js";
import { ApiError } from "./local/api-error.js";
import { type ModelClient, ModelReply } from "./local/host/model.js";
import { wasNeverSent } from "./never-sent.js";
import type { PostRequest } from "./proxy-client.js";

const ErrorBody = v.object({ error: v.object({ message: v.string() }) });

interface HttpResponse {
  statusCode?: number;
  headers: IncomingHttpHeaders;
  body: NodeJS.ReadableStream;
}

/**
 * Creates a client for the local target's model server. Returns undefined if neither `modelUrl` nor SKILLKIT_MODEL_URL is set.
 * It does not use the SDK, which would also send ANTHROPIC_CUSTOM_HEADERS. The only credential that this client sends is SKILLKIT_MODEL_KEY.
 */
export function createModelClient(processEnv: ProcessEnv, modelUrl?: string): ModelClient | undefined {
  const baseUrl = modelUrl ?? (processEnv.SKILLKIT_MODEL_URL?.trim() || undefined);
  if (baseUrl === undefined) return undefined;
  if (!(/^https?:\/\//.test(baseUrl) && URL.canParse(baseUrl))) {
    throw new SkillkitError("usage", "the model URL is not an http or https URL", {
      help: "set --model-url or SKILLKIT_MODEL_URL to the server's address, such as http://localhost:11434",
    });
  }
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/(\/v1(\/messages)?)?\/*$/, "")}/v1/messages`;
  const proxy = readProxySettings(processEnv);
  const apiKey = processEnv.SKILLKIT_MODEL_KEY?.trim();
  const headers = {
    "content-type": "application/json",
    "anthropic-version": "2023-06-01",
    ...(apiKey && { "x-api-key": apiKey, authorization: `Bearer ${apiKey}` }),
  };

  return async (params, signal) => {
    try {
      const request = { headers, body: JSON.stringify(params), signal };
      const response = await (proxy
        ? (await import("./proxy-client.js")).postThroughProxy(proxy, url, request)
        : postDirectly(url, request));
      // SKILLKIT_MODEL_KEY is redacted here in case the server echoes it. A client of the local target does not know that key, and so could not redact it.
      const { SKILLKIT_MODEL_KEY } = processEnv;
      return parseModelReply(response, redactCredentials(await text(response.body), { SKILLKIT_MODEL_KEY }));
    } catch (error) {
      if (error instanceof ApiError) throw error;
      const reason = error instanceof Error ? error.message || ("code" in error && error.code) : error;
      const message = `The model server at ${url.origin} did not answer (${reason}). Check --model-url${proxy ? " and the proxy variables" : ""}.`;
      // A 504 tells the client that the request may have been processed and billed.
      const apiError = new ApiError(wasNeverSent(error) ? 400 : 504, message);
      apiError.headers["x-should-retry"] = "false";
      throw apiError;
    }
  };
}

/** Uses `node:http` instead of `fetch`, which would time out on a slow model after five minutes and would forward the key on a redirect. */
async function postDirectly(url: URL, { headers, body, signal }: PostRequest): Promise<HttpResponse> {
  const send = url.protocol === "https:" ? (await import("node:https")).request : httpRequest;
  return new Promise((resolve, reject) =>
    send(url, { method: "POST", headers, signal }, (response) =>
      resolve({ statusCode: response.statusCode, headers: response.headers, body: response }),
    )
      .on("error", reject)
      .end(body),
  );
}

function parseModelReply({ statusCode = 0, headers }: HttpResponse, body: string): ModelReply {
  const data = tryParseJson(body);
  if (statusCode === 200) {
    const reply = v.safeParse(ModelReply, data);
    if (reply.success) return reply.output;
    throw new ApiError(400, "The model server did not return a valid Messages API response. Check --model-url.");
  }
  const message = `The model server answered ${statusCode}: ${v.is(ErrorBody, data) ? data.error.message : body.slice(0, 200)}`;
  // A 401 or 403 becomes a 400. The help for a 401 tells the user to check ANTHROPIC_API_KEY, which is not the key that this server uses.
  if (statusCode === 401 || statusCode === 403) throw new ApiError(400, `${message} (check SKILLKIT_MODEL_KEY)`);
  if (statusCode !== 429 && statusCode < 500) throw new ApiError(400, message);
  const apiError = new ApiError(statusCode === 429 ? 429 : 529, message);
  for (const name of ["retry-after", "retry-after-ms"]) {
    if (headers[name]) apiError.headers[name] = String(headers[name]);
  }
  throw apiError;
}

function tryParseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
