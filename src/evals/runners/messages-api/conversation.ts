import type { ContentBlockParam } from "@anthropic-ai/sdk/resources/messages/messages";
import { SkillkitError } from "../../../base/error.js";
import type { ErrorCode } from "../../../base/error-codes.js";
import { formatCount } from "../../../base/format.js";
import type { Project } from "../../../project/project.js";
import type { RunSettings } from "../../../project/test-config.js";
import { isEndOfTurn, type MessageRequest, type MessageResponse } from "../../../targets/messages.js";
import { RemoteError } from "../../../targets/remote-error.js";
import { isToolStep, type Step } from "../../trace/steps.js";
import type { ModelResponse } from "../model-client.js";
import { createEmptyOutput, inferPromptStatus, type RunOutput } from "../run-record.js";
import type { RemoteFiles } from "./remote-files.js";
import { buildToolResults } from "./request.js";
import { toModelResponse } from "./response.js";
import { Transcript } from "./transcript.js";
import { type MessageRoute, MessageTransport } from "./transport.js";

/** The error for each `stop_reason` that ends a turn without an answer. */
const STOP_ERRORS = new Map<string, { code: ErrorCode; message: string; help?: string }>([
  ["max_tokens", { code: "cut-off", message: "the answer was cut off at max_tokens", help: 'raise "maxTokens"' }],
  ["model_context_window_exceeded", { code: "cut-off", message: "the run exceeded the model's context window" }],
  ["refusal", { code: "refusal", message: "the model refused" }],
  [
    "tool_use",
    {
      code: "client-tool",
      message: "the model called a tool that only your application can run",
      help: "mock the tool's result under `tools` in the case",
    },
  ],
]);

/** Limits the rounds of client tool calls in a turn. A mocked tool always gives the same result, so a model could retry forever. */
const MAX_TOOL_ROUNDS = 30;

export interface ConversationContext {
  project: Project;
  route: MessageRoute;
  files: RemoteFiles;
  /** Called when a step starts, and again with `finished` when a tool's result arrives. */
  onStep(step: Step, finished: boolean): void;
}

export interface TurnOptions {
  maxContinuations: number;
  /** `settings.tools` provides the mocked results of client tool calls. */
  settings?: RunSettings;
  /** No further request is sent once this returns true. */
  isDone(): boolean;
  /** Whether to close the current stream too, at the tool result that makes `isDone` true. */
  closesStreamWhenDone: boolean;
}

/** The requests and responses of one run, in one container. */
export class Conversation {
  readonly transport: MessageTransport;
  readonly transcript = new Transcript();
  readonly responses: ModelResponse[] = [];
  private readonly context: ConversationContext;

  constructor(context: ConversationContext, signal: AbortSignal) {
    this.context = context;
    this.transport = new MessageTransport(context.route, signal);
  }

  /** Calls `runTurns`, and returns the steps and responses so far even if it throws. */
  async record(runTurns: () => Promise<unknown>): Promise<RunOutput> {
    const { transport, responses } = this;
    const error = await runTurns()
      .then(
        () => undefined,
        (cause) => transport.translateError(cause),
      )
      .finally(() => transport.clearDeadline());
    return {
      ...createEmptyOutput(inferPromptStatus(responses, error)),
      steps: this.transcript.steps,
      responses,
      usageIncomplete: transport.usageIncomplete,
    };
  }

