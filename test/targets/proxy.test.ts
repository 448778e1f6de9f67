import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { redactCredentials } from "../../src/base/credentials.js";
import { readProxySettings } from "../../src/base/proxy-settings.js";
import { publishSkills } from "../../src/operations/publish.js";
import { createTempDirectory, readText } from "../support/directory.js";
import { addFederation } from "../support/federation.js";
import { createTallyFiles, startScriptedModel, startWorkspaceWithModel, UNRELATED_CASE } from "../support/model.js";
import { createProjectWithApi } from "../support/project.js";
import { startProxy } from "../support/proxy.js";
import { createTestRunner } from "../support/test-runner.js";

const hasOpenssl = spawnSync("openssl", ["version"]).status === 0;

/** Terminates TLS in front of a loopback HTTP server, with a new self-signed certificate. */
async function startTlsServer(upstreamUrl: string) {
  const directory = createTempDirectory();
  const flags = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -addext";
  spawnSync("openssl", [...flags.split(" "), "subjectAltName=DNS:localhost"], { cwd: directory });
  const server = createTlsServer(
    { key: readText(directory, "key.pem"), cert: readText(directory, "cert.pem") },
    (socket) => {
      const upstream = connect(Number(new URL(upstreamUrl).port), "127.0.0.1");
      socket.on("error", () => upstream.destroy());
      socket.pipe(upstream.on("error", () => socket.destroy())).pipe(socket);
    },
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const host = `localhost:${server.address().port}`;
  return { host, env: { ANTHROPIC_BASE_URL: `https://${host}`, NODE_EXTRA_CA_CERTS: join(directory, "cert.pem") } };
}

test.skipIf(!hasOpenssl)(
  "HTTPS_PROXY tunnels an upload, and a wrong password is reported without being printed",
  async () => {
    const testProject = await createProjectWithApi();
    const proxy = await startProxy("ada:p@ss word");
    const tls = await startTlsServer(testProject.api.url);
    const rejected = await testProject.run("publish", {
      ...tls.env,
      https_proxy: `http://ada:wrong-password@${proxy.host}`,
    });
    expect(rejected.stderr).toMatch(/^error\[connection\].*the proxy rejected the request with status 407/);
    expect(rejected.stdout + rejected.stderr).not.toContain("wrong-password");
    expect(proxy.requests).toEqual([`CONNECT ${tls.host}`]);

    await testProject.runOk("publish", { ...tls.env, HTTPS_PROXY: `http://ada:p%40ss%20word@${proxy.host}` });
    expect(await testProject.api.listSkillIds()).toHaveLength(1);
    expect(proxy.requests.length).toBeGreaterThan(1);
  },
);

test.each(["HTTP_PROXY", "http_proxy"])("%s carries every request, including both token requests", async (name) => {
  const testProject = await createProjectWithApi();
  const proxy = await startProxy();
  const { ruleEnv, githubEnv } = addFederation(testProject.api);
  await testProject.runOk("publish", {
    ANTHROPIC_API_KEY: undefined,
    ...ruleEnv,
    ...githubEnv,
    [name]: proxy.host,
  });
  expect(proxy.requests).toEqual(["GET /github/token", "POST /v1/oauth/token", ...testProject.api.requests]);
  expect(testProject.api.requests).toContain("POST /v1/skills");
});

test.each(["NO_PROXY", "no_proxy"])("%s bypasses the proxy", async (name) => {
  const testProject = await createProjectWithApi();
  const proxy = await startProxy();
  await testProject.callOk(publishSkills, {}, { HTTP_PROXY: proxy.url, [name]: "example.test, 127.0.0.1" });
  expect(proxy.requests).toEqual([]);
});

test("a streamed prompt case and a request to --model-url go through the proxy", async () => {
  const proxy = await startProxy("ada:secret");
  const proxyVariables = { HTTP_PROXY: `http://ada:secret@${proxy.host}` };
  const [api, model] = [await startWorkspaceWithModel(), await startScriptedModel()];
  for (const env of [api.env, model.env]) {
    const { results } = await createTestRunner(createTempDirectory(createTallyFiles([UNRELATED_CASE])), {
      ...env,
      ...proxyVariables,
    }).run();
    expect(results).toMatchObject([{ status: "passed" }]);
    expect(proxy.requests.splice(0)).toContain("POST /v1/messages");
  }
});

test("a proxy on another machine is not used for loopback addresses", () => {
  expect(readProxySettings({ HTTP_PROXY: "proxy.test:3128", NO_PROXY: ".corp.test" })).toEqual({
    httpProxy: "http://proxy.test:3128/",
    httpsProxy: "",
    noProxy: ".corp.test,localhost,127.0.0.1,[::1]",
  });
});

test.each([{}, { HTTPS_PROXY: " " }, { HTTPS_PROXY: "proxy.test", NO_PROXY: "a.test,*" }])(
  "%j sets no proxy",
  (processEnv) => {
    expect(readProxySettings(processEnv)).toBeUndefined();
  },
);

test.each([
  "http://ada:12#34@proxy.test",
  "http://ada:a/b@proxy.test",
  "http://ada:100%@proxy.test",
  "ftp://proxy.test",
])("the malformed proxy URL %s is rejected without being quoted", (url) => {
  expect(() => readProxySettings({ HTTPS_PROXY: url })).toThrow(/^HTTPS_PROXY is not a valid [\w ,]+ proxy URL$/);
});

test("a proxy's password is redacted in a URL, in a Basic token and alone", () => {
  const processEnv = { https_proxy: "http://ada:long%40password@proxy.test", HTTP_PROXY: "bob:tea@proxy.test" };
  const text = `${processEnv.https_proxy} ${btoa("ada:long@password")} long@password ${processEnv.HTTP_PROXY} tea`;
  expect(redactCredentials(text, processEnv)).toBe(
    "http://[https_proxy]proxy.test [https_proxy] [https_proxy] [HTTP_PROXY]proxy.test tea",
  );
});
