import * as v from "valibot";
import { RemoteError } from "./remote-error.js";

export const Id = v.pipe(v.string(), v.nonEmpty());
export const Timestamp = v.pipe(v.string(), v.isoTimestamp());

/** Validates a response body. The SDK accepts any 200, so a proxy's HTML page could otherwise write `undefined` to the lockfile. */
export function validateResponse<Schema extends v.GenericSchema>(
  schema: Schema,
  body: unknown,
  apiName: string,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, body);
  if (result.success) return result.output;
  const field = v.getDotPath(result.issues[0]) ?? "body";
  throw new RemoteError("unexpected-answer", `invalid ${apiName} API response: ${field} is missing or malformed`, {
    outcome: "refused",
    help: "check ANTHROPIC_BASE_URL, and that ANTHROPIC_CUSTOM_HEADERS does not select an older API version",
  });
}

/** Reads the body of `response`. The SDK's timeout covers only the headers, so `signal` limits the body. */
export async function readDownload(response: Response, signal: AbortSignal): Promise<Buffer> {
  // Many downloads share `signal`. A derived signal avoids Node's leak warning at more than 10 listeners.
  const body = response.body?.pipeThrough(new TransformStream(), { signal: AbortSignal.any([signal]) });
  return Buffer.from(await new Response(body).arrayBuffer());
}
