import { expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { runCli } from "../support/cli.js";
import { createTempDirectory } from "../support/directory.js";
import { SAMPLE_API_KEY } from "./support.js";

test("a file that is identical in several skills is linted against each skill's own bundle", async () => {
  const guide = `See [the list](list.md).\n${SAMPLE_API_KEY}\n`;
  const createSkillEntries = (name: string, files: object) =>
    Object.entries(createSkillWithBody("Read `guide.md`.", files)).map(([path, text]) => [
      `skills/${name}/tea/${path}`,
      text,
    ]);
  const files = [
    ...createSkillEntries("a", { "guide.md": guide }),
    ...createSkillEntries("b", { "guide.md": guide, "list.md": "Sencha\n" }),
    ...createSkillEntries("c", { "guide.md": "Steep it.\n".padEnd(guide.length) }),
  ];
  const { findings } = JSON.parse((await runCli(createTempDirectory(Object.fromEntries(files)), "lint --json")).stdout);
  expect(findings.filter(({ file }) => file.endsWith("guide.md")).map(({ file, rule }) => `${file} ${rule}`)).toEqual([
    "skills/a/tea/guide.md reference-missing",
    "skills/a/tea/guide.md secret",
    "skills/b/tea/guide.md secret",
  ]);
});
