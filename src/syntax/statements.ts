import { forEachChild, parse, type SyntaxNode } from "unbash";
import type { Span } from "./lines.js";
import { flattenNodes, getCommandWords } from "./pipelines.js";

/** One item of a shell command list, without its terminator and the bodies of its here-documents. */
export interface Statement extends Span {
  isTopLevel: boolean;
  isBackground: boolean;
  /** The next statement of the same list expands `$?` before it runs any other command. */
  isStatusRead: boolean;
  /** The statement is `! a`, or an `&&` list whose last operand is negated. */
  isNegated: boolean;
  /** Set for `a && b` with no `||` or `!`: for each operand, the words of each of its simple commands. */
  andOperands?: string[][][];
}

/** Returns the statements of `text` outside command substitutions, in source order within each list. Empty if `text` has a syntax error. */
export function findStatements(text: string): Statement[] {
  const script = parse(text);
  if (script.errors?.length) return [];
  const nodes: SyntaxNode[] = [script];
  for (const node of nodes) forEachChild(node, (child) => void (child.type !== "Script" && nodes.push(child)));
  return nodes.flatMap((list) => {
    if (list.type !== "Script" && list.type !== "CompoundList") return [];
    return list.commands.map(({ pos, end, command, background = false }, index): Statement => {
      const next = list.commands[index + 1];
      return {
        start: pos,
        end,
        isTopLevel: list === script,
        isBackground: background,
        isStatusRead: next !== undefined && startsByReadingStatus(next, text),
        isNegated: isNegated(command),
        andOperands: getAndOperands(command),
      };
    });
  });
}

/**
 * Whether `statement` expands `$?` before its first command ends, and so reads the previous statement's status. False for
 * `a || code=$?` and `if a; then echo $?; fi`, where `$?` is the status of `a`.
 */
function startsByReadingStatus(statement: SyntaxNode, text: string): boolean {
  const nodes = flattenNodes(statement);
  const commandEnds = nodes.flatMap(({ type, end }) => (/^(|Test|Arithmetic)Command$/.test(type) ? end : []));
  return /\$\{?\?/.test(text.slice(statement.pos, Math.min(statement.end, ...commandEnds)));
}

function isNegated(node: SyntaxNode): boolean {
  const last = node.type === "AndOr" && !node.operators.includes("||") ? node.commands.at(-1) : node;
  return last?.type === "Pipeline" && last.prefixes.some(({ type }) => type === "Negation");
}

function getAndOperands(node: SyntaxNode): string[][][] | undefined {
  if (node.type !== "AndOr" || node.operators.includes("||")) return undefined;
  const operands = node.commands.map(flattenNodes);
  if (operands.flat().some(({ type }) => type === "Negation")) return undefined;
  return operands.map((nodes) => nodes.flatMap(getCommandWords));
}
