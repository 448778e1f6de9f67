import { type AndOr, type Case, type If, type Pipeline, parse, type Statement, type SyntaxNode } from "unbash";
import { runProgram } from "../programs/program.js";
import { createFailureStatus, type ExitStatus, NOT_FOUND } from "../trace.js";
import { isDerived, isKnown } from "../unknown.js";
import { invalidateVariables } from "./builtins.js";
import { runCommand } from "./command.js";
import { evaluateTestExpression } from "./conditions.js";
import { expandPattern, expandText } from "./expand.js";
import { matchesPattern } from "./glob.js";
import { runArithmeticFor, runFor, runWhile } from "./loops.js";
import { runStages } from "./pipeline.js";
import { applyRedirections } from "./redirect.js";
import { DISCARDED, type Interpreter, Jump, runInSubshell, type Shell, withState } from "./state.js";

/** Simulates bash without executing anything. It branches on `trace.choose` wherever a result is unknown. */
export const INTERPRETER: Interpreter = { node: runNode, list: runList, source: runSource, program: runProgram };

function runSource(text: string, shell: Shell): ExitStatus {
  const { commands, errors = [] } = parse(text);
  if (errors.length === 0 && !isDerived(text)) return runList(commands, shell);
  shell.trace.recordUntraced(
    "code",
    `${shell.cwd} ${text}`,
    "the script is named in shell code that could not be parsed",
  );
  shell.trace.hasOtherOutputSource = true;
  shell.trace.disk.hasUnknownFiles = true;
  return { mayBeShellError: true };
}

function runList(statements: readonly Statement[], shell: Shell): ExitStatus {
  let status: ExitStatus = 0;
  for (const { command, background } of statements) {
    if (shell.options.has("noexec")) break;
    status = background ? runInBackground(command, shell) : runNode(command, shell);
    shell.lastStatus = status;
  }
  return status;
}

function runNode(node: SyntaxNode, shell: Shell): ExitStatus {
  shell.trace.countCommand();
  switch (node.type) {
    case "Command":
      return applyErrexit(runCommand(node, shell), shell);
    case "Pipeline":
      return runPipeline(node, shell);
    case "AndOr":
      return runAndOr(node, shell);
    case "If":
      return runIf(node, shell);
    case "Case":
      return runCase(node, shell);
    case "For":
      return runFor(node, shell);
    case "While":
      return runWhile(node, shell);
    case "ArithmeticFor":
      return runArithmeticFor(node, shell);
    case "BraceGroup":
      return runList(node.body.commands, shell);
    case "Subshell":
      return applyErrexit(
        runInSubshell(shell, {}, (subshell) => runList(node.body.commands, subshell)),
        shell,
      );
    case "Redirected": {
      const streams = applyRedirections(node.redirects, shell);
      return streams
        ? withState(shell, streams, () => runNode(node.command, shell))
        : applyErrexit(createFailureStatus(), shell);
    }
    case "Function":
      shell.functions.set(node.name.value, node.body);
      return 0;
    case "TestCommand":
      // `[[` may not exist in `sh`, which is not always bash.
      if (shell.options.has("posix") && shell.trace.didFailWith(/\[\[: not found/, shell.stderr))
        return applyErrexit(NOT_FOUND, shell);
      return applyErrexit(Number(!evaluateTestExpression(node.expression, shell)), shell);
    case "ArithmeticCommand":
      return applyErrexit(invalidateVariables([node.body], shell), shell);
    default:
      throw new RangeError(`${node.type} cannot be traced`);
  }
}

/** Applies `set -e`. */
function applyErrexit(status: ExitStatus, { options, isInCondition, trace }: Shell): ExitStatus {
  if (options.has("errexit") && !isInCondition && !trace.resolveSuccess(status)) throw new Jump("exit", status);
  return status;
}

function runCondition(shell: Shell, body: () => ExitStatus): boolean {
  shell.lastStatus = withState(shell, { isInCondition: true }, body);
  return shell.trace.resolveSuccess(shell.lastStatus);
}

function runPipeline(pipeline: Pipeline, shell: Shell): ExitStatus {
  const isNegated = pipeline.prefixes.filter(({ type }) => type === "Negation").length % 2 === 1;
  if (isNegated) return Number(runCondition(shell, () => runStages(pipeline, shell)));
  return applyErrexit(runStages(pipeline, shell), shell);
}

function runAndOr({ commands, operators }: AndOr, shell: Shell): ExitStatus {
  let hasSucceeded = true;
  for (const [index, command] of commands.entries()) {
    if (index > 0 && hasSucceeded !== (operators[index - 1] === "&&")) continue;
    if (index === commands.length - 1) return runNode(command, shell);
    hasSucceeded = runCondition(shell, () => runNode(command, shell));
  }
  return shell.lastStatus;
}

function runIf(node: If, shell: Shell): ExitStatus {
  const takenBranch = [node, ...node.elif].find(({ clause }) =>
    runCondition(shell, () => runList(clause.commands, shell)),
  );
  return runList((takenBranch?.then ?? node.else)?.commands ?? [], shell);
}

function runCase({ word, items }: Case, shell: Shell): ExitStatus {
  const value = expandText(word, shell);
  const matchesValue = (pattern: string) =>
    pattern === "*" || (isKnown(value + pattern) ? matchesPattern(value, pattern) : shell.trace.choose());
  let status: ExitStatus = 0;
  let fallsThrough = false;
  for (const { pattern, body, terminator = ";;" } of items) {
    if (!fallsThrough && !pattern.some((patternWord) => matchesValue(expandPattern(patternWord, shell)))) continue;
    status = runList(body.commands, shell);
    if (terminator === ";;") break;
    fallsThrough = terminator === ";&";
  }
  return status;
}

/** The call may end before a background job starts or prints, so the job's scripts count only after `wait`. */
function runInBackground(command: SyntaxNode, shell: Shell): ExitStatus {
  const runJob = () =>
    runInSubshell(shell, { stdout: DISCARDED, stderr: DISCARDED }, (subshell) => runNode(command, subshell));
  shell.jobs.push(...shell.trace.captureStarts(runJob));
  return 0;
}
