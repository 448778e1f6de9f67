import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lint as libraryLint } from "../../src/index.js";
import { lintSkills } from "../../src/operations/lint.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillMd, createTempDirectory, readJson, readText, writeTree } from "../support/directory.js";
import { SAMPLE_API_KEY } from "./support.js";

const BASELINE_FILE = "skillkit.baseline.json";
const BODY_WITH_FINDINGS = "Read [a](a.md).\n\n```sh\npip install pot\n```";

const createSkillFiles = (bodyByName: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(bodyByName).map(([name, body]) => [`skills/${name}/SKILL.md`, createSkillMd(name, body)]),
  );
const runLint = (cwd: string, options = {}) => lintSkills({ cwd, processEnv: process.env }, options);
const listReportedRules = async (cwd: string, options = {}) =>
  (await runLint(cwd, options)).findings.map(({ rule }) => rule);

async function createProjectWithBaseline(bodyByName: Record<string, string>): Promise<string> {
  const dir = createTempDirectory(createSkillFiles(bodyByName));
  await runLint(dir, { writeBaseline: true });
  return dir;
}

test("after --write-baseline, the CLI and the library report only new findings, also from a subdirectory", async () => {
  const dir = createTempDirectory({ ...createSkillFiles({ tea: BODY_WITH_FINDINGS }), "skillkit.config.json": "{}" });
  expect(await runCli(dir, "lint --write-baseline")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(BASELINE_FILE),
  });
  expect(await runCliJson(join(dir, "skills"), "lint --strict")).toMatchObject({ code: 0, baseline: { recorded: 2 } });
  expect((await libraryLint({ cwd: dir })).findings).toEqual([]);
  writeTree(dir, createSkillFiles({ tea: `${BODY_WITH_FINDINGS}\n\nRead [b](b.md).` }));
  expect(await runCliJson(dir, "lint")).toMatchObject({ code: 1, findings: [{ target: "b.md" }] });
  expect((await libraryLint({ cwd: dir })).findings).toMatchObject([{ target: "b.md" }]);
});

test("moved lines, edited context and CRLF change neither the findings nor the baseline file", async () => {
  const dir = await createProjectWithBaseline({ tea: BODY_WITH_FINDINGS });
  const originalBaseline = readText(dir, BASELINE_FILE);
  const text = createSkillMd("tea", `# Tea\n\n${BODY_WITH_FINDINGS.replace("Read", "First read")}`);
  writeTree(dir, { "skills/tea/SKILL.md": text.replaceAll("\n", "\r\n") });
  expect(await listReportedRules(dir)).toEqual([]);
  await runLint(dir, { writeBaseline: true });
  expect(readText(dir, BASELINE_FILE)).toBe(originalBaseline);
});

test.each([
  ["a second occurrence", `${BODY_WITH_FINDINGS}\n\nRead [a](a.md).`, "reference-missing"],
  ["a different violation at the same location", BODY_WITH_FINDINGS.replace("pot", "lid"), "container-install"],
])("%s is reported as a new finding", async (_, body, rule) => {
  const dir = await createProjectWithBaseline({ tea: BODY_WITH_FINDINGS });
  writeTree(dir, createSkillFiles({ tea: body }));
  expect(await listReportedRules(dir)).toEqual([rule]);
});

test("--write-baseline drops fixed findings and deleted skills, and keeps the entries of unselected skills", async () => {
  const dir = await createProjectWithBaseline({
    tea: BODY_WITH_FINDINGS,
    pot: BODY_WITH_FINDINGS,
    cup: BODY_WITH_FINDINGS,
  });
  writeTree(dir, createSkillFiles({ tea: "Read [a](a.md).", pot: `${BODY_WITH_FINDINGS}\n\n[b](b.md)` }));
  rmSync(join(dir, "skills/cup"), { recursive: true });
  expect((await runLint(dir, { skills: ["tea"] })).baseline).toMatchObject({ recorded: 1, mended: 1 });
  await runLint(dir, { skills: ["tea"], writeBaseline: true });
  const { skills } = readJson(dir, BASELINE_FILE);
  expect(Object.keys(skills)).toEqual(["skills/pot", "skills/tea"]);
  expect([skills["skills/pot"].length, skills["skills/tea"].length]).toEqual([2, 1]);
  expect(await listReportedRules(dir)).toEqual(["reference-missing"]);
});

