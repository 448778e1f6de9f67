import { createRedactor } from "../../base/credentials.js";
import { createEntry, findVersion, formatVersionLabel } from "../../lockfile/entry.js";
import { addPartVersion, getPartValue, type PartValue, parsePartName } from "../../lockfile/parts.js";
import type { Version } from "../../lockfile/schema.js";
import type { Project } from "../../project/project.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { compareFiles } from "../../skill/bundle/compare.js";
import type { Session } from "../../targets/session.js";
import { createPartReader, listConfiguredParts } from "../parts/configured.js";
import { splitSelectors } from "../pins/select.js";
import { loadPluginFiles } from "../plugins/load.js";
import { resolvePartVersionId } from "../resolve-version.js";
import { diffFile, type SkillDiff, WORKING_TREE } from "./diff.js";
import { readEffectiveLockfile } from "./effective-lockfile.js";

/** The path under which a part's recorded fields appear among its files. */
const FIELDS_PATH = "(fields)";

/**
 * Like `diffSkill`, for a set, plugin or marketplace. The `WORKING_TREE` side is read from the config and the working
 * tree.
 */
export async function diffPart(
  session: Session,
  part: string,
  { env, from = env, to = WORKING_TREE }: { env: string; from?: string; to?: string },
): Promise<SkillDiff> {
  const { project } = session;
  const lockfile = await readEffectiveLockfile(session);
  splitSelectors([part], [...lockfile.parts.keys(), ...listConfiguredParts(project)]);

  const readSide = async (ref: string): Promise<{ label: string; version?: Version }> => {
    if (ref === WORKING_TREE) {
      const request = await createPartReader(project, lockfile, env, { allowUncommitted: true })(part);
      const { value } = request.resolve(lockfile);
      return { label: ref, version: value && addPartVersion(undefined, value, "").version };
    }
    const entry = (await readEffectiveLockfile(session.getEnvironmentSession(ref))).parts.get(part) ?? createEntry();
    if (ref === env && !entry.pins[env]) return { label: `${ref} (none)` };
    const version = findVersion(entry, resolvePartVersionId(part, entry, ref));
    const label = formatVersionLabel(version ?? {});
    return { label: label === ref ? ref : `${ref} (${label})`, version };
  };
  const [before, after] = [await readSide(from), await readSide(to)];
  const digests = { from: before.version?.digest ?? null, to: after.version?.digest ?? null };
  const changes =
    digests.from === digests.to
      ? []
      : compareFiles(await listFiles(project, part, before.version), await listFiles(project, part, after.version));
  const redact = createRedactor(project.processEnv);
  const files = changes.map((change) => diffFile(change, redact));
  return { skill: part, from: before.label, to: after.label, digests, files };
}

async function listFiles(project: Project, part: string, version: Version | undefined): Promise<BundleFile[]> {
  const value = getPartValue(version);
  if (!value) return [];
  const { files: _, ...fields } = value;
  const content = Buffer.from(`${JSON.stringify(fields, null, 2)}\n`);
  const { kind, name = "" } = parsePartName(part) ?? {};
  const pluginFiles = kind === "plugin" ? await loadPluginFiles(project, name, value as PartValue<"plugin">) : [];
  return [{ path: FIELDS_PATH, content, executable: false }, ...pluginFiles];
}
