import { basename, dirname, join, posix, resolve } from "node:path";
import { ignoreSkillkitError, SkillkitError } from "../../base/error.js";
import { runGit } from "../../base/git.js";
import { compareText, existsNoFollow, isInside, resolveRealPath, toDisplayPath } from "../../base/paths.js";
import { suggestAlternatives } from "../../base/suggest.js";
import type { MarketplaceSnapshot, PluginFiles, PluginSnapshot } from "../../lockfile/plugin-snapshot.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { getDefaultSkillPath } from "../../platform/plugin-layout.js";
import { readConfig } from "../../project/config.js";
import { CONFIG_FILE, IGNORE_FILE } from "../../project/names.js";
import type { PluginConfig } from "../../project/plugin-config.js";
import type { Project } from "../../project/project.js";
import type { SkillLocation } from "../../project/ship.js";
import type { Bundle } from "../../skill/bundle/bundle.js";
import { compareFiles } from "../../skill/bundle/compare.js";
import { computeChecksum } from "../../skill/bundle/digest.js";
import { readFromCommit } from "../../skill/read-commit.js";
import { assertNoInlineSecret, assertNoSecret, validatePluginFiles } from "./check-files.js";
import { type PluginSource, readCommittedPluginFiles, readPluginFiles, resolvePluginDirectory } from "./files.js";
import { resolveMembers } from "./members.js";

/** Returns the names of the plugins in the config, sorted. */
export function getPluginNames({ config }: Project): string[] {
  return Object.keys(config.plugins ?? {}).sort(compareText);
}

/**
 * Captures a configured plugin from the config and the working tree. Throws if its files must not ship or are
 * uncommitted.
 */
export async function snapshotPlugin(project: Project, lockfile: Lockfile, name: string): Promise<PluginSnapshot> {
  const config = getPluginConfig(project, name);
  assertNoSecretInConfig(project, config, [config.manifest, config.entry]);
  const directory = config.folder === undefined ? undefined : resolvePluginDirectory(project, name, config.folder);
  return createPluginSnapshot(project, lockfile, name, directory, (source) => snapshotFiles(project, source));
}

/**
 * `directory` is the plugin's `folder` setting, relative to the project root. `locateFiles` is called only if
 * `directory` is defined.
 */
async function createPluginSnapshot(
  project: Project,
  lockfile: Lockfile,
  name: string,
  directory: string | undefined,
  locateFiles: (source: PluginSource) => Promise<PluginFiles | undefined>,
): Promise<PluginSnapshot> {
  const config = getPluginConfig(project, name);
  const { description, author, homepage, repository, license, keywords, entry, include } = config;
  const { members } = resolveMembers(project, lockfile, name, config.skills);
  const skillPaths = directory === undefined ? {} : getSkillPaths(join(project.root, directory), members);
  const files =
    directory === undefined
      ? undefined
      : await locateFiles({ name, directory, include, skillPaths: Object.values(skillPaths) });
  const skills = members.map((skill) => skill.name);
  const requiredSkills = skills.filter((skillName) => config.skills.includes(skillName));
  return removeUndefined({
    manifest: {
      ...config.manifest,
      ...removeUndefined({ description, author, homepage, repository, license, keywords }),
    },
    skills,
    requiredSkills: requiredSkills.length > 0 ? requiredSkills : undefined,
    skillPaths: Object.keys(skillPaths).length > 0 ? skillPaths : undefined,
    entry,
    files,
  });
}

/** Returns undefined if the config has no `marketplace`. */
export function snapshotMarketplace(project: Project): MarketplaceSnapshot | undefined {
  const { marketplace, plugins = {} } = project.config;
  if (!marketplace) return undefined;
  assertNoSecretInConfig(project, marketplace, marketplace.entries ?? []);
  const duplicate = marketplace.entries?.find(({ name }) => Object.hasOwn(plugins, name));
  if (!duplicate) return removeUndefined(marketplace);
  throw new SkillkitError("config-invalid", `${duplicate.name} is in both "plugins" and "marketplace.entries"`, {
    help: `remove one of the two from ${CONFIG_FILE}`,
  });
}

