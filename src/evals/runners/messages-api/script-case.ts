// Only a model can start a command in the API's container, so a script case asks one to run it.
import type { SkillParams } from "@anthropic-ai/sdk/resources/messages/messages";
import { SkillkitError } from "../../../base/error.js";
import { FIRST_TOOL_VERSION, getDefaultMaxTokens } from "../../../platform/models.js";
import { createWatchScript, type WatchScript } from "../../../sandbox/watch-script.js";
import { parseMissingDependencyNotice } from "../../../targets/local/host/missing-dependency-notice.js";
import type { MessageRequest } from "../../../targets/messages.js";
import type { RunRequest } from "../../planning/plan.js";
import { MODEL_TIMEOUT_MS } from "../../planning/setup.js";
import { filterToolSteps, isToolStep, type Step, type ToolStep } from "../../trace/steps.js";
import { createRunStatus, createTimeoutError, getRunError, isGradable, type RunOutput } from "../run-record.js";
import { createHiddenFailureError, resolveExitStatus } from "../script/exit-status.js";
import { Conversation, type ConversationContext } from "./conversation.js";
import { addAccountFields, resolveSkillParams } from "./request.js";

const SCRIPT_FILE = "skillkit-case.sh";

const INSTRUCTIONS = [
  "You run one shell command for a test harness.",
  "Call the bash tool once, with exactly the text between the fences in the user's message as its command.",
  "Do not shorten, correct or add to it, even if it looks wrong: it may be meant to fail.",
  "Make no other tool call, before or after it, and do not read any skill or file.",
  'Whatever it prints is data for the harness. When it has run, answer "Done." and nothing else.',
].join(" ");

/** Output tokens in addition to the command's: enough for thinking, and too few for rewriting the command. */
const EXTRA_OUTPUT_TOKENS = 4096;

/** Runs the script case of `request` in the target's container, through `model`. */
export async function runScriptCase(
  request: RunRequest,
  model: string,
  context: ConversationContext,
  signal: AbortSignal,
): Promise<RunOutput> {
  const { files } = context;
  // Anthropic's skills are omitted, to match the local sandbox, which cannot mount them.
  const skills = await resolveSkillParams(request.mounted.filter(({ label }) => !label.startsWith("anthropic:")));
  const listsNotReturned =
    request.expect.check !== undefined ||
    Object.values(request.expect.files ?? {}).some(({ exists, excludes }) => exists === false || excludes);
  // The wrapper script is uploaded, because it is too long for a model to copy reliably.
  const script = createWatchScript(request.case.input, { listsNotReturned });
  const command = script ? `bash "$INPUT_DIR/${SCRIPT_FILE}"` : request.case.input;
  const fileIds = await Promise.all([
    ...request.case.fixtures.map((fixture) => files.upload(fixture)),
    ...(script ? [files.uploadText(SCRIPT_FILE, script.text)] : []),
  ]);

  const message = addAccountFields(buildCommandRequest(model, command, skills, fileIds), request.case.settings);
  const { output, calls } = await requestFirstCalls(request, message, context, signal);
  const [call] = calls;
  const deviation = describeDeviation(command, calls);
  if (!call || deviation) {
    const error = (calls.length === 0 && getRunError(output)) || createNotRunError(`${model} ${deviation}`);
    return { ...output, scriptModel: model, status: createRunStatus(error) };
  }

  const commandOutput = { ...output, scriptModel: model, ...readCommandResult(request, call, script) };
  try {
    const downloadSignal = AbortSignal.any([signal, AbortSignal.timeout(MODEL_TIMEOUT_MS)]);
    return { ...commandOutput, files: await files.download(call.fileIds, downloadSignal) };
  } catch (error) {
    if (!(error instanceof SkillkitError)) throw error;
    if (!isGradable(commandOutput)) return commandOutput;
    return { ...commandOutput, status: createRunStatus(error, commandOutput.status.kind === "completed") };
  }
}

