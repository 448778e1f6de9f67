import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { findRepositoryRoot } from "../base/git.js";
import { toDisplayPath } from "../base/paths.js";
import { replaceFile } from "../base/replace-file.js";
import { adoptManifests } from "../delivery/plugins/adopt/adopt.js";
import { ConfigText } from "../delivery/plugins/adopt/config-text.js";
import { createAdoptionRecord } from "../delivery/plugins/adopt/record.js";
import { type ExistingManifests, readExistingManifests } from "../delivery/plugins/adopt/sources.js";
import { readLockfile } from "../lockfile/read.js";
import { discoverProjectSkills } from "../project/discover.js";
import { assertSafeLinks } from "../project/links.js";
import { CONFIG_FILE } from "../project/names.js";
import type { Project } from "../project/project.js";
import { getEnvironmentTarget, getProductionEnvironment } from "../project/project.js";
import { getShipSurfaces } from "../project/ship.js";
import type { InferredConfig, RepositoryState, SkillIssue } from "../scaffold/init/config.js";
import { inferConfig } from "../scaffold/init/config.js";
import type { ReleaseEnvironment, ScaffoldFile } from "../scaffold/init/workflows.js";
import { createGithubFiles } from "../scaffold/init/workflows.js";
import { copySchemas } from "../scaffold/schemas.js";
import { computeContentHash } from "../skill/bundle/digest.js";
import { formatTargetKeyVariable, getLockfileTargetName, listCommittedLockfiles } from "../targets/target.js";
import type { CallerContext, DryRunOption } from "./context.js";
import { runOperation } from "./operation-context.js";
import type { Result } from "./result.js";
export interface InitOptions extends DryRunOption {
  /** Also write workflows for GitHub Actions. */
  github?: boolean;
  /** In a new config, use separate workspaces for staging and production. */
  separateWorkspaces?: boolean;
  /** Overwrite existing workflows that differ. An existing config is only extended, never replaced. */
  force?: boolean;
}

export type InitResult = Result<{
  dryRun: boolean;
  files: { path: string; action: "created" | "replaced" | "unchanged" }[];
  /** The names of the skills that the config includes. */
  skills: string[];
  /** True if the project has no skills yet, or if any skill ships to the API. It then needs an API key. */
  usesApi: boolean;
  /** The directories that a new config excludes. */
  leftOut: SkillIssue[];
  /** The names of the repository's existing marketplace and plugins that the config now describes. */
  adopted: { marketplace: string | null; plugins: string[] };
  /** With `github`: the environments, and the secret that each needs. */
  environments: ReleaseEnvironment[];
}>;

export function initProject(context: CallerContext, options: InitOptions): Promise<InitResult> {
  return runOperation(context, async (operation) => {
    const { project, cwd } = operation;
    const { dryRun = false } = options;
    const configFile = join(project.root, CONFIG_FILE);
    const hasConfig = existsSync(configFile);
    const manifests = readExistingManifests(project);
    const {
      config,
      leftOut: excludedSkills,
      blocking: blockingSkills,
    } = hasConfig
      ? useExistingConfig(project, options)
      : inferConfig(project, describeRepository(project, options, manifests));
    const initialText = hasConfig ? readFileSync(configFile, "utf8") : `${JSON.stringify(config, null, 2)}\n`;
    const configText = new ConfigText(project, configFile, initialText);
    const adoption = adoptManifests(configText, manifests);
    const configuredProject = configText.getProject();
    const { skills } = discoverProjectSkills(configuredProject);
    const environments = options.github ? resolveReleaseEnvironments(configuredProject) : undefined;
    const workflowFiles = environments
      ? await createGithubFiles(project, requireRepositoryRoot(project), ...environments, (message) =>
          operation.warn(message),
        )
      : [];
    const generated = [
      { file: configFile, content: Buffer.from(configText.text) },
      ...(adoption.marketplace === null ? [] : [createAdoptionRecord(configuredProject, adoption.marketplace)]),
      ...workflowFiles,
    ];

    const files = generated.map((generatedFile) => ({
      ...generatedFile,
      path: toDisplayPath(generatedFile.file, cwd),
      action: getFileAction(generatedFile),
    }));
    const conflictingPaths = workflowFiles
      .filter((file) => getFileAction(file) === "replaced")
      .map(({ file }) => toDisplayPath(file, cwd));
    if (conflictingPaths.length > 0 && !options.force) {
      throw new SkillkitError("file-exists", `${conflictingPaths.join(", ")} would be replaced`, {
        help: "nothing was written; pass --force, then use git to restore your own edits",
      });
    }
    if (!dryRun)
      writeGeneratedFiles(
        project,
        files.filter(({ action }) => action !== "unchanged"),
      );
    for (const { path, reason } of excludedSkills) operation.warn(`the config leaves out ${path}: ${reason}`);
    for (const { path, reason } of blockingSkills)
      operation.warn(`${path} is in a plugin, and blocks the first release: ${reason}`);
    for (const warning of adoption.warnings) operation.warn(warning);
    return {
      dryRun,
      files: files.map(({ path, action }) => ({ path, action })),
      skills: skills.map(({ name }) => name),
      usesApi: skills.length === 0 || skills.some((skill) => getShipSurfaces(configuredProject, skill).includes("api")),
      leftOut: excludedSkills,
      adopted: { marketplace: adoption.marketplace, plugins: adoption.plugins },
      environments: environments ?? [],
    };
  });
}

