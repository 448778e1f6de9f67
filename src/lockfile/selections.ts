// An install directory and an agent can each hold all pins of one environment, plus named skills from others.

import { isDeepStrictEqual } from "node:util";
import { compareText } from "../base/paths.js";

/** The pins that are delivered from one origin, such as an environment. If `skills` is absent, all of its pins. */
interface Selection {
  skills?: string[] | undefined;
}

/** Returns `selections` with `addedSelection` applied. A selection of all pins replaces every other selection. */
export function addSelection<Item extends Selection>(selections: readonly Item[], addedSelection: Item): Item[] {
  const { skills: addedNames, ...origin } = addedSelection;
  if (!addedNames) return [addedSelection];
  const hasSameOrigin = ({ skills: _, ...otherOrigin }: Item) => isDeepStrictEqual(otherOrigin, origin);
  const existingSelection = selections.find(hasSameOrigin);
  const otherSelections = removeFromSelections(
    selections.filter((selection) => selection !== existingSelection),
    addedNames,
  );
  if (existingSelection && !existingSelection.skills) return [existingSelection, ...otherSelections];
  return [
    ...otherSelections,
    {
      ...addedSelection,
      skills: [...new Set([...(existingSelection?.skills ?? []), ...addedNames])].sort(compareText),
    },
  ];
}

function removeFromSelections<Item extends Selection>(selections: readonly Item[], names: string[]): Item[] {
  return selections.flatMap((selection) => {
    const skills = selection.skills?.filter((name) => !names.includes(name));
    if (!skills) return selection;
    return skills.length > 0 ? { ...selection, skills } : [];
  });
}

/** Returns the selection that names the skill `name`, or else the selection of all pins. */
export function findSelection<Item extends Selection>(selections: readonly Item[], name: string): Item | undefined {
  return selections.find(({ skills }) => skills?.includes(name)) ?? selections.find(({ skills }) => !skills);
}
