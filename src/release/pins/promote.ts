// Copies the pins of one environment to another. If they are on different targets, it also uploads the versions.
import pLimit from "p-limit";
import { SkillkitError } from "../../base/error.js";
import { resolveCommit } from "../../base/git.js";
import { hint, suggestCommand } from "../../base/hint.js";
import {
  createEntry,
  findMatchingVersion,
  findNewestWithDigest,
  findVersion,
  formatVersionLabel,
  getHighestVersionNumber,
  getPinnedVersion,
  movePin,
  wasRolledBack,
} from "../../lockfile/entry.js";
import { readLockfileAtCommit } from "../../lockfile/git-history.js";
import { didMovePin, isUnreleased, listMoves } from "../../lockfile/log.js";
import { findEntry, getMembers, getPartValue, isPartName, parsePartName } from "../../lockfile/parts.js";
import { cloneLockfile } from "../../lockfile/read.js";
import type { Lockfile, SkillEntry, Version } from "../../lockfile/schema.js";
import { getVersionStore } from "../../lockfile/store.js";
import { createSkillDirectoryFinder } from "../../project/duplicate-names.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import type { Session } from "../../targets/session.js";
import { formatTargetKeyVariable } from "../../targets/target.js";
import { createNotPinnedError } from "../errors.js";
import { readEffectiveLockfile } from "../inspect/effective-lockfile.js";
import { readBaseline } from "../parts/baseline.js";
import { findUnpinnedMembers, type PartRequest, planPart } from "../parts/change.js";
import { prepareParts } from "../parts/release.js";
import { verifyPlugins } from "../plugins/verify.js";
import { type PublishOutcome, type PublishRequest, publishBundles } from "../publish/publish.js";
import { measureBundle, type Upload } from "../publish/upload.js";
import { describeVersion } from "../resolve-version.js";
import { requireEntry } from "../select.js";
import { loadVersionFiles } from "../version-files.js";
import { isMove, type PinChange, planPin } from "./change.js";
import { type MoveOptions, movePins, requireRecordedVersion } from "./move.js";
import { createRollbackFinder } from "./other-rollbacks.js";
import { selectPinnedNames } from "./pinned.js";
import { runRelease } from "./release.js";
import { splitSelectors } from "./select.js";

export type PromoteRequest = MoveOptions & PromotionSource & Pick<PublishRequest, "onResult">;

/** A bundle up to this size stays in memory between its check and its upload. A larger one is fetched twice. */
const MAX_CACHED_BUNDLE_BYTES = 1_000_000;

/** Copies pins from `options.from` to `options.env`, for the skills in `selectors`, or else all that `from` pins. */
export async function promotePins(
  session: Session,
  selectors: readonly string[],
  options: PromoteRequest,
): Promise<PublishOutcome> {
  const { from, env } = options;
  const source = getSourceSession(session, options);
  const findDirectory = createSkillDirectoryFinder(session.project);
  if (source === session) {
    return runRelease(session, options, async (release) => {
      const { lockfile } = release;
      const promotion = await readPromotion(session, { current: lockfile, destination: lockfile }, selectors, options);
      const parts = await prepareParts(release, env, promotion.parts);
      const promotedSkills = promotion.skills.map(({ skill, entry, version }) => ({
        name: skill,
        digest: version.digest,
        load: () =>
          loadVersionFiles(session, describeVersion(skill, entry, version.id), { directory: findDirectory(skill) }),
      }));
      await verifyPlugins(release, env, parts, promotedSkills);
      const requests = promotion.skills.map((promoted) => ({
        ...promoted,
        env,
        rolledBackIn: parts.findRollback(promoted.skill, promoted.version),
      }));
      return {
        results: [],
        pins: await movePins(release, requests, parts, { ...options, action: "promote", source: from }),
      };
    });
  }
  const destination = session.readLockfile();
  const { skills, parts } = await readPromotion(
    source,
    { current: source.readLockfile(), destination },
    selectors,
    options,
  );
  const uploads = await pLimit(3).map(skills, (promoted) =>
    createPromotionUpload(source, promoted, destination.skills.get(promoted.skill), findDirectory(promoted.skill)),
  );
  return publishBundles(session, uploads, {
    ...options,
    pin: env,
    action: "promote",
    source: from,
    prepareParts: (release) => prepareParts(release, env, parts),
  });
}

