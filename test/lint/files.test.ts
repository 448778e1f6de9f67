import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSkillWithBody, createSkillWithFields } from "../../src/lint/examples.js";
import { runCli } from "../support/cli.js";
import { readText, writeTree } from "../support/directory.js";
import { createExampleProject, lintExample, lintProject, summarizeFindings } from "./support.js";

/** Returns the finding summaries, excluding `file-unreferenced`. */
const summarizeWithoutUnreferenced = async (...args: Parameters<typeof summarizeFindings>) =>
  (await summarizeFindings(...args)).filter((summary) => !summary.includes("file-unreferenced"));
const summarizeFiles = (files: Parameters<typeof createSkillWithBody>[1]) =>
  summarizeWithoutUnreferenced(createSkillWithBody("Brew it.", files));

test("XX or NN in a path references only the files that match the pattern", async () => {
  const grades = { "references/grade-01.md": "One\n", "references/grade-02.md": "Two\n" };
  for (const placeholder of ["XX", "NN"]) {
    const body = `Read \`references/grade-${placeholder}.md\`.`;
    expect(await summarizeFindings(createSkillWithBody(body, grades))).toEqual([]);
    const exampleWithExtraFile = createSkillWithBody(body, { ...grades, "references/pot.md": "Warm it\n" });
    expect(await summarizeFindings(exampleWithExtraFile)).toEqual(["warning file-unreferenced"]);
  }
});

describe("credential files", () => {
  const cookies = '{ "cookies": [{ "name": "sid", "value": "open-sesame" }], "origins": [] }';

  test.each([
    [".netrc", "machine tea.test login brewer password hunter2\n"],
    ["_netrc", "machine tea.test\n  password q7Zr2LmX9vKd4TbW\n"],
    [".git-credentials", "https://brewer:q7Zr2LmX9vKd4TbW@tea.test\n"],
    [".pgpass", "db:5432:tea:brewer:hunter2\n"],
    [".npmrc", "//packages.test/:_authToken=hunter2\n"],
    ["scripts/token.pickle", "\x80\x04\0"],
    ["data/token.json", '{ "refresh_token": "open-sesame" }'],
    ["data/state.json", cookies],
    ["data/site.json", '[{ "httpOnly": true, "name": "sid", "value": "open-sesame" }]'],
    ["cookies.txt", ".tea.test\tTRUE\t/\tTRUE\t0\tsid\topen-sesame\n"],
    ["profile/Default/Cookies", "SQLite format 3\0"],
    ["signing.p12", "\0"],
  ])("%s gives one error that does not reveal the secret", async (path, text) => {
    const findings = (await lintExample(createSkillWithBody("Brew it.", { [path]: text }))).filter(({ rule }) =>
      /secret/.test(rule),
    );
    expect(findings).toMatchObject([{ severity: "error", rule: "secret-file", file: path }]);
    expect(JSON.stringify(findings)).not.toMatch(/hunter2|sesame|q7Zr/);
  });

  test.each([
    [".netrc", "machine tea.test login me password <your-password>\n"],
    [".npmrc", "save-exact=true\n//packages.test/:_authToken=$" + "{NPM_TOKEN}\n"],
    ["assets/tokens.json", '{ "token": "color.primary", "value": "#00aa55" }'],
    ["credentials.json", '{ "client_secret": "CLIENT_SECRET" }'],
    ["recipes/cookies.json", '{ "cookies": [{ "name": "Shortbread" }] }'],
    ["references/cookies.txt", "How to set a cookie.\n"],
  ])("%s without a secret is not reported", async (path, text) => {
    expect(await summarizeFiles({ [path]: text })).toEqual([]);
  });

  test("a credential file under tests/ is a warning, and a git-ignored one is not reported unless included", async () => {
    expect(await summarizeFiles({ "secrets.yaml": "a: b\n" })).toEqual([]);
    expect(await summarizeFiles({ "tests/signing.p12": "\0" })).toEqual(["warning secret-file"]);
    const gitIgnoredFiles = { "signing.p12": "\0", "../../.gitignore": "*.p12\n" };
    expect(await summarizeFiles(gitIgnoredFiles)).toEqual([]);
    expect(await summarizeFiles({ ...gitIgnoredFiles, ".skillignore": "!signing.p12\n" })).toEqual([
      "error secret-file",
    ]);
  });
});

describe("conflict markers", () => {
  const [startMarker, separator, endMarker] = ["<", "=", ">"].map((character) => character.repeat(7));
  const formatConflict = (ours = "a = 1", theirs = "a = 2") =>
    `${startMarker} HEAD\n${ours}\n${separator}\n${theirs}\n${endMarker} main\n`;
  const formatCodeBlock = (text: string) => `\`\`\`\n${text}\`\`\`\n`;

  test.each([
    ["twice in SKILL.md", createSkillWithBody(formatConflict() + formatConflict()), ["error merge-conflict"]],
    [
      "with CRLF",
      createSkillWithBody("", { "a.py": formatConflict().replaceAll("\n", "\r\n") }),
      ["error merge-conflict"],
    ],
    [
      "in data",
      createSkillWithBody("", { "a.json": formatConflict("1", `2\n${"|".repeat(7)} base`) }),
      ["error merge-conflict"],
    ],
    ["in a code block", createSkillWithBody(formatCodeBlock(formatConflict())), ["error merge-conflict"]],
    [
      "in prose about conflicts",
      createSkillWithBody(`Resolve conflicts.\n\n${formatConflict()}`),
      ["error merge-conflict"],
    ],
    [
      "in the frontmatter",
      createSkillWithFields(formatConflict("license: MIT", "license: ISC")),
      ["error frontmatter-invalid"],
    ],
    ["as a leftover marker", createSkillWithBody(`Steep it.\n${endMarker} main`), ["warning merge-conflict"]],
    ["as a sample", createSkillWithBody(`A conflict looks like this:\n\n${formatCodeBlock(formatConflict())}`), []],
    ["as a sample, in Chinese", createSkillWithBody(`冲突的样子：\n\n${formatCodeBlock(formatConflict())}`), []],
    ["as an edit format", createSkillWithBody(`${startMarker} SEARCH\na\n${separator}\nb\n${endMarker} REPLACE`), []],
    [
      "as a heading underline and a block quote",
      createSkillWithBody(`Brewing\n${separator}\n\n${endMarker} a deep quote`),
      [],
    ],
  ])("%s", async (_, example, expected) => {
    expect(await summarizeWithoutUnreferenced(example)).toEqual(expected);
  });
});

