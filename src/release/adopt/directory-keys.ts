import type { Project } from "../../project/project.js";
import { hasClaudeCodeVariant } from "../../project/ship.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { type KeyLines, repositionClaudeCodeKeys } from "../../skill/claude-code-keys.js";
import { readSkill } from "../../skill/read.js";

/**
 * Returns the Claude Code frontmatter keys of the SKILL.md in `directory`, positioned for insertion into
 * `uploadedFiles`. An upload never contains these keys, because the API does not accept them.
 */
export function readDirectoryKeys(
  project: Project,
  directory: SkillDirectory | undefined,
  uploadedFiles: BundleFile[],
): KeyLines[] {
  if (!directory || !hasClaudeCodeVariant(project, directory)) return [];
  return repositionClaudeCodeKeys(uploadedFiles, readSkill(project, directory).bundle().files);
}
