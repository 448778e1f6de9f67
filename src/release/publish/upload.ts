import type { Hint } from "../../base/hint.js";
import { suggestCommand } from "../../base/hint.js";
import { sum } from "../../base/sum.js";
import { redactSecrets } from "../../lint/mask.js";
import { findNewestWithDigest } from "../../lockfile/entry.js";
import type { SkillEntry, Version } from "../../lockfile/schema.js";
import type { Store } from "../../lockfile/store.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { readSkillDirectory } from "../../project/skill-directory.js";
import type { Bundle } from "../../skill/bundle/bundle.js";
import { computeChecksum } from "../../skill/bundle/digest.js";
import { type KeyLines, listClaudeCodeKeys } from "../../skill/claude-code-keys.js";
import { readSkill } from "../../skill/read.js";
import type { DirectorySkill } from "../../skill/skill.js";
import type { SkillHashes } from "../gate/outcome.js";
import { selectStore } from "../stores.js";
import type { Provenance } from "./provenance.js";
import { createProvenanceReader } from "./provenance.js";

/**
 * A bundle that is ready to publish. Its files are loaded on demand, because all skills may not fit in memory at once.
 */
export interface Upload {
  name: string;
  store: Store;
  digest: string;
  /** Undefined when promoting a version that has no recorded checksum and that the destination target already has. */
  checksum: string | undefined;
  /** The frontmatter lines that are omitted from the API upload. */
  claudeCodeKeys?: KeyLines[];
  fileCount: number;
  bytes: number;
  /** Upload even if a version with `digest` exists, to ship a change of file modes or line endings. */
  reupload?: boolean;
  /** The log message for the pin move, if the release has none. */
  message?: string;
  /** The command that tests these bytes. */
  testCommand: Hint;
  load(): Promise<Bundle>;
  /** The fields to record in the version, in addition to its hashes. */
  describe(): Promise<Provenance & Pick<Version, "message" | "tests">>;
}

export function measureBundle({
  digest,
  files,
}: Bundle): Pick<Upload, "digest" | "checksum" | "claudeCodeKeys" | "fileCount" | "bytes"> {
  const bytes = sum(files.map(({ content }) => content.length));
  const keys = listClaudeCodeKeys(files);
  return {
    digest,
    checksum: computeChecksum(files),
    claudeCodeKeys: keys.length > 0 ? keys : undefined,
    fileCount: files.length,
    bytes,
  };
}

/** Returns a function that creates the `Upload` for a skill directory. The skill must have passed lint. */
export function createUploadFactory(
  project: Project,
  { message, reupload }: { message?: string; reupload?: boolean },
): (skill: DirectorySkill) => Upload {
  const readProvenance = createProvenanceReader(project);
  // This function does not take `skill`, so that its closures do not retain the file contents.
  const createUpload = (
    directory: SkillDirectory,
    bundleStats: ReturnType<typeof measureBundle>,
    sources: string[],
  ): Upload => ({
    name: directory.name,
    store: selectStore(project, directory),
    ...bundleStats,
    reupload,
    testCommand: suggestCommand("test", directory.name),
    load: async () => readSkill(project, readSkillDirectory(directory.file, project)).bundle(),
    describe: async () => ({
      message: message && redactSecrets(message, project.processEnv),
      ...(await readProvenance(directory, sources)),
    }),
  });
  return (skill) =>
    createUpload(
      skill.directory,
      measureBundle(skill.bundle()),
      skill.selection.files.flatMap(({ source }) => source ?? []),
    );
}

export function getUploadHashes({ name, store, digest, checksum }: Upload, entry: SkillEntry | undefined): SkillHashes {
  return { skill: name, digest, checksum, isReupload: findNewestWithDigest(entry, digest, store) !== undefined };
}