export function getPluginConfig(project: Project, name: string): PluginConfig {
  const config = new Map(Object.entries(project.config.plugins ?? {})).get(name);
  if (config) return config;
  throw new SkillkitError("plugin-unknown", `there is no plugin called "${name}"`, {
    help: suggestAlternatives(name, getPluginNames(project)) ?? `define it under "plugins" in ${CONFIG_FILE}`,
  });
}

async function snapshotFiles(project: Project, source: PluginSource): Promise<PluginFiles | undefined> {
  const missingPath = source.include?.find((path) => !existsNoFollow(join(project.root, source.directory, path)));
  if (missingPath !== undefined) {
    throw new SkillkitError(
      "config-invalid",
      `the plugin ${source.name} includes "${missingPath}", which does not exist`,
      {
        help: `correct or remove it in ${CONFIG_FILE}; "include" paths are relative to the plugin's "folder"`,
      },
    );
  }
  const bundle = readPluginFiles(project, source);
  validatePluginFiles(project, source.directory, bundle.files);
  return bundle.files.length > 0 ? locateInHead(project, source, bundle) : undefined;
}

/** A member inside the plugin's directory keeps its relative path, so that references to and from it still resolve. */
function getSkillPaths(pluginDirectory: string, members: readonly SkillLocation[]): Record<string, string> {
  return Object.fromEntries(
    members.flatMap(({ name, file }) => {
      if (file === undefined || !isInside(pluginDirectory, file)) return [];
      // A skill that `skills/` reaches through a symlink is installed at the link's path.
      const linkPath = getDefaultSkillPath(basename(dirname(file)));
      const isLinked = resolveRealPath(join(pluginDirectory, linkPath)) === dirname(file);
      const path = isLinked ? linkPath : toDisplayPath(dirname(file), pluginDirectory);
      return path === getDefaultSkillPath(name) ? [] : [[name, path]];
    }),
  );
}

/** Throws if `fields` or `manifests` contain a secret, because they are copied to the lockfile and to packed files. */
function assertNoSecretInConfig(
  { root, cwd }: Project,
  fields: object,
  manifests: (Record<string, unknown> | undefined)[],
): void {
  const source = { file: join(root, CONFIG_FILE), code: "config-invalid", cwd } as const;
  assertNoInlineSecret(manifests, source);
  const content = Buffer.from(JSON.stringify(fields, null, 2));
  assertNoSecret({ path: CONFIG_FILE, content }, source);
}

/** Makes `value` deep-equal to what it becomes after a round trip through the lockfile. */
function removeUndefined<Value extends object>(value: Value): Value {
  return JSON.parse(JSON.stringify(value));
}

/** Like `snapshotPlugin`, but accepts uncommitted files. The result can be compared, and must not be recorded. */
export async function previewPlugin(project: Project, lockfile: Lockfile, name: string): Promise<PluginSnapshot> {
  try {
    return await snapshotPlugin(project, lockfile, name);
  } catch (error) {
    const { folder: configuredPath } = getPluginConfig(project, name);
    if (!(error instanceof SkillkitError) || error.code !== "uncommitted" || configuredPath === undefined) throw error;
    const directory = resolvePluginDirectory(project, name, configuredPath);
    return createPluginSnapshot(project, lockfile, name, directory, async (source) => ({
      ...describeFiles(source, readPluginFiles(project, source)),
      commit: "HEAD",
      createdAt: new Date().toISOString(),
    }));
  }
}

export interface CommitSnapshots {
  plugins: Map<string, PluginSnapshot>;
  marketplace: MarketplaceSnapshot | undefined;
}

/**
 * Snapshots the plugins and the marketplace from the config and files at `ref`. This is the baseline for an
 * environment whose lockfile records no plugin snapshots. Returns undefined if they cannot be read from that commit.
 */
