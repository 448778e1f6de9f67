import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { createOpenerStub } from "../support/browser.js";
import { createSkillFiles, createSkillMd, createTempDirectory, writeTree } from "../support/directory.js";
import { BROKEN_TALLY, createTallyFiles, PROMPT_CASE, SCRIPT_CASE, startScriptedModel } from "../support/model.js";
import { HAS_PTY, openTerminal } from "../support/pty.js";
import { createApiError, startWorkspace } from "../support/server.js";

const [UP, DOWN, CTRL_C] = ["\x1b[A", "\x1b[B", "\x03"];
const [ENTER_ALTERNATE_SCREEN, LEAVE_ALTERNATE_SCREEN] = ["\x1b[?1049h", "\x1b[?1049l"];
const [HIDE_CURSOR, SHOW_CURSOR] = ["\x1b[?25l", "\x1b[?25h"];
const CLEAR = "\x1b[H\x1b[J";
const WAIT_OPTIONS = { timeout: 30_000, interval: 20 };

const createBrokenSkill = (name: string) => ({
  [`skills/${name}/SKILL.md`]: createSkillMd(name, "Read [the guide](gone.md)."),
});

async function startWatch(dir: string, flags: string, options = {}) {
  const terminal = openTerminal(dir, ["watch", ...flags.split(" ")], options);
  /** Returns the last page that was drawn completely, including its footer. */
  const getLastPage = () => {
    const pages = terminal.getOutput().split(CLEAR).slice(1).map(stripVTControlCharacters);
    return pages.findLast((text) => text.includes("q: quit"))?.replaceAll("\r", "") ?? "";
  };
  /** Waits for a page that matches all of `expectedPatterns`, and returns it. */
  const waitForPage = (...expectedPatterns: (string | RegExp)[]) =>
    vi.waitFor(() => {
      const text = getLastPage();
      for (const pattern of expectedPatterns) expect(text).toMatch(pattern);
      return text;
    }, WAIT_OPTIONS);
  await waitForPage("Watching");
  return { ...terminal, waitForPage };
}

