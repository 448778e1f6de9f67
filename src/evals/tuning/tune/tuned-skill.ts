import { SkillkitError } from "../../../base/error.js";
import { toDisplayPath } from "../../../base/paths.js";
import { type Finding, isError } from "../../../lint/finding.js";
import { createLinter } from "../../../lint/lint.js";
import type { Project } from "../../../project/project.js";
import type { SkillDirectory } from "../../../project/skill-directory.js";
import type { Bundle } from "../../../skill/bundle/bundle.js";
import { replaceDescription } from "../../../skill/description.js";
import { applySkillEdits, readSkill } from "../../../skill/read.js";
import type { DirectorySkill } from "../../../skill/skill.js";
import type { SkillOutline } from "./propose.js";

/** A snapshot of the skill being tuned, from which variants with other descriptions are derived. */
export class TunedSkill {
  readonly outline: SkillOutline;
  /** The text of SKILL.md. */
  readonly text: string;
  private readonly project: Project;
  private readonly skill: DirectorySkill;

  constructor(project: Project, directory: SkillDirectory) {
    const { name, source } = directory;
    if (source instanceof SkillkitError) throw source;
    const { text, frontmatter } = source;
    if (frontmatter.kind !== "parsed" || typeof frontmatter.data.description !== "string") {
      throw new SkillkitError("description-missing", `${name} has no description to tune`, {
        help: "run `skillkit lint` for details",
      });
    }
    this.project = project;
    this.skill = readSkill(project, directory);
    this.text = text;
    this.outline = { name, description: frontmatter.data.description, body: text.slice(frontmatter.fences.bodyStart) };
  }

  renderSkillFile(description: string): string {
    const editedText =
      description === this.outline.description ? this.text : replaceDescription(this.text, description);
    if (editedText !== undefined) return editedText;
    const { file } = this.skill.directory;
    const message = `the description in ${toDisplayPath(file, this.project.cwd)} cannot be replaced without changing other frontmatter`;
    throw new SkillkitError("frontmatter-invalid", message, {
      help: "write the description without a YAML anchor or alias",
      location: { file },
    });
  }

  createBundle(description: string): Bundle {
    return this.applyDescription(description).bundle();
  }

  /** Returns all lint errors of the skill with `description`, plus the warnings that `description` introduces. */
  lintDescription(description: string): Finding[] {
    const lint = (skill: DirectorySkill) => createLinter(this.project, [skill.directory], { forUpload: true })(skill);
    const existingRules = new Set(lint(this.skill).map(({ rule }) => rule));
    return lint(this.applyDescription(description)).filter(
      (finding) => isError(finding) || !existingRules.has(finding.rule),
    );
  }

  private applyDescription(description: string): DirectorySkill {
    return applySkillEdits(this.skill, new Map([[this.skill.entryPath, this.renderSkillFile(description)]]));
  }
}
