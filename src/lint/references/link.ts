import type { Reference } from "../../skill/references/graph.js";
import { hasFileExtension } from "../../skill/references/mentions.js";
import type { Link } from "../../syntax/markdown.js";

/** Returns the link of a reference. Undefined for a plain path, and for link syntax that is escaped, in code or in a comment. */
export function resolveLink({ file: { markdown }, mention: { candidate, path } }: Reference): Link | undefined {
  if (!candidate) return undefined;
  const { syntax, linkStart, start, destination } = candidate;
  const link = markdown.confirmLink(candidate);
  if (link || syntax !== "inline" || linkStart === undefined) return link;
  // A Markdown renderer does not treat `[tea](green tea.md)` as a link because of the space, but a model still follows
  // it.
  const hasBareSpace = destination.includes(" ") && markdown.text[start - 1] !== "<";
  const isFollowed = hasBareSpace && hasFileExtension(path) && markdown.classifyOffset(start) === "prose";
  return isFollowed ? { linkStart, isRendered: false } : undefined;
}
