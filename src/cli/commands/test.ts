import { resolveRealPath, resolveUserPath, toDisplayPath } from "../../base/paths.js";
import { type TestRunResult, testSkills } from "../../operations/test.js";
import type { CommandDefinition } from "../command.js";
import { createSkillsArgument } from "../flags.js";
import { openInBrowser } from "../open-browser.js";
import { TEST_OPTIONS, type TestFlags } from "../test-flags.js";
import { printFindings } from "../views/findings.js";
import { createTestProgressListener } from "../views/test-progress.js";
import { printTestPlan, printTestReport } from "../views/test-report.js";

export const command: CommandDefinition<[string[]], TestFlags, TestRunResult> = {
  details: "Script cases run on this machine, and need no API key. Prompt cases run on the target, and cost tokens.",
  examples: [
    ["skillkit test", "run every skill's cases"],
    ["skillkit test --against production --repeat 5", "compare the skill's directory with the production version"],
    ['skillkit test tea --prompt "Brew a pot"', "run one prompt, with live output"],
    ["skillkit test --scripts-on target", "run script cases in the API's own container"],
    ["skillkit test --against git:HEAD", "compare your edits with HEAD, without publishing"],
    ["skillkit test --regrade", "grade the last run again, after editing a check"],
    ["skillkit test --replay", "grade what --record saved, at no cost"],
  ],
  arguments: [createSkillsArgument()],
  options: TEST_OPTIONS,
  shutdownMessage: "ending the runs and cleaning up",
  checkFailureCodes: ["lint-failed", "tests-failed"],
  async run({ args: [skills], flags, context, terminal }) {
    const { case: cases, tag: tags, file: files, toolVersion: toolVersions, record, replay, open, ...rest } = flags;
    const recordings = record ? "record" : replay ? "replay" : undefined;
    const result = await testSkills(
      context,
      { ...rest, ...resolveRegradeArgument(flags, skills), cases, tags, files, toolVersions, recordings },
      {
        onEvent: createTestProgressListener(terminal, {
          isLive: flags.prompt !== undefined,
          hideResultLines: flags.triggers,
        }),
        onReport: (report) => printTestReport(terminal, report, flags),
      },
    );
    if (open && result.report && !context.signal?.aborted) {
      await openInBrowser(resolveUserPath(result.report, resolveRealPath(context.cwd)), (message) =>
        terminal.warn(message),
      );
    }
    return result;
  },
  show({ runs, findings, report, results, error }, { flags: { html }, context: { cwd }, terminal }) {
    if (runs) printTestPlan(terminal, runs);
    if (findings) printFindings(terminal, findings);
    if (report)
      terminal.print(`Report: ${html === undefined ? report : toDisplayPath(resolveUserPath(html, cwd), cwd)}`);
    // `printTestReport` has already printed the details of runs that failed or ended in an error, so `error` would repeat them.
    const isErrorPrinted =
      error?.code !== "interrupted" &&
      error?.code !== "max-cost" &&
      results?.some(
        ({ status, baseline, tolerated }) => status === "error" || (status === "failed" && !baseline && !tolerated),
      );
    if (!isErrorPrinted) terminal.printError(error);
  },
};

/**
 * `--regrade` takes an optional value, so Commander parses `--regrade tea` as the run `tea`. This function moves the value to
 * `skills` unless it looks like a run: `last`, a run id (which starts with a date), or a path that contains a run id.
 */
function resolveRegradeArgument({ regrade }: TestFlags, skills: string[]) {
  const isSkillName = typeof regrade === "string" && regrade !== "last" && !/^\d{4}|\d{8}T\d{6}Z/.test(regrade);
  return isSkillName ? { regrade: true, skills: [regrade, ...skills] } : { regrade, skills };
}
