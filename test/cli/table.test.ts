import { expect, test } from "vitest";
import { formatTable, renderText } from "../../src/cli/text.js";

test.each([
  ["緑茶", 4],
  ["コーヒー", 8],
  ["녹차（大）", 10],
  ["ﾁｬ", 2],
  ["the\u0301", 3],
  ["👩‍🍳", 2],
])("table pads the cell %s as %i terminal columns", (cell, width) => {
  const lines = formatTable([
    [cell, "a"],
    ["x".repeat(width), "b"],
  ]).map((line) => renderText(line, false));
  expect(lines).toEqual([`${cell}  a`, `${"x".repeat(width)}  b`]);
});
