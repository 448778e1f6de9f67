import { lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { compareText, isInside, toDisplayPath } from "../base/paths.js";
import { CONFIG_FILE } from "../project/names.js";
import type { Project } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import type { BundleFile } from "../skill/bundle/bundle.js";
import { writeFiles } from "../skill/bundle/write.js";
import { listCandidateDirectories, listExistingSkills } from "./location.js";
import { addSchemaDirective, copySchemas } from "./schemas.js";
import type { Starter } from "./starter.js";
import { getDescriptionError, getNameError } from "./validate.js";

export interface NewSkill {
  name: string;
  description?: string;
  starter: Starter;
}

export interface ScaffoldResult {
  /** An absolute path. */
  dir: string;
  /** Sorted, and relative to `dir`. */
  files: string[];
  remarks: string[];
}

/** Creates a skill in a directory that discovery searches. Never overwrites a file, and cleans up on failure. */
export function scaffoldSkill(
  project: Project,
  { name, description: requestedDescription, starter }: NewSkill,
): ScaffoldResult {
  const existing = listExistingSkills(project);
  const description = requestedDescription ?? starter.getDefaultDescription(name);
  const error =
    getNameError(name, existing, project.cwd) ??
    (description === undefined ? undefined : getDescriptionError(description));
  if (error) throw error;
  if (description === undefined) {
    throw new SkillkitError("description-missing", "the template has no default description", {
      help: "pass --description, saying what the skill does and when to use it",
    });
  }
  const { files, remarks } = starter.render(name, description);

  for (const dir of listCandidateDirectories(project, name, existing)) {
    if (!writeIfDiscoverable(project, dir, files)) continue;
    if (!project.config.skills && dirname(dir) !== join(project.root, "skills")) {
      remarks.push(
        "it was created beside the project's other skills, because a skills/ directory would hide them from skillkit",
      );
    }
    return { dir, files: files.map(({ path }) => path).sort(compareText), remarks };
  }
  throw createNoLocationError(project, name, existing);
}

/** Writes `files` to `dir` and runs discovery. If the skill is not discovered, removes it and returns false. */
function writeIfDiscoverable(project: Project, dir: string, files: BundleFile[]): boolean {
  if (lstatSync(dir, { throwIfNoEntry: false })) {
    throw new SkillkitError("skill-exists", `${toDisplayPath(dir, project.cwd)} already exists`, {
      help: "choose another name, or move that directory",
    });
  }
  const firstCreatedDirectory = mkdirSync(dir, { recursive: true });
  // Another process created `dir` after the check above, so call again to throw the `skill-exists` error.
  if (firstCreatedDirectory === undefined) return writeIfDiscoverable(project, dir, files);
  let isWritten = false;
  try {
    writeFiles(
      dir,
      files.map((file) => addSchemaDirective(project, dir, file)),
    );
    if (!listExistingSkills(project).some((skill) => skill.dir === dir)) return false;
    copySchemas(project);
    isWritten = true;
    return true;
  } finally {
    if (!isWritten) removeCreatedDirectories(dir, firstCreatedDirectory);
  }
}

/** Removes `dir`, and its newly created parents only if they are empty, because a concurrent run may be using them. */
function removeCreatedDirectories(dir: string, firstCreatedDirectory: string): void {
  rmSync(dir, { recursive: true, force: true });
  for (let parent = dirname(dir); isInside(firstCreatedDirectory, parent); parent = dirname(parent)) {
    if (readdirSync(parent).length === 0) rmdirSync(parent);
  }
}

function createNoLocationError({ root, config }: Project, name: string, existing: SkillDirectory[]): SkillkitError {
  if (existing.some(({ dir }) => dir === root)) {
    return new SkillkitError(
      "no-place",
      "the project root is itself a skill, so a new skill would either hide it or become part of it",
      {
        help: "first move that skill to its own directory under skills/",
      },
    );
  }
  const reason = config.skills ? `no glob under "skills" in ${CONFIG_FILE} matches it` : "it would not be discovered";
  return new SkillkitError("no-place", `cannot choose a directory for ${name}: ${reason}`, {
    help: `add "skills/*" to "skills" in ${CONFIG_FILE}`,
  });
}
