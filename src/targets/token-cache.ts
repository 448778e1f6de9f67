import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AccessToken } from "@anthropic-ai/sdk/lib/credentials/types";
import * as v from "valibot";
import type { ProcessContext, ProcessEnv } from "../base/context.js";
import { computeFingerprint } from "../base/fingerprint.js";
import { acquireLock } from "../base/lock.js";

const CacheEntry = v.object({ version: v.literal(1), token: v.string(), expiresAt: v.nullable(v.number()) });

/** An entry that expires sooner than this is not used. It equals the SDK's mandatory refresh threshold. */
const MIN_VALIDITY_SECONDS = 30;
const MAX_ENTRY_AGE_MS = 24 * 3_600_000;

/**
 * Returns the unexpired access token stored under `cacheKey`; otherwise calls `exchangeToken` and stores its result.
 * A lock ensures that concurrent processes make only one exchange. If the cache directory is not writable, nothing is cached.
 */
export async function getCachedAccessToken(
  { processEnv, cwd }: ProcessContext,
  cacheKey: unknown,
  exchangeToken: () => Promise<AccessToken>,
  forceRefresh = false,
): Promise<AccessToken> {
  const directory = getCacheDirectory(processEnv);
  const file = join(directory, `${computeFingerprint(cacheKey)}.json`);
  ignoreErrors(() => mkdirSync(directory, { recursive: true, mode: 0o700 }));
  const releaseLock = await acquireLock(`${file}.lock`, cwd).catch(() => undefined);
  try {
    const entry = ignoreErrors(() => v.parse(CacheEntry, JSON.parse(readFileSync(file, "utf8"))));
    const isValid = entry && (entry.expiresAt ?? Number.POSITIVE_INFINITY) > Date.now() / 1000 + MIN_VALIDITY_SECONDS;
    if (isValid && !forceRefresh) return { token: entry.token, expiresAt: entry.expiresAt };
    const accessToken = await exchangeToken();
    ignoreErrors(() => writeFileSync(file, JSON.stringify({ version: 1, ...accessToken }), { mode: 0o600 }));
    ignoreErrors(() => removeOldEntries(directory));
    return accessToken;
  } finally {
    releaseLock?.();
  }
}

/** Tokens are not stored in the user's cache directory, because CI jobs commonly upload that directory. RUNNER_TEMP is preferred, because GitHub empties it after each job. */
function getCacheDirectory({ RUNNER_TEMP, XDG_STATE_HOME, HOME }: ProcessEnv): string {
  return join(RUNNER_TEMP || XDG_STATE_HOME || join(HOME || homedir(), ".local", "state"), "skillkit", "access-tokens");
}

function removeOldEntries(directory: string): void {
  for (const file of readdirSync(directory).map((name) => join(directory, name))) {
    if (Date.now() - statSync(file).mtimeMs > MAX_ENTRY_AGE_MS) rmSync(file, { recursive: true, force: true });
  }
}

function ignoreErrors<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}
