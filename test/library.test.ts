import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import * as skillkit from "../dist/index.js";
import { COMMAND_NAMES } from "../src/cli/catalog.js";
import { createSkillFiles, createSkillMd, createTempDirectory, writeTree } from "./support/directory.js";
import { startScriptedModel } from "./support/model.js";

const CASES =
  "cases:\n  - { name: reads, run: cat /skills/tea/SKILL.md, expect: { text: { contains: [steps] } } }\n  - { name: asks, prompt: Tea? }\n";

test("the library exports exactly its public API", () => {
  const commands = COMMAND_NAMES.filter((name) => name !== "completion");
  expect(Object.keys(skillkit).sort()).toEqual(
    [
      "SkillkitError",
      "deployPlugin",
      "diffBase",
      "packInline",
      "packList",
      "packMarketplace",
      "packPins",
      ...commands,
    ].sort(),
  );
});

test("lint, test, status, pack and publish work through the library", async () => {
  const cwd = createTempDirectory({ ...createSkillFiles("tea"), "skills/tea/evals/cases.yaml": CASES });
  expect(await skillkit.lint({ cwd })).toMatchObject({ ok: true, summary: { skills: 1 }, findings: [] });
  expect(await skillkit.test({ cwd })).toMatchObject({
    ok: true,
    results: [{ status: "passed" }, { status: "skipped" }],
  });
  expect((await skillkit.test({ cwd, scriptsOnly: true })).ok).toBe(true);
  expect(await skillkit.status({ cwd })).toMatchObject({ ok: true, skills: [{ state: "new" }] });
  expect(await skillkit.status({ cwd, check: true })).toMatchObject({ ok: false, error: { code: "not-current" } });

  const [{ digest, zip }] = (await skillkit.pack({ cwd })).skills;
  expect(readFileSync(join(cwd, zip)).includes("tea/SKILL.md")).toBe(true);
  expect(await skillkit.publish({ cwd, pin: "production" })).toMatchObject({
    ok: true,
    target: "local",
    results: [{ action: "created", digest }],
    pins: [{ outcome: "moved" }],
  });
  expect((await skillkit.status({ cwd, check: true })).ok).toBe(true);
});

test("pack with `out` gives a zip's bytes without writing to the project, for a directory and for a pin", async () => {
  const cwd = createTempDirectory(createSkillFiles("tea"));
  const readZip = async (options: { env?: string }) => {
    const { skills } = await skillkit.pack({ cwd, out: createTempDirectory(), ...options });
    return readFileSync(resolve(realpathSync(cwd), skills[0].zip));
  };
  const directoryZip = await readZip({});
  expect([directoryZip.includes("tea/SKILL.md"), readdirSync(cwd)]).toEqual([true, ["skills"]]);
  await skillkit.publish({ cwd, pin: true });
  writeTree(cwd, { "skills/tea/SKILL.md": createSkillMd("tea", "Steep for longer.") });
  expect(await readZip({ env: "production" })).toEqual(directoryZip);
});

test("publish pins in `env`, and is not ok if it was aborted", async () => {
  const cwd = createTempDirectory(createSkillFiles("tea"));
  const abortedResult = await skillkit
    .publish({ cwd, pin: true, signal: AbortSignal.abort() })
    .catch((error) => error.result);
  expect(abortedResult).toMatchObject({ ok: false, error: { code: "interrupted" } });
  expect((await skillkit.publish({ cwd, pin: true, env: "staging" })).pins).toMatchObject([{ env: "staging" }]);
});

test.each([
  ["publish", { env: "staging" }, "--env staging requires --pin"],
  ["publish", { pin: "production", env: "staging" }, '`pin` is "production", but `env` is "staging"'],
  ["pack", { check: true }, "--check requires --env or --format marketplace"],
  ["pack", { force: true }, "--force applies only to a marketplace"],
  ["packPins", { force: true }, "--force applies only to a marketplace"],
  ["packMarketplace", { skills: ["tea"] }, "--format marketplace cannot be combined with skill arguments"],
  ["sandbox", { action: "remove", dryRun: true }, 'unknown action "remove"'],
  ["test", { triggers: true, scriptsOnly: true }, "--triggers cannot be combined with --scripts-only"],
  ["test", { ablate: true, recordings: "replay" }, "--ablate cannot be combined with --replay"],
  ["test", { tags: ["slow"], prompt: "Tea?" }, "--tag cannot be combined with --prompt"],
])("%s(%j) is a usage error", async (name, options, message) => {
  const cwd = createTempDirectory(createSkillFiles("tea"));
  await expect({ ...skillkit }[name]({ cwd, ...options })).rejects.toMatchObject({ code: "usage", message });
});

test("a lint error is returned as a result, and invalid input throws a SkillkitError", async () => {
  const cwd = createTempDirectory(createSkillFiles("tea"));
  await expect(skillkit.publish({ cwd, pin: "v1" })).rejects.toBeInstanceOf(skillkit.SkillkitError);
  await expect(skillkit.lint({ cwd, skills: ["jam"] })).rejects.toMatchObject({ code: "skill-not-found" });
  writeTree(cwd, { "skills/tea/SKILL.md": createSkillMd("tea", "[gone](gone.md)") });
  const findings = [{ rule: "reference-missing", file: "skills/tea/SKILL.md" }];
  const { url: modelUrl } = await startScriptedModel();
  for (const result of [await skillkit.lint({ cwd }), await skillkit.test({ cwd, prompt: "Tea?", modelUrl })])
    expect(result).toMatchObject({ ok: false, findings, error: { code: "lint-failed" } });
  expect(await skillkit.pack({ cwd })).toMatchObject({ ok: false, findings, skills: [] });
  expect(await skillkit.publish({ cwd })).toMatchObject({ ok: false, findings, results: [] });
  expect(existsSync(join(cwd, ".skillkit/local"))).toBe(false);
});
