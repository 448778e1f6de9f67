import { computeFingerprint } from "../../base/fingerprint.js";
import type { RunRequest } from "./plan.js";

/** Hashed in place of an unset `maxTokens`. It must not change with the default `maxTokens`, or stored keys would become stale. */
const UNSET_MAX_TOKENS = 16_000;

/**
 * Returns a map from the name of each input that affects a run's result to that input's hash. Hashes are stored instead of
 * values, because request fields can contain a token. The names are stored too, and appear in messages. No hash depends on
 * a workspace's ids.
 */
export function computeRunKey({
  identity,
  case: { kind, input, turns = [], fixtures, settings },
  setup,
  mounted,
}: RunRequest): Record<string, string> {
  const parts = {
    [kind === "prompt" ? "the prompt" : "the command"]: input,
    "the input files": fixtures.map(({ name, hash }) => [name, hash]),
    "the model": setup.model,
    "the tool version": setup.toolVersion,
    "the system prompt": settings.system,
    maxTokens: settings.maxTokens ?? UNSET_MAX_TOKENS,
    "the request fields": settings.request,
    "the betas": settings.betas,
    // These two entries are omitted when they do not apply, as they are in stored keys.
    ...(turns.length > 1 && { "the later prompts": turns.slice(1).map(({ prompt }) => prompt) }),
    ...(settings.tools && kind === "prompt" && { "the tools": settings.tools }),
    "the trial": identity.trial,
    ...Object.fromEntries(
      mounted.map(({ name, digest, versionId, label }) => [`the skill ${name}`, digest ?? versionId ?? label]),
    ),
  };
  return Object.fromEntries(
    Object.entries(parts).map(([name, value]) => [name, computeFingerprint(value).slice(0, 32)]),
  );
}

export function listChangedKeyParts(key: Record<string, string>, otherKey: Record<string, string>): string[] {
  return Object.keys({ ...key, ...otherKey }).filter((part) => key[part] !== otherKey[part]);
}
