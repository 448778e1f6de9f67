import { toFile } from "@anthropic-ai/sdk";
import { expect, test, vi } from "vitest";
import { createSkillMd } from "../../support/directory.js";
import {
  createBashCall,
  createEditorCall,
  createTextReply,
  createToolCall,
  createViewCall,
  respondInOrder,
  startWorkspaceWithModel,
} from "../../support/model.js";
import { createApiError, startWorkspace } from "../../support/server.js";

const CODE_EXECUTION_TOOL = { type: "code_execution_20250825", name: "code_execution" };
const BASE_REQUEST = {
  model: "scripted",
  max_tokens: 100,
  tools: [CODE_EXECUTION_TOOL],
  messages: [{ role: "user", content: "Go" }],
};
const listToolResults = ({ content }) => content.filter(({ tool_use_id }) => tool_use_id).map((block) => block.content);

test("the model receives the skill list and two tools, and the response has the API's blocks, streamed or not", async () => {
  const { client, model } = await startWorkspaceWithModel(
    respondInOrder(
      createViewCall("/skills/tea/SKILL.md"),
      createBashCall('cp "$INPUT_DIR/in.txt" "$OUTPUT_DIR/out.txt"; echo hi; exit 2'),
      createTextReply("Done"),
    ),
  );
  const skill = await client.skills.create({
    files: [await toFile(Buffer.from(createSkillMd("tea")), "tea/SKILL.md")],
  });
  const upload = await client.files.upload({ file: await toFile(Buffer.from("leaves"), "in.txt") });
  const params = {
    ...BASE_REQUEST,
    system: "Be brief.",
    container: { skills: [{ type: "custom", skill_id: skill.id }] },
    messages: [
      {
        role: "user",
        content: [
          { type: "text", text: "Go" },
          { type: "container_upload", file_id: upload.id },
        ],
      },
    ],
  };

  for (const message of [await client.messages.create(params), await client.messages.stream(params).finalMessage()]) {
    const [viewCall, , bashCall] = message.content;
    expect(message).toMatchObject({
      stop_reason: "end_turn",
      usage: { input_tokens: 3000, output_tokens: 300 },
      container: { skills: [{ type: "custom", skill_id: skill.id, version: skill.latest_version_id }] },
      content: [
        { type: "server_tool_use", name: "text_editor_code_execution", input: { command: "view" } },
        {
          type: "text_editor_code_execution_tool_result",
          tool_use_id: viewCall.id,
          content: { type: "text_editor_code_execution_view_result", file_type: "text", start_line: 1, total_lines: 6 },
        },
        { type: "server_tool_use", id: expect.stringMatching(/^srvtoolu_/), name: "bash_code_execution" },
        {
          type: "bash_code_execution_tool_result",
          tool_use_id: bashCall.id,
          content: {
            type: "bash_code_execution_result",
            stdout: "hi\n",
            return_code: 2,
            content: [{ type: "bash_code_execution_output" }],
          },
        },
        { type: "text", text: "Done" },
      ],
    });
    expect(await (await client.files.download(listToolResults(message)[1].content[0].file_id)).text()).toBe("leaves");
  }

  const { system, tools, messages, container } = model.bodies.at(-1);
  expect(system).toMatch(/^Be brief\..*- tea \(\/skills\/tea\/SKILL.md\): Handles tea\./s);
  expect([container, tools.map(({ name }) => name)]).toEqual([
    undefined,
    ["bash_code_execution", "text_editor_code_execution"],
  ]);
  expect(messages.map(({ role, content }) => `${role} ${content.at(-1).type}`).join()).toBe(
    "user text,assistant tool_use,user tool_result,assistant tool_use,user tool_result",
  );
});

test("the editor tool creates, replaces and views files, and returns its errors as tool results", async () => {
  const path = "/tmp/a.txt";
  const { client } = await startWorkspaceWithModel(
    respondInOrder(
      createEditorCall({ command: "create", path, file_text: "a\nb\nb2\n" }),
      createEditorCall({ command: "str_replace", path, old_str: "a", new_str: "$&" }),
      createEditorCall({ command: "view", path, view_range: [1, 2] }),
      createEditorCall({ command: "str_replace", path, old_str: "b", new_str: "c" }),
      createViewCall("/tmp/absent"),
      createEditorCall({ command: "create", path: "/skills/x", file_text: "" }),
      createToolCall("bash_code_execution", {}),
    ),
  );
  expect(listToolResults(await client.messages.create(BASE_REQUEST))).toMatchObject([
    { type: "text_editor_code_execution_create_result", is_file_update: false },
    { type: "text_editor_code_execution_str_replace_result", old_start: 1, lines: ["-a", "+$&", " b", " b2"] },
    { content: "$&\nb", num_lines: 2, total_lines: 3 },
    { type: "text_editor_code_execution_tool_result_error", error_code: "invalid_tool_input" },
    { error_code: "file_not_found" },
    { error_code: "invalid_tool_input" },
    { type: "bash_code_execution_tool_result_error", error_code: "invalid_tool_input" },
  ]);
});

