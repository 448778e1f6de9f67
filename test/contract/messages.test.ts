import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import {
  createContractContext,
  findBashResult,
  formatCommandPrompt,
  isLive,
  MODEL,
  matchApiError,
  toSkillReference,
} from "./support.js";

test("a streamed request mounts the given version at /skills/<name>, and transfers input and output files", async () => {
  const { client, name, addCleanup, createSkill, zip, buildRequest } = await createContractContext();
  const skill = await createSkill(await zip({ "a.txt": "pinned\n" }));
  await client.skills.versions.create(skill.id, { files: await zip({ "a.txt": "latest\n" }) });
  const input = await client.files.upload({ file: new File(["input\n"], "in.txt"), expires_in_seconds: 3600 });
  addCleanup(() => client.files.delete(input.id));

  const command = `cat /skills/${name}/a.txt "$INPUT_DIR/in.txt" | tee "$OUTPUT_DIR/out.txt"`;
  const params = buildRequest(
    formatCommandPrompt(command),
    [toSkillReference(skill)],
    [{ type: "container_upload", file_id: input.id }],
  );
  const message = await client.messages.stream(params).finalMessage();
  const result = findBashResult(message);
  for (const { file_id } of result.content) addCleanup(() => client.files.delete(file_id));

  const toolCall = message.content.find(({ type }) => type === "server_tool_use");
  expect(toolCall).toMatchObject({ name: "bash_code_execution", input: { command: expect.stringContaining("a.txt") } });
  expect(message.content).toContainEqual(expect.objectContaining({ tool_use_id: toolCall.id }));
  expect(result).toMatchObject({ type: "bash_code_execution_result", stdout: "pinned\ninput\n", return_code: 0 });
  expect(message).toMatchObject({
    stop_reason: "end_turn",
    container: { id: expect.any(String), skills: [toSkillReference(skill)] },
  });
  for (const tokenKind of ["input", "cache_creation_input", "cache_read_input", "output"]) {
    expect(message.usage[`${tokenKind}_tokens`]).toBeTypeOf("number");
  }
  const [{ file_id }] = result.content;
  expect(await client.files.retrieveMetadata(file_id)).toMatchObject({ filename: "out.txt", size_bytes: 13 });
  expect(await (await client.files.download(file_id)).text()).toBe("pinned\ninput\n");
});

test("a conversation keeps its container across a later turn and a client tool call", async () => {
  const { client, createSkill, buildRequest } = await createContractContext();
  const baseParams = buildRequest(formatCommandPrompt("echo kept > /tmp/note"), [
    toSkillReference(await createSkill()),
  ]);
  const params = {
    ...baseParams,
    tools: [...baseParams.tools, { name: "ring_bell", input_schema: { type: "object" } }],
  };
  let message = await client.messages.create(params);
  params.container = { ...params.container, id: message.container.id };
  const sendReply = async (content) => {
    params.messages.push({ role: "assistant", content: message.content }, { role: "user", content });
    message = await client.messages.create(params);
  };

  await sendReply("Now call this tool once, and nothing else: <tool>ring_bell</tool>");
  expect(message.stop_reason).toBe("tool_use");
  const { id } = message.content.find(({ type }) => type === "tool_use");
  await sendReply([{ type: "tool_result", tool_use_id: id, content: "It rang." }]);
  await sendReply(formatCommandPrompt("cat /tmp/note"));
  expect(findBashResult(message).stdout).toBe("kept\n");
});

test("an uploaded file keeps its base name, cannot be downloaded, and returns 404 after deletion", async () => {
  const { client, addCleanup } = await createContractContext();
  const { id, filename } = await client.files.upload({ file: new File(["a"], "folder/a b.txt") });
  addCleanup(() => client.files.delete(id));
  expect(filename).toBe("a b.txt");
  await expect(client.files.download(id)).rejects.toMatchObject(matchApiError(400));
  await client.files.delete(id);
  await expect(client.files.retrieveMetadata(id)).rejects.toMatchObject(matchApiError(404));
});

test("a request is rejected if it mounts a skill without the code execution tool, or mounts a deleted skill", async () => {
  const { client, createSkill, buildRequest } = await createContractContext();
  const skill = await createSkill();
  const params = buildRequest("Say hello.", [toSkillReference(skill)]);
  await expect(client.messages.create({ ...params, tools: undefined })).rejects.toMatchObject(matchApiError(400));
  await client.skills.delete(skill.id);
  await expect(client.messages.create(params)).rejects.toMatchObject(matchApiError(400));
});

test("structured output is returned as JSON in a text block", async () => {
  const { client } = await createContractContext();
  const schema = {
    type: "object",
    properties: { sum: { type: "integer" } },
    required: ["sum"],
    additionalProperties: false,
  };
  const { content } = await client.messages.create({
    model: MODEL,
    max_tokens: 1024,
    output_config: { format: { type: "json_schema", schema } },
    messages: [{ role: "user", content: "What is 2 + 2?" }],
  });
  expect(JSON.parse(content.findLast(({ type }) => type === "text").text)).toEqual({ sum: 4 });
});

test("a batch request can use skills", async (context) => {
  const { client, name, createSkill, buildRequest } = await createContractContext();
  const { batches } = client.messages;
  const params = buildRequest(formatCommandPrompt(`ls /skills/${name}`), [toSkillReference(await createSkill())]);
  const { id } = await batches.create({ requests: [{ custom_id: "one", params }] });
  for (const deadline = Date.now() + 600_000; (await batches.retrieve(id)).processing_status !== "ended"; ) {
    if (Date.now() > deadline) await batches.cancel(id).then(() => context.skip("the batch took over ten minutes"));
    await sleep(isLive ? 5000 : 50);
  }
  const results = [];
  for await (const result of await batches.results(id)) results.push(result);
  await batches.delete(id);
  expect(results).toMatchObject([{ custom_id: "one", result: { type: "succeeded" } }]);
  expect(findBashResult(results[0].result.message).stdout).toBe("SKILL.md\n");
});

test("an agent update replaces its skills, preserves other fields, and requires the current version", async () => {
  const { client, name, addCleanup, createSkill } = await createContractContext();
  const { agents } = client.beta;
  const skill = await createSkill();
  const xlsx = { type: "anthropic", skill_id: "xlsx" };
  const { id, version } = await agents.create({
    name,
    model: MODEL,
    system: "Be brief.",
    skills: [xlsx],
    tools: [{ type: "agent_toolset_20260401" }],
  });
  addCleanup(() => agents.archive(id));
  expect(await agents.update(id, { version, skills: [toSkillReference(skill)] })).toMatchObject({
    version: version + 1,
    system: "Be brief.",
    skills: [toSkillReference(skill)],
  });
  await expect(agents.update(id, { version, skills: [] })).rejects.toMatchObject({
    status: expect.toBeOneOf([400, 409, 412]),
  });
});
