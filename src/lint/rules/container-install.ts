import { isPackageInContainer } from "../../platform/python-modules.js";
import { type CommandPattern, findMatchingCommands, type MatchedCommand } from "../commands.js";
import { createSkillWithBody } from "../examples.js";
import type { LintedSkill } from "../linted-skill.js";
import { isInUserProject } from "../references/keyword-features.js";
import { TextContext } from "../references/text-context.js";
import type { Rule } from "../rule.js";
import { CONTAINER_DOCS } from "../sources.js";

const INSTALL: CommandPattern = {
  programs: /\b(?:pip[3x]?|uv|npm|pnpm|bun|yarn|apt|brew|conda|mamba|gem|cargo|go|dnf|yum|apk|poetry)\b/g,
  start:
    /^(?:(?:python[\d.]* -m |uv )?pip[3x]? install|uv (?:add|sync|tool install)|(?:npm|pnpm|bun) (?:install|i|ci|add)|yarn (?:add|install)|(?:apt|apt-get|brew|conda|mamba|gem|cargo|go|dnf|yum)(?: -y)? install|apk add|poetry (?:add|install))(?!\S)/,
};

const NODE_INSTALLER = /^(?:npm|pnpm|bun|yarn) /;
/** These commands modify the manifest of the project in which they run. */
const PROJECT_INSTALLER = /^(?:npm|pnpm|bun|yarn|poetry|uv (?:add|sync))\b/;
const FROM_MANIFEST = /^(?:-r|-e|--requirement|\.)$/;

export const containerInstall: Rule = {
  id: "container-install",
  summary: "The skill installs packages",
  reason:
    "The API's container has no network access, so only preinstalled packages are available. The rule ignores instructions to install packages into the user's own project.",
  source: CONTAINER_DOCS,
  severity: { api: "warning" },
  examples: {
    bad: createSkillWithBody("```bash\npip install teapot\n```"),
    good: createSkillWithBody("Use pandas, which is installed."),
  },
  *check(skill) {
    for (const command of findMatchingCommands(skill, INSTALL)) {
      const { file, span, name, args } = command;
      const packages = args.flatMap((word) => /^\w[\w.-]*/.exec(word)?.[0] ?? []);
      // pip succeeds offline if every package is already installed.
      if (name.includes("pip") && packages.length > 0 && packages.every(isPackageInContainer)) continue;
      if (file === skill.entry && isUserProjectInstall(skill, command)) continue;
      yield {
        file,
        span,
        cause: "install",
        message: `\`${name}\` cannot fetch anything in the API's container`,
        help: "use a preinstalled library, bundle the code, or pass the skill's intended surface to `--surface`",
      };
    }
  },
};

/** Whether the command installs into the user's project: the text says so, or the skill has no script in the installer's language. */
function isUserProjectInstall(skill: LintedSkill, { file, span, name, args }: MatchedCommand): boolean {
  if (args.some((word) => /^(?:-g|--global)$/.test(word))) return false;
  if (isInUserProject(new TextContext(file.markdown, span))) return true;
  if (!PROJECT_INSTALLER.test(name) && !args.some((word) => FROM_MANIFEST.test(word))) return false;
  const language = NODE_INSTALLER.test(name) ? "javascript" : "python";
  return !skill.activeScripts.some(({ kind }) => kind === language);
}
