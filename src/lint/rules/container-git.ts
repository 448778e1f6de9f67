import { type CommandPattern, findMatchingCommands } from "../commands.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { CONTAINER_DOCS } from "../sources.js";

const REPOSITORY_COMMAND: CommandPattern = {
  programs: /\bgit\b/g,
  start:
    /^git (?:status|diff|log|show|add|commit|push|pull|fetch|checkout|switch|branch|merge|rebase|stash|tag|blame|reset|worktree|rev-parse|remote|bisect|cherry-pick)(?!\S)/,
};

export const containerGit: Rule = {
  id: "container-git",
  summary: "The skill runs git on the user's repository",
  reason: "The API's container has only the skill and the attached files. It has no checkout of the user's repository.",
  source: CONTAINER_DOCS,
  severity: { api: "warning" },
  examples: {
    bad: createSkillWithBody("```bash\ngit diff main\n```"),
    good: createSkillWithBody("Read the diff that the user attached."),
  },
  *check(skill) {
    const commands = [...findMatchingCommands(skill, REPOSITORY_COMMAND)];
    // A skill that runs `git init` uses its own repository.
    const files = new Set(commands.map(({ file }) => file));
    if ([...files].some(({ text }) => text.includes("git init"))) return;
    for (const { file, span, name } of commands) {
      yield {
        file,
        span,
        cause: "git",
        message: `\`${name}\` needs the user's repository, which is not in the API's container`,
        help: "attach the files to the request, or pass the skill's intended surface to `--surface`",
      };
    }
  },
};