/** Previews a promotion from the lockfiles alone. Sends no request and does not run the gate. */
export async function previewPromotion(
  session: Session,
  selectors: readonly string[],
  options: PromoteRequest,
): Promise<PinChange[]> {
  const { env } = options;
  const source = getSourceSession(session, options);
  const before = await readEffectiveLockfile(session);
  const promotion = await readPromotion(
    source,
    { current: source.readLockfile(), destination: before },
    selectors,
    options,
  );
  const findRollback = await createRollbackFinder(session);
  const after = cloneLockfile(before);
  const pins = promotion.skills.map(({ skill, version }) => {
    const entry = before.skills.get(skill) ?? createEntry();
    const destinationVersion = source === session ? version : findMatchingVersion(version, entry);
    const change = planPin({
      skill,
      entry,
      env,
      version: destinationVersion ?? version,
      rolledBackIn: findRollback(skill, version),
    });
    if (isMove(change)) after.skills.set(skill, movePin(entry, env, (destinationVersion ?? version).id));
    return destinationVersion ? change : { ...change, to: { number: getHighestVersionNumber(entry) + 1, id: null } };
  });
  return [...pins, ...promotion.parts.map((request) => planPart(request, { env, before, after, findRollback }).change)];
}

/** The session of the target that has the pins of `from`. Throws if `from` equals `env`. */
function getSourceSession(session: Session, { from, env }: PromotionSource): Session {
  if (from !== env) return session.getEnvironmentSession(from);
  throw new SkillkitError("usage", `the source and destination environments are both ${from}`, {
    help: "pass different environments to --from and --to",
  });
}

/** Prepares an upload of the exact bytes of `promoted.version` to the target that `destinationEntry` belongs to. */
async function createPromotionUpload(
  source: Session,
  promoted: PromotedSkill,
  destinationEntry: SkillEntry | undefined,
  directory: SkillDirectory | undefined,
): Promise<Upload> {
  const { skill: name, entry, version } = promoted;
  const fetchFiles = async () => {
    const files = await loadVersionFiles(source, describeVersion(name, entry, version.id), { directory, exact: true });
    if (files.isExact || version.checksum === undefined) return files;
    const message = `the exact bytes of ${name} ${formatVersionLabel(version)} are not in this checkout`;
    throw new SkillkitError("download-refused", message, {
      help: `fetch the commit that it was published from, or set ${formatTargetKeyVariable(source.target.name)} to download it`,
    });
  };
  const matchingVersion = findMatchingVersion(version, destinationEntry);
  const bundle = matchingVersion ? undefined : await fetchFiles();
  const bundleStats = bundle
    ? measureBundle(bundle)
    : {
        digest: version.digest ?? "",
        checksum: version.checksum,
        claudeCodeKeys: version.claudeCodeKeys,
        fileCount: 0,
        bytes: 0,
      };
  const cachedBundle = bundleStats.bytes <= MAX_CACHED_BUNDLE_BYTES ? bundle : undefined;
  const { message, metadataVersion, commit, dirty, path, tests } = version;
  const store = getVersionStore(version.id);
  const matchesTestedBytes = version.checksum === undefined || version.checksum === bundleStats.checksum;
  return {
    name,
    store,
    ...bundleStats,
    reupload: !matchingVersion && findNewestWithDigest(destinationEntry, version.digest, store) !== undefined,
    message: promoted.message,
    testCommand: suggestCommand("test", name, "--version", formatVersionLabel(version), "--target", source.target.name),
    load: async () => cachedBundle ?? fetchFiles(),
    describe: async () => ({
      message,
      metadataVersion,
      commit,
      dirty,
      path,
      tests: matchesTestedBytes ? tests : undefined,
    }),
  };
}

interface PromotionSource {
  from: string;
  /** The destination environment. */
  env: string;
  /** A git commit. If set, the state of `from` at that commit is promoted instead of its current state. */
  at?: string;
}

/** A skill version that `from` pins. */
interface PromotedSkill {
  skill: string;
  entry: SkillEntry;
  version: Version;
  /** The message of the version's release to `from`. */
  message: string | undefined;
}

interface Lockfiles {
  /** The source target's current lockfile. */
  current: Lockfile;
  /** The source target's lockfile at the commit `at`. */
  promoted: Lockfile;
  destination: Lockfile;
}

/**
 * Reads the skills and parts that `from` pins, currently or at the commit `at`. With `selectors`, a part is included
 * only if `selectors` names the part or one of its skills, or if the part was never released to `env`.
 */