  /**
   * Sends `firstRequest`, and continues through pauses and client tool calls until the model answers or `isDone`.
   * Returns the request with the whole history appended. Throws if the turn ends without an answer.
   */
  async completeTurn(firstRequest: MessageRequest, options: TurnOptions): Promise<MessageRequest> {
    let response = await this.send(firstRequest, options);
    let history = appendResponse(firstRequest, response);
    let pauseCount = 0;
    let toolRoundCount = 0;
    while (!isEndOfTurn(response) && !options.isDone()) {
      if (response.stop_reason === "pause_turn") {
        if (pauseCount++ === options.maxContinuations) throw createStillPausedError(options.maxContinuations);
        response = await this.resume(history, response.container?.id, options);
      } else {
        const results = options.settings && buildToolResults(options.settings, response);
        if (!results) throw createStopError(response);
        for (const result of results) this.addBlock(result);
        if (toolRoundCount++ === MAX_TOOL_ROUNDS)
          throw new SkillkitError(
            "continuations",
            `the model was still calling tools after ${MAX_TOOL_ROUNDS} rounds of mocked results`,
          );
        history = appendUserMessage(history, results);
        response = await this.send(history, options);
      }
      history = appendResponse(history, response);
    }
    return history;
  }

  /** Starts a later turn, and returns its first request. */
  addPrompt(history: MessageRequest, text: string): MessageRequest {
    this.context.onStep(this.transcript.addPrompt(text), false);
    return appendUserMessage(history, [{ type: "text", text }]);
  }

  private async send(request: MessageRequest, options: TurnOptions): Promise<MessageResponse> {
    const response = await this.transport.send(
      request,
      (block) => this.addBlock(block) && options.closesStreamWhenDone && options.isDone(),
    );
    this.responses.push(toModelResponse(response));
    return response;
  }

  /**
   * Continues a paused turn. If the API rejects `request`, retries with `container` set to `containerId` alone, because some
   * models are reported to reject the documented `container` object.
   */
  private async resume(request: MessageRequest, containerId: string | undefined, options: TurnOptions) {
    return this.send(request, options).catch((error) => {
      if (!containerId || !isInvalidRequest(error)) throw error;
      const fallbackRequest = { ...request, params: { ...request.params, container: containerId } };
      // If the fallback is rejected too, rethrow the first error, which is about the documented form of the request.
      return this.send(fallbackRequest, options).catch((fallbackError) => {
        throw isInvalidRequest(fallbackError) ? error : fallbackError;
      });
    });
  }

  /** Adds `block` to the transcript. Returns whether it is the result of a tool call. */
  private addBlock(block: unknown): boolean {
    const stepCount = this.transcript.steps.length;
    const step = this.transcript.add(block);
    if (!step) return false;
    if (isToolStep(step)) this.context.files.track(step.fileIds);
    const finished = this.transcript.steps.length === stepCount;
    this.context.onStep(step, finished);
    return finished;
  }
}

export function isInvalidRequest(error: unknown): boolean {
  return error instanceof RemoteError && error.status === 400 && ["api-refused", "batch-request"].includes(error.code);
}

function appendUserMessage({ params, ...rest }: MessageRequest, content: ContentBlockParam[]): MessageRequest {
  return { ...rest, params: { ...params, messages: [...params.messages, { role: "user", content }] } };
}

function appendResponse({ params, ...rest }: MessageRequest, { content, container }: MessageResponse): MessageRequest {
  // The blocks are sent back unchanged. An empty response is omitted, because the API rejects a message with no content.
  const reply = content.length > 0 ? [{ role: "assistant" as const, content: content as ContentBlockParam[] }] : [];
  const messages = [...params.messages, ...reply];
  const containerParams = typeof params.container === "object" ? params.container : undefined;
  return {
    ...rest,
    params: { ...params, messages, ...(container && { container: { ...containerParams, id: container.id } }) },
  };
}

function createStillPausedError(continuationCount: number): SkillkitError {
  const message = `the turn was still paused after ${formatCount(continuationCount, "continuation")}`;
  return new SkillkitError("continuations", message, { help: 'raise "maxContinuations"' });
}

function createStopError({ stop_reason, stop_details }: MessageResponse): SkillkitError {
  const { code, message, help } = STOP_ERRORS.get(stop_reason ?? "") ?? {
    code: "cut-off",
    message: `the model stopped with ${stop_reason}`,
  };
  return new SkillkitError(code, [message, stop_details?.explanation].filter(Boolean).join(": "), { help });
}
