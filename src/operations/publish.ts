import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { formatHint, suggestCommand } from "../base/hint.js";
import { isError } from "../lint/finding.js";
import { isPartName } from "../lockfile/parts.js";
import { assertUniqueSkillNames } from "../project/duplicate-names.js";
import { validateEnvironmentName } from "../project/names.js";
import { getEnvironmentTarget } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { listPartNames } from "../release/parts/configured.js";
import { prepareConfiguredParts } from "../release/parts/release.js";
import { splitSelectors } from "../release/pins/select.js";
import { resolveCommittedUploads } from "../release/publish/committed.js";
import type { MatchTarget } from "../release/publish/preflight.js";
import { type PublishResult, publishBundles } from "../release/publish/publish.js";
import { createUploadFactory } from "../release/publish/upload.js";
import type { Session } from "../targets/session.js";
import type { CallerContext, DryRunOption, SkillsOption, TargetOption, VerifyOption } from "./context.js";
import { createUploadLinter, type FindingReport, readValidSkills } from "./findings.js";
import { finishRelease, type ReleaseFields } from "./finish-release.js";
import { resolveEnvironmentToMove, runOnTarget } from "./on-target.js";
import { openGate } from "./open-gate.js";
import { findFirstError, type OperationContext } from "./operation-context.js";
import type { Reported, TargetResult } from "./result.js";

export interface PublishOptions extends SkillsOption, TargetOption, DryRunOption, VerifyOption {
  /** Pin the published versions, if every skill succeeds. A string is short for `pin: true` with that `env`. */
  pin?: string | boolean;
  /** The environment that `pin` moves. Default: `production`. */
  env?: string;
  /** A message for each new version and for the release log. */
  message?: string;
  /** Fail unless each skill's content matches its pin in this target and environment. */
  match?: MatchTarget;
  /** Upload even if unchanged, to ship new file modes or line endings. */
  reupload?: boolean;
  /** Publish even if the target's latest version is not in the lockfile. */
  allowDrift?: boolean;
  /** Called once, before any request. */
  onLinted?(findings: FindingReport[], skillCount: number): void;
  /** Called as each skill is finished, in order. */
  onResult?(result: PublishedSkill): void;
}

export type PublishedSkill = Reported<PublishResult>;

/** `pins` and `parts` are empty unless every skill succeeded. */
export type PublishReport = TargetResult<
  ReleaseFields & {
    /** If any finding is an error, nothing was published. */
    findings: FindingReport[];
    results: PublishedSkill[];
  }
>;

export async function publishSkills(context: CallerContext, options: PublishOptions): Promise<PublishReport> {
  const { skills: selectors = [], dryRun = false, message, match, allowDrift } = options;
  const requestedEnv = getRequestedEnvironment(options);
  return runOnTarget(
    context,
    {
      target: options.target,
      env: requestedEnv,
      skillsToPublish: selectors.filter((selector) => !isPartName(selector)),
    },
    async (operation, session) => {
      const shouldPin = options.pin === true || requestedEnv !== undefined;
      const pinEnv = shouldPin ? resolveEnvironmentToMove(operation, session, requestedEnv) : undefined;
      if (match) validateEnvironmentName(match.env);
      const { directories, parts } = selectSkillsAndParts(operation, session, selectors, pinEnv);
      const { findings, uploads } = lintAndHash(operation, directories, options);
      options.onLinted?.(findings, directories.length);
      const errorCount = findings.filter(isError).length;
      if (errorCount > 0) {
        const error = new SkillkitError(
          "lint-failed",
          `${formatCount(errorCount, "lint error")}; nothing was published`,
        );
        return { dryRun, findings, results: [], pins: [], parts: [], error };
      }
      if (selectors.length > 0) assertUniqueSkillNames(operation.project, directories);

      const selection = selectors.length > 0 ? { skills: directories.map(({ name }) => name), parts } : undefined;
      const publication = await publishBundles(session, await resolveCommittedUploads(session, uploads), {
        ...{ pin: pinEnv, dryRun, message, match, allowDrift },
        gate: openGate(operation, session, options, directories),
        prepareParts:
          pinEnv === undefined ? undefined : (release) => prepareConfiguredParts(release, pinEnv, selection),
        onResult: (result) => options.onResult?.(operation.reportItem(result)),
      });
      const error = findFirstError(publication.results) ?? publication.error;
      const results = publication.results.map((result) => operation.reportItem(result));
      if (pinEnv === undefined || error) return { dryRun, findings, results, pins: [], parts: [], error };
      if (!selection) warnAboutOrphans(operation, session, pinEnv, directories);
      return {
        ...(await finishRelease(operation, session, { changes: publication.pins, env: pinEnv, dryRun })),
        findings,
        results,
      };
    },
  );
}

function getRequestedEnvironment({ pin, env }: PublishOptions): string | undefined {
  if (env === undefined) return typeof pin === "string" ? pin : undefined;
  if (!pin) throw new SkillkitError("usage", `--env ${env} requires --pin`, { help: "add --pin" });
  if (pin !== true && pin !== env)
    throw new SkillkitError("usage", `\`pin\` is "${pin}", but \`env\` is "${env}"`, { help: "pass `pin: true`" });
  return env;
}

/** Returns the skill directories and parts that match `selectors`. `env` is the environment to pin in, if any. */
function selectSkillsAndParts(
  operation: OperationContext,
  session: Session,
  selectors: readonly string[],
  env: string | undefined,
) {
  const partName = selectors.find(isPartName);
  if (partName !== undefined) {
    if (env === undefined)
      throw new SkillkitError("usage", `publishing ${partName} requires --pin, because it has nothing to upload`, {
        help: "add --pin",
      });
    const { parts, skillSelectors } = splitSelectors(
      selectors,
      listPartNames(operation.project, session.readLockfile(), env),
    );
    return { parts, directories: skillSelectors.length > 0 ? operation.selectSkills(skillSelectors) : [] };
  }
  try {
    return { parts: [], directories: operation.selectSkills(selectors) };
  } catch (error) {
    const hasNoSkills = error instanceof SkillkitError && error.code === "no-skills" && selectors.length === 0;
    if (hasNoSkills && env !== undefined) warnAboutOrphans(operation, session, env, []);
    throw error;
  }
}

/** Warns about each skill that `env` pins but that is not in `directories`, as happens when a skill is renamed or deleted. */
function warnAboutOrphans(
  operation: OperationContext,
  session: Session,
  env: string,
  directories: readonly SkillDirectory[],
): void {
  const names = new Set(directories.map(({ name }) => name));
  for (const [skill, { pins }] of session.readLockfile().skills) {
    if (!pins[env] || names.has(skill)) continue;
    const unpinCommand = suggestCommand("unpin", skill, "--everywhere");
    // If the config assigns `env` to a remote target, the suggested command omits `--target`, so that it unpins the skill on every target.
    const command =
      session.target.isLocal || getEnvironmentTarget(operation.project, env) === undefined
        ? operation.formatHint(unpinCommand)
        : formatHint(unpinCommand);
    operation.warn(`${skill} has no directory, and is still pinned in ${env}; ${command} retires it`);
  }
}

function lintAndHash({ project }: OperationContext, directories: SkillDirectory[], options: PublishOptions) {
  const lint = createUploadLinter(project, options, directories);
  const createUpload = createUploadFactory(project, options);
  const findings: FindingReport[] = [];
  const uploads = Array.from(readValidSkills(project, directories, lint, findings), (skill) => createUpload(skill));
  return { findings, uploads };
}
