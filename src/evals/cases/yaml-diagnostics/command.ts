import { parse } from "unbash";
import type { Scalar } from "yaml";
import { createYamlError, createYamlWarning, type YamlDiagnostic } from "./diagnostic.js";
import { getScalarSource } from "./text.js";

const BLOCK_SCALAR_HELP = "write `run: |`, with the command on the lines below";

/** Matches a line that starts a command. Any other line may continue the arguments of the previous line. */
const COMMAND_START =
  /^(?:python[\d.]*|node|bash|sh|test|\[\[?|!|grep|rg|diff|cmp|cat|head|tail|wc|ls|echo|printf|cd|cp|mv|rm|mkdir|awk|sed|unzip|set|export|exit)\s/;
/** Matches a line that ends in a prefix such as `env` or `X=1`, which takes a command as its arguments. */
const COMMAND_PREFIX_END =
  /(?:^|[;&|(]\s*)(?:(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"'])*(?:\s+|$))+$|(?:env|timeout|time|nice|exec|xargs|uv run)\b[^;&|]*$)|-exec$/;
const ENDS_IN_OPTION = /^(?!set\s).*\s-[\w-]+$/;

/** Diagnoses the value of `run` or `check`. */
export function diagnoseCommand(node: Scalar, text: string): YamlDiagnostic | undefined {
  const { literal, comment } = getScalarSource(node, text);
  const command = String(node.value);
  // The shell also treats an unquoted `#` as a comment. Truncation is therefore reported only if it leaves invalid shell syntax, such as an open quote.
  if (node.type === "PLAIN" && comment !== "" && !isValidShell(command) && isValidShell(command + comment)) {
    return createYamlError(node, `has a command that YAML truncates at "#", which starts a comment`, BLOCK_SCALAR_HELP);
  }
  if (node.type !== "PLAIN" && node.type !== "BLOCK_FOLDED") return undefined;
  const lines = literal
    .split("\n")
    .slice(node.type === "PLAIN" ? 0 : 1)
    .map((line) => line.trim());
  return lines.length > 1 ? diagnoseFoldedCommand(node, lines, command) : undefined;
}

/** YAML joins `lines` with spaces. A command on a later line therefore becomes arguments of the previous command, or part of its comment. */
function diagnoseFoldedCommand(node: Scalar, lines: string[], folded: string): YamlDiagnostic | undefined {
  const foldedLines = new Set(folded.split("\n").map((line) => line.trim()));
  const isJoined = (line: string) => line !== "" && !foldedLines.has(line) && folded.includes(`${line} `);
  if (lines.some((line) => line.endsWith("\\") && isJoined(line))) {
    return createYamlError(
      node,
      "has a command whose lines YAML joins, which leaves their backslashes in it",
      BLOCK_SCALAR_HELP,
    );
  }

  const script = lines.join("\n");
  const { commands } = parse(script);
  const diagnostics = commands.flatMap(({ pos }, index) => {
    if (script[pos - 1] !== "\n") return [];
    const previousLine = script.slice(script.lastIndexOf("\n", pos - 2) + 1, pos - 1);
    const separator = script.slice(commands[index - 1]?.end ?? 0, pos);
    const [line = ""] = script.slice(pos, pos + 80).split("\n");
    const isCommented = separator.includes("#");
    if (
      !isCommented &&
      (!COMMAND_START.test(line) || /[;&]$/.test(previousLine) || COMMAND_PREFIX_END.test(previousLine))
    )
      return [];
    if (!isJoined(previousLine)) return [];
    const createDiagnostic = !isCommented && ENDS_IN_OPTION.test(previousLine) ? createYamlWarning : createYamlError;
    return [
      createDiagnostic(
        node,
        `has "${line}" joined by YAML to the line above it, so it would not run`,
        BLOCK_SCALAR_HELP,
      ),
    ];
  });
  return diagnostics.find(({ isWarning }) => !isWarning) ?? diagnostics[0];
}

function isValidShell(command: string): boolean {
  return !parse(command).errors?.length;
}
