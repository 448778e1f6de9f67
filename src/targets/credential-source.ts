import type { ProcessEnv } from "../base/context.js";
import { findCloudKeyVariable } from "./cloud-providers.js";

/** Describes the source that the SDK will read its credential from, never the value. Returns undefined if there is none. */
export async function describeCredentialSource(processEnv: ProcessEnv, profile?: string): Promise<string | undefined> {
  const variable = findKeyVariable(processEnv) ?? findCloudKeyVariable(processEnv);
  if (profile === undefined && variable) return `the variable ${variable}`;
  const { loadConfigWithSource } = await import("@anthropic-ai/sdk/core/credentials");
  const profileName = profile ?? processEnv.ANTHROPIC_PROFILE;
  const profileSource = profileName ? `the SDK profile "${profileName}"` : "the active SDK profile";
  // An invalid profile still indicates that the user intends the real API. The first request reports the error.
  const loadedConfig = await loadConfigWithSource(profile).catch(() => ({ fromFile: true }));
  if (!loadedConfig) return undefined;
  return loadedConfig.fromFile ? profileSource : "workload identity, from the ANTHROPIC_FEDERATION variables";
}

/** Returns the name of the environment variable that holds an API key or auth token, if any. */
export function findKeyVariable(processEnv: ProcessEnv): string | undefined {
  return ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"].find((name) => processEnv[name]?.trim());
}