export async function snapshotPluginsAt(
  project: Project,
  lockfile: Lockfile,
  ref: string,
): Promise<CommitSnapshots | undefined> {
  const location = await describeCommit(project, ref);
  if (!location) return undefined;
  const locateFiles = async (source: PluginSource) => {
    const bundle = await readCommittedPluginFiles(project, location.commit, source);
    if (!bundle) throw new SkillkitError("plugin-invalid", `${source.directory} cannot be read from ${ref}`);
    return bundle.files.length > 0 ? { ...describeFiles(source, bundle), ...location } : undefined;
  };
  try {
    const config = await readFromCommit(project, location.commit, [CONFIG_FILE], ({ root }) => readConfig(root, root));
    if (!config) return undefined;
    // Skills are discovered in the working tree, so the current `skills` globs apply.
    const committedProject = { ...project, config: { ...config, skills: project.config.skills } };
    const plugins = new Map<string, PluginSnapshot>();
    for (const name of getPluginNames(committedProject)) {
      const configuredPath = config.plugins?.[name]?.folder?.replaceAll("\\", "/");
      const directory =
        configuredPath === undefined ? undefined : toDisplayPath(resolve(project.root, configuredPath), project.root);
      plugins.set(name, await createPluginSnapshot(committedProject, lockfile, name, directory, locateFiles));
    }
    return { plugins, marketplace: snapshotMarketplace(committedProject) };
  } catch (error) {
    return ignoreSkillkitError(error);
  }
}

/**
 * Returns the `PluginFiles` record of the plugin's files in HEAD. Throws `uncommitted` if `workingTree` differs from
 * HEAD, because a rollback could not restore it.
 */
async function locateInHead(project: Project, source: PluginSource, workingTree: Bundle): Promise<PluginFiles> {
  const { name, directory } = source;
  const createError = (reason: string, help: string) =>
    new SkillkitError(
      "uncommitted",
      `cannot release the plugin ${name}: its files must be in git for a rollback, but ${reason}`,
      {
        help: `nothing was released; ${help}`,
      },
    );
  const head = await describeCommit(project, "HEAD");
  if (!head) {
    throw createError(`${directory} is not committed`, "put the project in a git repository, and commit it");
  }

  const committedBundle = await readCommittedPluginFiles(project, head.commit, source);
  const toProjectPath = ({ path }: { path: string }) => posix.join(directory, path);
  if (committedBundle?.digest !== workingTree.digest) {
    const [path = directory] = compareFiles(committedBundle?.files ?? [], workingTree.files).map(toProjectPath);
    const help = `commit it, then release again. For a file in Git LFS or a submodule, commit its content or list it in ${IGNORE_FILE}`;
    throw createError(`${path} differs from HEAD`, help);
  }
  // Equal digests still allow different line endings or modes. If `git diff` reports the file, that is an uncommitted
  // edit. Otherwise git converted the file on checkout, and the committed bytes are recorded.
  const committedChecksums = new Set(committedBundle.files.map((file) => computeChecksum([file])));
  const convertedPaths = workingTree.files
    .filter((file) => !committedChecksums.has(computeChecksum([file])))
    .map(toProjectPath);
  const diffArguments = ["diff", "--name-only", "--relative", "-z", "HEAD", "--", `:(literal)${directory}`];
  const modifiedPaths = convertedPaths.length > 0 ? (await runGit(project.root, ...diffArguments))?.split("\0") : [];
  const editedPath = convertedPaths.find((path) => modifiedPaths?.includes(path));
  if (editedPath)
    throw createError(`${editedPath} has an uncommitted mode or line endings`, "commit it, then release again");
  return { ...describeFiles(source, committedBundle), ...head };
}

/** Returns the commit id and commit time of `ref`, or undefined if it does not exist. */
async function describeCommit(
  { root }: Project,
  ref: string,
): Promise<{ commit: string; createdAt: string } | undefined> {
  const output = await runGit(
    root,
    "log",
    "-1",
    "--no-show-signature",
    "--format=%H%n%cI",
    "--end-of-options",
    ref,
    "--",
  );
  const [commit, createdAt] = output?.split("\n") ?? [];
  return commit && createdAt ? { commit, createdAt } : undefined;
}

function describeFiles({ directory, include }: PluginSource, { files }: Bundle) {
  return { directory, include: include && [...include], checksum: computeChecksum(files) };
}
