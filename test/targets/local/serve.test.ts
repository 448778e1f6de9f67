import { execFile } from "node:child_process";
import { get } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";
import { startCli } from "../../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory, readText } from "../../support/directory.js";
import { startScriptedModel } from "../../support/model.js";
import { interruptProcess } from "../../support/platform.js";
import { createTestProject } from "../../support/project.js";

async function startServe(dir: string, flags = "--port 0", env = {}) {
  const cli = startCli(dir, `serve --json ${flags}`, env);
  return { ...cli, ...(await vi.waitFor(() => JSON.parse(cli.output.stdout), { timeout: 60_000 })) };
}

/** Uses `http.get`, because `fetch` does not send forbidden headers such as `host`. */
const getStatus = (url: string, headers: object) =>
  new Promise((resolve) => get(`${url}/v1/skills`, { headers }, (response) => resolve(response.resume().statusCode)));

test("the example application runs the pinned version through serve and the plain SDK", async () => {
  const testProject = createTestProject(
    createTempDirectory({ "skills/tea/SKILL.md": createSkillMd("tea", "Run `echo steep $((6 * 7)) seconds`.") }),
    {},
  );
  await testProject.runOk("publish --pin");
  testProject.editSkill("tea", "Run `echo not pinned`.");
  await testProject.runOk("publish");
  const model = await startScriptedModel();
  const { url, token } = await startServe(testProject.dir, `--port 0 --model-url ${model.url}`);

  const args = ["docs/example/app.mjs", join(testProject.dir, ".skillkit/lockfile.skills.local.json"), "Make tea"];
  const env = { ...process.env, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: token };
  expect((await promisify(execFile)(process.execPath, args, { env })).stdout).toContain("steep 42 seconds");
  expect(JSON.stringify(model.headers)).not.toContain(token);
  expect(readText(".", "docs/delivery.md")).toContain(readText(".", "docs/example/app.mjs"));
});

test("serve requires its token, and rejects browser requests and other hosts even with the token", async () => {
  const { url, token, child, done } = await startServe(createTempDirectory(createSkillFiles("tea")));
  const keyHeader = { "x-api-key": token };
  const expected = [
    [keyHeader, 200],
    [{ authorization: `Bearer ${token}` }, 200],
    [{}, 401],
    [{ authorization: "Bearer wrong" }, 401],
    [{ ...keyHeader, origin: "https://example.com" }, 403],
    [{ ...keyHeader, "sec-fetch-site": "cross-site" }, 403],
    [{ ...keyHeader, host: "rebound.example.com" }, 403],
  ];
  for (const [headers, status] of expected) expect(await getStatus(url, headers), JSON.stringify(headers)).toBe(status);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);

  expect(await startServe(createTempDirectory(), `--port ${new URL(url).port}`)).toMatchObject({
    ok: false,
    error: { code: "port-unavailable" },
  });
  interruptProcess(child);
  expect((await done).code).toBe(0);
});

test("each start generates a new token, unless SKILLKIT_SERVE_TOKEN is set", async () => {
  const dir = createTempDirectory();
  expect((await startServe(dir)).token).not.toBe((await startServe(dir)).token);
  expect((await startServe(dir, "--port 0", { SKILLKIT_SERVE_TOKEN: "x".repeat(16) })).token).toBe("x".repeat(16));
  expect((await startServe(dir, "--port 0", { SKILLKIT_SERVE_TOKEN: "x" })).ok).toBe(false);
});