function useExistingConfig(project: Project, { separateWorkspaces }: InitOptions): InferredConfig {
  if (!separateWorkspaces) return { config: project.config, leftOut: [], blocking: [] };
  throw new SkillkitError(
    "file-exists",
    `--separate-workspaces applies only to a new config, but ${CONFIG_FILE} exists`,
    {
      help: 'set a "target" for each environment in that file',
    },
  );
}

function describeRepository(
  project: Project,
  { separateWorkspaces }: InitOptions,
  { plugins }: ExistingManifests,
): RepositoryState {
  const lockfiles = listCommittedLockfiles(project);
  const entries = lockfiles.flatMap((file) => [...readLockfile(file, project.cwd).skills]);
  const publishedNames = new Set(entries.map(([name]) => name));
  const uploadedNames = new Set(entries.flatMap(([name, { id }]) => (id ? name : [])));
  const pluginSkillDirectories = plugins.flatMap(({ skillDirectories }) => skillDirectories);
  return {
    separateWorkspaces,
    targets: lockfiles.map(getLockfileTargetName),
    publishedNames,
    uploadedNames,
    pluginSkillDirectories,
  };
}

/** Returns the staging environment, which a merge releases to, and the production environment, which staging is promoted to. */
function resolveReleaseEnvironments(project: Project): [ReleaseEnvironment, ReleaseEnvironment] {
  const declaredNames = Object.keys(project.config.environments ?? {});
  const production = getProductionEnvironment(project);
  const staging = declaredNames.includes("staging")
    ? "staging"
    : (declaredNames.find((env) => env !== production) ?? "staging");
  const hasTargets = Object.keys(project.config.targets ?? {}).some((name) => name !== "anthropic");
  const resolveReleaseEnvironment = (env: string): ReleaseEnvironment => {
    const target = getEnvironmentTarget(project, env);
    if (target !== undefined) return { env, target, key: formatTargetKeyVariable(target) };
    if (!hasTargets) return { env, target: "anthropic", key: "ANTHROPIC_API_KEY" };
    throw new SkillkitError(
      "config-invalid",
      `the project has several targets, but the environment ${env} has no "target", which the workflows need`,
      {
        help: `set environments.${env}.target in ${CONFIG_FILE} (\`skillkit init\` without --github creates the file); nothing was written`,
      },
    );
  };
  return [resolveReleaseEnvironment(staging), resolveReleaseEnvironment(production)];
}

function requireRepositoryRoot({ root }: Project): string {
  const gitRoot = findRepositoryRoot(root);
  if (gitRoot !== undefined) return gitRoot;
  throw new SkillkitError("usage", `--github requires a git repository, but ${root} is not in one`, {
    help: "run `git init` first",
  });
}

function getFileAction({ file, content }: ScaffoldFile): InitResult["files"][number]["action"] {
  if (!existsSync(file)) return "created";
  return computeContentHash(readFileSync(file)) === computeContentHash(content) ? "unchanged" : "replaced";
}

function writeGeneratedFiles(project: Project, files: readonly ScaffoldFile[]): void {
  const allowedRoot = findRepositoryRoot(project.root) ?? project.root;
  for (const { file } of files) assertSafeLinks({ file, code: "unsafe-link", cwd: project.cwd }, [allowedRoot]);
  for (const { file, content } of files) {
    mkdirSync(dirname(file), { recursive: true });
    replaceFile(file, content);
  }
  copySchemas(project);
}
