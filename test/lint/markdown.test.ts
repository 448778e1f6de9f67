import { describe, expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { lintExample, summarizeFindings } from "./support.js";

/** Returns the summaries of the findings on references and commands. In `body`, `'''` is replaced by three backticks. */
async function summarizeMarkdown(body: string, files = {}) {
  const summaries = await summarizeFindings(createSkillWithBody(body.replaceAll("'''", "```"), files));
  return summaries.filter((summary) => !/file-unreferenced|path-characters/.test(summary));
}

const MISSING_FILE_ERROR = ["error reference-missing gone.md"];

describe("link syntax", () => {
  test.each([
    "Write `a link such\nas [a](gone.md)` there.",
    "> Write ``a ` and\n> [a](gone.md)`` there.",
    "- Write:\n\n      [a](gone.md)",
    "1. Write:\n   - this:\n\n\t\t   [a](gone.md)",
    ">     [a](gone.md)",
    "# Sample\n    [a](gone.md)",
    "<pre>\n[a](gone.md)\n\n[b](gone.md)\n</pre>",
    '<div><PRE class="x">[a](gone.md) <a href="gone.md"></PRE></div>',
    "Write <code>[a](gone.md)</code> there.",
    "<script>\nsteps[0](gone.md)",
    "<!--\n\n[a](gone.md)",
    "It starts at\n[time]: 12.30",
    "- It starts at\n  [time]: gone.md",
    "[^1]: gone.md",
    "\\[a](gone.md), [b\\](gone.md) and [c\n\nd](gone.md)",
    "| `a \\| [b](gone.md)` |\n|-|",
    '`<img src="gone.md">` and <img data-src="gone.md" alt=" src=gone.md">',
  ])("is not a link in %j", async (body) => {
    expect(await summarizeMarkdown(body)).toEqual([]);
  });

  test.each([
    "A ` alone,\n\nthen [a](gone.md) and ` again.",
    "`a\nb` [a](gone.md) `c`",
    "- a\n\n    [a](gone.md)",
    "The <pre> tag, then [a](gone.md).",
    "A <!-- alone.\n\n[a](gone.md) -->",
    "[a `]` b](gone.md)",
    `[${"long ".repeat(100)}](gone.md)`,
    "> [a](\n> gone.md\n> (A title))",
    "> [a]:\n> gone.md",
    "- [a]: <gone.md> 'A title'",
    "[![a](https://tea.example/a.png)](gone.md)",
    '<IMG\n  alt="a > b"\n  SRC=gone.md>',
    "| `a` | a \\| [b](gone.md) |\n|-|-|",
    "a\r\r[a](gone.md)",
  ])("is a link in %j", async (body) => {
    expect(await summarizeMarkdown(body)).toEqual(MISSING_FILE_ERROR);
  });

  test.each([
    ["<steps>\nOpen [a](gone.md).\n</steps>", "gone.md"],
    ["Open [a](green tea.md).", "green tea.md"],
  ])("is a warning if a model would follow it but a renderer would not: %j", async (body, target) => {
    expect(await summarizeMarkdown(body)).toEqual([`warning reference-missing ${target}`]);
  });

  test("is resolved with entities and escapes decoded, and reported as written", async () => {
    const body =
      '[a](q&amp;a.md) [b](q&#38;a.md) [c](q\\&a\\.md) <a href="q&amp;a.md"> [d](r&amp;d.md)\n\n[e]: q&#x26;a.md';
    expect(await summarizeMarkdown(body, { "q&a.md": "" })).toEqual(["error reference-missing r&amp;d.md"]);
  });

  test("a fence in the frontmatter does not open a code block in the body", async () => {
    const head = "---\nname: tea\ndescription: |\n  Use for tea.\n  ```\n---\n";
    expect(await summarizeFindings({ "SKILL.md": `${head}[a](gone.md)\n` })).toEqual(MISSING_FILE_ERROR);
  });

  test("nesting beyond the parser's limit gives file-unparsed", async () => {
    expect(await summarizeMarkdown(`${"> ".repeat(99)}[a](gone.md)`)).toEqual(MISSING_FILE_ERROR);
    expect(await summarizeMarkdown(`${"> ".repeat(100)}[a](gone.md)`)).toEqual(["warning file-unparsed"]);
  });
});

test.each([
  ["## See [docs][d]\n\n[d]: https://tea.example", "see-docs", "see-docsd"],
  ["## See [docs][undefined]", "see-docsundefined", "see-docs"],
  ["## Caf&eacute; ![pot](https://tea.example/p.png)<b>menu</b> ##", "café-menu", "café-potmenu"],
  ["Green\n*tea*\n===", "green-tea", "tea"],
  ["1. > ## Pot\n\n## Pot\n## Pot-1", "pot-1-1", "pot-2"],
  ["## Pot {#kettle}", "kettle", "lid"],
  ["<a name=pot></a> `<a name=lid>`", "pot", "lid"],
  ["# Pot\n\n    # Lid\n\n<!--\n# Lid\n-->", "pot", "lid"],
])("%j has the anchor %s, and not %s", async (headings, present, absent) => {
  expect(await summarizeMarkdown(`${headings}\n\n[a](#${present}) [b](#${absent})`)).toEqual([
    `warning reference-anchor #${absent}`,
  ]);
});

test.each([
  ["a fence in a sample, with one closing fence", "'''markdown\n'''text\n[a](sample.md)\n'''"],
  ["an unclosed nested fence before other fences", "'''md\n'''text\n'''\n\n'''\n[a](sample.md)\n'''\n\n'''sh\nls\n'''"],
  ["a fence in a sample, with both closing fences", "'''markdown\n'''sh\nls\n'''\n[a](sample.md)\n'''"],
  ["one unclosed and one closed nested fence", "'''md\n'''text\n'''\n\n'''md\n'''sh\n'''\n[a](sample.md)\n'''"],
  ["a sample in a quote", "> '''md\n> '''sh\n> '''\n> [a](sample.md)\n> '''"],
  ["a fence closed by the end of its list item", "- '''sh\n  [a](sample.md)\n- next"],
  ["a fence closed by the end of its block quote", "> '''\n> [a](sample.md)"],
  ["a longer fence", "`'''\n'''\n[a](sample.md)\n`'''"],
  ["a marker that is indented as code", "    '''"],
])("prose is parsed again after %s", async (_, fences) => {
  expect(await summarizeMarkdown(`[up](#after)\n\n${fences}\n\n## After\n\n[b](gone.md)`)).toEqual(MISSING_FILE_ERROR);
});

describe("commands are parsed with shell syntax", () => {
  test.each([
    "'''sh\ncat <<E\ncurl https://tea.example\nE\n'''",
    "1. Run:\n   '''sh\n   cat > <file>\n   cat <<E\n   git status\n   E\n   '''",
    "'''sh\necho 'a; git status' \"(curl x)\" # && pip install pot\n'''",
    "'''sh\necho \\\n  curl https://tea.example\n'''",
    "'''sh\ncurl -H 'A: #1; b' \\\n  http://localhost/a\n'''",
    "'''sh\npip install pandas > log.txt\n'''",
    "'''python\ngit status\n'''",
  ])("%j gives no finding", async (body) => {
    expect(await summarizeMarkdown(body)).toEqual([]);
  });

  test.each([
    ["'''sh\nrates=\"$(curl -s x)\"\n'''", "curl -s x"],
    ["'''sh\nwhile A=1 sudo -E \"git\"  pull; do :; done\n'''", '"git"  pull'],
    ["> - '''console\r\n>   $ brew install pot\r\n>   '''", "brew install pot"],
    ["'''\nIt's this:\npip install <package>\n'''", "pip install"],
    ["- Run:\n\n\t\tgit diff", "git diff"],
    ["First run `cd a &&\npip install pot`.", "pip install pot"],
  ])("%j is reported at %s", async (body, marked) => {
    expect(await lintExample(createSkillWithBody(body.replaceAll("'''", "```")))).toMatchObject([
      { excerpt: { marked } },
    ]);
  });
});
