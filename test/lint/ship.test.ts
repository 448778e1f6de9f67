import { expect, test } from "vitest";
import { createSkillWithFields } from "../../src/lint/examples.js";
import { lintSkills as lintOperation } from "../../src/operations/lint.js";
import { createSkillMd, createTempDirectory } from "../support/directory.js";
import { summarizeFindings } from "./support.js";

const createShipConfig = (surfaces: string[], lint = {}) => ({
  "../../skillkit.config.json": JSON.stringify({ ship: { tea: surfaces }, lint }),
});
const formatLongDescription = (length: number) => `description: Use for ${"tea ".repeat(length / 4)}`;
const ALL_SURFACES = ["claude-code", "claude-ai", "api"];

test.each([
  [["claude-code"], ["argument-hint: kind"], []],
  [ALL_SURFACES, ["argument-hint: kind", "disable-model-invocation: false"], []],
  [ALL_SURFACES, ["disable-model-invocation: true"], ["warning frontmatter-dropped-key"]],
  [["api", "claude-ai"], ["argument-hint: kind"], ["error frontmatter-unknown-key"]],
  [ALL_SURFACES, ["agent: &who MIT", "license: *who"], ["error frontmatter-unknown-key"]],
  [ALL_SURFACES, ["version: one"], ["error frontmatter-unknown-key"]],
  [["api", "claude-ai"], [formatLongDescription(240)], ["warning description-length"]],
  [ALL_SURFACES, [formatLongDescription(1600)], ["error description-length"]],
])(
  "a skill that ships to %j is linted for each surface, and each violation is reported once: %#",
  async (surfaces, fields, expected) => {
    expect(await summarizeFindings({ ...createSkillWithFields(...fields), ...createShipConfig(surfaces) })).toEqual(
      expected,
    );
  },
);

test("--surface overrides ship, and the config cannot disable an error that blocks publish", async () => {
  const exampleWithKey = { ...createSkillWithFields("argument-hint: kind"), ...createShipConfig(["claude-code"]) };
  expect(await summarizeFindings(exampleWithKey, { surface: "api" })).toEqual(["error frontmatter-unknown-key"]);
  const disablingConfig = createShipConfig(["api"], {
    surface: "claude-code",
    rules: { "frontmatter-unknown-key": "off" },
  });
  expect(await summarizeFindings({ ...exampleWithKey, ...disablingConfig })).toEqual(["error frontmatter-unknown-key"]);
});

const lintTree = (ship: object, tree: Record<string, string>) =>
  lintOperation(
    { cwd: createTempDirectory({ "skillkit.config.json": JSON.stringify({ ship }), ...tree }), processEnv: {} },
    {},
  );

test("a name that the lockfile cannot record is an error, although Claude Code accepts it", async () => {
  const { findings } = await lintTree(
    { "*": ["claude-code"] },
    {
      "skills/Green_Tea/SKILL.md": "---\ndescription: Use for tea.\n---\nBrew.\n",
      "skills/a/.claude-plugin/plugin.json": "{}",
      "skills/a/skills/jam/SKILL.md": createSkillMd("jam"),
      "skills/jam/SKILL.md": createSkillMd("jam"),
    },
  );
  const errors = findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule);
  expect(errors).toEqual(["name-format", "name-duplicate", "name-duplicate"]);
});

test("in ship, a name overrides a glob, the last matching glob wins, and invalid entries are rejected", async () => {
  const formatSkillWithKey = (name: string) => createSkillMd(name).replace("\n---", "\nmodel: opus\n---");
  const tree = Object.fromEntries(
    ["tea", "toast", "jam"].map((name) => [`skills/${name}/SKILL.md`, formatSkillWithKey(name)]),
  );
  const { findings } = await lintTree({ tea: ["claude-code"], "*": ["claude-code"], "skills/t*": ["api"] }, tree);
  expect(findings.map(({ skill }) => skill)).toEqual(["toast"]);
  await expect(lintTree({ tae: ["claude-code"] }, tree)).rejects.toThrow("ship.tae selects no skill");
  await expect(lintTree({ tea: [] }, tree)).rejects.toThrow("ship.tea is empty");
  await expect(lintTree({ "!tea": ["api"] }, tree)).rejects.toThrow("should be a name or a glob");
});
