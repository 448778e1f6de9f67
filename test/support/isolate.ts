import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll } from "vitest";

// Runs before each test file, so that no test finds a real key, endpoint or profile, or behaves differently in CI.
for (const name of Object.keys(process.env)) {
  if (/^(ANTHROPIC_|SKILLKIT_|XDG_|DOCKER_|GITHUB_|GIT_|CI$|FORCE_COLOR$|NO_COLOR$)/.test(name))
    delete process.env[name];
  if (/^(ACTIONS_|RUNNER_TEMP$|AWS_|(https?|no)_proxy$)/i.test(name)) delete process.env[name];
}
// Node parses these certificates at every start, and tests use only loopback HTTP.
delete process.env.NODE_EXTRA_CA_CERTS;
const home = mkdtempSync(join(tmpdir(), "skillkit-home-"));
Object.assign(process.env, { HOME: home, USERPROFILE: home, APPDATA: home, LOCALAPPDATA: home });
// The system config of Git for Windows sets core.autocrlf.
process.env.GIT_CONFIG_NOSYSTEM = "1";
// Disables the wait for delayed uploads. The tests of delayed uploads override it.
process.env.SKILLKIT_SETTLE_SECONDS = "0";
// A test that starts no server reaches a closed loopback port instead of the real API.
process.env.ANTHROPIC_BASE_URL = "http://127.0.0.1:1";
afterAll(() => rmSync(home, { recursive: true, force: true }));

fc.configureGlobal({ seed: 20_261_225, numRuns: 100 });
