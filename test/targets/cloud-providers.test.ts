import { expect, test } from "vitest";
import { resolveClientSettings } from "../../src/targets/client-settings.js";
import { resolveCloudEndpoint } from "../../src/targets/cloud-providers.js";
import { runCliJson } from "../support/cli.js";
import { createTempDirectory } from "../support/directory.js";
import { createTallyFiles, startWorkspaceWithModel, UNRELATED_CASE } from "../support/model.js";
import { API_KEY } from "../support/server.js";

test("Foundry receives its key only in x-api-key, receives no Models API request, and rejects --batch", async () => {
  const api = await startWorkspaceWithModel();
  api.isAuthorized = ({ headers }) => headers.get("x-api-key") === API_KEY && !headers.has("authorization");
  const env = { ANTHROPIC_FOUNDRY_BASE_URL: api.url, ANTHROPIC_FOUNDRY_API_KEY: API_KEY };
  const directory = createTempDirectory(createTallyFiles([UNRELATED_CASE]));

  const batch = await runCliJson(directory, "test --batch", env);
  expect(batch.error).toMatchObject({ code: "usage", message: expect.stringContaining("Microsoft Foundry") });
  expect(api.requests).toEqual([]);
  expect(await runCliJson(directory, "test", env)).toMatchObject({ code: 0, target: "anthropic" });
  expect(api.requests).toContain("POST /v1/messages");
  expect(api.requests.join()).not.toContain("/v1/models");
});

test("Claude Platform on AWS receives a bearer key and the workspace header", async () => {
  const api = await startWorkspaceWithModel();
  api.isAuthorized = ({ headers }) =>
    headers.get("authorization") === `Bearer ${API_KEY}` && headers.get("anthropic-workspace-id") === "wrkspc_01";
  const env = {
    ANTHROPIC_AWS_BASE_URL: api.url,
    ANTHROPIC_AWS_API_KEY: API_KEY,
    ANTHROPIC_AWS_WORKSPACE_ID: "wrkspc_01",
  };
  expect(await runCliJson(createTempDirectory(createTallyFiles([UNRELATED_CASE])), "publish", env)).toMatchObject({
    code: 0,
  });
  expect(await api.listSkillIds()).toHaveLength(1);
});

test("with a Foundry host in ANTHROPIC_BASE_URL, an API key is sent in x-api-key and an Entra token as a bearer token", async () => {
  const resolveOptions = async (credential: object) => {
    const processEnv = { ANTHROPIC_BASE_URL: "https://acme.services.ai.azure.com/anthropic/", ...credential };
    return (await resolveClientSettings({ cwd: ".", processEnv }, {}, undefined)).clientOptions;
  };
  expect((await resolveOptions({ ANTHROPIC_API_KEY: API_KEY })).defaultHeaders).toEqual({
    "x-api-key": API_KEY,
    authorization: null,
  });
  expect((await resolveOptions({ ANTHROPIC_AUTH_TOKEN: API_KEY })).defaultHeaders).toEqual({});
});

const AWS = { ANTHROPIC_AWS_API_KEY: API_KEY, ANTHROPIC_AWS_WORKSPACE_ID: "wrkspc_01", AWS_REGION: "us-west-2" };
const FOUNDRY = { ANTHROPIC_FOUNDRY_API_KEY: API_KEY, ANTHROPIC_FOUNDRY_RESOURCE: "acme" };

test.each([
  [{}, AWS, "https://aws-external-anthropic.us-west-2.api.aws"],
  [{}, FOUNDRY, "https://acme.services.ai.azure.com/anthropic/"],
  [{}, { ...FOUNDRY, ANTHROPIC_API_KEY: API_KEY }, undefined],
  [{ profile: "live" }, AWS, undefined],
  [{ apiKeyVariable: "SKILLKIT_ADMIN_KEY" }, FOUNDRY, undefined],
])("the target %j with %j has the cloud base URL %s", (target, processEnv, expected) => {
  expect(resolveCloudEndpoint(target, processEnv)?.baseUrl).toBe(expected);
});

test.each([
  [{ ...AWS, AWS_REGION: "" }, "also needs AWS_REGION"],
  [{ ...AWS, ANTHROPIC_AWS_WORKSPACE_ID: "" }, "also needs ANTHROPIC_AWS_WORKSPACE_ID"],
  [{ ANTHROPIC_FOUNDRY_API_KEY: API_KEY }, "also needs ANTHROPIC_FOUNDRY_RESOURCE"],
  [{ ...FOUNDRY, ANTHROPIC_FOUNDRY_RESOURCE: "example.test/" }, "must consist of letters"],
  [{ ...AWS, ...FOUNDRY }, "both"],
])("%j is rejected", (processEnv, message) => {
  expect(() => resolveCloudEndpoint({}, processEnv)).toThrow(message);
});
