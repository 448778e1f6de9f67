import { randomBytes } from "node:crypto";
import Anthropic from "@anthropic-ai/sdk";
import { expect, inject, onTestFinished } from "vitest";
import { unzipBundle } from "../../src/skill/bundle/unzip.js";
import { zipBundle } from "../../src/skill/bundle/zip.js";
import { createSkillMd } from "../support/directory.js";
import {
  createBashCall,
  createTextReply,
  createToolCall,
  type ModelBehaviour,
  startWorkspaceWithModel,
} from "../support/model.js";

export const isLive = inject("live") === true;
export const MODEL = process.env.SKILLKIT_LIVE_MODEL ?? "claude-haiku-4-5";
const CODE_EXECUTION = { type: "code_execution_20250825", name: "code_execution" } as const;

/** Each prompt requests one exact command or tool call, so a scripted model can replace a real one. */
const runRequestedCommand: ModelBehaviour = ({ lastMessageText, isJudge }) => {
  if (isJudge) return createTextReply('{"sum": 4}');
  const [, kind, argument] = /<(command|tool)>(.*)<\//s.exec(lastMessageText) ?? [];
  return kind === "command"
    ? createBashCall(argument)
    : kind === "tool"
      ? createToolCall(argument, {})
      : createTextReply("Done.");
};

export const formatCommandPrompt = (command: string) =>
  `Run exactly this with bash, once, then say "Done.": <command>${command}</command>`;

/** Returns a client for the workspace under test, and factories for resources that are deleted when the test ends. */
export async function createContractContext() {
  const workspaceId = process.env.ANTHROPIC_WORKSPACE_ID;
  const client = isLive
    ? new Anthropic({ maxRetries: 0, defaultHeaders: workspaceId ? { "anthropic-workspace-id": workspaceId } : {} })
    : await startWorkspaceWithModel(runRequestedCommand).then(
        ({ url, env }) => new Anthropic({ baseURL: url, apiKey: env.ANTHROPIC_API_KEY }),
      );
  const name = `skillkit-contract-${randomBytes(4).toString("hex")}`;
  const addCleanup = (cleanup: () => Promise<unknown>) =>
    onTestFinished(() =>
      cleanup().then(
        () => {},
        (error) => (error.status === 404 ? undefined : Promise.reject(error)),
      ),
    );

  const createArchive = (tree = {}, skillName = name) => {
    const files = Object.entries({ "SKILL.md": createSkillMd(skillName), ...tree });
    return zipBundle({
      name: skillName,
      files: files.map(([path, text]) => ({ path, content: Buffer.from(text), executable: path.endsWith(".sh") })),
    });
  };
  const zip = async (tree = {}, skillName = name) => [
    new File([await createArchive(tree, skillName)], `${skillName}.zip`, { type: "application/zip" }),
  ];
  const createSkill = async (files?: File[], params = {}, options = {}) => {
    const skill = await client.skills.create({ files: files ?? (await zip()), ...params }, options);
    addCleanup(() => client.skills.delete(skill.id));
    return skill;
  };
  const downloadRaw = async ({ id, latest_version_id }) =>
    Buffer.from(await (await client.beta.skills.versions.download(latest_version_id, { skill_id: id })).arrayBuffer());
  const download = async (skill) => unzipBundle(await downloadRaw(skill));
  const buildRequest = (text: string, skills: object[], extraBlocks: object[] = []) => ({
    model: MODEL,
    max_tokens: 4096,
    cache_control: { type: "ephemeral" },
    container: { skills },
    tools: [CODE_EXECUTION],
    messages: [{ role: "user", content: [{ type: "text", text }, ...extraBlocks] }],
  });
  return { client, name, addCleanup, createArchive, zip, createSkill, download, downloadRaw, buildRequest };
}

export const toSkillReference = ({ id, latest_version_id }) => ({
  type: "custom",
  skill_id: id,
  version: latest_version_id,
});
export const findBashResult = ({ content }) =>
  content.find(({ type }) => type === "bash_code_execution_tool_result")?.content;
export const matchApiError = (status: number) => ({
  status,
  requestID: expect.any(String),
  apiMessage: expect.any(String),
});
