import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** A stored run contains absolute paths. This placeholder replaces their root directory. */
const ROOT_PLACEHOLDER = "{{root}}";
/** `.skillkit/.gitignore` is stored under this name, or it would make this repository ignore that directory too. */
const STORED_GITIGNORE = "stored.gitignore";
/** The project's git history as a `git fast-export` stream, since a repository cannot contain a `.git` directory. */
const GIT_EXPORT = "project.fast-export";

/** The subdirectory of each captured project in a release directory. The first release has no `extended`. */
export const FIXTURES = { basic: "files", extended: "extended" };

export const getReleaseDirectory = (version) => fileURLToPath(new URL(`../${version}`, import.meta.url));

/** The captured releases that have `fixture`. */
export const listReleases = (fixture = FIXTURES.basic) =>
  readdirSync(getReleaseDirectory(".")).filter((name) => existsSync(join(getReleaseDirectory(name), fixture)));

export const readInterface = (version) =>
  JSON.parse(readFileSync(join(getReleaseDirectory(version), "interface.json")));

/** Copies the project and the workspace in `root` to the directory `fixture` of the release `version`. */
export function storeFixture(root, version, fixture) {
  const projectDirectory = join(root, "project");
  if (existsSync(join(projectDirectory, ".git"))) {
    writeFileSync(join(root, GIT_EXPORT), runGit(projectDirectory, "fast-export", "main"));
    rmSync(join(projectDirectory, ".git"), { recursive: true });
  }
  const fixtureDirectory = join(getReleaseDirectory(version), fixture);
  cpSync(root, fixtureDirectory, { recursive: true, verbatimSymlinks: true });
  rewriteFiles(fixtureDirectory, [".gitignore", STORED_GITIGNORE], (text) =>
    // Batches and uploads expire, so move their expiry to the year 2999.
    text.replaceAll(root, ROOT_PLACEHOLDER).replace(/("expires_at":")\d{4}/g, "$12999"),
  );
}

export function restoreFixture(version, root, fixture = FIXTURES.basic) {
  cpSync(join(getReleaseDirectory(version), fixture), root, { recursive: true, verbatimSymlinks: true });
  rewriteFiles(root, [STORED_GITIGNORE, ".gitignore"], (text) =>
    text.replaceAll(ROOT_PLACEHOLDER, JSON.stringify(root).slice(1, -1)),
  );
  if (!existsSync(join(root, GIT_EXPORT))) return;
  const projectDirectory = join(root, "project");
  runGit(projectDirectory, "init", "-q", "-b", "main");
  execFileSync("git", ["fast-import", "--quiet"], {
    cwd: projectDirectory,
    input: readFileSync(join(root, GIT_EXPORT)),
  });
  runGit(projectDirectory, "reset", "-q");
}

export function runGit(cwd, ...args) {
  return execFileSync("git", ["-c", "user.name=Author", "-c", "user.email=author@example.com", ...args], { cwd });
}

/** Returns the absolute paths of the files below `dir`. Does not follow symlinks. */
export function listFilesRecursively(dir) {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    return entry.isDirectory() ? listFilesRecursively(path) : entry.isFile() ? [path] : [];
  });
}

function rewriteFiles(dir, [oldName, newName], transformJson) {
  for (const file of listFilesRecursively(dir)) {
    if (file === join(dirname(file), oldName)) renameSync(file, join(dirname(file), newName));
    if (file.endsWith(".json")) writeFileSync(file, transformJson(readFileSync(file, "utf8")));
  }
}