describe("encodings and line endings", () => {
  const SHIFT_JIS = Buffer.from("82a892830a", "hex").toString("latin1");

  test.each([
    ["a.md", { latin1: "\x93Green\x94\n" }, ["warning file-encoding"]],
    ["a.txt", { latin1: SHIFT_JIS }, ["warning file-encoding"]],
    ["a.csv", { latin1: "\xff\xfea\0\n\0" }, ["warning file-encoding"]],
    ["a.py", { latin1: "# café\n" }, ["warning file-encoding"]],
    ["a.py", { latin1: "# coding: latin-1\n# café\n" }, []],
    ["examples/a.csv", { latin1: SHIFT_JIS }, []],
    ["a.md", "A bad byte shows as \ufffd.\n", []],
    ["a.py", "\ufeff#!/usr/bin/env python3\n", ["warning script-format"]],
    ["a.sh", "\ufeffset -e\n", ["warning script-format"]],
    ["a.py", "\ufeffimport os\r\n", []],
    ["a.bash", "A=1\r\n", ["warning script-format"]],
    ["a.bash", "#!/bin/bash\r\nA=1\r\n", []],
    ["a.sh", "A=1\r\n", []],
  ])("%s containing %j", async (path, content, expected) => {
    expect(await summarizeFiles({ [path]: content })).toEqual(expected);
  });

  test("--fix converts a sourced file to LF, whatever its extension", async () => {
    const files = { "a.sh": '. "$(dirname "$0")/times.conf"\n', "times.conf": "A=1\r\nB=2\r\n", "b.conf": "A=1\r\n" };
    const root = createExampleProject(createSkillWithBody("Run `a.sh`.", files));
    await runCli(root, "lint --fix");
    expect([readText(root, "skills/tea/times.conf"), readText(root, "skills/tea/b.conf")]).toEqual([
      "A=1\nB=2\n",
      "A=1\r\n",
    ]);
  });
});

describe("pointer files", () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"4d".repeat(32)}\nsize 12345\n`;
  const sharedFiles = { "../../shared/a.md": "Tea\n", "b.md": "Tea\n" };

  test.each([
    ["a.md", "../../shared/a.md", ["error file-stand-in"]],
    ["a.md", "b.md", ["error file-stand-in"]],
    ["more", "../../shared", ["error file-stand-in"]],
    ["a.md", "../../gone/a.md", ["warning file-stand-in"]],
    ["logo.png", pointer, ["error file-stand-in"]],
    ["rates.csv", pointer.replaceAll("\n", "\r\n"), ["error file-stand-in"]],
    ["latest.txt", "b.md", []],
    ["list.md", "b.md\n", []],
    ["VERSION", "1", []],
  ])("%s containing %j", async (path, text, expected) => {
    expect(await summarizeFiles({ ...sharedFiles, [path]: text })).toEqual(expected);
  });

  test.each(["api", "claude-code"] as const)(
    "a SKILL.md that is a pointer file is reported as one on %s",
    async (surface) => {
      const [finding] = await lintExample({ ...sharedFiles, "SKILL.md": "../../shared/a.md" }, { surface });
      expect(finding).toMatchObject({ severity: "error", message: expect.stringContaining("git checked out as text") });
    },
  );
});

describe("dotfiles in a directory that the skill says to copy", () => {
  const app = { "assets/app/a.txt": "a", "assets/app/.gitignore": "dist", "assets/app/.github/ci.yml": "a: b" };

  test.each(["Copy `assets/app/`.", "```sh\ncp -r assets/app/. out\n```", "把 `assets/app` 复制到项目里。"])(
    "%j gives one warning",
    async (body) => {
      const findings = await lintExample(createSkillWithBody(body, { ...app, "assets/app/api/.env.example": "A=\n" }));
      expect(findings.filter(({ rule }) => rule === "file-dropped")).toMatchObject([{ otherPlaces: [{}, {}] }]);
    },
  );

  test.each([
    ["Read `assets/app/`.", ""],
    ["Copy the assets that the user names, then read `assets/app/a.txt`.", ""],
    ["Copy `assets/app/a.txt`.", ""],
    ["Copy `assets/app/`.", "!.gitignore\n.github/\n"],
  ])("%j with the .skillignore %j gives no warning", async (body, patterns) => {
    expect(await summarizeWithoutUnreferenced(createSkillWithBody(body, { ...app, ".skillignore": patterns }))).toEqual(
      [],
    );
  });
});

test("an invalid .skillignore in a subdirectory gives exactly one error", async () => {
  const root = createExampleProject(createSkillWithBody("Read `data/`.", { "data/a.txt": "a", "data/b.txt": "b" }));
  writeTree(join(root, "skills/tea"), { "data/.skillignore": Buffer.from("é", "latin1") });
  expect(await lintProject(root)).toMatchObject([{ severity: "error", message: expect.stringContaining("UTF-8") }]);
});
