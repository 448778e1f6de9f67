import { SkillkitError } from "../../base/error.js";
import { suggestAlternatives } from "../../base/suggest.js";
import { isPartName, parsePartName } from "../../lockfile/parts.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { CONFIG_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { selectSingleSkill, selectSkillNames } from "../select.js";

/** The skills and the recorded parts that `selectors` name. */
export function selectEntryNames(project: Project, lockfile: Lockfile, selectors: readonly string[]): string[] {
  const { parts, skillSelectors } = splitSelectors(selectors, [...lockfile.parts.keys()]);
  return [...selectSkillNames(project, lockfile, skillSelectors), ...parts];
}

export function selectEntryName(project: Project, lockfile: Lockfile, selector: string): string {
  return (
    splitSelectors([selector], [...lockfile.parts.keys()]).parts[0] ??
    selectSingleSkill(project, lockfile, selector).name
  );
}

/** Separates command-line selectors into part names, each of which must be in `knownParts`, and skill selectors. */
export function splitSelectors(selectors: readonly string[], knownParts: readonly string[]) {
  const parts = [...new Set(selectors.filter(isPartName))];
  const unknownPart = parts.find((part) => !knownParts.includes(part));
  if (unknownPart === undefined)
    return { parts, skillSelectors: selectors.filter((selector) => !isPartName(selector)) };
  const code = parsePartName(unknownPart)?.kind === "set" ? "set-unknown" : "plugin-unknown";
  throw new SkillkitError(code, `${unknownPart} has not been released`, {
    help:
      suggestAlternatives(unknownPart, knownParts) ??
      `define it in ${CONFIG_FILE}, then run \`skillkit publish --pin\``,
  });
}
