import { ignoreSkillkitError, SkillkitError } from "../../base/error.js";
import { getPinnedVersion } from "../../lockfile/entry.js";
import type { SkillEntry, Version } from "../../lockfile/schema.js";
import { getVersionHashes } from "../../release/gate/outcome.js";
import type { PinCandidate, VerificationRequest } from "../../release/gate/verification.js";
import { describeVersion } from "../../release/resolve-version.js";
import { computeChecksum } from "../../skill/bundle/digest.js";
import type { Case } from "../cases/case.js";
import { planDefaultRun, type RunRequest } from "../planning/plan.js";
import { type ContentResolver, parseSkillEntry, type SkillContent } from "../planning/skill-content.js";
import { getContentKey } from "./configuration.js";

/** The skills that an environment would pin after a release: the candidates, plus the unchanged pins. */
export class PlannedEnvironment {
  readonly name: string;
  private readonly contents: ContentResolver;
  private readonly lockfile: VerificationRequest["lockfile"];
  private readonly candidates: ReadonlyMap<string, PinCandidate>;
  private readonly contentsBySkill = new Map<string, SkillContent | undefined>();

  constructor(contents: ContentResolver, { env, lockfile, candidates }: Omit<VerificationRequest, "shouldVerify">) {
    this.name = env;
    this.contents = contents;
    this.lockfile = lockfile;
    this.candidates = new Map(candidates.map((candidate) => [candidate.skill, candidate]));
  }

  /** Returns undefined if the environment would not pin `skill`. */
  getContent(skill: string): SkillContent | undefined {
    if (!this.contentsBySkill.has(skill)) this.contentsBySkill.set(skill, this.createContent(skill));
    return this.contentsBySkill.get(skill);
  }

  isMoving(skill: string): boolean {
    return this.candidates.has(skill);
  }

  /** Returns the companions that `testCase` mounts at this environment's pins, excluding those with an explicit version. */
  listPinnedCompanions({ settings }: Case): string[] {
    return (settings.skills ?? [])
      .filter((entry) => this.followsPin(entry))
      .map((entry) => parseSkillEntry(entry).name);
  }

  /** Plans one run of `testCase`. Companions that the environment would not pin are omitted. */
  async planRun(testCase: Case, content: SkillContent): Promise<RunRequest> {
    const companions = await Promise.all(
      (testCase.settings.skills ?? []).map((entry) =>
        this.followsPin(entry)
          ? this.getContent(parseSkillEntry(entry).name)
          : this.contents.resolveCompanion(entry, undefined),
      ),
    );
    return planDefaultRun(
      testCase,
      content,
      companions.filter((companion) => companion !== undefined),
    );
  }

  /** Returns the content of `skill` that this environment would pin, and the content of the skill's directory. `test` mounts the directory. */
  async listCurrentContents(skill: string): Promise<SkillContent[]> {
    const directoryContent = await this.contents.resolve(skill).catch(ignoreSkillkitError);
    return [this.getContent(skill), directoryContent].filter((content) => content !== undefined);
  }

  /** Whether every skill in `mounted`, which maps names to content keys, still has that content in its planned pin or its directory. */
  async isCurrent(mounted: Record<string, string> = {}): Promise<boolean> {
    for (const [skill, key] of Object.entries(mounted)) {
      if (key.startsWith("anthropic:")) continue;
      if (!(await this.listCurrentContents(skill)).map(getContentKey).includes(key)) return false;
    }
    return true;
  }

  private followsPin(entry: string): boolean {
    const { ref = this.name } = parseSkillEntry(entry);
    return ref === this.name && !this.contents.isBuiltIn(entry);
  }

  private createContent(skill: string): SkillContent | undefined {
    const candidate = this.candidates.get(skill);
    if (candidate && "load" in candidate) return createUploadContent(candidate);
    const entry = candidate?.entry ?? this.lockfile.skills.get(skill);
    const version = candidate?.version ?? getPinnedVersion(entry, this.name);
    return entry && version && this.createVersionContent(skill, entry, version);
  }

  private createVersionContent(skill: string, entry: SkillEntry, version: Version): SkillContent {
    const content = this.contents.fromVersion(describeVersion(skill, entry, version.id));
    content.isReupload = getVersionHashes(skill, entry.versions, version).isReupload;
    return content;
  }
}

/** Creates the content of a candidate that has not been uploaded yet. Its files are reloaded for each run, because `publish` cannot keep every skill in memory. */
function createUploadContent({ skill, hashes, load }: Extract<PinCandidate, { load: unknown }>): SkillContent {
  const { digest, checksum, isReupload } = hashes;
  const loadFiles = async () => {
    const bundle = await load();
    if (computeChecksum(bundle.files) === checksum) return bundle.files;
    throw new SkillkitError("skill-changed", `${skill} changed while it was being verified`, { help: "publish again" });
  };
  const rejectUpload = () => Promise.reject(new Error(`verification must not upload ${skill}`));
  return {
    name: skill,
    label: "folder",
    digest,
    checksum,
    isReupload,
    loadFiles,
    loadLocalFiles: loadFiles,
    getReference: rejectUpload,
  };
}
