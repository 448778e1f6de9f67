import { join } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { findRepositoryRoot } from "../../base/git.js";
import type { PluginFiles, PluginSnapshot } from "../../lockfile/plugin-snapshot.js";
import { createGitVersionId } from "../../lockfile/store.js";
import type { Project } from "../../project/project.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { computeChecksum } from "../../skill/bundle/digest.js";
import { isShallowRepository, iterateCandidateCommits } from "../version-commits.js";
import { listSourcePaths, type PluginSource, readCommittedPluginFiles, tryReadPluginFiles } from "./files.js";

/** Returns the non-skill files of `snapshot`: from the working tree if the checksum matches, otherwise from git. */
export async function loadPluginFiles(project: Project, name: string, snapshot: PluginSnapshot): Promise<BundleFile[]> {
  const { files, skillPaths = {} } = snapshot;
  if (!files) return [];
  const source = { name, directory: files.directory, include: files.include, skillPaths: Object.values(skillPaths) };
  for await (const bundle of readCandidates(project, source, files)) {
    if (bundle && computeChecksum(bundle.files) === files.checksum) return bundle.files;
  }
  const isShallowClone = await isShallowRepository(project);
  throw new SkillkitError(
    "version-gone",
    `the released files of the plugin ${name} are not in any commit of this ${isShallowClone ? "shallow " : ""}clone`,
    {
      help: isShallowClone
        ? "run `git fetch --unshallow`, or check out with `fetch-depth: 0` in GitHub Actions"
        : `fetch a branch that contains commit ${files.commit}, or release ${files.directory} again`,
    },
  );
}

async function* readCandidates(project: Project, source: PluginSource, { checksum, commit, createdAt }: PluginFiles) {
  yield tryReadPluginFiles(project, source);
  if (findRepositoryRoot(project.root) === undefined) return;
  // HEAD is also tried, because a shallow clone may not contain `commit`, and a checkout may have converted line
  // endings.
  for (const candidate of [commit, "HEAD"]) yield await readCommittedPluginFiles(project, candidate, source);
  const paths = listSourcePaths(source).map((path) => join(project.root, path));
  for await (const candidate of iterateCandidateCommits(
    project,
    { id: createGitVersionId(checksum), createdAt },
    paths,
  )) {
    yield await readCommittedPluginFiles(project, candidate, source);
  }
}
