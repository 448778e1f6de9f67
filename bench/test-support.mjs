import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { createSkillFiles, createTempDirectory, runCli } from "./support.mjs";

/** Runs `skillkit test` with `cases` on a small skill called `name`. Exits unless the run succeeds. */
export async function testSkill(name, cases, flags, env) {
  const files = Object.entries(createSkillFiles(0)).map((file) => file.map((part) => part.replace("skill-0", name)));
  const dir = createTempDirectory({
    ...Object.fromEntries(files),
    [`skills/${name}/evals/cases.yaml`]: JSON.stringify({ cases }, null, 1),
  });
  const { stdout, seconds } = await runCli(dir, ["test --json", ...flags].join(" "), env);
  return { ...JSON.parse(stdout), seconds };
}

/** Starts an unreferenced loopback server. `handleRoute` returns the body: a string, or an object to send as JSON. */
export async function startServer(handleRoute) {
  const server = createServer(async (request, response) => {
    await text(request);
    const body = await handleRoute(`${request.method} ${request.url.split("?")[0]}`);
    const isText = typeof body === "string";
    response.setHeader("content-type", isText ? "text/plain" : "application/json");
    response.end(isText ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}
