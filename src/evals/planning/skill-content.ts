import { ignoreSkillkitError, SkillkitError } from "../../base/error.js";
import { memoize } from "../../base/memoize.js";
import { suggestAlternatives } from "../../base/suggest.js";
import { formatVersionLabel, getPinnedVersion, listStoreVersions } from "../../lockfile/entry.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { BUILT_IN_SKILLS } from "../../platform/built-in-skills.js";
import { discoverProjectSkills } from "../../project/discover.js";
import { createSkillDirectoryFinder } from "../../project/duplicate-names.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import type { Drafts } from "../../release/drafts.js";
import type { ResolvedVersion } from "../../release/resolve-version.js";
import { resolveVersion } from "../../release/resolve-version.js";
import { findLocalVersionFiles, loadVersionFiles } from "../../release/version-files.js";
import type { Bundle, BundleFile } from "../../skill/bundle/bundle.js";
import { computeChecksum } from "../../skill/bundle/digest.js";
import { readSkill } from "../../skill/read.js";
import type { Session } from "../../targets/session.js";

/** Identifies a version of a skill on the target. */
export interface SkillReference {
  type: "custom" | "anthropic";
  skillId: string;
  version: string;
}

/** One version of a skill, as a run mounts it. Its methods upload or download only when they are called. */
export interface SkillContent {
  name: string;
  /** `folder` for the working copy, a version label, or the value of `--against`. */
  label: string;
  digest: string | null;
  /** The checksum of its exact bytes and modes, if known. */
  checksum?: string;
  /** The files came from a copy with the same digest, whose line endings or modes may differ. */
  isInexact?: boolean;
  /** Set if this is a recorded version. */
  versionId?: string;
  /** Set if this is the working copy in `directory`. */
  directory?: SkillDirectory;
  /** An earlier version has the same digest. */
  isReupload?: boolean;
  /** Looks for a published version that has no recorded checksum, but whose download equals this bundle. Returns its id. */
  findIdenticalVersion?(): Promise<string | undefined>;
  /** Returns the files, and downloads them if the project does not have them. */
  loadFiles(): Promise<readonly BundleFile[]>;
  /** Returns the files if the project has them. Needs no API key. */
  loadLocalFiles(): Promise<readonly BundleFile[] | undefined>;
  /** Returns the id and version that mount it on the target, and uploads a draft if it is unpublished. */
  getReference(): Promise<SkillReference>;
}

/** Resolves a skill's name and version reference to a `SkillContent`, and caches the result. */
export class ContentResolver {
  private readonly session: Session;
  private readonly drafts: Drafts;
  private readonly cache = new Map<string, Promise<SkillContent>>();
  private readonly findDirectory: (name: string) => SkillDirectory | undefined;
  private readonly listDirectories: () => SkillDirectory[];
  private readonly readLockfile: () => Lockfile;

  constructor(session: Session, drafts: Drafts, selected: readonly SkillDirectory[]) {
    this.session = session;
    this.drafts = drafts;
    this.listDirectories = memoize(() => discoverProjectSkills(session.project).skills);
    this.findDirectory = createSkillDirectoryFinder(session.project, selected);
    this.readLockfile = memoize(() => session.readLockfile());
  }

  /** Resolves the version that `ref` names, or the working copy if `ref` is undefined. */
  resolve(name: string, ref?: string): Promise<SkillContent> {
    const key = `${name}@${ref ?? ""}`;
    const content =
      this.cache.get(key) ?? (ref === undefined ? this.fromDirectory(name) : this.fromVersionRef(name, ref));
    this.cache.set(key, content);
    return content;
  }

  /** Resolves an entry of the `skills` setting. An entry with no version takes the pin of `env`. */
  async resolveCompanion(entry: string, env: string | undefined): Promise<SkillContent> {
    const { name, ref } = parseSkillEntry(entry);
    return this.isBuiltIn(entry) ? createBuiltInContent(name, ref ?? "latest") : this.resolve(name, ref ?? env);
  }

  /** Whether an entry of the `skills` setting names one of Anthropic's skills. */
  isBuiltIn(entry: string): boolean {
    const { name, hasPrefix } = parseSkillEntry(entry);
    return hasPrefix || (BUILT_IN_SKILLS.includes(name) && !this.findDirectory(name));
  }

  isPinned(name: string, env: string): boolean {
    return getPinnedVersion(this.session.getEnvironmentSession(env).readLockfile().skills.get(name), env) !== undefined;
  }

  private async fromDirectory(name: string): Promise<SkillContent> {
    const directory = this.findDirectory(name);
    if (!directory) {
      const choices = [...this.listDirectories().map((skill) => skill.name), ...BUILT_IN_SKILLS];
      throw new SkillkitError(
        "skill-not-found",
        `the "skills" setting names "${name}", which the project does not have`,
        {
          help: suggestAlternatives(name, choices),
        },
      );
    }
    return {
      ...this.fromBundle(readSkill(this.session.project, directory).bundle(), "folder"),
      directory,
    };
  }

  /** Wraps a bundle that may be unpublished. A prompt mounts it as the draft named after `variant`. */
  fromBundle(bundle: Bundle, label: string, variant?: string): SkillContent {
    const checksum = computeChecksum(bundle.files);
    const findIdenticalVersion = memoize(() => this.findIdenticalVersion(bundle, checksum));
    const getReference = memoize(async () => {
      const published = await this.findPublished(bundle.name, checksum, findIdenticalVersion);
      const { skillId, versionId } = published ?? (await this.drafts.put(bundle, variant));
      return createCustomReference(skillId, versionId);
    });
    const loadFiles = async () => bundle.files;
    return {
      name: bundle.name,
      label,
      digest: bundle.digest,
      checksum,
      loadFiles,
      loadLocalFiles: loadFiles,
      findIdenticalVersion,
      getReference,
    };
  }

