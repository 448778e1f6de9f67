import * as v from "valibot";
import type { ErrorCode } from "../base/error-codes.js";
import { RemoteError } from "./remote-error.js";
import { ADMIN_KEY_REQUIREMENTS, ADMIN_KEY_VARIABLE } from "./target.js";

const KEY_REQUIREMENT = `${ADMIN_KEY_VARIABLE} must hold ${ADMIN_KEY_REQUIREMENTS}`;

/** The API does not document which status it returns for a key of the wrong kind or plan, so each help text lists all the key's requirements. */
const HELP_BY_ERROR_CODE: Partial<Record<ErrorCode, string>> = {
  credentials: `${KEY_REQUIREMENT}; a workspace API key is not accepted`,
  permission: `${KEY_REQUIREMENT}; a workspace API key is not accepted, nor is a read-only key`,
  "not-found": `${KEY_REQUIREMENT}; Claude Console organisations, and those with HIPAA readiness, have no Plugins API`,
};

const ErrorWithDetails = v.object({
  details: v.object({
    error_code: v.string(),
    plugin_id: v.nullish(v.string()),
    plugin_version_id: v.nullish(v.string()),
  }),
});

export type ApiErrorDetails = v.InferOutput<typeof ErrorWithDetails>["details"];

/** Returns the API's `error_code` for `error`, with the accompanying resource ids. */
export function getApiErrorDetails(error: unknown): ApiErrorDetails | undefined {
  const parsed = v.safeParse(ErrorWithDetails, error instanceof RemoteError ? error.cause : undefined);
  return parsed.success ? parsed.output.details : undefined;
}

/** Replaces the default help text, which refers to a workspace and its key. Neither applies to the Plugins API. */
export function rethrowWithOrganisationHelp(error: unknown): never {
  if (!(error instanceof RemoteError)) throw error;
  const isSkillNameTaken = getApiErrorDetails(error)?.error_code === "skill_name_taken";
  const help = isSkillNameTaken
    ? "rename that skill, or remove the organisation's skill of that name in claude.ai"
    : HELP_BY_ERROR_CODE[error.code];
  throw help ? error.withOverrides({ help }) : error;
}
