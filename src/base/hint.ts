import { quoteShellWordIfNeeded } from "./escape.js";

/** A skillkit command that a message suggests. */
export interface SuggestedCommand {
  command: string;
  args: string[];
}

/** A suggested next step. Commands stay structured, so that they can be formatted with the current `--target`. */
export type Hint = string | SuggestedCommand | readonly Hint[];

const COMMANDS_WITHOUT_TARGET = ["new", "init", "lint", "rules", "lock", "serve", "sandbox", "completion"];

export function suggestCommand(command: string, ...args: string[]): SuggestedCommand {
  return { command, args };
}

/** A template tag that keeps commands structured: hint`run ${suggestCommand("unpin", name)} first`. */
export function hint(strings: TemplateStringsArray, ...parts: Hint[]): Hint {
  return strings.flatMap((string, index) => [string, parts[index] ?? ""]);
}

/** Formats `help` as text, and each command in it with `formatCommand`. */
export function formatHint(help: Hint, target?: string): string {
  if (typeof help === "string") return help;
  if (!("command" in help)) return help.map((part) => formatHint(part, target)).join("");
  return `\`${formatCommand(help, target)}\``;
}

/** Returns the shell command line. Appends `--target <target>` if the command accepts that flag and `args` omits it. */
export function formatCommand({ command, args }: SuggestedCommand, target?: string): string {
  const needsTarget = target !== undefined && !COMMANDS_WITHOUT_TARGET.includes(command) && !args.includes("--target");
  return ["skillkit", command, ...args, ...(needsTarget ? ["--target", target] : [])].map(formatArgument).join(" ");
}

/** Quotes `word` if needed, because users paste hints into a shell. A placeholder such as `<version>` stays unquoted. */
function formatArgument(word: string): string {
  return /^<[a-z]+>$/.test(word) ? word : quoteShellWordIfNeeded(word);
}