  private async fromVersionRef(name: string, ref: string): Promise<SkillContent> {
    const source = this.session.getEnvironmentSession(ref);
    return this.fromVersion(await resolveVersion(source, source.readLockfile(), name, ref), source, ref);
  }

  /**
   * Wraps a recorded `version`. `source` is the session whose lockfile records it. If `source` belongs to another target,
   * `ref` must be the name of the environment that pins `version` there.
   */
  fromVersion(version: ResolvedVersion, source = this.session, ref = version.id): SkillContent {
    const { name, skillId, id, number, digest, checksum } = version;
    const loadFiles = memoize(async () => {
      const loaded = await loadVersionFiles(source, version, { directory: this.findDirectory(name), exact: true });
      content.isInexact = !loaded.isExact;
      if (loaded.isExact) content.checksum ??= computeChecksum(loaded.files);
      return loaded.files;
    });
    const loadLocalFiles = memoize(
      async () => (await findLocalVersionFiles(this.session.project, version, this.findDirectory(name)))?.files,
    );
    const isSameTarget = source === this.session;
    const getReference = memoize(async () => {
      if (skillId !== undefined)
        return isSameTarget ? createCustomReference(skillId, id) : this.findCopyReference(version, ref);
      // A version that is stored in git is mounted as a draft.
      const bundle = await loadVersionFiles(source, version, { directory: this.findDirectory(name), exact: true });
      content.isInexact = !bundle.isExact;
      const draft = await this.drafts.put(bundle, id);
      return createCustomReference(draft.skillId, draft.versionId);
    });
    // The label of another target's version includes the environment, because each target numbers its own versions.
    const label = isSameTarget ? formatVersionLabel({ number, id }) : `${ref} ${formatVersionLabel({ number, id })}`;
    const content: SkillContent = {
      name,
      label,
      digest,
      checksum,
      versionId: id,
      loadFiles,
      loadLocalFiles,
      getReference,
    };
    return content;
  }

  /** Returns this target's version with the same bytes as the one that `env` pins on another target. */
  private findCopyReference({ name, digest, checksum }: ResolvedVersion, env: string): SkillReference {
    const entry = this.readLockfile().skills.get(name);
    const copy = listStoreVersions(entry, "api").findLast(
      (candidate) => digest !== null && candidate.digest === digest && candidate.checksum === checksum,
    );
    if (entry?.id && copy) return createCustomReference(entry.id, copy.id);
    throw new SkillkitError(
      "version-unknown",
      `${this.session.target.name} has no version of ${name} with the content that ${env} pins`,
      {
        help: `a prompt can mount only versions of its own target; test on the target of ${env}`,
      },
    );
  }

  /** Returns the recorded version with `checksum`, if the target still has it. */
  private async findPublished(name: string, checksum: string, findIdenticalVersion: () => Promise<string | undefined>) {
    const entry = this.readLockfile().skills.get(name);
    const recorded = listStoreVersions(entry, "api").findLast((version) => version.checksum === checksum);
    const remoteVersion =
      entry?.id && recorded && (await (await this.session.getSkillsApi()).findVersion(entry.id, recorded.id));
    const versionId = remoteVersion ? recorded.id : await findIdenticalVersion();
    return entry?.id && versionId ? { skillId: entry.id, versionId } : undefined;
  }

  /** Returns undefined if the download fails, so the bundle is treated as unpublished. */
  private async findIdenticalVersion({ name, digest }: Bundle, checksum: string): Promise<string | undefined> {
    try {
      const entry = this.readLockfile().skills.get(name);
      const version = listStoreVersions(entry, "api").findLast((candidate) => candidate.digest === digest);
      if (!entry?.id || !version || version.checksum !== undefined) return undefined;
      const files = await (await this.session.getSkillsApi()).download(entry.id, version.id);
      return files && computeChecksum(files) === checksum ? version.id : undefined;
    } catch (error) {
      if (error instanceof SkillkitError) return undefined;
      throw error;
    }
  }
}

/** Splits an entry of the `skills` setting, such as `tea@v3` or `anthropic:xlsx@20251013`. */
export function parseSkillEntry(entry: string): { name: string; ref: string | undefined; hasPrefix: boolean } {
  const [, prefix, name = "", ref] = /^(anthropic:)?([^@]*)(?:@(.+))?/.exec(entry) ?? [];
  return { name, ref, hasPrefix: prefix !== undefined };
}

/** Downloads each version that was recorded without a checksum, which sets its `checksum`. A failed download is ignored. */
export async function loadMissingChecksums(contents: Iterable<SkillContent>): Promise<void> {
  for (const content of new Set(contents)) {
    if (content.versionId === undefined || content.checksum !== undefined) continue;
    await content.loadFiles().catch(ignoreSkillkitError);
  }
}

function createCustomReference(skillId: string, versionId: string): SkillReference {
  return { type: "custom", skillId, version: versionId };
}

function createBuiltInContent(name: string, version: string): SkillContent {
  return {
    name,
    label: `anthropic:${version}`,
    digest: null,
    // Anthropic's skills cannot be downloaded, so script cases run without them.
    loadFiles: async () => [],
    loadLocalFiles: async () => undefined,
    getReference: async () => ({ type: "anthropic", skillId: name, version }),
  };
}
