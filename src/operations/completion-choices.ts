import * as v from "valibot";
import { readLockfile } from "../lockfile/read.js";
import { discoverProjectSkills } from "../project/discover.js";
import { EnvironmentName, SkillName } from "../project/names.js";
import { listDeclaredEnvironments, openProject, type Project } from "../project/project.js";
import { getTargetByName, listCommittedLockfiles } from "../targets/target.js";
import type { CallerContext } from "./context.js";

// The names that shell completion offers. Each name is validated, because the shell inserts it without quotes.

export function listSkillChoices(context: CallerContext): string[] {
  const project = openProject(context);
  const names = [
    ...discoverProjectSkills(project).skills.map(({ name }) => name),
    ...listLockfileSkills(project).map(([name]) => name),
  ];
  return names.filter((name) => v.is(SkillName, name));
}

export function listEnvironmentChoices(context: CallerContext): string[] {
  const project = openProject(context);
  const pinnedEnvironments = listLockfileSkills(project).flatMap(([, { pins }]) => Object.keys(pins));
  return [...listDeclaredEnvironments(project), ...pinnedEnvironments.filter((env) => v.is(EnvironmentName, env))];
}

export function listTargetChoices(context: CallerContext): string[] {
  return ["anthropic", "local", ...Object.keys(openProject(context).config.targets ?? {})];
}

function listLockfileSkills(project: Project) {
  const files = [...listCommittedLockfiles(project), getTargetByName(project, "local").lockfile];
  return files.flatMap((file) => [...readLockfile(file, project.cwd).skills]);
}
