import { randomBytes } from "node:crypto";
import { SkillkitError } from "../base/error.js";
import { createLocalApi } from "../targets/local/api.js";
import { serveLocalApi } from "../targets/local/serve.js";
import { createModelClient } from "../targets/model-client.js";
import type { CallerContext } from "./context.js";
import { runOperation } from "./operation-context.js";
import type { TargetResult } from "./result.js";

export interface ServeOptions {
  /** 0 picks a free port. Default: 4477. */
  port?: number;
  /** A Messages API server to answer prompts. Default: `SKILLKIT_MODEL_URL`. */
  modelUrl?: string;
}

export type ServeResult = TargetResult<{ url: string; token: string }>;

export const DEFAULT_PORT = 4477;

const MIN_TOKEN_LENGTH = 16;

/** Resolves when the server is listening. The server runs until `context.signal` is aborted. */
export function serveLocalTarget(
  context: CallerContext,
  { port = DEFAULT_PORT, modelUrl }: ServeOptions,
): Promise<ServeResult> {
  return runOperation(context, async (operation) => {
    const { processEnv, signal } = context;
    const token = processEnv.SKILLKIT_SERVE_TOKEN || `local-${randomBytes(24).toString("hex")}`;
    if (token.length < MIN_TOKEN_LENGTH) {
      throw new SkillkitError(
        "usage",
        `SKILLKIT_SERVE_TOKEN must have at least ${MIN_TOKEN_LENGTH} characters, but has ${token.length}`,
        {
          help: "use a longer token, or unset the variable to get a random token",
        },
      );
    }
    const model = createModelClient(processEnv, modelUrl);
    const { url, close } = await serveLocalApi(createLocalApi(operation.project, { model }), { port, token });
    if (signal?.aborted) await close();
    else signal?.addEventListener("abort", () => void close(), { once: true });
    if (!model)
      operation.warn("with no --model-url, Messages requests are rejected: the local target has no model of its own");
    return { target: "local", url, token };
  });
}
