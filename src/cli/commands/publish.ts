import { InvalidArgumentError, Option } from "commander";
import { formatCount } from "../../base/format.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { isError } from "../../lint/finding.js";
import { countFindings, type FindingReport, isShownAtUpload } from "../../operations/findings.js";
import { type PublishOptions, type PublishReport, publishSkills } from "../../operations/publish.js";
import { DEFAULT_ENVIRONMENT, validateEnvironmentName } from "../../project/names.js";
import type { MatchTarget } from "../../release/publish/preflight.js";
import type { CommandDefinition } from "../command.js";
import {
  createDryRunOption,
  createEnvironmentOption,
  createNoVerifyOption,
  createSkillsArgument,
  createTargetOption,
} from "../flags.js";
import type { Terminal } from "../terminal.js";
import { isDeliveryError } from "../views/delivery.js";
import { printFailures } from "../views/failures.js";
import { printFindings } from "../views/findings.js";
import { hasMoved, hasMovedOnApi, printCommitHint, printPinHint, printRelease } from "../views/pin-changes.js";
import { printPublished } from "../views/published.js";

export const command: CommandDefinition<[string[]], PublishOptions, PublishReport> = {
  details:
    "A version is an upload, or a commit for a skill that does not ship to the API. A lint error stops the command before any request. It is safe to run again after any failure.",
  examples: [
    ["skillkit publish --pin", "release every skill to production"],
    ["skillkit publish tea --pin --env staging", "release one skill to staging"],
    ["skillkit publish --dry-run", "show what would be published"],
  ],
  arguments: [createSkillsArgument()],
  options: [
    new Option("--pin", "Pin the published versions, if every skill succeeds"),
    createEnvironmentOption(`The environment that --pin moves (default: "${DEFAULT_ENVIRONMENT}")`),
    new Option("-m, --message <text>", "A message for each new version and for the release log"),
    new Option(
      "--match <target:env>",
      "Fail unless each skill's content matches its pin in that target and environment",
    ).argParser(parseMatch),
    new Option("--reupload", "Upload even if unchanged, to ship new file modes or line endings"),
    new Option("--allow-drift", "Publish even if the target's latest version is not in the lockfile"),
    createNoVerifyOption(),
    createDryRunOption(),
    createTargetOption(),
  ],
  shutdownMessage: "recording the uploads in progress",
  checkFailureCodes: ["lint-failed"],
  run({ args: [skills], flags, context, terminal }) {
    let [doneCount, totalCount] = [0, 0];
    const showProgress = () => terminal.showProgress(`  Publishing ${doneCount}/${totalCount}`);
    return publishSkills(context, {
      ...flags,
      skills,
      onLinted(findings, skillCount) {
        totalCount = skillCount;
        printPublishFindings(terminal, findings);
        showProgress();
      },
      onResult(result) {
        doneCount += 1;
        printPublished(terminal, result, flags.dryRun);
        showProgress();
      },
    });
  },
  show(result, { flags: { env }, terminal }) {
    const { error, dryRun, results, pins } = result;
    const recordedCount = dryRun
      ? 0
      : results.filter(({ version, action }) => version && action !== "unchanged").length;
    if (error?.code === "lint-failed") return terminal.printError(error);
    if (error && !isDeliveryError(result)) {
      const stateSummary = `${formatCount(recordedCount, "new version")} recorded in ${terminal.target?.lockfile}; no pin was moved.`;
      return printFailures(terminal, [...results, { error }], stateSummary);
    }
    // Unchanged pins are omitted, because their versions were already printed as unchanged.
    printRelease(terminal, { ...result, pins: pins.filter(({ outcome }) => outcome !== "unchanged") });
    if (dryRun) terminal.print("Dry run: nothing was changed.");
    else if (hasMoved(result)) printPinHint(terminal, result);
    else if (recordedCount > 0) printCommitHint(terminal, "it contains the new ids");
    if (terminal.target?.isLocal && !dryRun && hasMovedOnApi(result)) {
      const pinsCommand = suggestCommand("pins", ...(env ? ["--env", env] : []));
      terminal.print(terminal.formatHint(hint`This is the local target. ${pinsCommand} prints the container.skills.`));
    }
  },
};

/** Prints errors in full. Most warnings are only counted, to keep the release output readable. */
function printPublishFindings(terminal: Terminal, findings: FindingReport[]): void {
  printFindings(terminal, findings.filter(isError));
  printFindings(
    terminal,
    findings.filter((finding) => isShownAtUpload(finding) && !isError(finding)),
    { useStderr: true },
  );
  const { warnings: warningCount } = countFindings(findings.filter((finding) => !isShownAtUpload(finding)));
  if (warningCount > 0) terminal.warn(`lint has ${formatCount(warningCount, "warning")}; \`skillkit lint\` shows them`);
}

function parseMatch(value: string): MatchTarget {
  const [target, env, ...rest] = value.split(":");
  if (!target || !env || rest.length > 0)
    throw new InvalidArgumentError("Expected <target>:<env>, such as staging:production.");
  return { target, env: validateEnvironmentName(env) };
}
