import * as v from "valibot";
import { findCrashes, findCrashLine, findStartFailure } from "../../trace/crash-line.js";
import type { ToolStep } from "../../trace/steps.js";
import { defineCheck } from "./definition.js";
import type { Verdict } from "./evidence.js";
import { createExcerpt } from "./excerpt.js";
import { findMaskedFailure } from "./masked-failure.js";
import { isNegativePattern } from "./search.js";
import type { RunSources } from "./sources.js";

/** bash's own message, for a failed `cd` or redirection in the command, or for an unset variable in any script. */
const SHELL_ERROR =
  /^bash: .*: (?:No such file or directory|Permission denied|Read-only file system)$|^.*: unbound variable$/m;

export const exitCode = defineCheck({
  schema: v.pipe(v.number(), v.integer("should be an integer")),
  holdsWhen: "the command exited with this code, and [did not crash](#an-expected-failure). Default: `0`",
  caseKind: "script",
  grade(expected, evidence, { text = {} }) {
    const hasCauseCheck =
      text.contains !== undefined || (text.matches ?? []).some((pattern) => !isNegativePattern(pattern));
    return evidence.assert("positive", "command", (source) => checkExitCode(expected, source, hasCauseCheck));
  },
});

/** `hasCauseCheck` is true if a text check distinguishes the expected failure from others with the same exit code. */
function checkExitCode(
  expected: number,
  { step: command, skillsDirectory }: RunSources["positive"]["command"],
  hasCauseCheck: boolean,
): Verdict {
  const verdict = { expected: `exit code ${expected}`, unaffectedBy: ["post-run"] } as const;
  const actual = `it exited with ${command?.exitCode}`;
  if (command?.exitCode !== expected)
    return { ...verdict, status: "failed", actual: actual + getPathHint(command, skillsDirectory) };
  if (command.isAborted) {
    return {
      ...verdict,
      status: "failed",
      expected: `exit code ${expected} from the last command`,
      actual: `an earlier command exited with ${expected}, so the rest did not run; if that is intended, follow it with \`test $? = ${expected}\` and remove \`exitCode\``,
    };
  }
  const cause = hasCauseCheck ? undefined : findUnintendedFailure(command, skillsDirectory);
  if (cause === undefined) return { ...verdict, status: "passed", actual };
  const help = "if that is intended, expect its message with `text: { contains: […] }`";
  return {
    ...verdict,
    status: "failed",
    expected: `exit code ${expected}, with no crash and no missing file`,
    actual: `a program crashed or a file was missing; ${help}`,
    evidence: createExcerpt(cause),
  };
}

/** Returns a hint if `command` did not find a script that it names by a path relative to the skill's directory. */
function getPathHint(command: ToolStep | undefined, skillsDirectory: string): string {
  if (!command || /\bcd /.test(command.input)) return "";
  const path = /(?:^|[\s"'])(?:\.\/)?(scripts\/[\w./-]+)/.exec(command.input)?.[1];
  const errorLines = command.output.match(/^.*(?:No such file|Cannot find module|can't open file).*/gm) ?? [];
  if (path === undefined || !errorLines.some((line) => line.includes(path))) return "";
  return `; the working directory is not the skill's, so write ${skillsDirectory}/<name>/${path}`;
}

function findUnintendedFailure(
  { input, output, exitCode, crash }: ToolStep,
  skillsDirectory: string,
): string | undefined {
  if (exitCode === 0) return findMaskedFailure(input, output, skillsDirectory) ?? crash;
  // A syntax error has no traceback, since no code has run.
  const syntaxError = /^(?:Syntax|Indentation|Tab)Error\b.*/.exec(findCrashLine(output) ?? "")?.[0];
  const exception = crash ?? findCrashes(output).at(-1)?.exception ?? syntaxError;
  return exception ?? findStartFailure(output) ?? SHELL_ERROR.exec(output)?.[0] ?? findSetupFailure(input, output);
}

/** Returns the missing-file error of a setup command, such as the `cp` in `cp missing.csv a.csv && python3 a.py`. */
function findSetupFailure(command: string, output: string): string | undefined {
  const [message, program] = /^(cp|mv|ln|mkdir|touch|cat): .*No such file.*/m.exec(output) ?? [];
  return message && new RegExp(`\\b${program} [^;\\n]*(?:&&|\\|)`).test(command) ? message : undefined;
}
