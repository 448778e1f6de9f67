import { expect, test } from "vitest";
import { COMMAND_NAMES } from "../../src/cli/catalog.js";
import { runCli } from "../support/cli.js";
import { readText } from "../support/directory.js";

const GENERATED_MARKER = "<!-- From here on, `npm test -- -u` writes this page from each command's --help. -->\n";

test("docs/commands.md has every command's help", async () => {
  const sections = [];
  for (const name of COMMAND_NAMES) {
    const { stdout, code } = await runCli(".", `${name} --help`);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^Examples:\n/)]);
    sections.push(`\n## ${name}\n\n\`\`\`text\n${stdout}\`\`\`\n`);
  }
  const [introduction] = readText(".", "docs/commands.md").split(GENERATED_MARKER);
  await expect(introduction + GENERATED_MARKER + sections.join("")).toMatchFileSnapshot("../../docs/commands.md");
});
