import { rmSync } from "node:fs";
import { join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { readContainerFile } from "./files.js";
import { type ContainerLayout, HOOK_LOG_FILE } from "./layout.js";

/** The environment variable that holds the index of a process's pipeline stage, in an instrumented command. */
export const STAGE_VARIABLE = "SKILLKIT_STAGE";

const ENTRY_KINDS = ["error", "crash", "exit", "start", "unreturned"] as const;

/** One line of the hook log: `<kind> <stage, or -> <text>`. */
export interface HookLogEntry {
  /**
   * - `error`: a program failed, and `text` is its error.
   * - `crash`: a program had an uncaught exception, and `text` is `<script name>/<exception>`.
   * - `exit`: a stage failed, and `text` is its exit code.
   * - `start`: a top-level statement started, and `text` is its index.
   * - `unreturned`: `text` is a path in $OUTPUT_DIR that is not returned as an output.
   */
  kind: (typeof ENTRY_KINDS)[number];
  stage: number | undefined;
  text: string;
}

export function clearHookLog({ root }: ContainerLayout): void {
  rmSync(join(root, HOOK_LOG_FILE), { recursive: true, force: true });
}

export function readHookLog(layout: ContainerLayout): HookLogEntry[] {
  return parseHookLog(readLogText(layout));
}

export function parseHookLog(logText: string): HookLogEntry[] {
  return [...logText.matchAll(/^(\w+) (\d+|-) (.*)$/gm)].flatMap(([, name, stage, text = ""]) => {
    const kind = ENTRY_KINDS.find((candidate) => candidate === name);
    return kind ? { kind, stage: stage === "-" ? undefined : Number(stage), text } : [];
  });
}

function readLogText(layout: ContainerLayout): string {
  try {
    return readContainerFile(layout, HOOK_LOG_FILE).toString();
  } catch (error) {
    if (error instanceof SkillkitError && error.code === "file-not-found") return "";
    throw error;
  }
}
