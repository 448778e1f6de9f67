import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTempDirectory, writeTree } from "../support/directory.js";
import { addFederation } from "../support/federation.js";
import { createProjectWithApi } from "../support/project.js";

async function createFederatedProject(tree = {}) {
  const p = await createProjectWithApi(["tea"], tree);
  const federation = addFederation(p.api);
  const stateDirectory = createTempDirectory();
  const env = { ANTHROPIC_API_KEY: undefined, XDG_STATE_HOME: stateDirectory, ...federation.ruleEnv };
  return { p, federation, env, cacheDirectory: join(stateDirectory, "skillkit/access-tokens") };
}

test("concurrent and later commands share one exchange of a single-use identity token", async () => {
  const { p, federation, env, cacheDirectory } = await createFederatedProject();
  const processEnv = { ...env, ANTHROPIC_IDENTITY_TOKEN: "single.use.token" };
  await Promise.all([p.runOk("status", processEnv), p.runOk("publish", processEnv)]);
  await p.runOk("status", processEnv);
  expect(federation.exchanges).toHaveLength(1);
  const modes = readdirSync(cacheDirectory).map((name) => statSync(join(cacheDirectory, name)).mode & 0o777);
  if (process.platform !== "win32") expect(modes).toEqual([0o600]);

  const otherWorkspace = await p.run("status", { ...processEnv, ANTHROPIC_WORKSPACE_ID: "wrkspc_02" });
  expect(otherWorkspace.stderr).toMatch(/^error\[credentials\].*can be exchanged only once/s);
});

test("a rotated token file is exchanged again, and an expired access token is not reused", async () => {
  const { p, federation, env } = await createFederatedProject();
  const directory = createTempDirectory({ token: "first.token\n" });
  const processEnv = { ...env, ANTHROPIC_IDENTITY_TOKEN_FILE: join(directory, "token") };
  await p.runOk("status", processEnv);
  writeTree(directory, { token: "second.token\n" });
  federation.expiresInSeconds = 1;
  await p.run("status", processEnv);
  expect((await p.runJson("status", processEnv)).error.code).toBe("credentials");
  expect([...new Set(federation.exchanges.map(({ assertion }) => assertion))]).toEqual(["first.token", "second.token"]);
});

test("on GitHub Actions each command requests its own identity token, for the target's workspace", async () => {
  const config = { targets: { anthropic: { workspaceId: "wrkspc_01" } } };
  const { p, federation, env } = await createFederatedProject({ "skillkit.config.json": JSON.stringify(config) });
  const processEnv = { ...env, ...federation.githubEnv, ANTHROPIC_API_KEY: "" };
  await p.runOk("publish", processEnv);
  await p.runOk("status", { ...processEnv, ANTHROPIC_OIDC_AUDIENCE: "custom" });
  expect(federation.audiences).toEqual(["https://api.anthropic.com", "custom"]);
  expect(federation.exchanges).toMatchObject([
    { assertion: "github.token.1", workspace_id: "wrkspc_01", federation_rule_id: "fdrl_01" },
    { assertion: "github.token.2" },
  ]);

  const denied = await p.runJson("status", { ...processEnv, ACTIONS_ID_TOKEN_REQUEST_TOKEN: "other" });
  expect(denied.error).toMatchObject({ code: "credentials", message: expect.stringContaining("issued no identity") });
});
