import type { ProcessEnv } from "../../../base/context.js";
import { ApiError } from "../api-error.js";
import type { FileStore } from "../file-store.js";
import { formatApiTimestamp, type IdGenerator } from "../ids.js";
import type { SkillStore } from "../skill-store.js";
import { BASH_TOOL, runBashTool } from "./bash-tool.js";
import { ContainerPool, type HostedContainer, IDLE_LIFETIME_MS } from "./container-pool.js";
import { runEditorTool } from "./editor-tool.js";
import { createMessage, type HostedMessage, mergeReply } from "./message.js";
import type { Block, ModelClient, ModelReply } from "./model.js";
import { isHostedToolCall, toModelRequest } from "./model-request.js";
import { isCodeExecution, type MessagesRequest } from "./request.js";

/** The API's documented default number of tool rounds, after which it returns `pause_turn`. */
const MAX_ROUNDS = 10;

export interface HostDependencies {
  skills: SkillStore;
  files: FileStore;
  ids: IdGenerator;
  processEnv: ProcessEnv;
  model: ModelClient | undefined;
}

export interface RespondOptions {
  signal: AbortSignal;
  /** Whether the request is in a batch. Its next turn arrives only after the whole batch has ended, so its container is exempt from `MAX_IDLE_CONTAINERS`. */
  isBatched?: boolean;
  /** Called after each block is added to the message. */
  onBlock?(message: HostedMessage): void;
}

/** Handles Messages requests: it calls the model, and runs the model's tool calls in a container. */
export class MessagesHost {
  private readonly dependencies: HostDependencies;
  private readonly containers: ContainerPool;
  private readonly closeController = new AbortController();

  constructor(dependencies: HostDependencies) {
    this.dependencies = dependencies;
    this.containers = new ContainerPool(dependencies.skills, dependencies.ids, dependencies.processEnv);
  }

  requireModel(): ModelClient {
    if (this.dependencies.model) return this.dependencies.model;
    throw new ApiError(400, "The local target has no model of its own. Give it one with --model-url.");
  }

  async respond(
    request: MessagesRequest,
    { signal: callerSignal, onBlock, isBatched = false }: RespondOptions,
  ): Promise<HostedMessage> {
    const model = this.requireModel();
    const signal = AbortSignal.any([callerSignal, this.closeController.signal]);
    const message = createMessage(this.dependencies.ids.generate("msg"), request.model);
    const addBlock = (block: Block) => {
      message.content.push(block);
      onBlock?.(message);
    };
    if (!request.tools?.some(isCodeExecution)) {
      const reply = await model({ ...request, stream: undefined }, signal);
      mergeReply(message, reply);
      reply.content.forEach(addBlock);
      return message;
    }

    const container = this.containers.acquire(request.container);
    try {
      await this.runToolLoop(request, container, message, addBlock, signal);
      return { ...message, container: toContainerResponse(container) };
    } finally {
      // `stop_reason` is null if the request failed. If that request continued an existing container, the client may retry it, so the container is kept.
      const { stop_reason } = message;
      const expectsContinuation =
        stop_reason === null ? Boolean(request.container?.id) : ["pause_turn", "tool_use"].includes(stop_reason);
      await this.containers.release(container, expectsContinuation || isBatched);
    }
  }

  close(): Promise<void> {
    this.closeController.abort();
    return this.containers.close();
  }

  private async runToolLoop(
    request: MessagesRequest,
    container: HostedContainer,
    message: HostedMessage,
    addBlock: (block: Block) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const state = {
      skills: container.skills,
      fileNames: this.addUploads(request, container),
      content: message.content,
    };
    for (let round = 0; round < MAX_ROUNDS; round += 1) {
      let reply: ModelReply;
      try {
        reply = await this.requireModel()(toModelRequest(request, state), signal);
      } catch (error) {
        // Returning `pause_turn` preserves the completed rounds, and lets the client apply its normal backoff.
        if (round > 0 && error instanceof ApiError && [429, 529].includes(error.status)) break;
        throw error;
      }
      mergeReply(message, reply);
      const toolCalls: Block[] = [];
      for (const block of reply.content) {
        const isHosted = isHostedToolCall(block);
        const toolCall = isHosted && {
          type: "server_tool_use",
          id: this.dependencies.ids.generate("srvtoolu"),
          name: block.name,
          input: block.input,
        };
        if (toolCall) toolCalls.push(toolCall);
        addBlock(toolCall || block);
      }
      // Tool calls run only after `tool_use` or `end_turn`. Any other stop reason, such as `max_tokens`, may have truncated a call.
      if (toolCalls.length === 0 || !["tool_use", "end_turn"].includes(reply.stop_reason)) return;
      for (const toolCall of toolCalls) addBlock(await this.runToolCall(toolCall, container, signal));
      if (message.content.some(({ type }) => type === "tool_use")) return;
    }
    message.stop_reason = "pause_turn";
  }

  private async runToolCall(
    { id, name, input }: Block,
    hostedContainer: HostedContainer,
    signal: AbortSignal,
  ): Promise<Block> {
    signal.throwIfAborted();
    const container = await hostedContainer.ensureOpen();
    const resultPromise =
      name === BASH_TOOL.name
        ? runBashTool(input, container, this.dependencies.files, signal)
        : runEditorTool(input, container);
    return { type: `${name}_tool_result`, tool_use_id: id, content: await resultPromise };
  }

  /** Adds the request's uploads to `container`, and returns their file names by file id. */
  private addUploads({ messages }: MessagesRequest, container: HostedContainer): Map<unknown, string> {
    const uploads = messages.flatMap(({ content }) => content).filter(({ type }) => type === "container_upload");
    return new Map(
      uploads.map(({ file_id }) => {
        const file = this.dependencies.files.getMetadata(String(file_id));
        container.addInput(file.id, { name: file.filename, content: this.dependencies.files.readContent(file) });
        return [file_id, file.filename];
      }),
    );
  }
}

function toContainerResponse({ id, skills }: HostedContainer) {
  const mountedSkills = skills.map((version) => ({ type: "custom", skill_id: version.skill_id, version: version.id }));
  const expires_at = formatApiTimestamp(new Date(Date.now() + IDLE_LIFETIME_MS));
  return { id, expires_at, skills: mountedSkills.length > 0 ? mountedSkills : undefined };
}
