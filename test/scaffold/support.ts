import { expect } from "vitest";
import { parse } from "yaml";
import { discoverProjectSkills } from "../../src/project/discover.js";
import { openProject } from "../support/open-project.js";

/** Also asserts that YAML 1.1, which Python uses, parses the frontmatter identically. */
export function parseFrontmatterFields(text: string) {
  const [, yaml] = text.match(/^---\n([\s\S]*?\n)---\n/);
  expect(parse(yaml, { version: "1.1" })).toEqual(parse(yaml));
  return parse(yaml);
}

export function listSkillNames(dir: string): string[] {
  return discoverProjectSkills(openProject(dir))
    .skills.map(({ name }) => name)
    .sort();
}
