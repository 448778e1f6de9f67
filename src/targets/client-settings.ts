import type { ClientOptions } from "@anthropic-ai/sdk";
import type { ProcessContext } from "../base/context.js";
import { detectProvider, type Provider, readBaseUrl, resolveCloudEndpoint } from "./cloud-providers.js";
import { findKeyVariable } from "./credential-source.js";
import type { Fetch } from "./http-client.js";
import type { Target } from "./target.js";

export interface ClientSettings {
  provider: Provider;
  /** The base URL, credential and headers. The SDK resolves any that are omitted. */
  clientOptions: ClientOptions;
}

/** Selects the endpoint and the credential of a remote target. `fetch` is used for token exchanges. */
export async function resolveClientSettings(
  context: ProcessContext,
  target: Target,
  fetch: Fetch,
): Promise<ClientSettings> {
  const { processEnv } = context;
  const { apiKeyVariable, profile, workspaceId } = target;
  const cloudEndpoint = resolveCloudEndpoint(target, processEnv);
  if (cloudEndpoint) {
    const { provider, baseUrl, apiKey } = cloudEndpoint;
    return {
      provider,
      clientOptions: { baseURL: baseUrl, ...createKeyOptions(provider, apiKey, cloudEndpoint.workspaceId) },
    };
  }
  const provider = detectProvider(readBaseUrl(processEnv, "ANTHROPIC_BASE_URL"));
  const apiKey = profile ? undefined : processEnv[apiKeyVariable ?? "ANTHROPIC_API_KEY"]?.trim();
  if (apiKey) return { provider, clientOptions: createKeyOptions(provider, apiKey, workspaceId) };

  const mayUseFederation = !profile && !findKeyVariable(processEnv) && processEnv.ANTHROPIC_FEDERATION_RULE_ID?.trim();
  const credentials = mayUseFederation
    ? await (await import("./federation.js")).createFederationProvider(context, workspaceId, fetch)
    : undefined;
  const credential = credentials ? { credentials } : { profile };
  return { provider, clientOptions: { ...credential, defaultHeaders: createWorkspaceHeader(workspaceId) } };
}

/** Foundry reads an API key from `x-api-key`, and treats any bearer token as a Microsoft Entra token. */
function createKeyOptions(provider: Provider, apiKey: string, workspaceId: string | undefined): ClientOptions {
  const keyHeaders = provider === "foundry" ? { "x-api-key": apiKey, authorization: null } : {};
  return { apiKey, authToken: null, defaultHeaders: { ...keyHeaders, ...createWorkspaceHeader(workspaceId) } };
}

/** The header is added here, because the SDK does not send it when it authenticates with an API key. */
function createWorkspaceHeader(workspaceId: string | undefined): Record<string, string> {
  return workspaceId ? { "anthropic-workspace-id": workspaceId } : {};
}
