import { posix } from "node:path";

/** Programs whose exit code 1 means "false", and not a failure. */
const PREDICATE_PROGRAMS = new Set(["grep", "egrep", "fgrep", "zgrep", "rg", "diff", "cmp", "test", "["]);
/** Programs that are assumed not to fail, so they do not affect `isPredicate`. */
const NEUTRAL_PROGRAMS = new Set(["echo", "printf", "read", "cd", "true", ":"]);
const WRAPPER_PROGRAMS = new Set(["xargs", "timeout", "env", "command"]);

/** Whether `commands`, each an array of words, can exit with 1 only because a predicate such as `grep` is false. */
export function isPredicate(commands: readonly string[][]): boolean {
  const programs = commands.map(getProgramName);
  return (
    programs.some((name) => PREDICATE_PROGRAMS.has(name)) &&
    programs.every((name) => PREDICATE_PROGRAMS.has(name) || NEUTRAL_PROGRAMS.has(name))
  );
}

/** Returns the program that `words` runs, skipping any wrapper and its options: `grep` for `xargs -r grep`. */
export function getProgramName(words: readonly string[]): string {
  const program = words.find((word) => !WRAPPER_PROGRAMS.has(word) && !/^(-|\d+[smh]?$|\w+=|\{\}$)/.test(word));
  return posix.basename(program ?? ":");
}
