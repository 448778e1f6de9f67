import { truncateText } from "../base/format.js";
import { computePosition } from "../base/text.js";
import { findStatements, type Statement } from "../syntax/statements.js";
import type { HookLogEntry } from "./hook-log.js";
import { HOOK_LOG_FILE } from "./layout.js";
import { getProgramName, isPredicate } from "./predicates.js";

/** Text to insert into a command at `offset`. */
interface Insertion {
  offset: number;
  text: string;
}

export interface StopLocation {
  /** Names the statement and its line. */
  notice: string;
  /** Whether the statement contains `exit` or `exec`, or may call a function that contains `exit`. */
  hasExplicitExit: boolean;
}

export interface ErrexitPlan {
  /** Of two insertions with the same `offset`, the text of the later one ends up first. */
  insertions: Insertion[];
  /** Returns where a failed command stopped, or undefined if it reached its last statement. */
  findStop(logEntries: readonly HookLogEntry[]): StopLocation | undefined;
}

const SETS_ERREXIT = /\bset +(-\w*e|-o +errexit)/;
/** Shell parameters whose value would change if a command were inserted before the statement. */
const READS_PREVIOUS_COMMAND = /\$\{?(PIPESTATUS|_\b)/;
const CONTROL_FLOW_PROGRAMS = ["exit", "return", "false", "break", "continue"];
const EXIT_COMMAND = /(?<![\w./-])(?:exit|exec)(?![\w./-])/;
const FUNCTION_WITH_EXIT = /(?:\(\)|\bfunction +\S+)\s*\{.*\bexit\b/s;
const MAX_STATEMENT_LENGTH = 100;

/**
 * Plans the insertions that make `command` stop at its first unhandled failure. This is `set -e` with three differences:
 * - A failure whose status the next statement reads with `$?` is handled, so the command continues.
 * - A failure of `a` in `a && b` stops the command, unless `a` is used as a condition.
 * - A failure of the statement `! a` stops the command.
 */
export function planErrexit(command: string): ErrexitPlan {
  const statements = findStatements(command);
  const suffixes = statements.flatMap((statement): Insertion[] => {
    const text = getSuffix(statement, command);
    return text === undefined ? [] : [{ offset: statement.end, text }];
  });
  const trackedStatements = statements
    .filter(({ isTopLevel }) => isTopLevel)
    .filter(
      ({ start, end }, index, topLevelStatements) =>
        !topLevelStatements[index - 1]?.isStatusRead && !READS_PREVIOUS_COMMAND.test(command.slice(start, end)),
    );
  const markers = trackedStatements.map(({ start }, index) => ({
    offset: start,
    text: `echo start - ${index} >>${HOOK_LOG_FILE}; `,
  }));
  return {
    insertions: [...suffixes, ...(markers.length > 1 ? markers : []), { offset: 0, text: "set -e; " }],
    findStop(logEntries) {
      const index = Number(logEntries.findLast(({ kind }) => kind === "start")?.text);
      const statement = index < trackedStatements.length - 1 ? trackedStatements[index] : undefined;
      if (!statement) return undefined;
      const source = truncateText(
        command.slice(statement.start, statement.end).replace(/\s+/g, " "),
        MAX_STATEMENT_LENGTH,
      );
      // Includes any following statements that have no marker.
      const executedSource = command.slice(statement.start, trackedStatements[index + 1]?.start);
      return {
        notice: `stopped at line ${computePosition(command, statement.start).line}: \`${source}\``,
        hasExplicitExit: EXIT_COMMAND.test(executedSource) || FUNCTION_WITH_EXIT.test(command),
      };
    },
  };
}

export function hasErrexitOption(command: string): boolean {
  return SETS_ERREXIT.test(command);
}

function getSuffix(
  { isBackground, isStatusRead, isNegated, andOperands }: Statement,
  command: string,
): string | undefined {
  if (isBackground) return undefined;
  // Both suffixes preserve `$?`. ` && :` suspends `set -e` for the statement, and `; (exit $?)` applies `set -e` to it.
  if (isStatusRead) return hasErrexitOption(command) ? undefined : " && :";
  return isNegated || (andOperands && !isConditional(andOperands)) ? "; (exit $?)" : undefined;
}

/** Whether an `&&` list is used as an `if`, as in `[ -f x ] && rm x` and `validate bad.csv && exit 1`. */
function isConditional(operands: string[][][]): boolean {
  const lastOperand = operands.at(-1) ?? [];
  if (lastOperand.some((words) => CONTROL_FLOW_PROGRAMS.includes(getProgramName(words)))) return true;
  // An arithmetic command has no words, and a pipeline has the status of its last command.
  const isCondition = (commands: string[][]) =>
    commands.length === 0 || isPredicate(commands) || isPredicate(commands.slice(-1)) || isProgramLookup(commands);
  return isCondition(operands[0] ?? []) && !isPredicate(lastOperand);
}

function isProgramLookup(commands: string[][]): boolean {
  const [program, option] = commands[0] ?? [];
  return program === "which" || program === "type" || (program === "command" && option === "-v");
}
