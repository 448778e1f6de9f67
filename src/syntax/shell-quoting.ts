import { forEachChild, parse, type SyntaxNode } from "unbash";
import { quoteShellWord, quoteShellWordIfNeeded } from "../base/escape.js";

const QUOTING_NODE_TYPES = ["SingleQuoted", "DoubleQuoted", "AnsiCQuoted", "HereDocBody", "Script"];

/** Quotes or escapes `value` so that the shell reads it literally when it is inserted at `offset` in `command`. */
export function quoteAt(command: string, offset: number, value: string): string {
  const nodes: SyntaxNode[] = [parse(command)];
  for (const node of nodes) forEachChild(node, (child) => nodes.push(child));
  // The traversal is breadth-first, so the last node that contains `offset` is the innermost.
  const enclosingNode = nodes.findLast(
    (node) => QUOTING_NODE_TYPES.includes(node.type) && node.pos <= offset && offset < node.end,
  );
  switch (enclosingNode?.type) {
    case "SingleQuoted":
      return quoteShellWord(value).slice(1, -1);
    case "DoubleQuoted":
      return value.replace(/["$`\\]/g, "\\$&");
    case "AnsiCQuoted":
      return value.replace(/['\\]/g, "\\$&");
    case "HereDocBody": {
      const isLiteral = nodes.some(
        (node) => node.type === "HereDoc" && node.body === enclosingNode && node.delimiter?.quoted,
      );
      return isLiteral ? value : value.replace(/[$`\\]/g, "\\$&");
    }
    default:
      return quoteShellWordIfNeeded(value);
  }
}
