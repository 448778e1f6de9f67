import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";

const TOKEN = "dummy-key-for-loopback-tests";
export const PROPOSED_DESCRIPTION = "Boils water. Use when the user asks for hot water.";
const createTextReply = (text) => ({ content: [{ type: "text", text }], stop_reason: "end_turn" });
const createToolCall = (name, input) => ({
  content: [{ type: "tool_use", id: "toolu_1", name, input }],
  stop_reason: "tool_use",
});

/** Starts a scripted model. While `isStalled` is set it never responds, which leaves a batch pending. */
export async function startModel() {
  const model = { requests: 0, isStalled: false };
  const server = await listen(async (request) => {
    model.requests += 1;
    if (model.isStalled) return new Promise(() => {});
    return Response.json({ usage: { input_tokens: 1000, output_tokens: 100 }, ...createReply(await request.json()) });
  });
  return Object.assign(model, server);
}

/**
 * Starts `skillkit serve` in `dir`, behind a proxy that rewrites its ids to the API's format, which a committed lockfile
 * requires. If `getErrorStatus` returns a status for a request, the proxy responds with that error instead.
 */
export async function startWorkspace(startCli, dir, modelUrl) {
  const serve = startCli(dir, ["serve", "--port", "0", "--model-url", modelUrl, "--json"], {
    SKILLKIT_SERVE_TOKEN: TOKEN,
  });
  await waitForOutput(serve, ({ stdout }) => stdout.endsWith("}\n"));
  const document = JSON.parse(serve.output.stdout);
  const workspace = { document, requests: [], getErrorStatus: (_line) => undefined };
  const proxy = await listen((request) => {
    const line = `${request.method} ${new URL(request.url).pathname}`;
    workspace.requests.push(line);
    const status = workspace.getErrorStatus(line);
    if (!status) return forwardRequest(request, document.url);
    const error = { type: "invalid_request_error", message: "scripted refusal" };
    return Response.json({ type: "error", error }, { status, headers: { "request-id": "req_scripted" } });
  });
  return Object.assign(workspace, {
    env: { ANTHROPIC_BASE_URL: proxy.url, ANTHROPIC_API_KEY: TOKEN },
    adminEnv: { SKILLKIT_ADMIN_KEY: TOKEN },
    /** Sends `body` as JSON, unless it is `FormData`. */
    send(method, path, body) {
      const headers = { "x-api-key": TOKEN, "anthropic-beta": "managed-agents-2026-04-01" };
      if (!body || body instanceof FormData) return fetch(proxy.url + path, { method, headers, body });
      headers["content-type"] = "application/json";
      return fetch(proxy.url + path, { method, headers, body: JSON.stringify(body) });
    },
    async close() {
      proxy.close();
      serve.child.kill("SIGTERM");
      await serve.done;
    },
  });
}

/** Waits until a running command's `output` satisfies `isReady`. Throws if the command exits first. */
export async function waitForOutput({ child, output, done }, isReady) {
  const ready = new Promise((resolve) => {
    const checkOutput = () => isReady(output) && resolve(true);
    for (const stream of [child.stdout, child.stderr]) stream.on("data", checkOutput);
    checkOutput();
  });
  await Promise.race([ready, done]);
  if (!isReady(output)) throw new Error(`the command ended early:\n${output.stdout}${output.stderr}`);
}

async function listen(handler) {
  const server = createServer(getRequestListener(handler, { overrideGlobalObjects: false }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

async function forwardRequest(request, url) {
  const { origin } = new URL(request.url);
  const toLocalIds = (text) =>
    text.replace(/(?<=wrkspc)_01\b|_01(?=[0-9a-z]{21}\b)/g, "_local").replaceAll(origin, url);
  const toApiIds = (text) =>
    text.replace(/(?<=wrkspc)_local\b|_local(?=[0-9a-z]{21}\b)/g, "_01").replaceAll(url, origin);
  const body = request.method === "POST" ? await translateBody(request, toLocalIds) : undefined;
  const init = { method: request.method, headers: translateHeaders(request, toLocalIds), body };
  const response = await fetch(toLocalIds(request.url), init);
  const headers = translateHeaders(response, toApiIds);
  return new Response(await translateBody(response, toApiIds), { status: response.status, headers });
}

async function translateBody(message, translate) {
  const isText = /json|event-stream/.test(message.headers.get("content-type"));
  return isText ? translate(await message.text()) : message.arrayBuffer();
}

function translateHeaders({ headers }, translate) {
  const forwardedHeaders = [...headers].filter(
    ([name]) => !/^(host|connection|content-length|transfer-encoding)$/.test(name),
  );
  return forwardedHeaders.map(([name, value]) => [name, translate(value)]);
}

/** Reads the skill that the prompt names, runs its command, and echoes the output. As a judge, it always passes. */
function createReply({ system = "", messages, output_config }) {
  if (output_config?.format?.schema.properties.descriptions)
    return createTextReply(JSON.stringify({ descriptions: [PROPOSED_DESCRIPTION] }));
  if (output_config?.format) {
    return createTextReply(
      JSON.stringify({ verdicts: [{ statement: 1, evidence: "plum", reason: "It does.", verdict: "pass" }] }),
    );
  }
  const blocks = messages.flatMap(({ content }) => (typeof content === "string" ? { text: content } : content));
  const results = blocks.filter(({ type }) => type === "tool_result").map(({ content }) => content);
  const listedSkills = [...(system[0]?.text ?? system).matchAll(/^- ([\w-]+) \((\S+)\)/gm)];
  const path = listedSkills.find(([, name]) => blocks[0].text.includes(name))?.[2];
  if (!path) return createTextReply("I know nothing about that.");
  if (results.length === 0) return createToolCall("text_editor_code_execution", { command: "view", path });
  return results.length === 1
    ? createToolCall("bash_code_execution", { command: /`(.*)`/.exec(results[0])[1] })
    : createTextReply(results[1]);
}
