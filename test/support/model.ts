import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { onTestFinished } from "vitest";
import { createModelClient } from "../../src/targets/model-client.js";
import { createSkillMd } from "./directory.js";
import { startWorkspace } from "./server.js";

/** The parts of a Messages request that a scripted model uses. */
export interface ModelRequest {
  prompt: string;
  system: string;
  /** The results of the tool calls so far. */
  results: string[];
  /** The number of assistant messages so far. */
  replyCount: number;
  /** The text of the last message; empty if it is a tool result. */
  lastMessageText: string;
  isJudge: boolean;
  model: string;
}

export type ModelBehaviour = (turn: ModelRequest) => object | Promise<object>;

export const createTextReply = (text: string, stop_reason = "end_turn") => ({
  content: [{ type: "text", text }],
  stop_reason,
});
export const createBashCall = (command: string) => createToolCall("bash_code_execution", { command });
export const createEditorCall = (input: object) => createToolCall("text_editor_code_execution", input);
export const createViewCall = (path: string) => createEditorCall({ command: "view", path });
export const createVerdictReply = (...verdictList: object[]) =>
  createTextReply(JSON.stringify({ verdicts: verdictList }));
export const waitForever = () => new Promise<object>(() => {});

export function createToolCall(name: string, input: object) {
  return { content: [{ type: "tool_use", id: "toolu_scripted", name, input }], stop_reason: "tool_use" };
}

/** Returns one of `replies` for each tool result so far, and then echoes the last tool result. */
export const respondInOrder =
  (...replies: object[]): ModelBehaviour =>
  ({ results }) =>
    replies[results.length] ?? createTextReply(results.at(-1) ?? "");

/**
 * Reads the skill that the prompt names, runs the command in its SKILL.md, and echoes the output, so that the outcome
 * depends on the bundle. As a judge, it passes a statement if the prompt contains the statement's quoted text.
 */
export const readSkillAndAnswer: ModelBehaviour = ({ prompt, system, results, isJudge }) => {
  if (isJudge) {
    const statements = [...system.matchAll(/^(\d+)\. .*"(.*)"/gm)];
    return createVerdictReply(
      ...statements.map(([, number, evidence]) => {
        const verdict = prompt.includes(evidence) ? "pass" : "fail";
        return { statement: Number(number), evidence, reason: `scripted ${verdict}`, verdict };
      }),
    );
  }
  const skill = [...system.matchAll(/^- ([\w-]+) \((\S+)\)/gm)].find(([, name]) => prompt.includes(name));
  if (!skill) return createTextReply("I know nothing about that.");
  if (results.length === 0) return createViewCall(skill[2]);
  return results.length === 1 ? createBashCall(/`(.*)`/.exec(results[0])?.[1] ?? "true") : createTextReply(results[1]);
};

/** Starts a Messages API server on loopback. Each reply reports 1,000 input and 100 output tokens. */
export async function startScriptedModel(behaviour: ModelBehaviour = readSkillAndAnswer) {
  const state = { behaviour, bodies: [], headers: [] as Record<string, string>[] };
  const server = serve({
    hostname: "127.0.0.1",
    port: 0,
    overrideGlobalObjects: false,
    async fetch(request) {
      if (new URL(request.url).pathname !== "/v1/messages") return new Response("no such page", { status: 404 });
      const body = await request.json();
      state.bodies.push(body);
      state.headers.push(Object.fromEntries(request.headers));
      const blocks = body.messages.flatMap(({ content }) => content);
      const reply = await state.behaviour({
        prompt: blocks[0].text,
        system: typeof body.system === "string" ? body.system : (body.system?.[0].text ?? ""),
        results: blocks.filter(({ type }) => type === "tool_result").map(({ content }) => content),
        replyCount: body.messages.filter(({ role }) => role === "assistant").length,
        lastMessageText: body.messages.at(-1).content[0].text ?? "",
        isJudge: body.output_config?.format !== undefined,
        model: body.model,
      });
      return reply instanceof Response
        ? reply
        : Response.json({ usage: { input_tokens: 1000, output_tokens: 100 }, ...reply });
    },
  });
  await new Promise((resolve) => server.once("listening", resolve));
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(state, { url, close, env: { SKILLKIT_TARGET: "local", SKILLKIT_MODEL_URL: url } });
}

/** Starts a loopback workspace backed by a scripted model. `messageRequests` records its Messages requests. */
export async function startWorkspaceWithModel(behaviour?: ModelBehaviour) {
  const model = await startScriptedModel(behaviour);
  const api = await startWorkspace({ model: createModelClient(process.env, model.url) });
  const messageRequests = [];
  api.intercept = async (request, next) => {
    if (request.url.endsWith("/v1/messages"))
      messageRequests.push({ ...(await request.clone().json()), headers: request.headers });
    return next();
  };
  const listStoredFiles = async () => (await api.client.files.list()).data;
  return Object.assign(api, { model, messageRequests, listStoredFiles });
}

export const createSumScript = (operator = "+") =>
  `awk '{ sum ${operator}= $1 } END { print "total: " sum }' "$INPUT_DIR/numbers.txt" | tee "$OUTPUT_DIR/total.txt"\n`;

export const PROMPT_CASE = {
  name: "adds-up",
  prompt: "Use tally on these numbers",
  files: ["numbers.txt"],
  expect: {
    ran: ["scripts/sum.sh"],
    text: { contains: ["total: 6"] },
    files: { "total.txt": { contains: ["total: 6"] } },
  },
};
export const SCRIPT_CASE = {
  name: "script",
  run: "bash /skills/tally/scripts/sum.sh",
  files: ["numbers.txt"],
  expect: { text: { contains: ["total: 6"] } },
};
export const UNRELATED_CASE = { name: "unrelated", prompt: "What is tea?", expect: { triggered: false } };

/** Returns a project with the skill `tally`, which `readSkillAndAnswer` can run. JSON `cases` are valid YAML. */
export function createTallyFiles(cases: object[] = [PROMPT_CASE], config: object = {}) {
  return {
    "skillkit.config.json": JSON.stringify(config),
    "skills/tally/SKILL.md": createSkillMd("tally", "Run `bash /skills/tally/scripts/sum.sh`."),
    "skills/tally/scripts/sum.sh": createSumScript(),
    "skills/tally/evals/numbers.txt": "1\n2\n3\n",
    "skills/tally/evals/cases.yaml": JSON.stringify({ cases }),
  };
}

export const BROKEN_TALLY = { "skills/tally/scripts/sum.sh": createSumScript("-") };
