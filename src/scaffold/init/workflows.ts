import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { TarArchive } from "archiver";
import { SkillkitError } from "../../base/error.js";
import { runGit } from "../../base/git.js";
import { resolvePackagePath } from "../../base/package.js";
import { compareText, isDirectory, isInside, toDisplayPath } from "../../base/paths.js";
import type { Project } from "../../project/project.js";
import { findCliDependency, findInstallError } from "./cli-source.js";

export interface ScaffoldFile {
  /** An absolute path. */
  file: string;
  content: Buffer;
}

/** An environment that the workflows release to. */
export interface ReleaseEnvironment {
  env: string;
  target: string;
  /** The name of the environment variable, and of the GitHub secret, that holds the target's API key. */
  key: string;
}

const TEMPLATES_DIRECTORY = "workflows";
const ACTION_DIRECTORY = "actions/skillkit";
const TARBALL_NAME = "skillkit-cli.tgz";
/**
 * Git files that make sure that the tarball is committed, even if the repository ignores `*.tgz` or stores it in Git LFS. They
 * are defined here instead of in `TEMPLATES_DIRECTORY`, because npm omits .gitignore files from a package.
 */
const TARBALL_GIT_FILES = { ".gitignore": `!${TARBALL_NAME}\n`, ".gitattributes": `${TARBALL_NAME} binary !filter\n` };
/** The package paths that CI needs. */
const PACKED_PATHS = ["package.json", "dist", "assets", "container", "templates"];
/** Matches the `__SOURCE_KEY__` line and its comment. They are removed if both environments use the same key, which would otherwise be set twice. */
const SOURCE_KEY_LINES = /^ *#.*\n *__SOURCE_KEY__.*\n/m;
/** The modification time of every file in the tarball, so that the tarball is reproducible. */
const FIXED_TIME = new Date("2000-01-01T00:00:00Z");

/** Returns the files to generate under `.github/` in `repositoryRoot`. */
export async function createGithubFiles(
  { root }: Project,
  repositoryRoot: string,
  staging: ReleaseEnvironment,
  production: ReleaseEnvironment,
  warn: (message: string) => void,
): Promise<ScaffoldFile[]> {
  const dependency = findCliDependency(root, repositoryRoot);
  const values: Record<string, string> = {
    BRANCH: validateWorkflowName("branch", await detectMainBranch(root)),
    DIRECTORY: validateWorkflowName("directory", toDisplayPath(root, repositoryRoot)),
    MANIFEST_PATH: dependency ? toDisplayPath(dependency.manifestFile, repositoryRoot) : "",
    STAGING: staging.env,
    STAGING_TARGET: staging.target,
    STAGING_KEY: staging.key,
    PRODUCTION: production.env,
    PRODUCTION_KEY: production.key,
    SOURCE_KEY: staging.key,
  };
  const fillTemplate = (text: string) =>
    (staging.key === production.key ? text.replace(SOURCE_KEY_LINES, "") : text).replace(
      /__([A-Z]+(?:_[A-Z]+)?)__/g,
      (token, name: string) => values[name] ?? token,
    );
  const files = listFilesRecursively(resolvePackagePath(TEMPLATES_DIRECTORY)).map((file) => ({
    file: join(repositoryRoot, ".github", relative(resolvePackagePath(TEMPLATES_DIRECTORY), file)),
    content: Buffer.from(fillTemplate(readFileSync(file, "utf8"))),
  }));
  const actionDirectory = join(repositoryRoot, ".github", ACTION_DIRECTORY);
  const tarball = join(actionDirectory, TARBALL_NAME);
  if (!dependency) {
    const gitFiles = Object.entries(TARBALL_GIT_FILES).map(([name, text]) => ({
      file: join(actionDirectory, name),
      content: Buffer.from(text),
    }));
    return [...files, ...gitFiles, { file: tarball, content: await packSelf() }];
  }
  const installError = await findInstallError(dependency, repositoryRoot);
  if (installError) warn(`the workflows will fail: ${installError}`);
  else if (existsSync(tarball) && !dependency.specifier.endsWith(`${ACTION_DIRECTORY}/${TARBALL_NAME}`))
    warn(
      `the workflows install the project's own dependency, so ${toDisplayPath(tarball, repositoryRoot)} can be deleted`,
    );
  return files;
}

async function detectMainBranch(root: string): Promise<string> {
  const remoteDefault = await runGit(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD");
  const conventionalBranches = await runGit(
    root,
    "for-each-ref",
    "--format=%(refname:short)",
    "refs/heads/main",
    "refs/heads/master",
  );
  const currentBranch = await runGit(root, "branch", "--show-current");
  return (
    (remoteDefault?.replace(/^origin\//, "") || conventionalBranches || currentBranch || "main").split("\n")[0] ??
    "main"
  );
}

/** Throws unless `name` is safe to insert unquoted into YAML and shell. */
function validateWorkflowName(label: string, name: string): string {
  if (/^[\w.][\w./-]*$/.test(name)) return name;
  throw new SkillkitError("usage", `the ${label} "${name}" cannot be written into a workflow`, {
    help: "use letters, digits and . _ - / in its name",
  });
}

/** Packs the running skillkit as an npm tarball. Workflows must not install it from npm: it is not published there, so anyone could register its name. */
async function packSelf(): Promise<Buffer> {
  const archive = new TarArchive({ gzip: true });
  // `dist/just-bash`, the fallback sandbox, is omitted: it is most of the package's size, and CI runs script cases in bubblewrap.
  const files = PACKED_PATHS.flatMap((name) => listFilesRecursively(resolvePackagePath(name))).filter(
    (file) =>
      ![resolvePackagePath("dist", "just-bash"), resolvePackagePath("dist", "types")].some((directory) =>
        isInside(directory, file),
      ),
  );
  for (const file of files) {
    archive.append(readFileSync(file), {
      name: `package/${toDisplayPath(file, resolvePackagePath())}`,
      date: FIXED_TIME,
      mode: 0o644,
    });
  }
  const [chunks] = await Promise.all([archive.toArray(), archive.finalize()]);
  return Buffer.concat(chunks);
}

function listFilesRecursively(path: string): string[] {
  return isDirectory(path)
    ? readdirSync(path)
        .sort(compareText)
        .flatMap((name) => listFilesRecursively(join(path, name)))
    : [path];
}