test("a client tool call is returned to the client, and the container persists into the next request", async () => {
  const { client } = await startWorkspaceWithModel(
    respondInOrder(createBashCall("echo kept > /tmp/x"), createToolCall("weather", {}), createBashCall("cat /tmp/x")),
  );
  const params = {
    ...BASE_REQUEST,
    tools: [CODE_EXECUTION_TOOL, { name: "weather", input_schema: { type: "object" } }],
  };
  const { stop_reason, content, container } = await client.messages.create(params);
  expect(stop_reason).toBe("tool_use");
  const toolResultMessage = {
    role: "user",
    content: [{ type: "tool_result", tool_use_id: content.at(-1).id, content: "rain" }],
  };
  const nextMessage = await client.messages.create({
    ...params,
    container: container.id,
    messages: [...BASE_REQUEST.messages, { role: "assistant", content }, toolResultMessage],
  });
  expect(nextMessage.content.at(-1).text).toBe("kept\n");
});

test.each([
  [
    { tools: [], container: { skills: [{ type: "custom", skill_id: "skill_x" }] } },
    "only be used when a code execution tool",
  ],
  [{ container: { skills: [{ type: "custom", skill_id: "skill_x" }] } }, "not found"],
  [{ container: { skills: [{ type: "anthropic", skill_id: "xlsx" }] } }, "does not have Anthropic's skill xlsx"],
  [{ container: { skills: Array(21).fill({ type: "custom", skill_id: "skill_x" }) } }, "container.skills"],
  [{ container: "container_gone" }, "expired"],
  [{ model: undefined }, "model: Field required"],
])("%j is rejected with a 400 before the stream starts", async (fields, expectedMessage) => {
  const { client } = await startWorkspaceWithModel();
  await expect(client.messages.stream({ ...BASE_REQUEST, ...fields }).finalMessage()).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining(expectedMessage),
  });
});

test("reports a missing, unauthorized, invalid or unreachable model server", async () => {
  await expect((await startWorkspace()).client.messages.create(BASE_REQUEST)).rejects.toThrow("--model-url");
  const { client, model } = await startWorkspaceWithModel(() => createApiError(401, "authentication_error"));
  await expect(client.messages.create(BASE_REQUEST)).rejects.toThrow("SKILLKIT_MODEL_KEY");
  model.behaviour = () => new Response("<html>");
  await expect(client.messages.create(BASE_REQUEST)).rejects.toThrow("valid Messages API response");
  model.close();
  await expect(client.messages.create(BASE_REQUEST)).rejects.toThrow("did not answer");
});

test("a batch can be listed, cancelled and deleted, and its custom ids are validated", async () => {
  let release = () => {};
  const releasePromise = new Promise<void>((resolve) => (release = resolve));
  const { client, model } = await startWorkspaceWithModel(() => releasePromise.then(() => createTextReply("Hi")));
  const { batches } = client.messages;
  const requests = Array.from({ length: 10 }, (_, n) => ({ custom_id: `r${n}`, params: BASE_REQUEST }));
  for (const invalidRequests of [[], [requests[0], requests[0]], [{ custom_id: "a b", params: BASE_REQUEST }]]) {
    await expect(batches.create({ requests: invalidRequests })).rejects.toMatchObject({ status: 400 });
  }

  const { id, processing_status } = await batches.create({ requests });
  expect(processing_status).toBe("in_progress");
  await expect(batches.delete(id)).rejects.toMatchObject({ status: 400 });
  await vi.waitFor(() => expect(model.bodies).toHaveLength(8), 60_000);
  expect((await batches.cancel(id)).processing_status).toBe("canceling");
  release();
  await vi.waitFor(
    async () => expect((await batches.list()).data).toMatchObject([{ request_counts: { succeeded: 8, canceled: 2 } }]),
    60_000,
  );
  await batches.delete(id);
  await expect(batches.retrieve(id)).rejects.toMatchObject({ status: 404 });
});
