import type { TestExpression } from "unbash";
import type { ExitStatus } from "../trace.js";
import { isKnown, resolvePath, UNKNOWN } from "../unknown.js";
import { expandPattern, expandText } from "./expand.js";
import { matchesPattern } from "./glob.js";
import type { Shell } from "./state.js";

/** Undefined if the result depends on an unknown value. */
type TestResult = boolean | undefined;

const COMPARISONS = new Map<string, (left: number, right: number) => boolean>([
  ["-eq", (left, right) => left === right],
  ["-ne", (left, right) => left !== right],
  ["-lt", (left, right) => left < right],
  ["-le", (left, right) => left <= right],
  ["-gt", (left, right) => left > right],
  ["-ge", (left, right) => left >= right],
]);

/** Simulates `test` and `[`. */
export function runTest(words: string[], shell: Shell): ExitStatus {
  const result = evaluateTestArguments(words, shell);
  return result === undefined ? {} : Number(!result);
}

/** Evaluates the expression in `[[ … ]]`. */
export function evaluateTestExpression(expression: TestExpression, shell: Shell): boolean {
  switch (expression.type) {
    case "TestGroup":
      return evaluateTestExpression(expression.expression, shell);
    case "TestNot":
      return evaluateTestExpression(expression.operand, shell) === (expression.negations.length % 2 === 0);
    case "TestLogical":
      return expression.operands[expression.operator === "&&" ? "every" : "some"]((operand) =>
        evaluateTestExpression(operand, shell),
      );
    case "TestUnary":
      return evaluateUnary(expression.operator, expandText(expression.operand, shell), shell) ?? shell.trace.choose();
    case "TestBinary": {
      const { operator } = expression;
      const left = expandText(expression.left, shell);
      const right = expandPattern(expression.right, shell);
      const isPattern = /^[=!]?=$/.test(operator) && isKnown(left + right);
      if (isPattern) return matchesPattern(left, right) === (operator !== "!=");
      return evaluateBinary(left, operator, right) ?? shell.trace.choose();
    }
  }
}

function evaluateTestArguments(words: string[], shell: Shell): TestResult {
  const [first = "", second = "", third = ""] = words;
  if (first === "!" && words.length > 1) {
    const result = evaluateTestArguments(words.slice(1), shell);
    return result === undefined ? undefined : !result;
  }
  if (words.length <= 1) return evaluateUnary("-n", first, shell);
  if (words.length === 2) return evaluateUnary(first, second, shell);
  return words.length === 3 ? evaluateBinary(first, second, third) : undefined;
}

function evaluateUnary(operator: string, operand: string, { cwd, trace }: Shell): TestResult {
  if (operator === "-n" || operator === "-z") {
    const hasText = operand.replaceAll(UNKNOWN, "") !== "";
    return hasText || operand === "" ? hasText === (operator === "-n") : undefined;
  }
  const entry = operand === "" ? "missing" : trace.disk.getEntryKind(resolvePath(cwd, operand));
  if (entry === undefined || !/^-[efdrsx]$/.test(operator)) return undefined;
  if (entry === "missing") return false;
  if (operator === "-f" || operator === "-d") return (entry === "file") === (operator === "-f");
  return operator === "-e" || operator === "-r" ? true : undefined;
}

function evaluateBinary(left: string, operator: string, right: string): TestResult {
  if (!isKnown(left + right)) return undefined;
  if (/^[=!]?=$/.test(operator)) return (left === right) === (operator !== "!=");
  const areNumbers = [left, right].every((operand) => /^-?\d+$/.test(operand));
  return areNumbers ? COMPARISONS.get(operator)?.(Number(left), Number(right)) : undefined;
}
