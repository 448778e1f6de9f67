import picomatch from "picomatch";
import { resolvePath, UNKNOWN } from "../unknown.js";
import type { Shell } from "./state.js";

const BASH_GLOB_OPTIONS = { nobrace: true, noextglob: true, noglobstar: true, nonegate: true, posix: true };
/** Matching time grows with each wildcard. */
const MAX_WILDCARDS = 6;

export function escapeGlob(text: string): string {
  return text.replace(/[\\*?[\]]/g, "\\$&");
}

/** Matches as `case` and `find -name` do: `*` also matches slashes and a leading dot. */
export function matchesPattern(text: string, pattern: string): boolean {
  // Replaces each `/` with a noncharacter and adds a prefix, because picomatch's `*` matches neither `/` nor a leading dot.
  const maskSeparators = (value: string) => `_${value.replaceAll("/", "\uFDEF")}`;
  return createMatcher(maskSeparators(pattern))(maskSeparators(text));
}

/** Returns the paths that match `pattern`, or one unknown path if the directory's contents are unknown. */
export function expandGlob(text: string, pattern: string, { cwd, options, trace }: Shell): string[] {
  const absolutePattern = resolvePath(escapeGlob(cwd), pattern);
  const { disk } = trace;
  const { mounts } = disk;
  const unknownPath = text.replace(/[*?]|\[[^\]]+\]/g, UNKNOWN);
  if (!disk.isFullyKnown(absolutePattern)) return options.has("nullglob") && trace.choose() ? [] : [unknownPath];
  const isMatch = createMatcher(absolutePattern);
  const paths = disk.listPaths().filter((path) => isMatch(path));
  // A wildcard in the skill name also matches the skills whose files are unavailable.
  const [skillPattern, ...rest] = disk.mounts.splitPath(absolutePattern);
  const unlistedPaths = mounts.skills
    .filter(
      ({ name, files }) =>
        !files && disk.mounts.contains(absolutePattern) && rest.length > 0 && matchesPattern(name, skillPattern),
    )
    .map(({ name }) => `${disk.mounts.root}/${name}/${rest.join("/").replace(/[*?]/g, UNKNOWN)}`);
  const matches = [...paths, ...unlistedPaths]
    .filter((path) => !text.endsWith("/") || disk.getEntryKind(path) === "directory")
    .sort()
    .map((path) => (!text.startsWith("/") && path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path))
    .map((path) => (text.startsWith("./") ? `./${path}` : path) + (text.endsWith("/") ? "/" : ""));
  return matches.length > 0 || options.has("nullglob") ? matches : [text];
}

function createMatcher(pattern: string): (text: string) => boolean {
  if (pattern.split("*").length > MAX_WILDCARDS + 1 || pattern.length > 4096)
    throw new RangeError("the glob is too long or has too many wildcards");
  return picomatch(pattern.replace(/[(){}|+]/g, "\\$&"), BASH_GLOB_OPTIONS);
}
