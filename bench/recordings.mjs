// Serves recorded Messages API responses over loopback to the built CLI, and therefore to the real SDK. Compares the
// reported commands, files, trigger, answer and usage with an independent parse of each recording.
// Usage: node bench/recordings.mjs <directory of *.message.json, *.stream.jsonl and *.cassette.yaml>
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import { exitWithError, reportResult } from "./support.mjs";
import { startServer, testSkill } from "./test-support.mjs";

const SKILL = "pptx";
const USAGE_KEYS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

const directory = process.argv[2] ?? exitWithError("pass the directory of recordings as an argument");
const recordings = readdirSync(directory).flatMap(readRecordings);
let correctCount = 0;
for (const recording of recordings) {
  const expected = extractFacts(recording.message ?? assembleMessage(recording.stream));
  const actual = await collectReportedFacts(recording, expected.triggered);
  const mismatches = Object.keys(expected).filter((fact) => !isDeepStrictEqual(actual[fact], expected[fact]));
  if (mismatches.length === 0) correctCount += 1;
  const { commands, files, triggered, usage } = actual;
  const summary = `${commands.length} commands, ${files.length} files, triggered ${triggered}, tokens ${usage.join("/")}`;
  console.log(`${recording.name}: ${summary}${mismatches.length > 0 ? `  WRONG: ${mismatches.join(", ")}` : ""}`);
}
reportResult(
  `responses parsed correctly: ${correctCount} of ${recordings.length}`,
  "all",
  correctCount > 0 && correctCount === recordings.length,
);

function readRecordings(name) {
  const readText = () => readFileSync(join(directory, name), "utf8");
  if (name.endsWith(".message.json")) return [{ name, message: JSON.parse(readText()) }];
  if (name.endsWith(".stream.jsonl")) {
    const lines = readText().trim().split("\n");
    return [{ name, stream: lines.map((line) => `event: ${JSON.parse(line).type}\ndata: ${line}\n\n`).join("") }];
  }
  if (!name.endsWith(".cassette.yaml")) return [];
  return parse(readText())
    .interactions.filter(({ request }) => request.uri.includes("/v1/messages"))
    .map(({ response }, n) => ({
      name: `${name} #${n + 1}`,
      message: response.parsed_body,
      stream: response.body?.string,
    }));
}

function assembleMessage(stream) {
  const message = { content: [] };
  for (const [, data] of stream.matchAll(/^data: (.*)$/gm)) {
    const { type, index, content_block, delta, usage } = JSON.parse(data);
    if (type === "content_block_start") message.content[index] = { ...content_block, json: "" };
    if (delta?.type === "text_delta") message.content[index].text += delta.text;
    if (delta?.type === "input_json_delta") message.content[index].json += delta.partial_json;
    if (type === "message_delta") message.usage = usage;
  }
  for (const block of message.content) if (block.json) block.input = JSON.parse(block.json);
  return message;
}

function extractFacts({ content, usage }) {
  const calls = content.filter(({ type }) => type === "server_tool_use");
  const findResult = ({ id }) => content.find(({ tool_use_id }) => tool_use_id === id).content;
  return {
    commands: calls.map((call) => [
      call.input.path ?? call.input.command,
      findResult(call).return_code,
      findResult(call).error_code,
    ]),
    files: JSON.stringify(content).match(/(?<="file_id":")\w+/g) ?? [],
    triggered: calls.some(({ input }) => input.command === "view" && input.path === `/skills/${SKILL}/SKILL.md`),
    answer: content.at(-1).text,
    usage: USAGE_KEYS.map((key) => usage[key]),
  };
}

/** Serves `stream` as recorded, or `message` as a batch result, and returns what `skillkit test` reports. */
async function collectReportedFacts({ message, stream }, shouldTrigger) {
  const time = new Date().toISOString();
  const batch = { id: "msgbatch_1", processing_status: "ended", results_url: "/results" };
  const url = await startServer((route) => {
    if (route === "POST /v1/messages") return stream;
    if (route.includes("/batches")) return batch;
    if (route === "GET /results")
      return JSON.stringify({ custom_id: "run-0-1", result: { type: "succeeded", message } });
    if (route.includes("/files/")) return { filename: route.split("/")[3], size_bytes: 0 };
    if (route.startsWith("GET /v1/skills")) return { data: [], next_page: null };
    return { id: "skill_1", display_name: "", latest_version_id: "skver_1", created_at: time, updated_at: time };
  });
  const env = { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "dummy" };
  // Without another check, the run would stop at the trigger and not read the rest of the response.
  const cases = [{ name: "recorded", prompt: "Go", expect: { triggered: shouldTrigger, maxSteps: 1000 } }];
  const { results } = await testSkill(SKILL, cases, message ? ["--batch"] : [], env);
  const [{ commands, files, triggered, answer, usage }] = results;
  return {
    commands: commands.map(({ input, exitCode, error }) => [input, exitCode, error]),
    files: files.map(({ name }) => name),
    triggered,
    answer,
    usage: USAGE_KEYS.map((key) => usage[key]),
  };
}
