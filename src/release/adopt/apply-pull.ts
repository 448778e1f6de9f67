import { chmodSync, existsSync, linkSync, mkdirSync, readdirSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isInside, resolveRealPath } from "../../base/paths.js";
import { getErrnoCode } from "../../base/system-error.js";
import { SKILL_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { writeFiles } from "../../skill/bundle/write.js";
import type { PullPlan } from "./pull.js";
import { replaceEntries } from "./pull-journal.js";

/**
 * Applies `plan` so that a killed process leaves either the old skill or the new one. It swaps in a complete new
 * directory. If that is impossible, it replaces individual files, and SKILL.md is absent until all are replaced.
 */
export function applyPull(project: Project, plan: PullPlan): void {
  if (plan.changes.length === 0) return;
  const directory = resolveRealPath(plan.dir);
  const incoming = plan.changes.flatMap(({ after }) => after ?? []);
  const outgoing = plan.changes.flatMap(({ path, before }) => (before ? path : []));
  const name = basename(directory);
  // Replacing the directory would leave a shell inside it with a deleted working directory.
  const isReplaceable = !isInside(directory, project.cwd) && !existsSync(join(directory, ".git"));
  try {
    if (isReplaceable) {
      const exists = existsSync(directory);
      const replacement = { directory, base: dirname(directory), outgoing: exists ? [name] : [], incoming: [name] };
      replaceEntries(project, replacement, (stagingDirectory) => {
        if (exists)
          linkTree(directory, join(stagingDirectory, name), new Set(outgoing.map((path) => join(directory, path))));
        writeFiles(join(stagingDirectory, name), incoming);
      });
      return;
    }
  } catch (error) {
    // Fall back to replacing individual files: a mount point cannot be renamed, an open directory cannot be renamed on
    // Windows, and some file systems have no hard links.
    if (getErrnoCode(error) === undefined) throw error;
  }
  const omitSkillFile = (paths: string[]) => paths.filter((path) => path !== SKILL_FILE);
  const replacement = {
    directory,
    base: directory,
    outgoing: [SKILL_FILE, ...omitSkillFile(outgoing)],
    incoming: [...omitSkillFile(incoming.map(({ path }) => path)), SKILL_FILE],
  };
  replaceEntries(project, replacement, (stagingDirectory) => writeFiles(stagingDirectory, incoming));
}

/**
 * Recreates `source` at `destination` with hard links, without `omitted` files and the directories that they leave
 * empty.
 */
function linkTree(source: string, destination: string, omitted: ReadonlySet<string>): void {
  const entries = readdirSync(source, { withFileTypes: true });
  if (entries.length === 0) mkdirSync(destination, { recursive: true });
  for (const entry of entries) {
    const [from, to] = [join(source, entry.name), join(destination, entry.name)];
    if (entry.isDirectory()) linkTree(from, to, omitted);
    else if (!omitted.has(from.normalize("NFC")) && !omitted.has(from)) {
      mkdirSync(destination, { recursive: true });
      if (entry.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
      else linkSync(from, to);
    }
  }
  // The owner must be able to add the incoming files, and to remove the tree after a failure.
  if (existsSync(destination)) chmodSync(destination, statSync(source).mode | 0o700);
}
