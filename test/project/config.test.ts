import { join } from "node:path";
import { expect, test } from "vitest";
import { createTempDirectory } from "../support/directory.js";
import { openProject } from "../support/open-project.js";

const openWithConfig = (config: string | Buffer) =>
  openProject(createTempDirectory({ "skillkit.config.json": config }));

test.each(["skillkit.config.json", "lockfile.skills.json", "lockfile.skills.prod.json", ".git"])(
  "%s marks the root",
  (marker) => {
    const dir = createTempDirectory({ [marker]: "{}", "a/b/c.txt": "" });
    expect(openProject(join(dir, "a/b")).root).toBe(dir);
  },
);

test("a byte-order mark, CRLF, comments and trailing commas are accepted", () => {
  expect(openWithConfig('\ufeff{\r\n  // ours\r\n  "skills": ["a",],\r\n}\r\n').config).toEqual({ skills: ["a"] });
});

test("a key such as prototype keeps its settings", () => {
  const config = {
    environments: { prototype: { requireTests: true } },
    lint: { skills: { prototype: { surface: "spec" } } },
  };
  expect(openWithConfig(JSON.stringify(config)).config).toEqual(config);
});

test.each([
  ["[".repeat(200) + "]".repeat(200), { message: /nested over 100 levels/ }],
  ["[".repeat(100_000), { message: /nested over 100 levels/ }],
  ['{ "environments": ["production"] }', { message: /environments should be an object/ }],
  ['{\n  "skils": []\n}', { message: /skils is not a known key/, help: /did you mean "skills"/, line: 2 }],
  ['{ "targets": { "prod": { "baseUrl": "x" } } }', { message: /targets.prod.baseUrl is not a known key/ }],
  ['{ "skills": "a" }', { message: /skills should be a list, not "a"/ }],
  ['{ "environments": { "v2": {} } }', { message: /environments.v2 is reserved/ }],
  ['{ "skills": [],\n"skills": [] }', { message: /"skills" twice/, line: 2 }],
  ['{\n"skills": []\n"targets": {} }', { message: /comma expected/, line: 3 }],
  ['{ "configVersion": 2 }', { message: /configVersion 2 is not supported/, help: /upgrade/ }],
  [Buffer.from("\ufeff{}", "utf16le"), { message: /not UTF-8/ }],
])("invalid config %# throws a descriptive error", (config, { message, help, line }) => {
  expect(() => openWithConfig(config)).toThrow(
    expect.objectContaining({
      code: "config-invalid",
      message: expect.stringMatching(message),
      help: expect.stringMatching(help ?? /./),
      location: expect.objectContaining(line ? { line } : {}),
    }),
  );
});

const GATED_CONFIG = '{ "environments": { "production": { "requireTests": true } } }';

test.each([
  "skillkit.config.jsonc",
  "skillkit.config.yaml",
  "skillkit.config.mjs",
  "skillkit.config.json.txt",
  "skillkit.config",
  "skillkit-config.json",
  "skilkit.config.json",
  "Skillkit.Config.json",
  ".skillkit.config.json",
  ".skillkitrc",
  "skillkit.json",
])("the misnamed config %s is rejected, including from a subdirectory", (name) => {
  const dir = createTempDirectory({ [name]: GATED_CONFIG, ".git/HEAD": "", "a/b.txt": "" });
  expect(() => openProject(join(dir, "a"))).toThrow(`${name} is not a recognized config file name`);
});

test("a second config in another format is rejected, but backups, examples and reports are accepted", () => {
  const otherFiles = ["json~", "json.bak", "example.json", "schema.json"].map((suffix) => [
    `skillkit.config.${suffix}`,
    GATED_CONFIG,
  ]);
  const tree = { ...Object.fromEntries(otherFiles), "skillkit.json": '{ "findings": [] }' };
  expect(openProject(createTempDirectory(tree)).config).toEqual({});
  const configuredTree = { ...tree, "skillkit.config.json": GATED_CONFIG, "skillkit.config2.json": GATED_CONFIG };
  expect(openProject(createTempDirectory(configuredTree)).config).toEqual(JSON.parse(GATED_CONFIG));
  expect(() => openProject(createTempDirectory({ ...configuredTree, "skillkit.config.jsonc": GATED_CONFIG }))).toThrow(
    "is not a recognized config file name",
  );
});
