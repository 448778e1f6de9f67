import * as v from "valibot";
import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { suggestAlternatives } from "../../base/suggest.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { discoverProjectSkills } from "../../project/discover.js";
import { SkillName } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import type { RemoteSkill } from "../../targets/skills.js";
import { parseDraftName } from "../draft-name.js";
import { createAmbiguousNameError, createSkillGoneError } from "../errors.js";
import type { RemoteState } from "../remote-state.js";
import { isSkillId, selectSkillNames } from "../select.js";
import { createStoreFinder } from "../stores.js";
import type { ClaudeLock } from "./claude-lock.js";

export interface ImportContext {
  project: Project;
  lockfile: Lockfile;
  state: RemoteState;
  claudeLock: ClaudeLock | undefined;
}

/**
 * Returns the skill ids and names to import. If `selectors` is empty, returns the skills in `claude-lock.json`. If that
 * file lists none, returns the project's skills that are on the target. With `all`, returns every skill on the target.
 */
export async function chooseImports(
  context: ImportContext,
  selectors: readonly string[],
  all: boolean,
): Promise<string[]> {
  const { project, lockfile, state, claudeLock } = context;
  if (selectors.length > 0) {
    const isPath = (selector: string) => !isSkillId(selector) && !v.is(SkillName, selector);
    return [
      ...new Set(
        selectors.flatMap((selector) =>
          isPath(selector) ? selectSkillNames(project, lockfile, [selector]) : selector,
        ),
      ),
    ];
  }
  if (!all && claudeLock && claudeLock.versions.size > 0) return [...claudeLock.versions.keys()];

  const remoteNames = [...(await state.getUnrecordedSkills()).keys()].sort();
  const projectNames = new Set(discoverProjectSkills(project).skills.map(({ name }) => name));
  const findStore = createStoreFinder(project, lockfile);
  const recordedNames = [...lockfile.skills].filter(([, { id }]) => id).map(([name]) => name);
  const importableNames = remoteNames.filter((name) => (all || projectNames.has(name)) && findStore(name) === "api");
  const selectedNames = new Set([...recordedNames, ...importableNames]);
  if (selectedNames.size > 0) return [...selectedNames];
  const selectionHelp =
    remoteNames.length > 0 && `name the skills to import (${remoteNames.slice(0, 20).join(", ")}), or pass --all`;
  throw new SkillkitError("no-skills", `the target has no skill${selectionHelp ? " of this project" : "s"} to import`, {
    help: selectionHelp || "check that the credential is for the right workspace",
  });
}

/** Resolves `idOrName` to exactly one remote skill, or throws. */
export async function resolveRemoteSkill(
  context: ImportContext,
  idOrName: string,
): Promise<{ name: string; skill: RemoteSkill }> {
  if (!isSkillId(idOrName)) return { name: idOrName, skill: await findRemoteSkillByName(context, idOrName) };
  const skill = await context.state.findSkill(idOrName);
  const name = skill && (await context.state.getSkillName(skill));
  if (!skill || name === undefined) {
    throw new SkillkitError("skill-not-found", `the target has no skill ${idOrName}`, {
      help: "check the id, and that the credential is for its workspace",
    });
  }
  if (parseDraftName(skill.displayName)) {
    throw new SkillkitError("not-importable", `cannot import ${idOrName}: it is a draft of ${name}`, {
      help: "publish the skill instead",
    });
  }
  return { name, skill };
}

async function findRemoteSkillByName(
  { lockfile, state, claudeLock }: ImportContext,
  name: string,
): Promise<RemoteSkill> {
  const entry = lockfile.skills.get(name);
  if (entry?.id) return (await state.findSkill(entry.id)) ?? Promise.reject(createSkillGoneError(name, entry.id));
  const skillsWithSameName = await state.listUnrecordedWithName(name);
  const lockedSkills = skillsWithSameName.filter(({ id }) => claudeLock?.versions.has(id));
  const [firstMatch, ...otherMatches] = lockedSkills.length > 0 ? lockedSkills : skillsWithSameName;
  if (firstMatch && otherMatches.length === 0) return firstMatch;
  if (firstMatch)
    throw createAmbiguousNameError(
      name,
      skillsWithSameName.map(({ id }) => id),
    );
  throw new SkillkitError("skill-not-found", `the target has no skill called ${name}`, {
    help:
      suggestAlternatives(name, [...(await state.getUnrecordedSkills()).keys()]) ??
      hint`${suggestCommand("publish", name)} creates it`,
  });
}
