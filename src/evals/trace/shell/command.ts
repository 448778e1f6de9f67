import type { Assignment, Command } from "unbash";
import { createFailureStatus, type ExitStatus } from "../trace.js";
import { UNKNOWN } from "../unknown.js";
import { BUILTINS } from "./builtins.js";
import { expandText, expandWord } from "./expand.js";
import { applyRedirections } from "./redirect.js";
import { catchReturn, type Shell, withState } from "./state.js";

/** Runs a simple command: its assignments, its redirections, and then a function, builtin or program. */
export function runCommand(command: Command, shell: Shell): ExitStatus {
  const assignments = command.prefix.filter((part) => part.type === "Assignment");
  const previousStatus = shell.lastStatus;
  const words = [...(command.name ? [command.name] : []), ...command.args].flatMap((arg) => {
    if (arg.type === "Word") return expandWord(arg, shell);
    assignVariable(arg, shell);
    return [arg.name];
  });
  const streams = applyRedirections(command.redirects, shell);
  if (!streams) return createFailureStatus();

  if (words.length === 0) {
    for (const assignment of assignments) assignVariable(assignment, shell);
    const hasSubstitution =
      shell.lastStatus !== previousStatus || assignments.some(({ text }) => /\$\((?!\()|`/.test(text));
    return hasSubstitution ? shell.lastStatus : 0;
  }
  if (words.length === 1 && words[0] === "exec") {
    Object.assign(shell, streams);
    return 0;
  }
  const environment = assignments.length > 0 && {
    variables: new Map(shell.variables),
    exported: new Set([...shell.exported, ...assignments.map(({ name }) => name)]),
  };
  return withState(shell, { ...environment }, () => {
    for (const assignment of assignments) assignVariable(assignment, shell);
    return command.redirects.length > 0
      ? withState(shell, streams, () => invokeCommand(words, shell))
      : invokeCommand(words, shell);
  });
}

function invokeCommand(words: string[], shell: Shell): ExitStatus {
  const [name = "", ...args] = words;
  const body = shell.functions.get(name);
  if (!body) return BUILTINS.get(name)?.(args, shell) ?? shell.run.program(words, shell);

  const savedVariables = new Map(shell.variables);
  const locals: string[] = [];
  const changes = { parameters: [shell.parameters[0] ?? "", ...args], locals };
  const status = withState(shell, changes, () => catchReturn(() => shell.run.node(body, shell)));
  for (const local of locals) shell.variables.set(local, savedVariables.get(local) ?? []);
  return status;
}

function assignVariable({ name, value, append, index }: Assignment, shell: Shell): void {
  const oldValue = shell.variables.get(name) ?? [UNKNOWN];
  if (value.type === "ArrayValue") {
    const items = value.elements.flatMap((element) => expandWord(element, shell));
    shell.variables.set(name, append ? [...oldValue, ...items] : items);
    return;
  }
  const text = (append ? (oldValue[0] ?? "") : "") + expandText(value, shell);
  if (index) shell.variables.delete(name);
  else shell.variables.set(name, [text]);
}
