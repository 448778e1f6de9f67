import { posix } from "node:path";
import { SKILL_FILE } from "../../project/names.js";
import { isScript } from "../../syntax/language.js";
import { type InputTexts, isWithin, type Mounts } from "./disk.js";
import { detectFileShown } from "./file-visibility.js";
import { PRINTS_TRACEBACKS } from "./programs/python-traceback.js";
import { type Detection, detectStart, didScriptSucceed, pickStrongest } from "./script-starts.js";
import { filterToolSteps, type Step, type ToolStep } from "./steps.js";
import { type TracedCall, traceCalls } from "./tool-calls.js";
import { isKnown, toMessagePattern } from "./unknown.js";

/** Whether a skill triggered. `script` is set if a script's start was the trigger. */
export type Trigger = Detection & { script?: string };

/** How a run used the mounted skills. The API does not report this, so it is inferred from the tool calls, never from the model's text. */
export class SkillUse {
  private readonly mounts: Mounts;
  private readonly calls: TracedCall[];
  private readonly triggers = new Map<string, Trigger>();
  private readonly shownFiles = new Set<string>();

  static fromSteps(steps: readonly Step[], mounts: Mounts, inputs: InputTexts): SkillUse {
    const calls = filterToolSteps(steps);
    const tracedCalls = traceCalls(calls, mounts, inputs);
    // If no call contains the word "skill", untraced code is assumed not to have started a skill's script.
    const touchesSkills = calls.some(({ input, output, change }) => /skill/i.test(input + output + change?.after));
    if (!touchesSkills)
      for (const trace of tracedCalls.flatMap(({ traces }) => traces)) trace.untracedExecutions.length = 0;
    return new SkillUse(mounts, tracedCalls);
  }

  private constructor(mounts: Mounts, calls: TracedCall[]) {
    this.mounts = mounts;
    this.calls = calls;
    for (const { name } of mounts.skills) this.triggers.set(name, this.findTrigger(name));
  }

  /** Returns the skill use within `steps`, such as those of one turn. */
  filterBySteps(steps: readonly Step[]): SkillUse {
    const calls = this.calls.filter(({ step }) => steps.includes(step));
    return calls.length === this.calls.length ? this : new SkillUse(this.mounts, calls);
  }

  /** Whether the model was shown the skill's instructions, or started one of its scripts. */
  getTrigger(skill: string): Trigger {
    return this.allowForUnrecognizedCall(this.triggers.get(skill) ?? { answer: "no" });
  }

  /** The skills that are known to have triggered, in order of their triggers. */
  get skillsTriggered(): string[] {
    return this.calls.flatMap(({ step }) =>
      [...this.triggers]
        .filter(([, trigger]) => trigger.answer === "yes" && trigger.step === step)
        .map(([skill]) => skill),
    );
  }

  /** Detects whether `script`, an absolute path, started. Prefers a call that exited with 0 as the evidence. */
  detectStart(script: string): Detection {
    if (this.isMissing(script)) return { answer: "no" };
    const calls = this.calls.toSorted((a, b) => Number(a.step.exitCode !== 0) - Number(b.step.exitCode !== 0));
    return this.allowForUnrecognizedCall(pickStrongest(calls.map((call) => detectStart(call, script, this.mounts))));
  }

  /** Returns the last call that may have started `script`, and whether the script exited with 0, if that is known. */
  getLastExit(script: string): { step: ToolStep; hasSucceeded: boolean | undefined } | undefined {
    const call = this.calls.findLast((candidate) => detectStart(candidate, script, this.mounts).answer !== "no");
    return call && { step: call.step, hasSucceeded: didScriptSucceed(call, script) };
  }

  /** Whether the source of `script` can print the traceback of an exception that it catches. */
  mayPrintTraceback(script: string): boolean {
    return PRINTS_TRACEBACKS.test(this.mounts.texts.get(script) ?? "");
  }

