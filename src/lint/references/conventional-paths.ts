import { findClosestMatch } from "../../base/suggest.js";
import { type BundlePaths, getBaseName, joinPaths } from "../../skill/references/paths.js";

/** A directory that skills have and users' projects do not. */
export const REFERENCES_DIRECTORY = /^references?$/;
/** The conventional directories of a skill. A user's project can have most of them too. */
export const CONVENTIONAL_DIRECTORY = /^(?:references?|scripts|assets|resources|templates|examples)$/;

/** Files that most projects have, or that an agent maintains. As a bare name, each refers to the user's file. */
export const PROJECT_FILE =
  /^(?:(?:readme|changelog|contributing|licen[cs]e|security|code_of_conduct|claude|agents|gemini|skill|todo|memory|architecture|index|plan|spec|tasks|notes)\.md|(?:main|app|index|setup|server|manage|test|conftest|__init__)\.\w+)$/i;

/** Returns the first segment of `path` that is not `..`. */
export function getFirstSegment(path: string): string {
  return (
    joinPaths("", path)
      .split("/")
      .find((segment) => segment !== "..") ?? ""
  );
}

/** Whether `path` is a bundled file with a misspelt first directory, such as `script/run.py`. */
export function isMisspeltDirectory(path: string, bundle: BundlePaths): boolean {
  if (!bundle.hasName(getBaseName(path))) return false;
  const [first = "", ...rest] = joinPaths("", path).split("/");
  const directories =
    rest.length > 0 ? bundle.findBySuffix(rest.join("/")).map((bundledPath) => bundledPath.split("/")[0] ?? "") : [];
  return first.length > 4 && findClosestMatch(first, directories) !== undefined;
}
