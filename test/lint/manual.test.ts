import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { getSurfaceSeverity } from "../../src/lint/rule.js";
import { RULE_IDS, RULES } from "../../src/lint/rules/index.js";
import { SURFACES } from "../../src/platform/surfaces.js";
import { renderRulesPage } from "./rules-page.js";
import { lintExample } from "./support.js";

describe.each(RULES)("$id", (rule) => {
  const { id, examples, fixable = false } = rule;
  const surface = SURFACES.find((candidate) => getSurfaceSeverity(rule, candidate));
  // The path-* examples need file names that only a case-sensitive POSIX file system supports.
  test.skipIf(process.platform !== "linux" && id.startsWith("path-"))("reports its bad example", async () => {
    const findings = (await lintExample(examples.bad, { surface })).filter(({ rule }) => rule === id);
    expect(findings).toHaveLength(1);
    expect(findings[0].fix !== undefined).toBe(fixable);
  });

  test("has a good example with no findings", async () => {
    expect(await lintExample(examples.good, { surface })).toEqual([]);
  });
});

test("every file in rules/ is a listed rule", () => {
  const files = readdirSync(new URL("../../src/lint/rules", import.meta.url)).filter((name) => name !== "index.ts");
  expect(files.sort()).toEqual(RULE_IDS.map((id) => `${id}.ts`).sort());
});

test("docs/rules.md is up to date", async () => {
  await expect(renderRulesPage(RULES)).toMatchFileSnapshot("../../docs/rules.md");
});
