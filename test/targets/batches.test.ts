import { expect, test } from "vitest";
import { createTempDirectory } from "../support/directory.js";
import { createTallyFiles, startWorkspaceWithModel, UNRELATED_CASE } from "../support/model.js";
import { createTestRunner } from "../support/test-runner.js";

test("workspace_id and user_profile_id are sent as headers, in one batch for each combination", async () => {
  const api = await startWorkspaceWithModel();
  const batchCalls = [];
  api.intercept = async (request, next) => {
    const { url, method, headers } = request;
    if (!url.includes("/batches")) return next();
    const [workspace, profile] = [headers.get("anthropic-workspace-id"), headers.get("anthropic-user-profile-id")];
    batchCalls.push({ method, workspace, profile, body: await request.clone().text() });
    return next();
  };
  const cases = ["first", "second"].map((name) => ({
    ...UNRELATED_CASE,
    name,
    request: { workspace_id: "wrkspc_01", user_profile_id: name },
  }));
  const { results } = await createTestRunner(createTempDirectory(createTallyFiles(cases)), api.env).run({
    batch: true,
  });

  expect(results).toMatchObject([{ status: "passed" }, { status: "passed" }]);
  const createCalls = batchCalls.filter(({ method }) => method === "POST");
  expect(createCalls.map(({ profile }) => profile).sort()).toEqual(["first", "second"]);
  expect(createCalls.map(({ body }) => body).join()).not.toMatch(/workspace_id|user_profile_id/);
  expect(new Set(batchCalls.map(({ method, workspace }) => `${method} ${workspace}`))).toEqual(
    new Set(["POST wrkspc_01", "GET wrkspc_01", "DELETE wrkspc_01"]),
  );
});
