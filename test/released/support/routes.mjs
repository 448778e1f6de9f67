import { setTimeout as sleep } from "node:timers/promises";
import { createSkillMd } from "./sources.mjs";

/** Calls every route of the local target, through `skillkit serve`. */
export async function callAllRoutes({ harness, recordStep }) {
  const workspace = await harness.connect();
  recordStep("serve", "running", workspace.document);
  const callRoute = async (route, ids = [], body = undefined) => {
    const [method, pattern] = route.split(" ");
    const remainingIds = [...ids];
    const path = pattern.replace(/:\w+/g, () => remainingIds.shift());
    const response = await workspace.send(method, path, body);
    const type = response.headers.get("content-type").replace(/;.*/, "");
    const text = await response.text();
    return recordStep(route, `${response.status} ${type}`, type.includes("json") ? JSON.parse(text) : {});
  };

  const createUpload = (body) => createFormData("files[]", "scones/SKILL.md", createSkillMd("scones", body));
  const skill = await callRoute("POST /v1/skills", [], createUpload("Bake."));
  const version = await callRoute("POST /v1/skills/:id/versions", [skill.id], createUpload("Bake well."));
  await callRoute("GET /v1/skills");
  await callRoute("GET /v1/skills/:id", [skill.id]);
  await callRoute("GET /v1/skills/:id/versions", [skill.id]);
  await callRoute("GET /v1/skills/:id/versions/:version", [skill.id, version.id]);
  await callRoute("GET /v1/skills/:id/versions/:version/content", [skill.id, version.id]);
  await callRoute("DELETE /v1/skills/:id/versions/:version", [skill.id, version.id]);

  const skills = [{ type: "custom", skill_id: skill.id, version: "latest" }];
  const agent = await callRoute("POST /v1/agents", [], { name: "baker", model: "scripted" });
  await callRoute("POST /v1/agents/:id", [agent.id], { version: agent.version, skills });
  await callRoute("GET /v1/agents/:id", [agent.id]);
  await callRoute("POST /v1/agents/:id/archive", [agent.id]);
  await callRoute("DELETE /v1/skills/:id", [skill.id]);
  await callRoute("GET /v1/skills/:deleted", [skill.id]);

  const file = await callRoute("POST /v1/files", [], createFormData("file", "numbers.txt", "1\n"));
  const params = {
    model: "scripted",
    max_tokens: 100,
    container: { skills: [{ ...skills[0], skill_id: harness.readLockfile("anthropic").skills.tally.id }] },
    tools: [{ type: "code_execution_20250825", name: "code_execution" }],
    messages: [
      {
        role: "user",
        content: [
          { type: "text", text: "Use tally" },
          { type: "container_upload", file_id: file.id },
        ],
      },
    ],
  };
  const message = await callRoute("POST /v1/messages", [], params);
  const [output] = /file_01\w+/.exec(JSON.stringify(message));
  await callRoute("POST /v1/messages with a stream", [], { ...params, stream: true });
  await callRoute("GET /v1/files");
  await callRoute("GET /v1/files/:id", [output]);
  await callRoute("GET /v1/files/:id/content", [output]);
  await callRoute("DELETE /v1/files/:id", [file.id]);

  const requests = [{ custom_id: "one", params: { ...params, messages: [{ role: "user", content: "Hello" }] } }];
  const { id } = await callRoute("POST /v1/messages/batches", [], { requests });
  const fetchBatch = async () => (await workspace.send("GET", `/v1/messages/batches/${id}`)).json();
  while ((await fetchBatch()).processing_status === "in_progress") await sleep(20);
  await callRoute("GET /v1/messages/batches/:id", [id]);
  await callRoute("GET /v1/messages/batches?limit=1");
  await callRoute("GET /v1/messages/batches/:id/results", [id]);
  await callRoute("POST /v1/messages/batches/:id/cancel", [id]);
  await callRoute("DELETE /v1/messages/batches/:id", [id]);
}

function createFormData(field, name, text) {
  const data = new FormData();
  data.append(field, new File([text], name));
  return data;
}
