import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { CLI, exitWithError } from "./support.mjs";

/** Returns the SKILL_CORPUS directory, which has one exported repository in each `<owner>+<name>/`. */
export function getCorpusDirectory() {
  const directory = process.env.SKILL_CORPUS;
  if (!directory || !existsSync(directory))
    exitWithError("set SKILL_CORPUS to a directory of repositories, each as <owner>+<name>/");
  return resolve(directory);
}

/**
 * Lints each repository as a separate project. `only` restricts the run to those skill directories, relative to `corpus`.
 * A finding's `file` is relative to its `repository`.
 */
export function lintCorpus(
  corpus,
  repositories = readdirSync(corpus).filter((name) => name.includes("+")),
  { only, surface = "api" } = {},
) {
  const reports = repositories.map((repository) => {
    const directories = only?.filter((path) => path.split("/")[0] === repository).map((path) => join(corpus, path));
    if (directories?.length === 0) return { skills: 0, findings: [] };
    const options = { cwd: join(corpus, repository), encoding: "utf8", maxBuffer: 2 ** 30 };
    const args = [CLI, "lint", ...(directories ?? ["."]), "--surface", surface, "--json"];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
    if (status !== 0 && status !== 1) exitWithError(`lint could not run on ${repository}: ${stdout}${stderr}`);
    const { summary, findings } = JSON.parse(stdout);
    return { skills: summary.skills, findings: findings.map((finding) => ({ repository, ...finding })) };
  });
  return {
    skills: reports.reduce((sum, { skills }) => sum + skills, 0),
    findings: reports.flatMap(({ findings }) => findings),
  };
}
