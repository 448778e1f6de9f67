import type { HonoRequest } from "hono";
import * as v from "valibot";
import { ApiError } from "./api-error.js";

/** Parses a multipart body. Throws `tooLargeError` without reading it if `content-length` is at least `maxBytes`. */
export async function readForm(request: HonoRequest, maxBytes: number, tooLargeError: ApiError): Promise<FormData> {
  if (Number(request.header("content-length")) >= maxBytes) throw tooLargeError;
  try {
    return await request.raw.formData();
  } catch {
    throw new ApiError(400, "The request body must be multipart/form-data.");
  }
}

export async function readJsonBody<Schema extends v.GenericSchema>(request: HonoRequest, schema: Schema) {
  return validateBody(schema, await request.json().catch(() => undefined));
}

export function validateBody<Schema extends v.GenericSchema>(schema: Schema, body: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, body);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const reason = issue.received === "undefined" ? "Field required" : issue.message;
  throw new ApiError(400, `${v.getDotPath(issue) ?? "JSON body"}: ${reason}`);
}
