import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { runCli, runCliJson } from "../support/cli.js";
import { createTempDirectory, readText } from "../support/directory.js";
import { parseFrontmatterFields } from "./support.js";

const RUNBOOK = `# Restarting the *queue*

Drains and restarts the [job queue](https://example.com). Takes a minute.

## Steps

\`\`\`sh
# not a heading
restart {{name}} $& "é"
\`\`\`
`;

test.each([
  ["with LF", RUNBOOK],
  ["with CR", RUNBOOK.replaceAll("\n", "\r")],
  ["with a byte-order mark and CRLF", `\ufeff${RUNBOOK.replaceAll("\n", "\r\n")}`],
])("a runbook %s becomes the skill body, with an inferred name and description", async (_, text) => {
  const dir = createTempDirectory({ "docs/On Call.md": text });
  const result = await runCliJson(dir, ["new", "--from", "docs/On Call.md"]);
  expect(result).toMatchObject({ code: 0, skill: "on-call", notes: [expect.stringContaining("a guess")] });
  expect(readText(dir, "skills/on-call/SKILL.md")).toBe(`---
name: on-call
description: "Drains and restarts the job queue. Use when the user asks about: Restarting the queue."
---

${RUNBOOK}`);
  expect(readText(dir, "docs/On Call.md")).toBe(text);
});

test("existing frontmatter is preserved, and keys that the API rejects move under metadata", async () => {
  const dir = createTempDirectory({
    "notes.md":
      "---\n# ours\nversion: 1.10 # bump\ntags: [a, b]\nname: Old Name\ndescription: >-\n  Brews: tea.\n  Use when asked.\nmetadata: { owner: ops }\n---\nBoil.",
  });
  const { notes } = await runCliJson(dir, "new tea --from notes.md");
  const text = readText(dir, "skills/tea/SKILL.md");
  expect(parseFrontmatterFields(text)).toEqual({
    name: "tea",
    description: "Brews: tea. Use when asked.",
    metadata: { owner: "ops", version: "1.10", tags: "[ a, b ]" },
  });
  for (const expectedText of ["# ours", "# bump", "\nBoil."]) expect(text).toContain(expectedText);
  expect(notes).toEqual([expect.stringContaining('"Old Name"'), expect.stringContaining("version, tags")]);
});

test.each(["---\nA title between rules\n---\nBoil.\n", "---\nBoil.\n", "- one\n- two\n"])(
  "text that only looks like frontmatter stays in the body: %j",
  async (text) => {
    const dir = createTempDirectory({ "tea/README.md": text });
    await runCli(dir, ["new", "--from", "tea/README.md", "--description", "Brews."]);
    expect(readText(dir, "skills/tea/SKILL.md")).toBe(`---\nname: tea\ndescription: Brews.\n---\n\n${text}`);
  },
);

test.each([
  ["---\ndescription: Brews: tea\n---\nBoil.", "notes.md:2:14"],
  ["---\ntitle: &a Tea\ndescription: *a\n---\nBoil.", "uses a YAML alias"],
  ["---\ndescription: Brews <tea>\n---\nBoil.", "XML tag"],
  ["---\nname: tea\n---\n\n", "contains no instructions"],
  [Buffer.from("thé", "latin1"), "not UTF-8"],
  ['{\n  "type": "message",\n  "content": []\n}\n', "notes.md is JSON"],
  ['\ufeff[{"role": "user"}]', "notes.md is JSON"],
  ['{"role": "user"}\r\n\r\n{"role": "assistant"}\r\n', "notes.md is JSON"],
])("reports unusable notes: %#", async (text, message) => {
  const dir = createTempDirectory({ "notes.md": text });
  expect(await runCli(dir, "new --from notes.md")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readdirSync(dir)).toEqual(["notes.md"]);
});

test("rejects a missing --from file, and --from combined with --template", async () => {
  expect((await runCli(createTempDirectory(), "new --from none.md")).stderr).toContain("none.md: no such file");
  expect((await runCliJson(createTempDirectory(), "new tea --from a.md --template script")).error.code).toBe("usage");
});

test.each(["[Runbook](a.md) comes first.", '{"ok": true}\n\nReply in that form.'])("%j is not JSON", async (text) => {
  expect((await runCli(createTempDirectory({ "notes.md": text }), "new tea --from notes.md")).code).toBe(0);
});
