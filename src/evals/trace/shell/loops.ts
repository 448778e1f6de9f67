import type { ArithmeticFor, CompoundList, For, While } from "unbash";
import type { ExitStatus } from "../trace.js";
import { UNKNOWN } from "../unknown.js";
import { invalidateVariables } from "./builtins.js";
import { expandWord } from "./expand.js";
import { Jump, type Shell, withState } from "./state.js";

/** A loop with an unknown iteration count is traced for at most two iterations. The second represents all later ones. */
const MAX_UNKNOWN_ITERATIONS = 2;

export function runFor({ name, wordlist, body }: For, shell: Shell): ExitStatus {
  const words = wordlist?.flatMap((word) => expandWord(word, shell)) ?? shell.parameters.slice(1);
  const items = words.flatMap((word) => {
    if (!word.includes(UNKNOWN)) return [word];
    // A command substitution may expand to no words. A glob always gives at least one, even if nothing matches.
    if (word === UNKNOWN && shell.trace.choose()) return [];
    return shell.trace.choose() ? [word] : Array<string>(MAX_UNKNOWN_ITERATIONS).fill(word);
  });
  return runLoop(body, shell, () => {
    const item = items.shift();
    if (item !== undefined) shell.variables.set(name.value, [item]);
    return item !== undefined;
  });
}

export function runWhile({ kind, clause, body }: While, shell: Shell): ExitStatus {
  const { trace } = shell;
  let unknownIterations = 0;
  let choicesBefore = trace.choiceIndex;
  return runLoop(body, shell, () => {
    const status = withState(shell, { isInCondition: true }, () => shell.run.list(clause.commands, shell));
    const shouldContinue = trace.resolveSuccess(status) === (kind === "while");

    if (trace.choiceIndex > choicesBefore) unknownIterations += 1;
    choicesBefore = trace.choiceIndex;
    if (unknownIterations <= MAX_UNKNOWN_ITERATIONS || !shouldContinue) return shouldContinue;
    // The skipped iterations could run any script that is named in the remaining input.
    trace.recordUntraced("code", shell.stdin.text, "the script is named in the input of a long loop");
    trace.echoedLines.add(UNKNOWN);
    return false;
  });
}

export function runArithmeticFor({ initialize, body }: ArithmeticFor, shell: Shell): ExitStatus {
  const counter = initialize?.type === "ArithmeticBinary" ? initialize.left : undefined;
  if (counter?.type === "ArithmeticWord") invalidateVariables([counter.value], shell);
  let iterations = 0;
  return runLoop(body, shell, () => iterations++ < MAX_UNKNOWN_ITERATIONS && shell.trace.choose());
}

function runLoop(body: CompoundList, shell: Shell, hasNext: () => boolean): ExitStatus {
  let status: ExitStatus = 0;
  while (hasNext()) {
    try {
      status = shell.run.list(body.commands, shell);
    } catch (thrown) {
      if (!(thrown instanceof Jump) || thrown.kind === "exit" || thrown.kind === "return") throw thrown;
      if (thrown.levels > 1) throw new Jump(thrown.kind, 0, thrown.levels - 1);
      if (thrown.kind === "break") return 0;
      status = 0;
    }
  }
  return status;
}
