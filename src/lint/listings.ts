import { basename, dirname } from "node:path";
import { groupBy } from "../base/groups.js";
import { memoizeByKey } from "../base/memoize.js";
import { compareText, isInside } from "../base/paths.js";
import { sum } from "../base/sum.js";
import { countListingColumns } from "../platform/claude-code.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import type { LintRun } from "./linted-skill.js";
import { getFrontmatterData } from "./peers.js";

/** Skills that Claude Code lists together: those of one plugin, or of one `skills` directory. */
export interface SkillGroup {
  /** The plugin directory or the `skills` directory. */
  dir: string;
  skillCount: number;
  /** The total width of the skills' entries in Claude Code's listing, as measured by `countListingColumns`. */
  columns: number;
}

/**
 * Returns every `SkillGroup`.
 * The key is the directory of the group's skill with the longest entry, where a finding is reported.
 */
export const getListings = memoizeByKey((run: LintRun): Map<string, SkillGroup> => {
  const listedSkills = run.peers.all.flatMap((directory) => {
    const {
      description,
      when_to_use: whenToUse,
      "disable-model-invocation": isUnlisted,
    } = getFrontmatterData(directory);
    if (!run.listSurfaces(directory).includes("claude-code") || typeof description !== "string" || isUnlisted === true)
      return [];
    const { dir, isPlugin } = findSkillScope(directory, run);
    const name = `${isPlugin ? `${basename(dir)}:` : ""}${basename(directory.dir)}`;
    return {
      skillDir: directory.dir,
      dir,
      columns: countListingColumns(name, description, typeof whenToUse === "string" ? whenToUse : undefined),
    };
  });
  const listings = new Map<string, SkillGroup>();
  for (const [dir, skills] of groupBy(listedSkills, (skill) => skill.dir)) {
    const [largest] = skills.sort((a, b) => b.columns - a.columns || compareText(a.skillDir, b.skillDir));
    const columns = sum(skills.map((skill) => skill.columns));
    listings.set(largest.skillDir, { dir, skillCount: skills.length, columns });
  }
  return listings;
});

/**
 * Returns the plugin or directory from which Claude Code loads the skill.
 * A skill name has to be unique only within that scope.
 */
export function findSkillScope(
  { dir }: SkillDirectory,
  { project, disk }: LintRun,
): { dir: string; isPlugin: boolean } {
  const ancestors = [dir];
  for (
    let directory = dir;
    directory !== project.root && isInside(project.root, directory);
    directory = dirname(directory)
  ) {
    ancestors.push(dirname(directory));
  }
  const skillsDirectory = ancestors.find((directory) => basename(directory) === "skills");
  // A plugin repository can also have project skills in `.claude/skills`, which are not part of the plugin.
  const isProjectSkill = skillsDirectory !== undefined && basename(dirname(skillsDirectory)).startsWith(".");
  const pluginDirectory = isProjectSkill
    ? undefined
    : ancestors.find((directory) => disk.find(directory, ".claude-plugin/plugin.json"));
  return { dir: pluginDirectory ?? skillsDirectory ?? dirname(dir), isPlugin: pluginDirectory !== undefined };
}
