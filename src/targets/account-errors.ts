import type { ErrorCode } from "../base/error-codes.js";

const SPEND_LIMIT_CODES = ["enforced_spend_limit_reached", "contract_spend_limit_reached"];

export const BILLING_HELP = "check the organization's billing in the Claude Console";

/**
 * Detects an account-level error, which every later request would also receive. The API reports a user-defined spend limit
 * or an insufficient credit balance as a 400 with no `errorCode`, so only `message` distinguishes those from an invalid request.
 */
export function classifyAccountError(
  message: string,
  type?: string | null,
  errorCode?: string | null,
): { code: ErrorCode; help: string } | undefined {
  const isInvalidRequest = type === "invalid_request_error";
  if (
    SPEND_LIMIT_CODES.includes(errorCode ?? "") ||
    (isInvalidRequest && /\b(usage|spend(ing)?) limits?\b/i.test(message))
  ) {
    return { code: "spend-limit", help: "raise the limit in the Claude Console; a retry will fail until then" };
  }
  const isBillingError = type === "billing_error" || (isInvalidRequest && /\bcredit balance\b/i.test(message));
  return isBillingError ? { code: "billing", help: BILLING_HELP } : undefined;
}
