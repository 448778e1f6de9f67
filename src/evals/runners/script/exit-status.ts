import { SkillkitError } from "../../../base/error.js";
import type { FailureReport } from "../../../sandbox/stages.js";

/**
 * Returns the `output`, `exitCode` and crash fields of a command's step. If a pipeline stage other than the last failed,
 * its code becomes `exitCode` and a notice is appended to `output`. If there are several failures, the first whose code
 * differs from `expectedCode` is used.
 */
export function resolveExitStatus(
  expectedCode: number | undefined,
  { exitCode, failedStages = [], stopNotice, isAborted, crash }: FailureReport & { exitCode: number },
  output: string,
) {
  const failureCodes = [...failedStages.map((stage) => stage.exitCode), exitCode].filter((code) => code !== 0);
  const notices = failedStages.map(
    (stage) => `[skillkit] in a pipeline, \`${stage.command}\` exited with ${stage.exitCode}`,
  );
  if (stopNotice) notices.push(`[skillkit] ${stopNotice}`);
  return {
    output: notices.length > 0 ? [output.trimEnd(), ...new Set(notices)].join("\n").trimStart() : output,
    exitCode: failureCodes.find((code) => code !== expectedCode) ?? failureCodes[0] ?? 0,
    ...(crash && { crash }),
    ...(isAborted && { isAborted }),
  };
}

/**
 * Returns an error for a missing dependency or a crash that the command's exit code does not show. The case's status is
 * then `error` rather than `failed`, because `hiddenCrash` may be intended.
 */
export function createHiddenFailureError(
  missingDependency: string | undefined,
  hiddenCrash: string | undefined,
): SkillkitError | undefined {
  if (missingDependency !== undefined) return new SkillkitError("sandbox-lacks", missingDependency);
  if (hiddenCrash === undefined) return undefined;
  return new SkillkitError("hidden-crash", `${hiddenCrash}, but the command's exit code did not show it`, {
    help: "fix the crash; to ignore it, replace the command that crashes with `{ COMMAND || true; }`",
  });
}
