import type { Redactor } from "../../base/credentials.js";
import { createRedactor } from "../../base/credentials.js";
import { toDisplayPath } from "../../base/paths.js";
import { toSkillkitError } from "../../base/system-error.js";
import type { VersionRef } from "../../lockfile/entry.js";
import {
  findNewestWithDigest,
  getHighestVersionNumber,
  getPinnedVersion,
  getVersionRef,
  isPinned,
} from "../../lockfile/entry.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import { getVersionStore, type Store } from "../../lockfile/store.js";
import { discoverProjectSkills } from "../../project/discover.js";
import { SKILL_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import type { Bundle, BundleFile } from "../../skill/bundle/bundle.js";
import { compareFiles } from "../../skill/bundle/compare.js";
import { findSkillsChangedSince } from "../../skill/changed-since.js";
import type { LoadingCost } from "../../skill/loading-cost.js";
import { decodeFileText, estimateLoadingCost } from "../../skill/loading-cost.js";
import { readSkill } from "../../skill/read.js";
import type { Skill } from "../../skill/skill.js";
import { parseFrontmatter } from "../../syntax/frontmatter.js";
import { detectLanguage } from "../../syntax/language.js";
import type { Session } from "../../targets/session.js";
import { isHeld } from "../pins/change.js";
import { selectStore } from "../stores.js";
import type { FileDiff } from "./diff.js";
import { diffFile } from "./diff.js";
import { readEffectiveLockfile } from "./effective-lockfile.js";
import { splitMaskedLines } from "./patch.js";
/** A summary, for code review, of one skill that has changed since a commit. */
export interface SkillReview {
  skill: string;
  path: string;
  change: "added" | "removed" | "modified";
  /** Why the directory cannot be bundled. If set, no files are compared. */
  problem: string | null;
  /** Null if the description is unchanged. */
  description: { before: string | null; after: string | null } | null;
  files: FileDiff[];
  newScripts: string[];
  /** The changed files outside the skill directory that it links to. */
  sharedFiles: string[];
  /** Estimated token counts. */
  tokens: { before: LoadingCost; after: LoadingCost };
  release: ReleasePlan;
}

/** The effect that `publish --pin` would have on a skill, according to the lockfile. */
interface ReleasePlan {
  outcome: "moved" | "unchanged" | "held" | "invalid" | "stays-pinned";
  /** The currently pinned version. */
  from: VersionRef | null;
  /** `id` is null if the version has not been uploaded yet. */
  to: VersionRef | null;
}

/** The skills whose bundles differ from those in `commit`. Sends no request. */
export async function reviewChangesSince(session: Session, commit: string, env: string): Promise<SkillReview[]> {
  const { project } = session;
  const { skills } = await readEffectiveLockfile(session);
  const redact = createRedactor(project.processEnv);
  const changedSkills = await findSkillsChangedSince(project, commit);
  // Changing `ship` also causes a release, although it modifies none of the skill's files.
  const storeChanges = discoverProjectSkills(project).skills.filter((directory) => {
    const pinned = getPinnedVersion(skills.get(directory.name), env);
    return pinned !== undefined && getVersionStore(pinned.id) !== selectStore(project, directory);
  });
  for (const directory of storeChanges.filter(({ name }) => !changedSkills.some((skill) => skill.name === name))) {
    const skill = readSkill(project, directory);
    changedSkills.push({
      name: directory.name,
      dir: directory.dir,
      before: skill,
      after: skill,
      changedLinkTargets: [],
    });
  }
  return changedSkills.flatMap(({ name, dir, before, after, changedLinkTargets }): SkillReview[] => {
    const { files: oldFiles = [] } = tryBundle(project, before);
    const { files = [], digest, bundleError = null } = tryBundle(project, after);
    const changes = bundleError === null ? compareFiles(oldFiles, files) : [];
    if (changes.length === 0 && bundleError === null && !storeChanges.some((directory) => directory.name === name))
      return [];
    const description = { before: readDescription(oldFiles, redact), after: readDescription(files, redact) };
    return [
      {
        skill: name,
        path: toDisplayPath(dir, project.cwd),
        change: !before ? "added" : after ? "modified" : "removed",
        problem: bundleError,
        description: description.before === description.after || bundleError !== null ? null : description,
        files: changes.map((change) => diffFile(change, redact)),
        newScripts: changes
          .filter((change) => isScript(change.after) && !isScript(change.before))
          .map(({ path }) => path),
        sharedFiles: changedLinkTargets.map((path) => toDisplayPath(path, project.cwd)),
        tokens: {
          before: estimateLoadingCost(oldFiles),
          after: estimateLoadingCost(bundleError === null ? files : oldFiles),
        },
        release: planRelease(skills.get(name), env, { digest, store: after && selectStore(project, after.directory) }),
      },
    ];
  });
}

function tryBundle({ cwd }: Project, skill: Skill | undefined): Partial<Bundle> & { bundleError?: string } {
  try {
    return skill?.bundle() ?? {};
  } catch (error) {
    return { bundleError: toSkillkitError(error, cwd).message };
  }
}

function readDescription(files: readonly BundleFile[], redact: Redactor): string | null {
  const file = files.find(({ path }) => path === SKILL_FILE);
  const frontmatter = parseFrontmatter((file && decodeFileText(file)) ?? "");
  const description = frontmatter.kind === "parsed" ? frontmatter.data.description : undefined;
  return typeof description === "string" ? splitMaskedLines(description.trim(), redact).join("\n") : null;
}

function isScript(file: BundleFile | undefined): boolean {
  return file !== undefined && (file.executable || detectLanguage(file.path) !== undefined);
}

/** `store` is undefined if the skill directory has been removed. */
function planRelease(
  entry: SkillEntry | undefined,
  env: string,
  { digest, store }: { digest?: string; store?: Store },
): ReleasePlan {
  const pinned = getPinnedVersion(entry, env);
  const from = pinned ? getVersionRef(entry, pinned.id) : null;
  if (store === undefined) return { outcome: from ? "stays-pinned" : "unchanged", from, to: from };
  if (digest === undefined) return { outcome: "invalid", from, to: null };
  if (isPinned(entry, env, { digest, store })) return { outcome: "unchanged", from, to: from };
  const version = findNewestWithDigest(entry, digest, store);
  const to = version ? getVersionRef(entry, version.id) : { number: getHighestVersionNumber(entry) + 1, id: null };
  return { outcome: isHeld(entry, env, { digest }) ? "held" : "moved", from, to };
}
