import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTempDirectory } from "../support/directory.js";
import { countUploads, createProjectWithApi } from "../support/project.js";
import { API_KEY, createApiError, interceptFirst } from "../support/server.js";

const NO_KEY = { ANTHROPIC_API_KEY: undefined };

/** Creates an SDK config directory with one profile, `live`, whose access token is the workspace's key. */
const createProfileDirectory = (config: string) =>
  createTempDirectory({
    "configs/live.json": config,
    "credentials/live.json": JSON.stringify({ type: "oauth_token", access_token: API_KEY }),
  });

test("an invalid header value as key, a malformed profile and a rejected token exchange are reported, and not retried", async () => {
  const testProject = await createProjectWithApi();
  const federation = {
    ANTHROPIC_FEDERATION_RULE_ID: "rule",
    ANTHROPIC_ORGANIZATION_ID: "org",
    ANTHROPIC_IDENTITY_TOKEN: "a.b.c",
  };
  const invalidEnvs = [
    { ANTHROPIC_API_KEY: "…" },
    { ...NO_KEY, ANTHROPIC_CONFIG_DIR: createProfileDirectory("{"), ANTHROPIC_PROFILE: "live" },
    { ...NO_KEY, ...federation },
  ];
  for (const env of invalidEnvs) {
    const { code, stderr } = await testProject.run("publish", env);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^error\[credentials\].*the credentials are invalid/)]);
  }
  expect(testProject.api.requests).toEqual(["POST /v1/oauth/token"]);
});

test("ANTHROPIC_WORKSPACE_ID is sent with an API key, and does not override a profile's workspace", async () => {
  const testProject = await createProjectWithApi(["tea"], {
    "skillkit.config.json": '{ "targets": { "prod": { "profile": "live" } } }',
  });
  const workspaceHeaders = [];
  testProject.api.intercept = (request, next) =>
    workspaceHeaders.push(request.headers.get("anthropic-workspace-id")) && next();
  await testProject.runOk("status", { ANTHROPIC_WORKSPACE_ID: "wrkspc_01" });

  const dir = createProfileDirectory(
    JSON.stringify({ authentication: { type: "user_oauth" }, workspace_id: "wrkspc_01" }),
  );
  chmodSync(join(dir, "credentials/live.json"), 0o600);
  await testProject.runOk("status --target prod", {
    ANTHROPIC_CONFIG_DIR: dir,
    ANTHROPIC_API_KEY: "other",
    ANTHROPIC_WORKSPACE_ID: "wrkspc_02",
  });
  expect(workspaceHeaders).toEqual(["wrkspc_01", "wrkspc_01"]);
});

test.each([
  ["a 409 with no code", () => createApiError(409, "conflict_error"), 2],
  ["a 400 with x-should-retry", () => createApiError(400, "invalid_request_error", { "x-should-retry": "true" }), 2],
  ["a 500 with x-should-retry: false", () => createApiError(500, "api_error", { "x-should-retry": "false" }), 1],
])("%s follows the SDK's retry policy", async (_, createResponse, attemptCount) => {
  const testProject = await createProjectWithApi();
  testProject.api.intercept = interceptFirst("POST", async () => createResponse());
  await testProject.run("publish");
  expect(countUploads(testProject.api.requests)).toBe(attemptCount);
});
