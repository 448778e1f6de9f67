/** A `text` step is model output. A `user` step is the prompt that starts a later turn. */
export type Step = { kind: "text" | "user"; text: string } | ToolStep;

export interface ToolStep {
  /** `code` is a Python cell, and `tool` any other tool, such as web search. */
  kind: "bash" | "view" | "create" | "edit" | "code" | "tool";
  /** The command, the path, or the tool's name and input. */
  input: string;
  output: string;
  exitCode?: number;
  /** The tool's error code; `no_result` until a result arrives. */
  error?: string;
  /** The files that the call wrote to $OUTPUT_DIR. */
  fileIds: string[];
  /** Links and nested paths in $OUTPUT_DIR, from `listNotReturned`. The API does not report these. */
  notReturned?: string[];
  /** For a script case: an uncaught exception that made the command fail, or whose exit code the command tested. */
  crash?: string;
  /** For a script case: a statement before the last one failed, and ended the command without an explicit `exit`. */
  isAborted?: boolean;
  /** What the editor wrote: an entire file, or the text that replaced `before`. */
  change?: { before?: string; after: string };
  /** For the kind `tool`: its name and its arguments. */
  call?: { name: string; input: unknown };
  /** The editor showed only some of the file's lines. */
  isPartial?: boolean;
  /** For the kind `tool`: the runner does not know this tool, so the call may have used a skill. */
  isUnrecognized?: boolean;
}

/** Splits `steps` by turn. Each turn after the first starts with its prompt. */
export function splitTurns(steps: readonly Step[]): Step[][] {
  const starts = [0, ...steps.flatMap(({ kind }, index) => (kind === "user" ? index : []))];
  return starts.map((start, turn) => steps.slice(start, starts[turn + 1]));
}

/** Returns the last passage of the last turn. */
export function findLastPassage(steps: readonly Step[]): string {
  return getPassages(splitTurns(steps).at(-1) ?? []).at(-1) ?? "";
}

/** Returns the model's text, split at each tool call and turn. */
export function getPassages(steps: readonly Step[]): string[] {
  const passages: string[] = [];
  for (const [index, step] of steps.entries()) {
    // Citations split one passage into many blocks.
    if (step.kind === "text") passages.push((steps[index - 1]?.kind === "text" ? passages.pop() : "") + step.text);
  }
  return passages;
}

export function filterToolSteps(steps: readonly Step[]): ToolStep[] {
  return steps.filter(isToolStep);
}

export function isToolStep(step: Step): step is ToolStep {
  return step.kind !== "text" && step.kind !== "user";
}

/** Formats a step as a shell prompt line, or as `<kind> <input>`. */
export function describeStep({ kind, input }: ToolStep): string {
  return kind === "bash" ? `$ ${input.trim()}` : `${kind} ${input.trim()}`;
}

export function joinOutput(stdout: string, stderr: string): string {
  return stdout === "" || stderr === "" || stdout.endsWith("\n") ? stdout + stderr : `${stdout}\n${stderr}`;
}
