import { createRedactor, type Redactor } from "../../base/credentials.js";
import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { decodeText } from "../../base/text.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import { indexProjectSkills } from "../../project/discover.js";
import type { Bundle, BundleFile } from "../../skill/bundle/bundle.js";
import { compareFiles, type FileChange, getChangeKind } from "../../skill/bundle/compare.js";
import { isBinary, toLfEndings } from "../../skill/bundle/digest.js";
import { readSkill } from "../../skill/read.js";
import type { Session } from "../../targets/session.js";
import { resolveVersion } from "../resolve-version.js";
import { findSelectedDirectory, selectSingleSkill } from "../select.js";
import { loadVersionFiles } from "../version-files.js";
import { createMaskedPatch } from "./patch.js";

export interface FileDiff {
  path: string;
  change: "added" | "removed" | "modified";
  bytesBefore: number | null;
  bytesAfter: number | null;
  /** A unified diff with secrets masked. Null for a binary file, or if computing the diff timed out. */
  patch: string | null;
}

export interface SkillDiff {
  skill: string;
  from: string;
  to: string;
  /** Version numbers are per target, so compare these digests to detect equal content. */
  digests: { from: string | null; to: string | null };
  files: FileDiff[];
}

interface DiffSide {
  label: string;
  digest: string | null;
  loadFiles(): Promise<BundleFile[]>;
}

/** The `from` or `to` value that selects the files in the working tree, instead of a recorded version. */
export const WORKING_TREE = "folder";

/**
 * `from` and `to` are `WORKING_TREE`, a version or an environment. `from` defaults to `env`, or to `latest` if `env`
 * has no pin.
 */
export async function diffSkill(
  session: Session,
  selector: string,
  { env, from, to = WORKING_TREE }: { env: string; from?: string; to?: string },
): Promise<SkillDiff> {
  const { project } = session;
  const lockfile = session.readLockfile();
  const skill = selectSingleSkill(project, lockfile, selector);
  const { name } = skill;

  const resolveSide = async (ref: string): Promise<DiffSide> => {
    if (ref === WORKING_TREE) {
      const { digest, files } = readDirectoryBundle();
      return { label: WORKING_TREE, digest, loadFiles: async () => files };
    }
    const source = session.getEnvironmentSession(ref);
    const version = await resolveVersion(source, source.readLockfile(), name, ref);
    const loadFiles = async () => (await loadVersionFiles(source, version, { directory: findAnyDirectory() })).files;
    const label = formatVersionLabel(version) === ref ? ref : `${ref} (${formatVersionLabel(version)})`;
    return { label, digest: version.digest, loadFiles };
  };
  // The files are verified by digest, so any directory with this name is acceptable.
  const findAnyDirectory = () => skill.directory ?? indexProjectSkills(project).get(name);
  const readDirectoryBundle = (): Bundle => {
    const directory = findSelectedDirectory(project, skill);
    if (directory) return readSkill(project, directory).bundle();
    throw new SkillkitError("skill-not-found", `${name} has no directory`, {
      help: hint`name two versions to compare, or restore it with ${suggestCommand("pull", name)}`,
    });
  };

  const before = await resolveSide(from ?? (lockfile.skills.get(name)?.pins[env] ? env : "latest"));
  const after = await resolveSide(to);
  const redact = createRedactor(project.processEnv);
  const isSame = before.digest !== null && before.digest === after.digest;
  const changes = isSame ? [] : compareFiles(...(await Promise.all([before.loadFiles(), after.loadFiles()])));
  return {
    skill: name,
    from: before.label,
    to: after.label,
    digests: { from: before.digest, to: after.digest },
    files: changes.map((change) => diffFile(change, redact)),
  };
}

export function diffFile(change: FileChange, redact: Redactor): FileDiff {
  const { path, before, after } = change;
  const [oldText, newText] = [decodeDiffText(before), decodeDiffText(after)];
  const [oldName, newName] = [before ? `a/${path}` : "/dev/null", after ? `b/${path}` : "/dev/null"];

  const hasPatch = oldText !== undefined && newText !== undefined && oldText !== newText;
  return {
    path,
    change: getChangeKind(change),
    bytesBefore: before?.content.length ?? null,
    bytesAfter: after?.content.length ?? null,
    patch: hasPatch
      ? createMaskedPatch({ name: oldName, text: oldText }, { name: newName, text: newText }, redact)
      : null,
  };
}

function decodeDiffText(file: BundleFile | undefined): string | undefined {
  if (!file) return "";
  return isBinary(file.content) ? undefined : decodeText(toLfEndings(file.content));
}
