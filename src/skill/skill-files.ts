import type { SkillDirectory } from "../project/skill-directory.js";
import type { FileSelection } from "./bundle/select.js";

/** The subset of `Skill` needed to read its texts and build its reference graph. */
export interface SkillFiles {
  name: string;
  directory: SkillDirectory | undefined;
  selection: FileSelection;
  entryPath: string;
}