describe.skipIf(!HAS_PTY)("watch in a terminal", () => {
  test("shows one row per skill, focuses a skill with findings first, and moves the focus with the arrows, j and k", async () => {
    const view = await startWatch(
      createTempDirectory({ ...createSkillFiles("tea", "bun"), ...createBrokenSkill("jam") }),
      "--target local",
    );
    const page = await view.waitForPage(/bun +clean +current/, /tea +clean +current/);
    expect(
      page
        .split("\n")
        .slice(0, 6)
        .map((line) => line.replace(/\d\d:\d\d:\d\d/, "hh:mm:ss").trimEnd()),
    ).toEqual([
      "Watching 3 skills on local; 1 with errors",
      "",
      "  skill  lint     draft             tests",
      "  bun    clean    current hh:mm:ss  -",
      "> jam    1 error  -                 -",
      "  tea    clean    current hh:mm:ss  -",
    ]);
    expect(page).toContain("error[reference-missing]");

    view.type(DOWN);
    const details = await view.waitForPage(
      "> tea",
      /\{"type":"custom","skill_id":"skill_local\w+","version":"latest"\}/,
    );
    expect(details).not.toContain("reference-missing");
    for (const [key, name] of [
      ["j", "bun"],
      [UP, "tea"],
      ["k", "jam"],
    ]) {
      view.type(key);
      expect((await view.waitForPage(`> ${name}`)).match(/^> /gm)).toHaveLength(1);
    }
  });

  test("focuses the saved skill, and shows its findings until they are fixed", async () => {
    const dir = createTempDirectory(createSkillFiles("jam", "tea"));
    const view = await startWatch(dir, "--target local");
    await view.waitForPage("> jam", /tea +clean +current/);
    writeTree(dir, createBrokenSkill("tea"));
    await view.waitForPage(
      /> tea +1 error +out of date/,
      "error[reference-missing]",
      "--> skills/tea/SKILL.md:6:",
      "help: ",
    );
    writeTree(dir, { "skills/tea/SKILL.md": createSkillMd("tea", "Steep.") });
    expect(await view.waitForPage(/> tea +clean +current/)).not.toContain("error");
  });

  test("updates the rows when a skill is added or deleted", async () => {
    const dir = createTempDirectory(createSkillFiles("jam", "tea"));
    const view = await startWatch(dir, "--no-upload");
    expect(await view.waitForPage("Watching 2 skills with no uploads")).not.toContain("t: run");
    writeTree(dir, createSkillFiles("bun"));
    await view.waitForPage("Watching 3 skills", /bun +clean +- +-/);
    rmSync(join(dir, "skills/jam"), { recursive: true });
    expect(await view.waitForPage("Watching 2 skills")).not.toContain("jam");
  });

  // A `ready` event after the failed config reload would clear the error before it is drawn.
  test("shows an error when an invalid config is saved", async () => {
    const dir = createTempDirectory({ ...createSkillFiles("tea"), "skillkit.config.json": "{}" });
    const view = await startWatch(dir, "--no-upload");
    writeTree(dir, { "skillkit.config.json": '{ "unknown": 1 }', ...createBrokenSkill("tea") });
    expect(await view.waitForPage(/tea +1 error/)).toContain("error[config-invalid]");
  });

  test("t runs all the cases of the focused skill, and a save marks the results out of date", async () => {
    const model = await startScriptedModel();
    const dir = createTempDirectory({ ...createTallyFiles([SCRIPT_CASE, PROMPT_CASE]), ...createSkillFiles("tea") });
    const view = await startWatch(dir, "--target local", { env: model.env });
    await view.waitForPage(/> tally +clean +current \S+ +-/, "t: run all its cases");
    expect(model.bodies).toEqual([]);
    view.type("t");
    await view.waitForPage(/> tally .* 2 passed/, /tea .* -\s*$/m);
    expect(model.bodies).not.toEqual([]);

    writeTree(dir, BROKEN_TALLY);
    await view.waitForPage(/> tally +clean +current \S+ +out of date/);
    view.type("t");
    await view.waitForPage(/> tally .* 2 failed/, "failed: script", "failed: adds-up", "total: -6");
    view.type(DOWN);
    await view.waitForPage("> tea");
    view.type("t");
    await view.waitForPage(/> tea .* no cases/);
  });

  test("o opens the report of the focused skill's last test run", async () => {
    const opener = createOpenerStub();
    const view = await startWatch(createTempDirectory(createTallyFiles([SCRIPT_CASE])), "--target local", {
      env: opener.env,
    });
    await view.waitForPage(/> tally +clean +current/, "o: open its report");
    view.type("o");
    await view.waitForPage("no case of this skill has run yet");
    view.type("t");
    await view.waitForPage(/> tally .* 1 passed/);
    view.type("o");
    expect(readFileSync(await opener.waitForOpenedFile(), "utf8")).toContain("total: 6");
  });

  test("shows a rejected upload until an upload succeeds", async () => {
    const api = await startWorkspace();
    api.intercept = async (request, next) =>
      request.method === "POST" ? createApiError(400, "invalid_request_error") : next();
    const dir = createTempDirectory(createSkillFiles("tea"));
    const view = await startWatch(dir, "--target anthropic", { env: api.env });
    await view.waitForPage(/> tea +clean +failed/, "error[api-refused]");
    api.intercept = (_, next) => next();
    writeTree(dir, { "skills/tea/SKILL.md": createSkillMd("tea", "Steep.") });
    expect(await view.waitForPage(/> tea +clean +current/)).not.toContain("error");
  });

  test("fits a small terminal, keeps the focused skill visible, and redraws on resize", async () => {
    const [columns, rows] = [40, 12];
    const names = [..."abcdefgh"].map((letter) => `skill-${letter}`);
    const view = await startWatch(
      createTempDirectory({ ...createSkillFiles(...names), ...createBrokenSkill("skill-h") }),
      "--no-upload",
      {
        columns,
        rows,
      },
    );
    const page = await view.waitForPage("> skill-h", "and 4 more", /^…$/m);
    expect(page.match(/(?<=^[ >] )skill-\w/gm)).toEqual(names.slice(4));
    const height = page.split("\n").reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / columns)), 0);
    expect(height).toBeLessThanOrEqual(rows);

    view.type(DOWN);
    expect((await view.waitForPage("> skill-a")).match(/(?<=^[ >] )skill-\w/gm)).toEqual(names.slice(0, 4));
    view.resize(120, 40);
    expect(await view.waitForPage(...names)).not.toContain("more");
  });

  test.each([
    ["q", "q"],
    ["Ctrl-C", CTRL_C],
  ])("restores the terminal on %s, and then finishes the upload in progress", async (_, key) => {
    const api = await startWorkspace();
    const dir = createTempDirectory(createSkillFiles("tea"));
    const view = await startWatch(dir, "--target anthropic", { env: api.env });
    await view.waitForPage(/tea +clean +current/);
    expect(view.getOutput()).toContain(ENTER_ALTERNATE_SCREEN + HIDE_CURSOR);
    expect(view.hasInitialModes()).toBe(false);

    // Node resets the terminal modes on exit, so they are read while a blocked upload keeps the process running.
    let release: (() => void) | undefined;
    api.intercept = async (request, next) => {
      if (request.method === "POST") await new Promise<void>((resolve) => (release = resolve));
      return next();
    };
    writeTree(dir, { "skills/tea/SKILL.md": createSkillMd("tea", "Steep.") });
    await view.waitForPage(/tea +clean +uploading/);
    await vi.waitFor(() => expect(release).toBeDefined(), WAIT_OPTIONS);
    view.type(key);
    await vi.waitFor(() => expect(view.getOutput()).toContain(SHOW_CURSOR + LEAVE_ALTERNATE_SCREEN), WAIT_OPTIONS);
    expect(view.hasInitialModes()).toBe(true);

    release();
    expect(await view.code).toBe(0);
    expect(view.getOutput().split(LEAVE_ALTERNATE_SCREEN).slice(1)).toEqual([expect.not.stringContaining("\x1b[H")]);
  });

  test.each([
    ["a dumb terminal", [], { TERM: "dumb" }, "Watching 1 skill"],
    ["--json", ["--json"], {}, '"event":"ready"'],
  ])("prints plain lines with %s", async (_, flags, env, readyText) => {
    const terminal = openTerminal(createTempDirectory(createSkillFiles("tea")), ["watch", "--no-upload", ...flags], {
      env,
    });
    await terminal.answerPrompt(readyText, CTRL_C);
    expect(await terminal.code).toBe(0);
    expect(terminal.getOutput()).not.toContain(ENTER_ALTERNATE_SCREEN);
  });
});
