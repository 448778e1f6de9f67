import { findCrashLine, findStartFailure } from "../../trace/crash-line.js";
import { isWithin } from "../../trace/disk.js";

/** `! a`, `a && exit 1` and `a; test $? = 1` succeed when `a` fails for any reason. */
const EXPECTS_FAILURE = /(?:^|[;(\n]|\bif|&&) *! |&& *(?:exit|false)|\$\?/;
/** In a command with a condition, only a missing script is reported, because an `if` may test for an optional program. */
const HAS_CONDITION = /\b(?:if|while|until) /;
const MISSING_SCRIPT = /^.*python[\d.]*: can't open file.*|^(?:ba)?sh: (?:line \d+: )?(\/\S+): No such file.*/gm;
const IGNORES_FAILURE = /\|\| *(?:true|:)/;
/** Exceptions that no program raises on purpose. */
const PROGRAMMING_ERROR = /^(?:Name|UnboundLocal|Reference|Indentation|Tab)Error\b|^SyntaxError\b(?!.*JSON)/;
const MISSING_INPUT = /^([efz]?grep|rg|cmp|diff|jq): .*No such file.*/m;

/**
 * For a `command` that exited with 0, returns the line of `output` that shows that a tested program did not run or had
 * no input. For example, `! grep -q TODO a.md` succeeds if a.md does not exist.
 */
export function findMaskedFailure(command: string, output: string, skillsDirectory: string): string | undefined {
  const [missingInput, program = ""] = MISSING_INPUT.exec(output) ?? [];
  if (missingInput && command.includes(program) && !IGNORES_FAILURE.test(command)) return missingInput;
  const missingScript = IGNORES_FAILURE.test(command) ? undefined : findMissingScript(output, skillsDirectory);
  if (!EXPECTS_FAILURE.test(command)) return HAS_CONDITION.test(command) ? missingScript : undefined;
  const crash = findCrashLine(output);
  return crash && PROGRAMMING_ERROR.test(crash) ? crash : (findStartFailure(output) ?? missingScript);
}

/**
 * Returns the line of `output` that reports a missing script. The shell prints the same message for any missing file, so
 * a message from the shell is returned only if its path is in `skillsDirectory`.
 */
function findMissingScript(output: string, skillsDirectory: string): string | undefined {
  return [...output.matchAll(MISSING_SCRIPT)].find(([, path]) => !path || isWithin(path, skillsDirectory))?.[0];
}
