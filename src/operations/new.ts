import { SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { resolveUserPath, toDisplayPath } from "../base/paths.js";
import type { Project } from "../project/project.js";
import { DEFAULT_TEMPLATE } from "../scaffold/built-in-templates.js";
import { listExistingSkills } from "../scaffold/location.js";
import { createNotesStarter } from "../scaffold/notes.js";
import { type NewSkill, scaffoldSkill } from "../scaffold/scaffold.js";
import type { Starter } from "../scaffold/starter.js";
import { createTemplateStarter } from "../scaffold/template.js";
import { getDescriptionError, getNameError } from "../scaffold/validate.js";
import type { CallerContext } from "./context.js";
import { runOperation } from "./operation-context.js";
import type { Result } from "./result.js";

export interface NewOptions {
  /** Lowercase letters, digits and hyphens. Optional with `from`. */
  name?: string;
  /** A built-in template's name, or a directory. */
  template?: string;
  /** What the skill does, and when to use it. */
  description?: string;
  /** A Markdown or text file to use as the instructions. */
  from?: string;
  /** Prompts for the omitted options. Without it, the defaults are used. */
  questions?: NewSkillQuestions;
}

/** Returns an error if `answer` is invalid. */
export type AnswerCheck = (answer: string) => SkillkitError | undefined;

export interface NewSkillQuestions {
  askName(suggestion: string | undefined, check: AnswerCheck): Promise<string>;
  askTemplate(): Promise<string>;
  askDescription(suggestion: string | undefined, check: AnswerCheck): Promise<string>;
}

export type NewResult = Result<{ skill: string; dir: string; files: string[]; notes: string[] }>;

export function createSkill(context: CallerContext, options: NewOptions): Promise<NewResult> {
  return runOperation(context, async ({ project }) => {
    const skill = options.questions
      ? await promptForSkill(project, options, options.questions)
      : applyDefaults(project, options);
    const { dir, files, remarks } = scaffoldSkill(project, skill);
    return { skill: skill.name, dir: toDisplayPath(dir, project.cwd), files, notes: remarks };
  });
}

function applyDefaults(project: Project, options: NewOptions): NewSkill {
  const starter = resolveStarter(project, options) ?? createTemplateStarter(DEFAULT_TEMPLATE, project.cwd);
  const name = options.name ?? starter.name;
  if (name !== undefined) return { name, description: options.description, starter };
  throw new SkillkitError("usage", "the skill needs a name", {
    help: hint`pass a name, as in ${suggestCommand("new", "report-writer")}`,
  });
}

/** Validates `options` before the first prompt, so that the user does not answer questions for a command that will fail. */
async function promptForSkill(project: Project, options: NewOptions, questions: NewSkillQuestions): Promise<NewSkill> {
  const projectSkills = listExistingSkills(project);
  const checkName = (name: string) => getNameError(name, projectSkills, project.cwd);
  const requestedStarter = resolveStarter(project, options);
  const error =
    (options.name !== undefined && checkName(options.name)) ||
    (options.description !== undefined && getDescriptionError(options.description));
  if (error) throw error;
  const name = options.name ?? (await questions.askName(requestedStarter?.name, checkName));
  const starter = requestedStarter ?? createTemplateStarter(await questions.askTemplate(), project.cwd);
  const description =
    options.description ?? (await questions.askDescription(starter.getDefaultDescription(name), getDescriptionError));
  return { name, starter, description };
}

function resolveStarter({ cwd }: Project, { from, template }: NewOptions): Starter | undefined {
  if (from !== undefined && template !== undefined)
    throw new SkillkitError("usage", "`from` cannot be combined with `template`");
  if (from !== undefined) return createNotesStarter(resolveUserPath(from, cwd), cwd);
  return template === undefined ? undefined : createTemplateStarter(template, cwd);
}
