// Names and text can come from a pull request, so they must not inject links, mentions, markup or table cells into a comment.

/** Escapes Markdown syntax. An empty HTML comment after `@`, inside `//` and after `www.` stops GitHub from creating a mention or a link. */
export function escapeMarkdown(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>|~&!#$]/g, "\\$&")
    .replace(/@|\/(?=\/)|(?<=www)\./gi, "$&<!---->");
}

/** Formats `text` as inline code, with whitespace collapsed. Do not use it in a table: `|` ends a cell even inside a code span. */
export function formatCodeSpan(text: string): string {
  const line = text.replace(/\s+/g, " ");
  const fence = createFence(line, 1);
  return line.includes("`") ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

export function formatCodeBlock(text: string, language: string): string[] {
  const fence = createFence(text, 3);
  return [fence + language, ...text.replace(/\r?\n$/, "").split(/\r\n?|\n/), fence];
}

export function formatMarkdownTable([header = [], ...rows]: string[][]): string[] {
  const formatRow = (row: string[]) => `| ${row.map(escapeMarkdown).join(" | ")} |`;
  return [formatRow(header), `|${" --- |".repeat(header.length)}`, ...rows.map(formatRow)];
}

/** Returns at least `minLength` backticks, and more than the longest run in `text`, so that `text` cannot close the fence. */
function createFence(text: string, minLength: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), minLength));
}
