import { SkillkitError } from "../../base/error.js";
import { resolveCommit } from "../../base/git.js";
import { toDisplayPath } from "../../base/paths.js";
import { discoverSkills } from "../../project/discover.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { readSkill } from "../../skill/read.js";
import { readSkillFromCommit } from "../../skill/read-commit.js";
import { parseStoredBaseline } from "../options.js";
import type { ContentResolver, SkillContent } from "./skill-content.js";

/**
 * Maps each skill's name to the baseline that `against` names. If `against` is `none`, every value is undefined. A skill
 * that has no such baseline is omitted from the map.
 */
export async function resolveBaselines(
  project: Project,
  contents: ContentResolver,
  skills: readonly SkillDirectory[],
  { against, warn }: { against: string | undefined; warn(message: string): void },
): Promise<Map<string, SkillContent | undefined>> {
  if (against === undefined || parseStoredBaseline(against) !== undefined) return new Map();
  if (against === "none") return new Map(skills.map(({ name }) => [name, undefined]));
  const finder = await createBaselineFinder(project, contents, skills, against);
  const baselines = new Map<string, SkillContent>();
  for (const skill of skills) {
    const content = await finder.find(skill);
    if (content) baselines.set(skill.name, content);
  }
  // A new skill has no baseline yet, which must not block the other skills.
  const missingMessages = skills
    .filter(({ name }) => !baselines.has(name))
    .map(({ name }) => `${name} ${finder.missingReason}`);
  if (baselines.size === 0 && missingMessages[0])
    throw new SkillkitError("skill-not-found", missingMessages[0], { help: finder.help });
  for (const message of missingMessages) warn(`${message}, so it has no baseline`);
  return baselines;
}

interface BaselineFinder {
  find(skill: SkillDirectory): Promise<SkillContent | undefined>;
  /** Follows the skill's name in the message for a skill that `find` does not return. */
  missingReason: string;
  help?: string;
}

async function createBaselineFinder(
  project: Project,
  contents: ContentResolver,
  skills: readonly SkillDirectory[],
  against: string,
): Promise<BaselineFinder> {
  if (against.startsWith("git:")) {
    const commit = await resolveCommit(project.root, against.slice("git:".length));
    return {
      async find({ name, dir }) {
        const skill = await readSkillFromCommit(project, commit, dir);
        return skill?.name === name ? contents.fromBundle(skill.bundle(), against, "baseline") : undefined;
      },
      missingReason: `is not in ${against}`,
      help: "the commit must have the skill in the same directory, under the same name",
    };
  }
  if (/^[.~]|[/\\]/.test(against)) {
    const candidates = discoverSkills(project, [against]).skills;
    return {
      async find({ name, dir }) {
        const [directory, duplicate] = candidates.filter(
          (candidate) => candidate.name === name && candidate.dir !== dir,
        );
        if (directory && duplicate) {
          const paths = [directory, duplicate]
            .map((candidate) => toDisplayPath(candidate.dir, project.cwd))
            .join(" and ");
          throw new SkillkitError("skill-ambiguous", `${paths} are both named ${name}`, {
            help: "pass the directory of one of them to --against",
          });
        }
        return directory && contents.fromBundle(readSkill(project, directory).bundle(), against, "baseline");
      },
      missingReason: `has no other copy in --against ${against}`,
      help: "the baseline's SKILL.md must have the same `name` in its frontmatter",
    };
  }
  // `against` is an environment if it pins any of `skills`. Otherwise it is resolved as a version, which throws if unknown.
  const isPin = skills.some(({ name }) => contents.isPinned(name, against));
  return {
    find: async ({ name }) =>
      isPin && !contents.isPinned(name, against) ? undefined : contents.resolve(name, against),
    missingReason: `has no pin in ${against}`,
  };
}
