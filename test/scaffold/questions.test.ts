import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createTempDirectory } from "../support/directory.js";
import { HAS_PTY, startInTerminal } from "../support/pty.js";

const [ENTER, DOWN, BACKSPACE] = ["\r", "\x1b[B", "\x7f"];

describe.skipIf(!HAS_PTY)("at a terminal, new", () => {
  test("prompts for missing values, and prompts again after an invalid name", async () => {
    const dir = createTempDirectory();
    const terminal = startInTerminal(dir, "new");
    await terminal.answerPrompt("What is the skill called?", `Tea${ENTER}`);
    await terminal.answerPrompt('try "tea"', `${BACKSPACE.repeat(3)}tea${ENTER}`);
    await terminal.answerPrompt("What kind of skill is it?", DOWN + ENTER);
    await terminal.answerPrompt("when should Claude use it?", `Brews tea. Use when asked for a cup.${ENTER}`);
    expect(await terminal.code).toBe(0);
    expect(readFileSync(join(dir, "skills/tea/SKILL.md"), "utf8")).toContain("Brews tea. Use when asked for a cup.");
    expect(readdirSync(join(dir, "skills/tea"))).not.toContain("scripts");
  });

  test.each([
    ["Ctrl-C", "\x03"],
    ["Ctrl-D", "\x04"],
  ])("writes nothing after %s", async (_, key) => {
    const dir = createTempDirectory();
    const terminal = startInTerminal(dir, "new");
    await terminal.answerPrompt("What is the skill called?", key);
    expect(await terminal.code).toBe(2);
    expect(readdirSync(dir)).toEqual([]);
  });
});