  getStepsAfter(step: ToolStep): ToolStep[] {
    const steps = this.calls.map((call) => call.step);
    return steps.slice(steps.indexOf(step) + 1);
  }

  /** Detects whether the model was shown `file`, an absolute path. */
  detectShown(file: string): Detection {
    return this.allowForUnrecognizedCall(detectFileShown(file, this.calls, this.mounts));
  }

  /** The directory that contains the mounted skills. */
  get skillsDirectory(): string {
    return this.mounts.root;
  }

  /** Returns the absolute form of `path`, which is relative to `skill` unless it starts with `skillsDirectory`. */
  resolvePath(skill: string, path: string): string {
    const { root } = this.mounts;
    return path.startsWith(`${root}/`) ? path : posix.join(root, skill, path);
  }

  /** Converts the absolute `path` of a mounted file to `<skill>/<path>`. */
  toRelativePath(path: string): string {
    return this.mounts.splitPath(path).join("/");
  }

  isMissing(path: string): boolean {
    return this.mounts.isFullyKnown(path) && !this.mounts.texts.has(path);
  }

  get scriptsStarted(): string[] {
    return this.listScriptsWithin(this.mounts.root).filter((script) => this.detectStart(script).answer === "yes");
  }

  /** The absolute paths of the mounted files that were read or started. */
  get filesUsed(): string[] {
    const certainPaths = this.calls.flatMap(({ step, traces }) =>
      [...(traces[0]?.read ?? []), ...(traces[0]?.started ?? [])].filter(
        (path) => !step.error && traces.every(({ read, started }) => read.has(path) || started.has(path)),
      ),
    );
    return [...new Set([...certainPaths, ...this.shownFiles, ...this.scriptsStarted])].filter(
      (path) =>
        this.mounts.contains(path) && isKnown(path) && !this.isMissing(path) && !this.mounts.directories.has(path),
    );
  }

  /** Turns a `no` into `unclear` if the run has a call whose effect is unknown. */
  private allowForUnrecognizedCall(detection: Detection): Detection {
    const step = detection.answer === "no" && this.calls.find((call) => call.step.isUnrecognized)?.step;
    if (!step) return detection;
    return { answer: "unclear", step, reason: `skillkit does not recognize the tool "${step.call?.name}"` };
  }

  private findTrigger(skill: string): Trigger {
    const directory = `${this.mounts.root}/${skill}`;
    const instructions = detectFileShown(`${directory}/${SKILL_FILE}`, this.calls, this.mounts);
    if (instructions.answer === "yes") this.shownFiles.add(`${directory}/${SKILL_FILE}`);
    const scripts = this.listScriptsWithin(directory);
    const detections = this.calls.flatMap((call): Trigger[] => [
      ...(instructions.answer !== "no" && instructions.step === call.step ? [instructions] : []),
      ...scripts.map((script) => ({ ...detectStart(call, script, this.mounts), script })),
    ]);
    return pickStrongest(detections);
  }

  /** Returns the mounted scripts in `directory`, and any other file there that a call may have started. */
  private listScriptsWithin(directory: string): string[] {
    const mountedScripts = [...this.mounts.texts].filter(([path, text]) => isScript(path, text));
    const traces = this.calls.flatMap((call) => call.traces);
    const scriptPathPattern = new RegExp(
      `${toMessagePattern(this.mounts.root)}/[\\w./-]+\\.(?:py|sh|[cm]?js|rb|pl)\\b`,
      "g",
    );
    const referencedScripts = traces.flatMap((trace) => [
      ...trace.started,
      ...trace.untracedExecutions.flatMap(({ text }) => text.match(scriptPathPattern) ?? []),
    ]);
    const scripts = new Set([...mountedScripts.map(([path]) => path), ...referencedScripts]);
    return [...scripts].filter((path) => isWithin(path, directory) && !this.isMissing(path));
  }
}
