import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { BARE_ENV, createTempDirectory } from "./support.mjs";

const SERVER = `
  import { setTimeout as sleep } from "node:timers/promises";
  import { serve } from "@hono/node-server";
  import { createLocalApi } from "../src/targets/local/api.js";
  import { openProject } from "../src/project/project.js";

  const api = createLocalApi(openProject({ cwd: process.cwd(), processEnv: process.env }), { idMark: "01" });
  let counts = { requests: 0, uploads: 0 };
  async function fetch(request) {
    if (request.url.endsWith("/counts")) return Response.json([counts, (counts = { requests: 0, uploads: 0 })][0]);
    counts.requests += 1;
    if (request.method === "POST") counts.uploads += 1;
    await sleep(Number(process.argv[2]));
    return api.fetch(request);
  }
  serve({ fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false }, ({ port }) => console.log(port));
  process.stdin.resume().on("end", () => process.exit());
`;

const script = join(createTempDirectory(), "server.mjs");
await build({
  stdin: { contents: SERVER, resolveDir: fileURLToPath(new URL(".", import.meta.url)) },
  outfile: script,
  bundle: true,
  platform: "node",
  format: "esm",
  mainFields: ["module", "main"],
  banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
});

/** Starts an empty workspace server on loopback, in a separate process, that adds `delayMs` to each request. */
export async function startWorkspace(delayMs) {
  const options = { cwd: createTempDirectory(), env: BARE_ENV, stdio: ["pipe", "pipe", "inherit"] };
  const server = spawn(process.execPath, [script, String(delayMs)], options);
  const url = `http://127.0.0.1:${Number(await once(server.stdout, "data"))}`;
  return {
    url,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "dummy" },
    /** Returns the request and upload counts since the previous call. */
    counts: async () => (await fetch(`${url}/counts`)).json(),
    close: () => server.kill(),
  };
}