async function readPromotion(
  source: Session,
  { current, destination }: Omit<Lockfiles, "promoted">,
  selectors: readonly string[],
  options: PromotionSource,
): Promise<{ skills: PromotedSkill[]; parts: PartRequest[] }> {
  const { project, target } = source;
  const { from, env, at } = options;
  const commit = at === undefined ? undefined : await resolveCommit(project.root, at);
  const promoted = commit === undefined ? current : await readLockfileAtCommit(target.lockfile, commit, project.cwd);
  const lockfiles = { current, promoted, destination };
  const partEntries = new Map([...promoted.parts, ...(await readBaseline(source, promoted, commit))]);
  const { parts: namedParts, skillSelectors } = splitSelectors(selectors, [...partEntries.keys()]);
  const namesOnlyParts = namedParts.length > 0 && skillSelectors.length === 0;

  const skillNames = namesOnlyParts ? [] : selectPinnedNames(source, promoted, skillSelectors, from);
  const skills = skillNames.map((skill) => {
    const entry = requireEntry(source, current, skill);
    const id = promoted.skills.get(skill)?.pins[from]?.version;
    if (id === undefined) throw createNotPinnedError(skill, from);
    const version = requireRecordedVersion(skill, entry, id);
    assertNotSuperseded(skill, version, lockfiles, options);
    const release = listMoves(entry, from).findLast((move) => didMovePin(move) && move.to === id);
    return { skill, entry, version, message: release?.message ?? version.message };
  });

  const parts = [...partEntries].flatMap(([part, entry]): PartRequest[] => {
    const version = getPinnedVersion(entry, from);
    const value = getPartValue(version);
    const isNew = isUnreleased(destination.parts.get(part), env);
    const hasNamedSkill = getMembers(value).some((skill) => skillNames.includes(skill));
    const isSelected = selectors.length === 0 || namedParts.includes(part) || hasNamedSkill || isNew;
    if (!isSelected || !isPartName(part)) return [];
    if (version && current.parts.has(part)) assertNotSuperseded(part, version, lockfiles, options);
    // A part with no pin in `from` is removed from `env` only if it was removed from the config. If `from` rolled it
    // back or unpinned it, it stays in `env`, as a skill does.
    const wasRemovedFromConfig = ["publish", "promote"].includes(
      listMoves(entry, from).findLast(didMovePin)?.action ?? "",
    );
    if (!version && (!wasRemovedFromConfig || current.parts.get(part)?.pins[from])) return [];
    const findMissing = (lockfile: Lockfile) =>
      findUnpinnedMembers(lockfile, env, value).filter((skill) => promoted.skills.get(skill)?.pins[from]);
    const isSet = parsePartName(part)?.kind === "set";
    return [{ part, resolve: (lockfile) => ({ value, missing: isSet ? findMissing(lockfile) : [] }) }];
  });
  return { skills, parts };
}

/**
 * Throws if `from` has rolled back or unpinned `version` since the commit `at`, or if `env` already pins content that
 * was released to `from` after that commit.
 */
function assertNotSuperseded(
  name: string,
  version: Version,
  { current, promoted, destination }: Lockfiles,
  { from, env, at }: PromotionSource,
): void {
  const entry = findEntry(current, name);
  const currentId = entry?.pins[from]?.version;
  if (at === undefined || currentId === version.id) return;
  if (currentId === undefined || wasRolledBack(entry, from, version)) {
    const message = `${name} ${formatVersionLabel(version)} has been rolled back or unpinned in ${from} since ${at}`;
    throw new SkillkitError("mismatch", message, {
      help: hint`${suggestCommand("log", name)} shows the reason; promote from a later commit`,
    });
  }
  const earlierReleases = new Set(listMoves(findEntry(promoted, name), from).map(({ release }) => release));
  const laterIds = listMoves(entry, from).flatMap(({ release, to }) =>
    earlierReleases.has(release) ? [] : (to ?? []),
  );
  const { digest = null } = getPinnedVersion(findEntry(destination, name), env) ?? {};
  const isPinnedContent = (id: string) => digest !== null && findVersion(entry, id)?.digest === digest;
  if (digest === version.digest || ![currentId, ...laterIds].some(isPinnedContent)) return;
  throw new SkillkitError("mismatch", `${env} already has a later release of ${name} than ${from} had at ${at}`, {
    help: hint`promote from a later commit; to go back, use ${suggestCommand("rollback", name, "--env", env)}`,
  });
}
