import type { CommandNode, PipelineNode, ScriptNode, SimpleCommandNode, StatementNode } from "just-bash";
import { quoteShellWord } from "../../../base/escape.js";
import {
  createStatement,
  getLiteralText,
  isBuiltin,
  parseCommand,
  parseStatements,
  parseWord,
  walkAst,
} from "./ast.js";
import { isolateSubstitution, propagateExitStatus, suspendErrexitInLists, wrapInSubshell } from "./errexit.js";
import { reportUnsupported } from "./unsupported.js";

/** Until a script references PATH, a command name without a slash cannot resolve to a user's file. */
let mayHaveChangedPath = false;
let inheritsErrexit = false;

/** Mutates `script` so that just-bash runs it as bash would, or reports the unsupported feature. */
export function rewriteScript(script: ScriptNode): void {
  const serializedAst = JSON.stringify(script);
  mayHaveChangedPath ||= /"PATH[+="]/.test(serializedAst);
  inheritsErrexit ||= serializedAst.includes('"inherit_errexit"');
  walkAst(script, (node) => {
    if (node.type === "Pipeline") rewritePipeline(node);
    if (node.type === "Statement") rewriteStatement(node);
    if (node.type === "CommandSubstitution") isolateSubstitution(node.body, inheritsErrexit);
  });
}

function rewritePipeline(pipeline: PipelineNode): void {
  const needsSubshell = (command: CommandNode) => pipeline.commands.length > 1 && command.type !== "SimpleCommand";
  pipeline.commands = pipeline.commands
    .map(rewriteCommand)
    .map((command) => (needsSubshell(command) ? wrapInSubshell([createStatement(command)]) : command));
}

function rewriteCommand(command: CommandNode): CommandNode {
  if (command.type === "SimpleCommand") return rewriteSimpleCommand(command);
  if (command.type === "Subshell") propagateExitStatus(command.body, "exit $?");
  if (command.type === "FunctionDef" && command.body.type === "Group")
    propagateExitStatus(command.body.body, "return $?");
  return command;
}

function rewriteSimpleCommand(command: SimpleCommandNode): CommandNode {
  const { name, args, assignments, redirections } = command;
  if (name === null) {
    if (assignments.length + redirections.length === 0) reportUnsupported("bash's syntax error for a missing command");
    return command;
  }
  const commandName = getLiteralText(name);
  const [firstArg, ...rest] = args;
  const hasCommandOperand = firstArg !== undefined && !getLiteralText(firstArg)?.startsWith("-");
  if (commandName === "wait" && firstArg) return createUnsupportedCommand("background jobs");
  if (commandName === "exec" && firstArg && !hasCommandOperand)
    return createUnsupportedCommand("the options of `exec`");
  if (commandName === "exec" && hasCommandOperand) {
    // just-bash would continue with the next command after `exec`, so `exec a` is rewritten as `{ a; exit $?; }`.
    const body = [
      createStatement(rewriteSimpleCommand({ ...command, name: firstArg, args: rest })),
      ...parseStatements("exit $?"),
    ];
    return { type: "Group", body, redirections: [] };
  }
  if (commandName === "command" && hasCommandOperand)
    return { ...command, args: [parseWord("$(if-file $?)", [firstArg]), ...args] };
  // `eval` and `source` parse their input at run time, so nested-source.ts rewrites it then.
  if (commandName === "eval") return { ...command, args: [parseWord('"$(rewrite-text $?)"', args)] };
  if ((commandName === "source" || commandName === ".") && firstArg) {
    return { ...command, args: [parseWord('"$(rewrite-file $?)"', [firstArg]), ...rest] };
  }
  // just-bash runs every executable file as a shell script. `run-file`, in shebang.ts, reads the `#!` line.
  if (commandName?.includes("/")) return { ...command, name: parseWord("run-file"), args: [name, ...args] };
  const mayBeFile = commandName === undefined || (mayHaveChangedPath && !isBuiltin(commandName));
  return mayBeFile ? { ...command, name: parseWord("$(if-file $?)", [name]), args: [name, ...args] } : command;
}

function rewriteStatement(statement: StatementNode): void {
  suspendErrexitInLists(statement);
  // Background jobs are reported as unsupported, because just-bash runs them synchronously, in the same shell, and discards their exit status.
  if (statement.background) {
    statement.pipelines.unshift(...createStatement(createUnsupportedCommand("background jobs")).pipelines);
    statement.operators.unshift("&&");
  }
}

const createUnsupportedCommand = (feature: string) => parseCommand(`unsupported ${quoteShellWord(feature)}`);
