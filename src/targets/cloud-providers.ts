import type { ProcessEnv } from "../base/context.js";
import { SkillkitError } from "../base/error.js";

// These environment variables have the same names and meanings as in Anthropic's AWS and Foundry SDKs.

/** The provider that serves the API. A gateway counts as `anthropic`. */
export type Provider = "anthropic" | "aws" | "foundry" | "local";

export interface CloudEndpoint {
  provider: Provider;
  displayName: string;
  baseUrl: string;
  apiKey: string;
  workspaceId?: string;
}

/** The fields of a target that select its credential. */
interface CredentialSelector {
  apiKeyVariable?: string;
  profile?: string;
  workspaceId?: string;
}

const AWS_KEY_VARIABLE = "ANTHROPIC_AWS_API_KEY";
const FOUNDRY_KEY_VARIABLE = "ANTHROPIC_FOUNDRY_API_KEY";
const HIGHER_PRECEDENCE_VARIABLES = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"];

/** Returns the name of the variable that holds a cloud provider's key, unless a Claude API credential takes precedence. */
export function findCloudKeyVariable(processEnv: ProcessEnv): string | undefined {
  const isSet = (name: string) => Boolean(processEnv[name]?.trim());
  return HIGHER_PRECEDENCE_VARIABLES.some(isSet) ? undefined : [AWS_KEY_VARIABLE, FOUNDRY_KEY_VARIABLE].find(isSet);
}

/** Returns the cloud endpoint that `processEnv` selects, or undefined if `target` has its own API key or profile. */
export function resolveCloudEndpoint(target: CredentialSelector, processEnv: ProcessEnv): CloudEndpoint | undefined {
  const keyVariable = target.apiKeyVariable || target.profile ? undefined : findCloudKeyVariable(processEnv);
  if (keyVariable === undefined) return undefined;
  if (keyVariable === FOUNDRY_KEY_VARIABLE) return resolveFoundryEndpoint(processEnv);
  if (!processEnv[FOUNDRY_KEY_VARIABLE]?.trim()) return resolveAwsEndpoint(target, processEnv);
  throw new SkillkitError("credentials", `both ${AWS_KEY_VARIABLE} and ${FOUNDRY_KEY_VARIABLE} are set`, {
    help: "unset one of them",
  });
}

/** Detects the provider from the host name of `baseUrl` (ANTHROPIC_BASE_URL). */
export function detectProvider(baseUrl: string | undefined): Provider {
  const hostname = baseUrl ? new URL(baseUrl).hostname : "";
  if (hostname.endsWith(".services.ai.azure.com")) return "foundry";
  return /^aws-external-anthropic\.[^.]+\.api\.aws$/.test(hostname) ? "aws" : "anthropic";
}

/** Throws a `connection` error if the variable `name` is set to anything but an http or https URL. */
export function readBaseUrl(processEnv: ProcessEnv, name: string): string | undefined {
  const url = processEnv[name]?.trim() || undefined;
  if (url === undefined || (/^https?:/.test(url) && URL.canParse(url))) return url;
  throw new SkillkitError("connection", `${name} is not an http or https URL`, {
    help: "set it to a URL that starts with http:// or https://, or unset it",
  });
}

function resolveAwsEndpoint(target: CredentialSelector, processEnv: ProcessEnv): CloudEndpoint {
  const readRegion = () => readHostLabel(processEnv, "AWS_REGION") ?? readHostLabel(processEnv, "AWS_DEFAULT_REGION");
  const baseUrl =
    readBaseUrl(processEnv, "ANTHROPIC_AWS_BASE_URL") ??
    `https://aws-external-anthropic.${readRegion() ?? throwMissingVariable(AWS_KEY_VARIABLE, "AWS_REGION or ANTHROPIC_AWS_BASE_URL")}.api.aws`;
  const workspaceId =
    target.workspaceId ??
    (processEnv.ANTHROPIC_AWS_WORKSPACE_ID?.trim() ||
      throwMissingVariable(AWS_KEY_VARIABLE, "ANTHROPIC_AWS_WORKSPACE_ID"));
  const apiKey = processEnv[AWS_KEY_VARIABLE]?.trim() ?? "";
  return { provider: "aws", displayName: "Claude Platform on AWS", baseUrl, apiKey, workspaceId };
}

function resolveFoundryEndpoint(processEnv: ProcessEnv): CloudEndpoint {
  const readResource = () =>
    readHostLabel(processEnv, "ANTHROPIC_FOUNDRY_RESOURCE") ??
    throwMissingVariable(FOUNDRY_KEY_VARIABLE, "ANTHROPIC_FOUNDRY_RESOURCE or ANTHROPIC_FOUNDRY_BASE_URL");
  const baseUrl =
    readBaseUrl(processEnv, "ANTHROPIC_FOUNDRY_BASE_URL") ??
    `https://${readResource()}.services.ai.azure.com/anthropic/`;
  return {
    provider: "foundry",
    displayName: "Microsoft Foundry",
    baseUrl,
    apiKey: processEnv[FOUNDRY_KEY_VARIABLE]?.trim() ?? "",
  };
}

/** Throws unless the variable `name` has only letters, digits and hyphens. Its value becomes part of a host name, so any other character could send the API key to a different host. */
function readHostLabel(processEnv: ProcessEnv, name: string): string | undefined {
  const label = processEnv[name]?.trim() || undefined;
  if (label === undefined || /^[a-z\d-]+$/i.test(label)) return label;
  throw new SkillkitError("credentials", `${name} must consist of letters, digits and hyphens`, {
    help: "set it to the name alone, not to a URL",
  });
}

function throwMissingVariable(keyVariable: string, missingVariable: string): never {
  throw new SkillkitError("credentials", `${keyVariable} also needs ${missingVariable}`, {
    help: `set ${missingVariable}; or unset ${keyVariable}, or pass --target local`,
  });
}
