import MarkdownIt from "markdown-it";

/** Returns the distinct HTML tags that a renderer such as GitHub's produces for `markdown`. */
export function listRenderedTags(markdown: string): string[] {
  const html = new MarkdownIt({ html: true, linkify: true }).render(markdown);
  return [...new Set(Array.from(html.matchAll(/<(\w+)/g), ([, tag]) => tag))].sort();
}
