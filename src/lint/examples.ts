import type { Example } from "./rule.js";

type SkillExample = Example & { "SKILL.md": string };

export const DESCRIPTION = "Brews tea. Use when the user asks for a cup.";

/** Builds a skill whose frontmatter has `lines`, plus a default `name` and `description` unless `lines` sets them. */
export function createSkillWithFields(...lines: string[]): SkillExample {
  const hasKey = (key: string) => lines.some((line) => line.startsWith(`${key}:`));
  const defaultFields = [
    ...(hasKey("name") ? [] : ["name: tea"]),
    ...(hasKey("description") ? [] : [`description: ${DESCRIPTION}`]),
  ];
  return { "SKILL.md": `---\n${[...defaultFields, ...lines].join("\n")}\n---\n` };
}

/** Builds a skill with valid frontmatter, `body` as its instructions, and additional `files`. */
export function createSkillWithBody(body: string, files: Example = {}): SkillExample {
  return { ...files, "SKILL.md": `${createSkillWithFields()["SKILL.md"]}${body}\n` };
}
