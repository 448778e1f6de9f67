import { toSkillkitError } from "../../base/system-error.js";
import { isError } from "../../lint/finding.js";
import { createLinter } from "../../lint/lint.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { readSkill } from "../../skill/read.js";
import type { Skill } from "../../skill/skill.js";
import { createCaseChecker } from "../case-check.js";
import { toSkillRef, type WatchEvent } from "./events.js";
import { listLinkedPaths } from "./links.js";
import type { WatchedSkill } from "./skill-set.js";

interface LintWatchedSkillOptions {
  project: Project;
  peers: SkillDirectory[];
  forUpload: boolean;
}

/** Lints `skill`, and updates its `signature`, `digest` and `linkedPaths`. Returns the event to emit, or undefined if nothing changed. */
export async function lintWatchedSkill(
  skill: WatchedSkill,
  { project, peers, forUpload }: LintWatchedSkillOptions,
): Promise<WatchEvent | undefined> {
  const { directory, signature: previousSignature } = skill;
  try {
    const loadedSkill = readSkill(project, directory);
    const digest = tryGetDigest(loadedSkill);
    const checkCases = await createCaseChecker(project, [directory]);
    const findings = createLinter(project, [directory], { peers, forUpload, checkCases })(loadedSkill);
    const findingKeys = findings.map(({ severity, file, line, message }) => [severity, file, line, message]);
    skill.signature = JSON.stringify([digest, findingKeys]);
    skill.digest = findings.some(isError) ? undefined : digest;
    skill.linkedPaths = listLinkedPaths(project, loadedSkill);
    return skill.signature === previousSignature ? undefined : { event: "linted", ...toSkillRef(directory), findings };
  } catch (error) {
    Object.assign(skill, { digest: undefined, signature: undefined });
    return {
      event: "error",
      ...toSkillRef(directory),
      step: "lint",
      error: toSkillkitError(error, project.cwd),
      retrying: false,
    };
  }
}

/** Returns undefined if `skill` cannot be bundled. Lint reports the reason. */
function tryGetDigest(skill: Skill): string | undefined {
  try {
    return skill.bundle().digest;
  } catch {
    return undefined;
  }
}
