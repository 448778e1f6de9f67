import { join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { formatList } from "../base/format.js";
import { isInside, resolveRealPath, resolveUserPath } from "../base/paths.js";
import { addInstallSource, getInstallSources } from "../delivery/generated/install-sources.js";
import { type InstalledSkill, installPayloads } from "../delivery/install.js";
import type { Payload } from "../delivery/installed-state.js";
import { createLinkPayloads, isInstallable, loadPinnedPayload } from "../delivery/payloads.js";
import { toVersionRef, type VersionRef } from "../lockfile/entry.js";
import { listEnvironments } from "../lockfile/parts.js";
import { assertUniqueSkillNames } from "../project/duplicate-names.js";
import { CONFIG_FILE } from "../project/names.js";
import { createSource } from "../project/pin-source.js";
import { createNoPinsError } from "../release/errors.js";
import { isEmptyEnvironment, listPinnedVersions } from "../release/pins/pinned.js";
import type { Session } from "../targets/session.js";
import type { CallerContext, DryRunOption, EnvOption, SkillsOption, TargetOption } from "./context.js";
import { resolveEnvironment, runOnTarget } from "./on-target.js";
import { type OperationContext, runOperation } from "./operation-context.js";
import type { Result } from "./result.js";

export interface InstallOptions extends SkillsOption, TargetOption, EnvOption, DryRunOption {
  /** The destination directory. Default: `.claude/skills` in the project. */
  to?: string;
  /** Link the skill directories instead of copying the pinned versions. */
  link?: boolean;
  /** Replace an installed copy that has been edited. */
  force?: boolean;
}

interface InstallFields {
  dryRun: boolean;
  /** `version` is null for a link and for a removal. */
  results: (InstalledSkill & { version: VersionRef | null })[];
}

/** `target` is absent with `link`, which needs no target. */
export type InstallResult = Result<InstallFields & { target?: string }>;

const SHIP_HELP = `add "claude-code" to its "ship" entry in ${CONFIG_FILE}`;

export function installSkills(context: CallerContext, options: InstallOptions): Promise<InstallResult> {
  if (options.link) return runOperation(context, (operation) => installLinks(operation, options));
  return runOnTarget(context, options, (operation, session) => installPins(operation, session, options));
}

async function installLinks(operation: OperationContext, options: InstallOptions): Promise<InstallFields> {
  const { project, cwd } = operation;
  const { force, dryRun = false } = options;
  const directories = filterInstallable(operation, operation.selectSkills(options.skills), options);
  if (directories.length === 0) throw createNoSkillsError();
  const payloads = createLinkPayloads(project, directories);
  assertUniqueSkillNames(project, directories);
  const results = await installPayloads(resolveDestination(operation, options), payloads, { cwd, force, dryRun });
  return { dryRun, results: results.map((result) => ({ ...result, version: null })) };
}

async function installPins(
  operation: OperationContext,
  session: Session,
  options: InstallOptions,
): Promise<InstallFields> {
  const { project, cwd } = operation;
  const { skills = [], force, dryRun = false } = options;
  const env = resolveEnvironment(session, options.env);
  const directory = resolveDestination(operation, options);
  const lockfile = session.readLockfile();
  const installsAllPins = skills.length === 0;
  const allVersions =
    installsAllPins && isEmptyEnvironment(session, lockfile, env) ? [] : listPinnedVersions(session, skills, env);
  const versions = filterInstallable(operation, allVersions, options);
  const payloads: Payload[] = [];
  for (const version of versions) payloads.push(await loadPinnedPayload(session, version));

  const source = {
    ...createSource(project, directory, session.target.name, env),
    ...(!installsAllPins && { skills: versions.map(({ name }) => name) }),
  };
  const results = await installPayloads(directory, payloads, {
    cwd,
    force,
    dryRun,
    // A directory outside the project may hold other projects' skills, so only skills in this lockfile are removed from it.
    isRetired: (name) => installsAllPins && (isInside(project.root, directory) || lockfile.skills.has(name)),
    getSources(record) {
      const { sources } = getInstallSources({ session, previousLockfile: lockfile }, directory, record);
      return { before: sources, after: addInstallSource(sources, source) };
    },
  });
  if (results.length === 0 && allVersions.length > 0) throw createNoSkillsError();
  // An environment that once had pins can have no results, because removing the last pin also removed its installed copy.
  if (results.length === 0 && !listEnvironments(lockfile).has(env)) throw createNoPinsError(env);
  const refs = new Map(versions.map((version) => [version.name, toVersionRef(version)]));
  return { dryRun, results: results.map((result) => ({ ...result, version: refs.get(result.skill) ?? null })) };
}

/** Omits the skills that do not ship to Claude Code. Throws if `options.skills` names one of them. */
function filterInstallable<Skill extends { name: string }>(
  operation: OperationContext,
  skills: Skill[],
  options: InstallOptions,
): Skill[] {
  const omittedNames = skills.filter((skill) => !isInstallable(operation.project, skill)).map(({ name }) => name);
  const requestedName = omittedNames.find((name) => options.skills?.includes(name));
  if (requestedName !== undefined)
    throw new SkillkitError("usage", `${requestedName} does not ship to claude-code`, { help: SHIP_HELP });
  if (omittedNames.length > 0)
    operation.note(`Skipped skills that do not ship to claude-code: ${formatList(omittedNames)}.`);
  return skills.filter(({ name }) => !omittedNames.includes(name));
}

function createNoSkillsError(): SkillkitError {
  return new SkillkitError("no-skills", "no selected skill ships to claude-code", { help: SHIP_HELP });
}

function resolveDestination({ project, cwd }: OperationContext, { to }: InstallOptions): string {
  return resolveRealPath(to === undefined ? join(project.root, ".claude", "skills") : resolveUserPath(to, cwd));
}
