import { basename, dirname } from "node:path";
import type { SkillkitError } from "../base/error.js";
import { toSkillkitError } from "../base/system-error.js";
import { readTextFile } from "../base/text.js";
import { MAX_BUNDLE_BYTES } from "../platform/api-limits.js";
import { type Frontmatter, parseFrontmatter } from "../syntax/frontmatter.js";
import { assertSafeLinks } from "./links.js";
import type { Project } from "./project.js";

/** A skill on disk, as read at discovery time. */
export interface SkillDirectory {
  /** The frontmatter `name`, or the directory name if that is unreadable. Validated only by lint. */
  name: string;
  /** An absolute path. */
  dir: string;
  /** The absolute path of its SKILL.md, in whatever case it has on disk. */
  file: string;
  /** An error here becomes a lint finding, so that one broken skill does not hide the others. */
  source: SkillSource | SkillkitError;
}

interface SkillSource {
  text: string;
  frontmatter: Frontmatter;
}

export function readSkillDirectory(file: string, { root, cwd }: Pick<Project, "root" | "cwd">): SkillDirectory {
  const source = { file, code: "skill-unreadable", cwd } as const;
  try {
    assertSafeLinks(source, [root, dirname(file)]);
    return createSkillDirectory(file, readTextFile(source, MAX_BUNDLE_BYTES));
  } catch (error) {
    return { name: basename(dirname(file)), dir: dirname(file), file, source: toSkillkitError(error, cwd) };
  }
}

/** Builds a `SkillDirectory` for the SKILL.md at `file`, using `text` as its content. */
export function createSkillDirectory(file: string, text: string): SkillDirectory {
  const dir = dirname(file);
  const frontmatter = parseFrontmatter(text);
  const name = frontmatter.kind === "parsed" ? frontmatter.data.name : undefined;
  return {
    name: typeof name === "string" && name !== "" ? name : basename(dir),
    dir,
    file,
    source: { text, frontmatter },
  };
}
