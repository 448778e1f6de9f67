import fc from "fast-check";
import GithubSlugger from "github-slugger";
import MarkdownIt, { type Token } from "markdown-it";
import { expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { type FindingLocation, listFindingLocations } from "../../src/lint/finding.js";
import { lintExample } from "./support.js";

// Each `@` is replaced by a unique number, so a target identifies the fragment that produced it. No file whose name
// starts with `gone` exists. No fence has a language in which lint looks for nested fences.
const INLINE = [
  "tea",
  "[a](gone@.md)",
  "![a](gone@.png)",
  '[a](<gone @.md> "title")',
  "[a](gone@&amp;b.md)",
  "[a](gone\\_@.md)",
  "[a](q&amp;a.md)",
  "[![a](gone@.png)](gone@.md)",
  "[a [b](gone@.md) c](gone@.md)",
  "](gone@.md)",
  "[docs][d]",
  "[d]",
  '<img src="gone@.png">',
  "<a title='>' href=gone@.md>",
  "[a](#tea)",
  "[a](#tea-1)",
  "[a](#see-docs)",
  "[a](#pot--lid)",
  ..."` `` [ ] \\ * | \\| &amp; &#96; <!-- -->".split(" "),
];
const LINES = [
  "",
  "",
  "```js",
  "````js",
  "~~~js",
  "---",
  "===",
  "|-|-|",
  "# Tea",
  "## *Tea* ##",
  "## See [docs][d]",
  "## Pot &amp; `lid`",
  "[d]: https://tea.example",
  "[n@]: gone@.md",
  '[n@]: <gone@.md> "title"',
  "[n@]: gone@.md and more",
];
const PREFIXES = ["", "", "", "", " ", "  ", "   ", "    ", "\t", "> ", ">", "- ", "1. ", "> - ", "  - ", "      "];

const inlineArbitrary = fc
  .array(fc.constantFrom(...INLINE), { minLength: 1, maxLength: 4 })
  .map((pieces) => pieces.join(" "));
const lineArbitrary = fc.tuple(fc.constantFrom(...PREFIXES), fc.oneof(inlineArbitrary, fc.constantFrom(...LINES)));
const blockArbitrary = fc.oneof(
  { weight: 8, arbitrary: lineArbitrary.map((parts) => parts.join("")) },
  fc
    .tuple(inlineArbitrary, inlineArbitrary, inlineArbitrary)
    .map(([a, b, c]) => `\n| ${a} | b |\n|-|-|\n| ${b} | ${c} |`),
  fc
    .tuple(fc.constantFrom("", "  ", "> "), inlineArbitrary)
    .map(([prefix, code]) => ["~~~~~js", code, "~~~~~"].map((text) => prefix + text).join("\n")),
  inlineArbitrary.map((code) => `\n<pre>\n${code}\n\n</pre>`),
);
const documentArbitrary = fc
  .tuple(fc.array(blockArbitrary, { minLength: 1, maxLength: 14, size: "max" }), fc.constantFrom("\n", "\r\n"))
  .map(([blocks, lineEnd]) => {
    let counter = 0;
    return `${blocks.join("\n")}\n`.replace(/@/g, () => `${counter++}`).replaceAll("\n", lineEnd);
  });

const referenceParser = new MarkdownIt({ html: true });

/** Returns the broken link targets in `text` according to plain markdown-it. Undefined where lint intentionally differs. */
function findBrokenTargets(text: string): string[] | undefined {
  const env: { references?: Record<string, { href: string; title: string }> } = {};
  const tokens = referenceParser.parse(text, env);
  const isSample = ({ type, info }: Token) => type === "fence" && info.trim() === "";
  // Lint checks Markdown inside other HTML blocks, because a model reads it, although a renderer does not.
  const isOpenHtml = ({ type, content }: Token) => type === "html_block" && !/^\s*<pre>.*<\/pre>\s*$/s.test(content);
  if (tokens.some((token) => isSample(token) || isOpenHtml(token))) return undefined;

  const slugger = new GithubSlugger();
  const getVisibleText = ({ type, content }: Token) => (type === "text" || type === "code_inline" ? content : "");
  const anchors = tokens
    .filter((_, i) => tokens[i - 1]?.type === "heading_open")
    .map(({ children }) => slugger.slug((children ?? []).map(getVisibleText).join("")));
  const targets = tokens
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => {
      if (token.type === "html_inline") return /^<(?:a|img) .*(?:href|src)="?([^">]+)/.exec(token.content)?.[1] ?? [];
      return token.meta?.label ? [] : (token.attrGet("href") ?? token.attrGet("src") ?? []);
    });
  const stripPunctuation = (anchor: string) => anchor.replace(/[^a-z\d]/g, "");
  return [...targets, ...Object.values(env.references ?? {}).map(({ href }) => href)]
    .map((target) => decodeURI(String(target)))
    .filter((target) =>
      target.startsWith("#")
        ? !anchors.map(stripPunctuation).includes(stripPunctuation(target))
        : target.startsWith("gone"),
    );
}

/** The `reason` values that only a rendered link can have. */
const RENDERED_LINK_REASONS = new Set(["link", "anchor", "copied-page", "unread-language"]);

test("lint reports the same broken links as markdown-it, at the correct locations", async () => {
  const samples = fc.sample(documentArbitrary, { seed: 10, numRuns: 1000 }).flatMap((text) => {
    const expected = findBrokenTargets(text);
    return expected ? [{ text, expected }] : [];
  });
  expect(samples.filter(({ expected }) => expected.length > 0).length).toBeGreaterThan(500);

  // 25 documents per skill keep the test fast and stay under the limit on findings.
  for (let batchStart = 0; batchStart < samples.length; batchStart += 25) {
    const batch = samples.slice(batchStart, batchStart + 25);
    // Each document has its own directory, so that findings are not grouped by a shared missing file.
    const files = Object.fromEntries(batch.map(({ text }, i) => [`pages/${i}/page.md`, text]));
    const findings = await lintExample(createSkillWithBody("Read `pages/`.", { ...files, "q&a.md": "" }));
    for (const [i, { text, expected }] of batch.entries()) {
      const links = findings.filter(
        ({ file, reason = "" }) => file === `pages/${i}/page.md` && RENDERED_LINK_REASONS.has(reason),
      );
      const getMarkedText = ({ line, column, endColumn }: FindingLocation) =>
        text.split("\n")[line - 1].slice(column - 1, endColumn - 1);
      expect(links.map(getMarkedText), text).toEqual(links.map(({ target }) => target));
      const markedTexts = links.flatMap(listFindingLocations).map(getMarkedText);
      expect(markedTexts.map(referenceParser.utils.unescapeAll).sort(), text).toEqual(expected.sort());
    }
  }
});
