import type { SandboxInfo } from "../../../platform/sandbox-info.js";
import type { MessageRequest } from "../../../targets/messages.js";
import { type Case, listExpectations, listPrompts } from "../../cases/case.js";
import type { RunRequest } from "../../planning/plan.js";
import { filterToolSteps, type Step, splitTurns } from "../../trace/steps.js";
import { loadSkillTracer, recordContainerRun } from "../container-record.js";
import { createTimeoutError, hasRun, type RunFile, type RunOutput, type RunRecord } from "../run-record.js";
import type { Runner } from "../runner.js";
import { Conversation, type ConversationContext, type TurnOptions } from "./conversation.js";
import { buildPromptRequest, resolveSkillParams } from "./request.js";
import { runScriptCase } from "./script-case.js";

export interface MessagesApiRunnerContext extends ConversationContext {
  getSandbox(): Promise<SandboxInfo | undefined>;
  getScriptModel(testCase: Case): Promise<string>;
}

/** Runs cases in the code execution container of the Messages API. */
export class MessagesApiRunner implements Runner {
  private readonly context: MessagesApiRunnerContext;

  constructor(context: MessagesApiRunnerContext) {
    this.context = context;
  }

  runCase(request: RunRequest, signal: AbortSignal): Promise<RunRecord> {
    const { context } = this;
    return recordContainerRun(request, { signal, cwd: context.project.cwd }, async () => {
      const output =
        request.case.kind === "prompt"
          ? await runPromptCase(request, context, signal)
          : await runScriptCase(request, await context.getScriptModel(request.case), context, signal);
      return { ...output, sandbox: hasRun(output) ? await context.getSandbox() : undefined };
    });
  }
}

/** Runs every turn of `request` in one container, and downloads the files of each turn. */
async function runPromptCase(
  request: RunRequest,
  context: ConversationContext,
  signal: AbortSignal,
): Promise<RunOutput> {
  const { timeoutMs, maxContinuations } = request.setup;
  const skills = await resolveSkillParams(request.mounted);
  const fileIds = await Promise.all(request.case.fixtures.map((fixture) => context.files.upload(fixture)));

  const conversation = new Conversation(context, signal);
  const { transport, transcript } = conversation;
  const hasTriggered = await createTriggerDetector(request, transcript.steps);
  const turnOptions: TurnOptions = {
    maxContinuations,
    settings: request.case.settings,
    isDone: hasTriggered,
    closesStreamWhenDone: true,
  };
  const files: RunFile[] = [];
  let answer = "";

  const downloadTurnFiles = async (downloadSignal: AbortSignal) => {
    const turns = splitTurns(transcript.steps);
    const ids = filterToolSteps(turns.at(-1) ?? []).flatMap((step) => step.fileIds);
    const downloads = await context.files.download(ids, downloadSignal);
    files.push(...downloads.map((file) => (request.turns ? { ...file, turn: turns.length } : file)));
  };
  const runTurn = async (message: MessageRequest) => {
    transport.setDeadline(timeoutMs, createTimeoutError(timeoutMs));
    answer = "";
    const history = await conversation.completeTurn(message, turnOptions).catch(async (error) => {
      // Download the files even though the turn failed, because a forbidden file among them still fails the case.
      if (forbidsFiles(request)) await downloadTurnFiles(signal).catch(() => undefined);
      throw error;
    });
    answer = transcript.answer;
    if (conversation.responses.at(-1)?.endsTurn) await downloadTurnFiles(transport.signal);
    return history;
  };

  const output = await conversation.record(async () => {
    let history = await runTurn(buildPromptRequest(request, skills, fileIds, context.project.processEnv));
    for (const prompt of listPrompts(request.case).slice(1))
      history = await runTurn(conversation.addPrompt(history, prompt));
  });
  return { ...output, answer, files };
}

/** Returns a function that tells whether a skill in `request.stopsOn` has triggered in `steps`, which keeps growing. */
async function createTriggerDetector(request: RunRequest, steps: readonly Step[]): Promise<() => boolean> {
  if (request.stopsOn.length === 0) return () => false;
  const { traceSkillUse } = await loadSkillTracer(request, true);
  return () => traceSkillUse(steps).skillsTriggered.some((name) => request.stopsOn.includes(name));
}

function forbidsFiles(request: RunRequest): boolean {
  return listExpectations(request).some(({ files = {} }) =>
    Object.values(files).some(({ exists }) => exists === false),
  );
}
