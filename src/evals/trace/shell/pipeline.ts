import type { CommandNode, Pipeline } from "unbash";
import type { ExitStatus } from "../trace.js";
import { createBufferStream, runInSubshell, type Shell } from "./state.js";

const READS_TO_EOF = /^(cat|tee|tail|sort|uniq|wc|tr|cut|xargs)$/;

/** Runs every stage, because each starts whether or not the others succeed. */
export function runStages({ commands, operators }: Pipeline, shell: Shell): ExitStatus {
  const [firstCommand] = commands;
  if (commands.length <= 1) return firstCommand ? shell.run.node(firstCommand, shell) : 0;
  let { stdin } = shell;
  const statuses = commands.map((command, index) => {
    const readers = commands.slice(index + 1).map(getLiteralWords);
    const pipe = Object.assign(createBufferStream(), {
      isVisible: shell.stdout.isVisible && readers.every((words) => forwardsAllInput(words, shell.trace.output)),
      mayClose: readers.some((words) => words && !READS_TO_EOF.test(words[0] ?? "")),
    });
    const stdout = readers.length > 0 ? pipe : shell.stdout;
    const streams = { stdin, stdout, stderr: operators[index] === "|&" ? pipe : shell.stderr };
    const status = runInSubshell(shell, streams, (subshell) => shell.run.node(command, subshell));
    stdin = { text: pipe.text };
    return pipe.mayClose && status === 0 ? {} : status;
  });
  if (!shell.options.has("pipefail")) return statuses.at(-1) ?? 0;
  return statuses.findLast((status) => !shell.trace.resolveSuccess(status)) ?? 0;
}

function getLiteralWords(node: CommandNode): string[] | undefined {
  if (node.type !== "Command") return undefined;
  return [node.name?.text ?? "", ...node.suffix.map((part) => ("text" in part ? part.text : ">"))];
}

/**
 * Whether the pipeline stage `words` is known to have passed on all of its input. For example, `tail -20` did if the
 * call's `output` has fewer than 20 lines.
 */
function forwardsAllInput(words: string[] | undefined, output: string): boolean {
  const command = words?.join(" ") ?? "";
  if (/^(cat|tee( [^>]+)?)$/.test(command)) return true;
  const [match, limit = "10"] = /^(?:head|tail)(?: -(?:n ?)?(\d+))?$/.exec(command) ?? [];
  return match !== undefined && output.replace(/\n$/, "").split("\n", Number(limit)).length < Number(limit);
}
