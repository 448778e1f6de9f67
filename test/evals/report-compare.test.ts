import { expect, test } from "vitest";
import { renderDiff } from "../../src/evals/reporters/html/previews/compare.js";
import type { PreviewItem } from "../../src/evals/reporters/html/previews/items.js";
import { SharedPreviews } from "../../src/evals/reporters/html/previews/shared.js";

const renderItemDiff = (left: PreviewItem, right: PreviewItem) =>
  renderDiff([left], [right], new SharedPreviews()).source;
const renderTextDiff = (left: string, right: string) =>
  renderItemDiff({ kind: "text", text: left }, { kind: "text", text: right });
const listHighlights = (html: string) =>
  [...html.matchAll(/(?:<mark>|class="differs">)([^<]*)/g)].map(([, text]) => text);
const createLines = (lineCount: number, word = "line") =>
  Array.from({ length: lineCount }, (_, n) => `${word} ${n}\n`).join("");

test.each([
  [
    "a formatted number is highlighted as one word",
    "Total: 2,550.75 EUR",
    "Total: 2,505.75 EUR",
    ["2,550.75", "2,505.75"],
  ],
  ["an inserted line does not misalign later lines", "a\nb\nc 1", "new\na\nb\nc 2", ["1", "2"]],
  [
    "a difference after 5,000 lines is shown",
    `${createLines(5000)}hot\n`,
    `${createLines(5000)}cold\n`,
    ["hot", "cold"],
  ],
  [
    "a difference at the end of a long line is shown",
    `${"word ".repeat(5000)}hot`,
    `${"word ".repeat(5000)}cold`,
    ["hot", "cold"],
  ],
  ["markup is escaped", "a <b>", "a <i", ["b&gt;", "i"]],
])("%s", (_, left, right, words) => {
  const html = renderTextDiff(left, right);
  expect(listHighlights(html)).toEqual(words);
  expect(html.length).toBeLessThan(3000);
});

test("omitted lines and differences are summarized", () => {
  expect(renderTextDiff(`${createLines(5000)}hot`, `${createLines(5000)}cold`)).toContain("4,997 lines are the same");
  expect(renderTextDiff(createLines(5000), createLines(5000, "row"))).toContain("4,880 more differences");
  expect(renderTextDiff("a\r\nb\r\n", "a\nb\n")).toContain("such as line endings");
});

test("only the page that differs is shown", () => {
  const createPages = (changedText: string) =>
    Array.from({ length: 300 }, (_, n): PreviewItem[] => [
      { kind: "line", style: "title", text: `page ${n}` },
      { kind: "line", style: "prose", text: n === 250 ? changedText : "Tea" },
    ]).flat();
  const html = renderDiff(createPages("hot"), createPages("cold"), new SharedPreviews()).source;
  expect([listHighlights(html), html.match(/page \d+/g)]).toEqual([
    ["hot", "cold"],
    ["page 250", "page 250"],
  ]);
});

test("a sheet diff shows changed cells outside the first rows and columns", () => {
  const createSheet = (changedText: string): PreviewItem => ({
    kind: "table",
    isSheet: true,
    cells: Array.from({ length: 30_000 }, (_, n) => ({
      row: Math.floor(n / 30) + 1,
      column: (n % 30) + 1,
      text: n === 29_998 ? changedText : "1",
    })),
  });
  const html = renderItemDiff(createSheet("7"), createSheet("8"));
  expect(listHighlights(html)).toEqual(["7", "8"]);
  expect(html).toMatch(/<th>AC<\/th>.*<th>1000<\/th>.*29,700 more cells/);
});

test("a picture URL that is not plain base64 image data is not added to the styles", () => {
  const shared = new SharedPreviews();
  shared.renderPicture("data:image/png;base64,AAAA) } body { display: none");
  expect(shared.styles).toEqual([]);
});
