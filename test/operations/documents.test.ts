import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { COMMAND_NAMES } from "../../src/cli/catalog.js";
import * as library from "../../src/index.js";
import { runCliJson, startCli } from "../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory, writeTree } from "../support/directory.js";

const target = "local";

/** Each command line with the equivalent options. Later steps depend on the state that earlier ones leave. */
const STEPS: [line: string, options: object, operation?: string][] = [
  ["new jam --template instructions", { name: "jam", template: "instructions" }],
  ["lint --fix --dry-run", { fix: true, dryRun: true }],
  ["rules secret", { id: "secret" }],
  ["pack tea", { skills: ["tea"] }],
  ["pack tea --list", { skills: ["tea"] }, "packList"],
  ["pack tea --inline", { skills: ["tea"] }, "packInline"],
  ["test tea --target local", { skills: ["tea"], target }],
  ["tune tea --target local", { skill: "tea", target }],
  ["publish tea --pin --target local", { skills: ["tea"], pin: "production", target }],
  ["pins --format ts --target local", { format: "ts", target }],
  ["pin tea v1 --env staging --target local", { skill: "tea", version: "v1", env: "staging", target }],
  ["promote --from production --to staging --target local", { from: "production", to: "staging", target }],
  ["rollback tea --target local", { skills: ["tea"], target }],
  ["hold tea --target local", { skills: ["tea"], target }],
  ["log --target local", { target }],
  ["init --dry-run", { dryRun: true }],
  ["diff --base HEAD --target local", { base: "HEAD", target }, "diffBase"],
  ["status --check --target local", { check: true, target }],
  ["versions tea --target local", { skill: "tea", target }],
  ["diff tea --target local", { skill: "tea", target }],
  ["install --target local", { target }],
  ["pull tea v1 --target local", { skill: "tea", version: "v1", target }],
  ["import --target local", { target }],
  ["unpin tea --env staging --target local", { skill: "tea", env: "staging", target }],
  ["prune --older-than 0h --yes --target local", { olderThan: "0h", yes: true, target }],
  ["deploy --agent agent_none --target local", { agent: "agent_none", target }],
  ["deploy --plugin none --target local", { plugin: "none", target }, "deployPlugin"],
  ["delete tea --target local", { skill: "tea", target }],
  ["lock merge", { action: "merge" }],
  ["sandbox setup --dry-run --base .", { action: "setup", dryRun: true, base: "." }],
  ["doctor --offline --target local", { offline: true, target }],
];

/** Removes the values that differ between runs: new ids, times and run directory names. */
const normalizeDocument = (document: object) =>
  JSON.parse(
    JSON.stringify(document)
      .replace(/\b(skill|skver|req)_local\w+/g, "$1")
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z|runs\/[\w-]+/g, "")
      .replace(/"release":"\w+"/g, '"release":""')
      .replace(/"durationMs":\d+/g, '"durationMs":0'),
  );

test("each command's --json document equals its operation's result, including errors", async () => {
  const cwd = createTempDirectory({
    ...createSkillFiles("tea"),
    "skillkit.config.json": "{}",
    "skills/tea/evals/cases.yaml": "cases: [{ name: reads, run: cat /skills/tea/SKILL.md }]",
  });
  await library.publish({ cwd, target, pin: "production" });
  writeTree(cwd, { "skills/tea/SKILL.md": createSkillMd("tea", "Steep for longer.") });
  const backupDirectory = join(createTempDirectory(), "saved");
  const replaceDirectory = (from: string, to: string) => {
    rmSync(to, { recursive: true, force: true });
    cpSync(from, to, { recursive: true });
  };

  const errorCodes = new Set();
  for (const [line, options, name = line.split(" ")[0]] of STEPS) {
    replaceDirectory(cwd, backupDirectory);
    const { code: _, ...document } = await runCliJson(cwd, line);
    replaceDirectory(backupDirectory, cwd);
    const pendingResult = { ...library }[name]({ cwd, ...options });
    const result = await pendingResult.catch((error) => error.result);
    expect(normalizeDocument(result), line).toEqual(normalizeDocument(document));
    errorCodes.add(document.error?.code);
  }
  expect(errorCodes).toEqual(
    new Set([
      undefined,
      "too-few-queries",
      "not-current",
      "not-found",
      "plugin-unknown",
      "ref-unknown",
      "pinned",
      "no-lockfile",
      "usage",
    ]),
  );
  const coveredCommands = new Set([...STEPS.map(([line]) => line.split(" ")[0]), "serve", "watch", "completion"]);
  expect(COMMAND_NAMES.filter((name) => !coveredCommands.has(name))).toEqual([]);
});

test("the JSON output of serve and watch equals the library's result and events", async () => {
  const cwd = createTempDirectory(createSkillFiles("tea"));
  const controller = new AbortController();
  onTestFinished(() => controller.abort());

  const serveProcess = startCli(cwd, "serve --port 0 --json");
  const serveResult = await library.serve({ cwd, port: 0, signal: controller.signal });
  await expect.poll(() => serveProcess.output.stdout, { timeout: 60_000 }).toMatch(/}\n$/);
  expect(serveResult).toEqual({
    ...JSON.parse(serveProcess.output.stdout),
    url: serveResult.url,
    token: serveResult.token,
  });
  const listSkills = () => fetch(`${serveResult.url}/v1/skills`, { headers: { "x-api-key": serveResult.token } });
  expect((await listSkills()).status).toBe(200);

  const events = [];
  const watchProcess = startCli(cwd, "watch --no-upload --target local --json");
  const watchResult = library.watch({
    cwd,
    target,
    upload: false,
    signal: controller.signal,
    onEvent: (event) => events.push(event),
  });
  await expect.poll(() => watchProcess.output.stdout, { timeout: 60_000 }).toContain('"ready"');
  await expect.poll(() => events.length, { timeout: 60_000 }).toBe(2);
  expect(events).toEqual(
    watchProcess.output.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  );

  controller.abort();
  expect(await watchResult).toEqual({ ok: true, target });
  await expect(listSkills()).rejects.toThrow();
});
