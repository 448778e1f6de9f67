import { posix } from "node:path";
import type { parser } from "@lezer/python";
import { UNKNOWN } from "../unknown.js";

export type PythonNode = ReturnType<typeof parser.parse>["topNode"];

/** A string or path, or a list of them. */
export type PythonValue = string | string[];

const PUNCTUATION = /^([()[\]{},:.]|Comment)$/;
const PATH_FUNCTIONS = /^(str|(pathlib\.)?Path|os\.path\.(abspath|realpath|join)|os\.fspath)$/;

/** Evaluates the strings, paths and lists that Python code builds from literals. */
export class PythonValues {
  readonly names = new Map<string, PythonValue>([["sys.executable", "python3"]]);
  private readonly source: string;

  constructor(source: string) {
    this.source = source;
  }

  getText(node: PythonNode | null | undefined): string {
    return node ? this.source.slice(node.from, node.to) : "";
  }

  evaluateString(node: PythonNode | null | undefined): string {
    const value = this.evaluate(node);
    return typeof value === "string" ? value : UNKNOWN;
  }

  evaluate(node: PythonNode | null | undefined): PythonValue {
    const parts = node ? listChildren(node) : [];
    const [first, second, third] = parts;
    switch (node?.name) {
      case "String":
      case "FormatString":
        return this.evaluateLiteral(node);
      case "VariableName":
        return this.names.get(this.getText(node)) ?? UNKNOWN;
      case "MemberExpression":
        if (this.getText(second) === "parent") return getParentPath(this.evaluateString(first));
        return this.names.get(this.getText(node)) ?? UNKNOWN;
      case "ParenthesizedExpression":
        return this.evaluate(first);
      case "ArrayExpression":
      case "TupleExpression":
        return parts.map((part) => this.evaluateString(part));
      case "BinaryExpression":
        return applyOperator(this.evaluate(first), this.getText(second), this.evaluate(third));
      case "CallExpression":
        return this.evaluateCall(first, second ? listChildren(second) : []);
      default:
        return UNKNOWN;
    }
  }

  /** Returns the arguments of `call`: positional ones by index, and keyword ones by name. */
  parseArguments(call: PythonNode): Map<string | number, PythonNode> {
    const parts = listChildren(call.getChild("ArgList") ?? call);
    const args = new Map<string | number, PythonNode>();
    for (const [index, part] of parts.entries()) {
      if (parts[index - 1]?.name === "AssignOp") args.set(this.getText(parts[index - 2]), part);
      else if (part.name !== "AssignOp" && parts[index + 1]?.name !== "AssignOp") args.set(index, part);
    }
    return args;
  }

  private evaluateCall(callee: PythonNode | undefined, args: PythonNode[]): PythonValue {
    const name = this.getText(callee);
    const values = args.map((arg) => this.evaluateString(arg));
    if (PATH_FUNCTIONS.test(name)) return values.reduce((path, next) => String(applyOperator(path, "/", next)), "");
    if (name === "os.path.dirname") return getParentPath(values[0] ?? UNKNOWN);
    return /\.(resolve|absolute)$/.test(name) ? this.evaluate(callee?.firstChild) : UNKNOWN;
  }

  private evaluateLiteral(node: PythonNode): string {
    const [openingDelimiter = "", quote = ""] = /^\w*("""|'''|"|')/.exec(this.getText(node)) ?? [];
    let text = "";
    let position = node.from + openingDelimiter.length;
    for (const part of listChildren(node)) {
      const escaped = { "\\n": "\n", '\\"': '"', "\\'": "'", "\\\\": "\\" }[this.getText(part)];
      const value = part.name === "FormatReplacement" ? this.evaluateString(listChildren(part)[0]) : escaped;
      text += this.source.slice(position, part.from) + (value ?? UNKNOWN);
      position = part.to;
    }
    return text + this.source.slice(position, node.to - quote.length);
  }
}

export function listChildren(node: PythonNode): PythonNode[] {
  const children: PythonNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (!PUNCTUATION.test(child.name)) children.push(child);
  }
  return children;
}

function getParentPath(path: string): string {
  return path.endsWith(UNKNOWN) ? UNKNOWN : posix.dirname(path);
}

function applyOperator(left: PythonValue, operator: string, right: PythonValue): PythonValue {
  if (typeof left !== "string") return operator === "+" ? [...left, right].flat() : UNKNOWN;
  if (typeof right !== "string") return UNKNOWN;
  if (operator === "/") return left === "" || right.startsWith("/") ? right : `${left}/${right}`;
  return operator === "+" ? left + right : UNKNOWN;
}
