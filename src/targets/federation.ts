import { loadConfigWithSource } from "@anthropic-ai/sdk/core/credentials";
import { APIConnectionError } from "@anthropic-ai/sdk/core/error";
import { identityTokenFromFile } from "@anthropic-ai/sdk/lib/credentials/identity-token";
import { oidcFederationProvider } from "@anthropic-ai/sdk/lib/credentials/oidc-federation";
import { type AccessTokenProvider, WorkloadIdentityError } from "@anthropic-ai/sdk/lib/credentials/types";
import * as v from "valibot";
import type { ProcessContext, ProcessEnv } from "../base/context.js";
import type { Fetch } from "./http-client.js";
import { getCachedAccessToken } from "./token-cache.js";

const DEFAULT_BASE_URL = "https://api.anthropic.com";
const TOKEN_TIMEOUT_MS = 30_000;

const GitHubTokenResponse = v.object({ value: v.string() });

/**
 * Creates a workload identity federation provider from environment variables. Returns undefined if the SDK selects a profile,
 * which has its own cache, or if there is no source of identity tokens.
 *
 * The API exchanges each identity token for an access token only once. If the identity token comes from a variable or a file,
 * the access token is therefore cached across processes. On GitHub Actions, each exchange requests a new identity token instead.
 */
export async function createFederationProvider(
  context: ProcessContext,
  targetWorkspaceId: string | undefined,
  fetch: Fetch,
): Promise<AccessTokenProvider | undefined> {
  const { processEnv } = context;
  // The SDK reports a malformed profile with the first request.
  const loadedConfig = await loadConfigWithSource().catch(() => undefined);
  if (!loadedConfig || loadedConfig.fromFile) return undefined;
  const { authentication, organization_id, workspace_id, base_url = DEFAULT_BASE_URL } = loadedConfig.config;
  if (authentication.type !== "oidc_federation" || !organization_id) return undefined;

  const parameters = {
    federationRuleId: authentication.federation_rule_id,
    organizationId: organization_id,
    serviceAccountId: authentication.service_account_id,
    // An access token is bound to one workspace at the exchange, and the API ignores the workspace header.
    workspaceId: targetWorkspaceId ?? workspace_id,
    baseURL: base_url.replace(/\/+$/, ""),
  };
  const fetchToken: Fetch = (url, init) =>
    fetch(url, { ...init, signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS) }).catch((cause) =>
      Promise.reject(new APIConnectionError({ cause })),
    );
  const exchangeToken = (identityToken: string) =>
    oidcFederationProvider({ ...parameters, identityTokenProvider: () => identityToken, fetch: fetchToken })();

  const tokenFile = authentication.identity_token?.path;
  const tokenValue = processEnv.ANTHROPIC_IDENTITY_TOKEN?.trim();
  const readIdentityToken = tokenFile ? identityTokenFromFile(tokenFile) : tokenValue && (() => tokenValue);
  if (readIdentityToken) {
    return async (options) => {
      const identityToken = await readIdentityToken();
      const cacheKey = [identityToken, parameters];
      return getCachedAccessToken(context, cacheKey, () => exchangeToken(identityToken), options?.forceRefresh);
    };
  }
  const requestUrl = processEnv.ACTIONS_ID_TOKEN_REQUEST_URL;
  if (!requestUrl) return undefined;
  return async () => exchangeToken(await requestGitHubToken(requestUrl, processEnv, fetchToken));
}

async function requestGitHubToken(requestUrl: string, processEnv: ProcessEnv, fetch: Fetch): Promise<string> {
  const url = new URL(requestUrl);
  url.searchParams.set("audience", processEnv.ANTHROPIC_OIDC_AUDIENCE?.trim() || DEFAULT_BASE_URL);
  const headers = { authorization: `Bearer ${processEnv.ACTIONS_ID_TOKEN_REQUEST_TOKEN}` };
  const response = await fetch(url, { headers });
  const body: unknown = await response.json().catch(() => undefined);
  if (response.ok && v.is(GitHubTokenResponse, body)) return body.value;
  const message = `GitHub Actions issued no identity token (status ${response.status})`;
  // `APIConnectionError` is retried; `WorkloadIdentityError` is not.
  throw response.status >= 500 ? new APIConnectionError({ message }) : new WorkloadIdentityError(message);
}
