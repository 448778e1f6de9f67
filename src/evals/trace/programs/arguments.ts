import type { Shell } from "../shell/state.js";
import type { ExitStatus } from "../trace.js";

export type ProgramHandler = (args: string[], shell: Shell) => ExitStatus;

export interface ProgramArguments {
  /** Each flag's value, or "" for a flag without one. */
  options: Map<string, string>;
  /** The arguments from the first non-option on. */
  rest: string[];
}

/**
 * Parses the options that precede a program's command or script. `valueFlags` take a value. `terminalFlags` take a value
 * and end option parsing, as Python's `-c` does. Both lists are space-separated.
 */
export function parseLeadingOptions(args: readonly string[], valueFlags: string, terminalFlags = ""): ProgramArguments {
  const takesValue = new Set(`${valueFlags} ${terminalFlags}`.split(" "));
  const options = new Map<string, string>();
  const rest = [...args];
  while (/^-./.test(rest[0] ?? "") && !terminalFlags.split(" ").some((flag) => options.has(flag))) {
    const word = rest.shift() ?? "";
    if (word === "--") break;
    if (word.startsWith("--")) {
      const [flag = "", ...value] = word.split("=");
      options.set(flag, value.length === 0 && takesValue.has(flag) ? (rest.shift() ?? "") : value.join("="));
      continue;
    }
    for (let index = 1; index < word.length; index += 1) {
      const flag = `-${word[index]}`;
      options.set(flag, takesValue.has(flag) ? word.slice(index + 1) || (rest.shift() ?? "") : "");
      if (takesValue.has(flag)) break;
    }
  }
  return { options, rest };
}

export function filterOperands(args: readonly string[]): string[] {
  return args.filter((arg) => !arg.startsWith("-"));
}

/** Python or JavaScript code to trace. */
export interface SourceCode {
  text: string;
  /** Undefined for inline code. */
  path: string | undefined;
  isImported: boolean | undefined;
  /** Traces the imported file at `path`. */
  load(path: string): void;
}
