import { ApiError } from "../api-error.js";

/**
 * - `admin`: an Enterprise Admin key with `read:plugins` and `write:plugins`.
 * - `read-only`: an Enterprise Admin key with only `read:plugins`.
 * - `workspace`: a workspace API key.
 * - `other-plan`: an Admin key of an organisation that is not on the Enterprise plan.
 */
export type KeyKind = "admin" | "read-only" | "workspace" | "other-plan";

export function assertKeyAuthorized(kind: KeyKind, method: string): void {
  if (kind === "workspace") throw new ApiError(403, "This route takes an Admin API key.");
  if (kind === "other-plan") throw new ApiError(404, "This organization has no Plugins API.");
  if (kind === "read-only" && method !== "GET") throw new ApiError(403, "The key lacks the scope write:plugins.");
}