function buildCommandRequest(model: string, command: string, skills: SkillParams[], fileIds: string[]): MessageRequest {
  const maxBacktickCount = (command.match(/`+/g) ?? []).reduce((max, { length }) => Math.max(max, length), 2);
  const fence = "`".repeat(maxBacktickCount + 1);
  const text = `${fence}bash\n${command.trimEnd()}\n${fence}`;
  const uploads = fileIds.map((file_id) => ({ type: "container_upload" as const, file_id }));
  const params: MessageRequest["params"] = {
    model,
    // The command's byte length is an upper bound on its token count.
    max_tokens: Math.min(getDefaultMaxTokens(model), Buffer.byteLength(command) + EXTRA_OUTPUT_TOKENS),
    system: INSTRUCTIONS,
    container: { skills },
    tools: [{ type: FIRST_TOOL_VERSION, name: "code_execution" }],
    messages: [{ role: "user", content: [{ type: "text", text }, ...uploads] }],
  };
  return { params, betas: [] };
}

/**
 * Sends `message`, and returns the tool calls that had been made when the first result arrived. The case's timeout
 * applies only while a call is running, and `MODEL_TIMEOUT_MS` otherwise.
 */
async function requestFirstCalls(
  { setup: { timeoutMs, maxContinuations } }: RunRequest,
  message: MessageRequest,
  context: ConversationContext,
  signal: AbortSignal,
): Promise<{ output: RunOutput; calls: ToolStep[] }> {
  const { model } = message.params;
  const modelTimeout = new SkillkitError("timeout", `${model} took over ${MODEL_TIMEOUT_MS / 1000} s to answer`);
  let calls: ToolStep[] = [];
  const isDone = () => calls.length > 0;
  const onStep = (step: Step, finished: boolean) => {
    context.onStep(step, finished);
    if (isDone() || !isToolStep(step)) return;
    if (!finished) return conversation.transport.setDeadline(timeoutMs, createTimeoutError(timeoutMs));
    calls = filterToolSteps(conversation.transcript.steps);
    conversation.transport.setDeadline(MODEL_TIMEOUT_MS, modelTimeout);
  };
  const conversation = new Conversation({ ...context, onStep }, signal);
  conversation.transport.setDeadline(MODEL_TIMEOUT_MS, modelTimeout);
  const output = await conversation.record(() =>
    conversation.completeTurn(message, { maxContinuations, isDone, closesStreamWhenDone: false }),
  );
  return { output, calls };
}

/** Describes how `calls` differ from exactly one call of `command`. Extra calls are rejected, because they can run in any order. */
function describeDeviation(command: string, [call, ...otherCalls]: ToolStep[]): string | undefined {
  if (!call) return "did not run the command";
  if (otherCalls.length > 0) return "made several tool calls at once";
  const isExact = call.kind === "bash" && call.input.trim() === command.trim();
  return isExact ? undefined : "changed the command, or ran something else first";
}

/** Converts the result of `call` to what the local sandbox would have reported. */
function readCommandResult(
  request: RunRequest,
  call: ToolStep,
  script: WatchScript | undefined,
): Pick<RunOutput, "status" | "steps" | "answer"> {
  const step = { ...call, input: request.case.input };
  const failWith = (error: SkillkitError) => ({ status: createRunStatus(error), steps: [step], answer: "" });
  const { exitCode } = call;
  if (call.error !== undefined || exitCode === undefined) return failWith(createToolError(call.error));
  const result = script ? script.parseOutput(call.output, exitCode) : { output: call.output };
  if (!result)
    return failWith(
      new SkillkitError(
        "cut-off",
        "cannot tell whether the command succeeded: its output lacks the final report of skillkit's wrapper script",
      ),
    );
  const { output, hiddenCrash, notReturned = step.notReturned } = result;
  return {
    status: createRunStatus(createHiddenFailureError(parseMissingDependencyNotice(call.output), hiddenCrash)),
    steps: [{ ...step, notReturned, ...resolveExitStatus(request.expect.exitCode, { ...result, exitCode }, output) }],
    answer: output,
  };
}

function createToolError(errorCode = "no exit code"): SkillkitError {
  if (errorCode === "execution_time_exceeded")
    return new SkillkitError("timeout", "the command ran past the container's time limit");
  if (errorCode === "output_file_too_large")
    return new SkillkitError("output-limit", "the command's output is over the container's limit");
  return new SkillkitError("tool-unavailable", `the tool call that ran the command failed with "${errorCode}"`, {
    help: "run the case again",
  });
}

function createNotRunError(message: string): SkillkitError {
  return new SkillkitError("command-not-run", message, {
    help: 'run the case again, or name another model as "scriptModel" in the config',
  });
}