test("the baseline never records a secret or contains part of one", async () => {
  const dir = createTempDirectory(
    createSkillFiles({ tea: `\`\`\`sh\ncurl -u ${SAMPLE_API_KEY} https://tea.test\n\`\`\`` }),
  );
  expect(await runLint(dir, { writeBaseline: true })).toMatchObject({ ok: false, findings: [{ rule: "secret" }] });
  expect(readJson(dir, BASELINE_FILE).skills["skills/tea"]).toMatchObject([{ rule: "container-network" }]);
  expect(readText(dir, BASELINE_FILE)).not.toContain(SAMPLE_API_KEY.slice(-8));
});

test("a manually added entry hides neither a credential nor an error that blocks an upload", async () => {
  const text = createSkillMd("tea").replace("---\n\n", "version: one\n---\n\n");
  const dir = createTempDirectory({ "skills/tea/SKILL.md": text, "skills/tea/.netrc": "machine a password hunter2\n" });
  // On claude-code the unknown key is only a warning, so it is recorded with the id that the error would have.
  await runLint(dir, { writeBaseline: true, surface: "claude-code" });
  const baseline = readJson(dir, BASELINE_FILE);
  const entries = baseline.skills["skills/tea"];
  expect(entries.map(({ rule }) => rule)).toEqual(["file-unreferenced", "frontmatter-unknown-key"]);
  entries.push({ ...entries[0], rule: "secret-file" });
  writeTree(dir, { [BASELINE_FILE]: JSON.stringify(baseline) });
  expect(await listReportedRules(dir)).toEqual(["frontmatter-unknown-key", "secret-file"]);
  expect((await runCliJson(dir, "publish --target local")).findings).toHaveLength(2);
});

test("publish applies the baseline, and --fix also fixes recorded findings", async () => {
  const dir = createTempDirectory({ ...createSkillFiles({ tea: "Read [a](A.md)." }), "skills/tea/a.md": "Tea\n" });
  expect((await runCli(dir, "publish --target local")).code).toBe(1);
  await runLint(dir, { writeBaseline: true });
  expect((await runCli(dir, "publish --target local")).code).toBe(0);
  expect(await runLint(dir, { fix: true })).toMatchObject({ fixes: [{}], baseline: { mended: 1 } });
});

test("git merges the baselines of two branches that each fix a different skill", async () => {
  const dir = await createProjectWithBaseline({ pot: BODY_WITH_FINDINGS, tea: BODY_WITH_FINDINGS });
  const runGit = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      cwd: dir,
      stdio: "pipe",
    });
  runGit("init", "-b", "main");
  runGit("add", "-A");
  runGit("commit", "-m", "Start");
  for (const name of ["pot", "tea"]) {
    runGit("checkout", "-b", name, "main");
    writeTree(dir, createSkillFiles({ [name]: "Read [a](a.md)." }));
    await runLint(dir, { writeBaseline: true });
    runGit("commit", "-am", name);
  }
  runGit("merge", "pot", "-m", "Merge");
  expect(await runLint(dir)).toMatchObject({ findings: [], baseline: { recorded: 2, mended: 0 } });
});

test("--write-baseline replaces a file with conflict markers, but not one with a newer format version", async () => {
  const dir = await createProjectWithBaseline({ tea: BODY_WITH_FINDINGS });
  writeTree(dir, { [BASELINE_FILE]: `${"<".repeat(7)} HEAD\n${readText(dir, BASELINE_FILE)}` });
  await expect(runLint(dir)).rejects.toThrow("has git conflict markers");
  await expect(runLint(dir, { writeBaseline: true, skills: ["tea"] })).rejects.toThrow("has git conflict markers");
  expect((await runLint(dir, { writeBaseline: true })).ok).toBe(true);
  writeTree(dir, { [BASELINE_FILE]: '{ "baselineVersion": 2 }' });
  await expect(runLint(dir, { writeBaseline: true })).rejects.toThrow("not supported by this version of skillkit");
});

test("--write-baseline with --dry-run is rejected and writes no file", async () => {
  const dir = createTempDirectory(createSkillFiles({ tea: BODY_WITH_FINDINGS }));
  expect((await runCli(dir, "lint --fix --dry-run --write-baseline")).code).toBe(2);
  expect(existsSync(join(dir, BASELINE_FILE))).toBe(false);
});
