// just-bash applies `set -e` differently from bash. These AST transformations restore bash's behaviour.
import type { CommandNode, ScriptNode, StatementNode } from "just-bash";
import { createStatement, getLiteralText, isBuiltin, parseStatements } from "./ast.js";

/**
 * bash suspends `set -e` in a negated command, and in all but the last command of an `&&` or `||` list. just-bash suspends
 * it only in a condition, so each such command is rewritten as the condition of an `if` that keeps its exit status.
 */
export function suspendErrexitInLists({ pipelines }: StatementNode): void {
  for (const pipeline of pipelines) {
    const [command, ...laterCommands] = pipeline.commands;
    const isTested = pipeline.negated || pipeline !== pipelines.at(-1);
    if (!isTested || !command || laterCommands.length > 0 || !mayRunStatements(command)) continue;
    const clause = { condition: [createStatement(command)], body: parseStatements("true") };
    pipeline.commands = [
      { type: "If", clauses: [clause], elseBody: parseStatements("(exit $?) && true"), redirections: [] },
    ];
  }
}

/**
 * In bash, a function, subshell or sourced file that ends in a failed `a && b` fails its caller. In just-bash it does not,
 * so `finalStatement` is appended to `body` to pass the exit status on.
 */
export function propagateExitStatus(
  body: StatementNode[],
  finalStatement: "return $?" | "exit $?" | "(exit $?)",
): void {
  const lastPipelines = body.at(-1)?.pipelines;
  const endsWithSimpleCommand =
    lastPipelines?.length === 1 &&
    !lastPipelines[0]?.negated &&
    lastPipelines[0]?.commands[0]?.type === "SimpleCommand";
  if (lastPipelines && !endsWithSimpleCommand) body.push(...parseStatements(finalStatement));
}

export function wrapInSubshell(body: StatementNode[]): CommandNode {
  propagateExitStatus(body, "exit $?");
  return { type: "Subshell", body, redirections: [] };
}

/** In bash, a command substitution is a subshell: it starts without `set -e`, and its option changes do not affect the parent. */
export function isolateSubstitution(script: ScriptNode, inheritsErrexit: boolean): void {
  const [firstCommand, ...otherCommands] = script.statements.flatMap(({ pipelines }) =>
    pipelines.flatMap(({ commands }) => commands),
  );
  if (firstCommand === undefined || (otherCommands.length === 0 && !mayRunStatements(firstCommand))) return;
  // Inserting `set +e` would change `$?`, so it is skipped if the script reads `$?`.
  const keepsErrexit = inheritsErrexit || JSON.stringify(script).includes('"parameter":"?"');
  const body = [...(keepsErrexit ? [] : parseStatements("set +e")), ...script.statements];
  script.statements = [createStatement(wrapInSubshell(body))];
}

function mayRunStatements(command: CommandNode): boolean {
  if (command.type === "ConditionalCommand" || command.type === "ArithmeticCommand") return false;
  if (command.type !== "SimpleCommand") return true;
  const name = getLiteralText(command.name) ?? "";
  return command.name !== null && (!isBuiltin(name) || ["eval", "source", "."].includes(name));
}
