import GithubSlugger from "github-slugger";
import type { Markdown } from "./markdown.js";

const HTML_ID = /\s(?:id|name)\s*=\s*["']?([^"'\s<>]{1,200})/gi;
/** `{#id}`, which many site generators read after a heading. */
const CUSTOM_ID = /\{:? ?#([^\s{}]{1,200})[^{}\n]{0,200}\}/g;

/** Returns the GitHub-style anchors of `markdown`, keyed by `normalizeAnchor`. */
export function collectAnchors(markdown: Markdown): Map<string, string> {
  const slugger = new GithubSlugger();
  const anchors = markdown.headings().flatMap((heading) => {
    const text = markdown.getPlainText(heading);
    const withoutId = text.replace(CUSTOM_ID, "").trimEnd();
    return withoutId === text.trimEnd() ? slugger.slug(text) : [slugger.slug(text), slugger.slug(withoutId)];
  });
  for (const { 1: id = "", index } of markdown.text.matchAll(HTML_ID)) if (markdown.findTagAt(index)) anchors.push(id);
  for (const { 1: id = "", index } of markdown.text.matchAll(CUSTOM_ID)) {
    if (markdown.classifyOffset(index) === "prose") anchors.push(id);
  }
  return new Map(anchors.map((anchor) => [normalizeAnchor(anchor), anchor]));
}

/** Removes case, accents and punctuation from `anchor`, so that a link matches a heading under any renderer's anchor rules. */
export function normalizeAnchor(anchor: string): string {
  return anchor
    .normalize("NFKD")
    .toLowerCase()
    .replace(/^user-content-/, "")
    .replace(/[^\p{L}\p{N}]/gu, "");
}
