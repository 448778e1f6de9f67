import { hasFileExtension, type Mention } from "./mentions.js";
import { type BundlePaths, getBaseName, isOutsideSkill, joinPaths } from "./paths.js";

export type Resolution =
  /** The path exists as written. */
  | { kind: "exact"; paths: string[] }
  /** The path matches by suffix, as a pattern, or after removing a prefix. */
  | { kind: "loose"; paths: string[]; candidatePaths: string[] }
  /** The path matches if case is ignored. `isCaseOnly` is false if it also omits a leading directory. */
  | { kind: "case"; paths: string[]; isCaseOnly: boolean }
  /** No match. `candidatePaths` are relative to the skill root. `isInstallPath`: the path includes the skill's directory. */
  | { kind: "absent"; candidatePaths: string[]; isInstallPath: boolean };

export interface MentionOrigin {
  bundle: BundlePaths;
  /** The directory of the file that contains the mention. */
  directory: string;
  /** The skill's name and the name of its directory. */
  skillNames: string[];
}

export const WILDCARD = /[*{}<>$[\]]/;

/** Letters used as a placeholder for a number or a code, as in `grade-XX.md`. */
const LETTER_PLACEHOLDER = /(?<=^|[/_-])(?:X{2,}|N{2,})(?![a-zA-Z])/;

/**
 * Resolves `path` against the mentioning file's directory, then against the skill root.
 * Authors write both forms, and the model tries both.
 */
export function resolveMention({ path, root, form }: Mention, origin: MentionOrigin): Resolution {
  const { bundle, directory } = origin;
  const isAbsolute = /^[/~]/.test(path);
  const rootRelativePath = joinPaths("", path);
  const fileRelativePath = directory === "" || root ? rootRelativePath : joinPaths(directory, path);
  const candidatePaths = isAbsolute ? [] : [...new Set([fileRelativePath, rootRelativePath])];
  if (form === "module") candidatePaths.push(rootRelativePath.replace(/\.py$/, ""));
  const exactPath = candidatePaths.find((candidatePath) => candidatePath === "" || bundle.has(candidatePath));
  if (exactPath !== undefined) return { kind: "exact", paths: [exactPath] };

  // Fast path: most mentions refer to the user's files, and share no base name with the bundle.
  const isUnrelated =
    !bundle.hasName(getBaseName(rootRelativePath)) &&
    !WILDCARD.test(path) &&
    !LETTER_PLACEHOLDER.test(path) &&
    !origin.skillNames.some((name) => path.includes(`${name}/`)) &&
    !path.includes("skills/");
  if (isUnrelated) return { kind: "absent", candidatePaths, isInstallPath: false };

  const segments = rootRelativePath.split("/");
  const skillNameIndex = segments.findLastIndex(
    (segment, i) => i < segments.length - 1 && origin.skillNames.includes(segment),
  );
  const pathAfterSkillName = skillNameIndex === -1 ? undefined : segments.slice(skillNameIndex + 1).join("/");
  if (pathAfterSkillName !== undefined && bundle.has(pathAfterSkillName))
    return { kind: "exact", paths: [pathAfterSkillName] };
  const isInstallPath =
    pathAfterSkillName !== undefined &&
    (segments.slice(0, skillNameIndex).includes("skills") || /^(?:scripts|references)\//.test(pathAfterSkillName));
  const expectedPaths = isInstallPath ? [pathAfterSkillName] : candidatePaths;

  for (const candidatePath of expectedPaths) {
    const paths = bundle.findBySuffix(candidatePath).filter((bundlePath) => bundlePath.length === candidatePath.length);
    if (paths.length > 0) return { kind: "case", paths, isCaseOnly: true };
  }
  const pattern = (pathAfterSkillName ?? rootRelativePath).split(LETTER_PLACEHOLDER).join("*");
  if (WILDCARD.test(pattern)) {
    const paths = findPatternMatches(pattern, bundle);
    if (paths.length > 0) return { kind: "loose", paths, candidatePaths: [] };
  }
  const suffixMatches = bundle.findBySuffix(segments.filter((segment) => segment !== "..").join("/"));
  const sameCaseMatches = suffixMatches.filter((bundlePath) => bundlePath.endsWith(rootRelativePath));
  if (sameCaseMatches.length > 0) return { kind: "loose", paths: sameCaseMatches, candidatePaths: expectedPaths };
  const unprefixedPath =
    isInstallPath || isOutsideSkill(fileRelativePath) ? undefined : findWithoutPrefix(segments, bundle);
  if (unprefixedPath) return { kind: "loose", paths: [unprefixedPath], candidatePaths: expectedPaths };
  if (suffixMatches.length > 0 && !isOutsideSkill(rootRelativePath) && hasFileExtension(path))
    return { kind: "case", paths: suffixMatches, isCaseOnly: false };
  return { kind: "absent", candidatePaths: expectedPaths, isInstallPath };
}

/** Returns the bundled path that `segments` ends with, such as `scripts/run.py` for `path/to/skill/scripts/run.py`. */
function findWithoutPrefix(segments: string[], bundle: BundlePaths): string | undefined {
  // `skills/kettle/scripts/run.py` belongs to another skill, even if this one also has a `scripts/run.py`.
  const skillNameIndex = segments.indexOf("skills") + 1;
  if (
    skillNameIndex > 0 &&
    /^[\w-]+$/.test(segments[skillNameIndex] ?? "") &&
    !bundle.directories.has(segments[skillNameIndex] ?? "")
  )
    return undefined;
  for (let startIndex = 1; startIndex < segments.length; startIndex++) {
    const rest = segments.slice(startIndex).join("/");
    const isSpecific = startIndex < segments.length - 1 || WILDCARD.test(segments[startIndex - 1] ?? "");
    if (isSpecific && bundle.has(rest)) return rest;
  }
  return undefined;
}

/** Returns the files that match the literal prefix and suffix of `pattern`, which contains a glob or a placeholder. */
function findPatternMatches(pattern: string, bundle: BundlePaths): string[] {
  const parts = pattern.split(/\{[^{}]*\}?|<[^<>]*>?|\$\w*|\*+\/?|[}>[\]]/);
  const prefix = parts[0] ?? "";
  const suffix = parts.at(-1) ?? "";
  // A bare `*.md` refers to the user's files.
  if (prefix === "" && !/^\/?[\w-]/.test(suffix)) return [];
  const nestedPrefix = `/${prefix}`;
  return [...bundle.files].filter(
    (file) =>
      (file.startsWith(prefix) || file.includes(nestedPrefix)) &&
      (file.endsWith(suffix) || (suffix.startsWith("/") && file.includes(`${suffix}/`))),
  );
}
