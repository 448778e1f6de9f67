import { parser } from "@lezer/python";
import type { FunctionCall, Import, ScriptParts } from "./script-parts.js";

type Tree = ReturnType<typeof parser.parse>;
type Node = Tree["topNode"];

/** How a block guards its imports: it runs conditionally, it catches an import error, or neither. */
type Guard = "conditional" | "caught" | "none";

const CATCHES_IMPORT_ERROR = /^(?:ImportError|ModuleNotFoundError)$/;
/** Lezer's name for a node that marks a syntax error. */
const ERROR_NODE_NAME = "⚠";

/** Parses `text` up to `endOffset`. The parser recovers from syntax errors. */
export function parsePython(text: string, endOffset = text.length): ScriptParts {
  const parse = parser.startParse(text);
  if (endOffset < text.length) parse.stopAt(endOffset);
  let tree: Tree | null = null;
  while (!tree) tree = parse.advance();

  const imports: Import[] = [];
  const calls: FunctionCall[] = [];
  const guards = new Map<number, Guard>();
  for (const cursor = tree.cursor(); cursor.next(); ) {
    if (cursor.name === "CallExpression") calls.push(...parseCall(cursor.node, text));
    if (cursor.name !== "ImportStatement") continue;
    for (const imported of parseImports(cursor.node, text, isOptional(cursor.node, text, guards)))
      imports.push(imported);
  }
  return { imports, calls, commands: [] };
}

function parseImports(statement: Node, text: string, optional: boolean): Import[] {
  // The dotted names after `from`, after `import` and after each comma.
  const paths: { start: number; end: number; specifier: string }[] = [];
  let previousKind = "";
  for (const { name, from, to } of iterateChildren(statement)) {
    const path = paths.at(-1);
    if (name === "VariableName" || name === "." || name === "Ellipsis") {
      if (previousKind === "path" && path)
        Object.assign(path, { end: to, specifier: path.specifier + text.slice(from, to) });
      else if (previousKind !== "as") paths.push({ start: from, end: to, specifier: text.slice(from, to) });
      if (previousKind !== "as") previousKind = "path";
    } else if (name === ERROR_NODE_NAME) break;
    else if (name !== "Comment") previousKind = name;
  }
  if (statement.firstChild?.name !== "from") return paths.map((path) => ({ ...path, names: [], optional }));
  const [module, ...importedNames] = paths;
  const isComplete = module && statement.getChild("import");
  return isComplete ? [{ ...module, names: importedNames.map(({ specifier }) => specifier), optional }] : [];
}

/** Whether `statement` is conditional, is in an exception handler, or has its import error caught. */
function isOptional(statement: Node, text: string, guards: Map<number, Guard>): boolean {
  // A `try` around a function definition does not catch the exceptions of later calls to that function.
  let isInFunction = false;
  for (let node = statement.parent; node; node = node.parent) {
    if (node.name === "FunctionDefinition") isInFunction = true;
    if (node.name !== "Body") continue;
    const guard = guards.get(node.from) ?? classifyGuard(node, text);
    guards.set(node.from, guard);
    if (guard === "conditional" || (guard === "caught" && !isInFunction)) return true;
  }
  return false;
}

function classifyGuard(body: Node, text: string): Guard {
  const statement = body.parent;
  const clause = getClauseText(body, text);
  switch (statement?.name) {
    case "MatchClause":
      return "conditional";
    case "IfStatement":
      return /^if\W+__name__\s*==/.test(clause) ? "none" : "conditional";
    case "TryStatement":
      if (clause.startsWith("try")) return catchesImportError(statement, text) ? "caught" : "none";
      return clause.startsWith("finally") ? "none" : "conditional";
    case "WithStatement": {
      const suppressed = /\bsuppress\s*\(([^()]*)\)/.exec(clause)?.[1];
      return suppressed !== undefined && mayBeImportError(suppressed) ? "caught" : "none";
    }
    default:
      return "none";
  }
}

/** Returns the clause that introduces `body`, such as `except OSError`. */
function getClauseText(body: Node, text: string): string {
  let first = body;
  while (first.prevSibling && first.prevSibling.name !== "Body" && first.prevSibling.name !== "Comment")
    first = first.prevSibling;
  return text.slice(first.from, body.from);
}

function catchesImportError(statement: Node, text: string): boolean {
  const clauses = statement.getChildren("Body").map((body) => getClauseText(body, text));
  // A single clause means that parsing stopped before the handlers, so they are assumed to catch the error.
  if (clauses.length === 1) return true;
  return clauses.some((clause) => clause.startsWith("except") && mayBeImportError(clause.slice("except".length)));
}

/** Whether the exception list `exceptions` may catch an import error. `Exception`, a variable and an empty list all may. */
function mayBeImportError(exceptions: string): boolean {
  const names = exceptions.replace(/\bas\s+\w+/, "").match(/[\w.]+/g) ?? [];
  const isOtherException = (name: string) => /Error$|^KeyboardInterrupt$|^SystemExit$/.test(name);
  return names.length === 0 || names.some((name) => CATCHES_IMPORT_ERROR.test(name) || !isOtherException(name));
}

function parseCall({ firstChild: callee }: Node, text: string): FunctionCall[] {
  const names: Node[] = [];
  let receiver = callee;
  for (
    ;
    receiver?.name === "MemberExpression" && receiver.lastChild?.name === "PropertyName";
    receiver = receiver.firstChild
  ) {
    names.push(receiver.lastChild);
  }
  const isReceiverVariable = receiver?.name === "VariableName";
  if (receiver && isReceiverVariable) names.push(receiver);
  const [first] = names.reverse();
  const name = (isReceiverVariable ? "" : ".") + names.map(({ from, to }) => text.slice(from, to)).join(".");
  return callee && first ? [{ start: first.from, end: callee.to, name }] : [];
}

function* iterateChildren(node: Node): Generator<Node> {
  for (let child = node.firstChild; child; child = child.nextSibling) yield child;
}
