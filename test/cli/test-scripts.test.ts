import { expect, test } from "vitest";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillFiles, createTempDirectory, readText, writeTree } from "../support/directory.js";
import { BROKEN_TALLY, createTallyFiles, PROMPT_CASE, SCRIPT_CASE } from "../support/model.js";
import { startWorkspace } from "../support/server.js";

const NO_TOKENS = { input_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 0 };
const createEchoCase = (name: string) => ({ name, run: `echo ${name}` });

test("with no key, script cases run and prompt cases are skipped; in CI a skip needs --allow-skip", async () => {
  const dir = createTempDirectory(createTallyFiles([SCRIPT_CASE, PROMPT_CASE]));
  expect(await runCliJson(dir, "test")).toMatchObject({
    code: 0,
    ok: true,
    target: "local",
    results: [
      { skill: "tally", case: "script", status: "passed", triggered: null, usage: NO_TOKENS, costUsd: 0 },
      { case: "adds-up", status: "skipped", reason: { code: "no-model" } },
    ],
    gate: { passed: [] },
  });
  const ciEnv = { CI: "true" };
  expect(await runCliJson(dir, "test --target local", ciEnv)).toMatchObject({
    code: 2,
    error: { code: "cases-skipped" },
  });
  expect(await runCliJson(dir, "test --target local --allow-skip", ciEnv)).toMatchObject({ code: 0 });
});

test("script cases send no request, and a missing key fails only the prompt cases", async () => {
  const api = await startWorkspace();
  const dir = createTempDirectory(createTallyFiles([SCRIPT_CASE, PROMPT_CASE]));
  expect(await runCliJson(dir, "test --scripts-only", api.env)).toMatchObject({ code: 0, target: "anthropic" });
  expect(api.requests).toEqual([]);
  expect(await runCliJson(dir, "test --target anthropic")).toMatchObject({
    code: 2,
    error: { code: "credentials", help: expect.stringContaining("ANTHROPIC_API_KEY") },
    results: [{ status: "passed" }, { status: "error" }],
  });
});

test("a failure shows the expected value, the actual value and the command", async () => {
  const { code, stdout } = await runCli(
    createTempDirectory({ ...createTallyFiles([SCRIPT_CASE]), ...BROKEN_TALLY }),
    "test",
  );
  expect(code).toBe(1);
  expect(stdout).toContain('expected: the output contains "total: 6"');
  expect(stdout).toContain("| total: -6");
  expect(stdout).toContain("$ bash /skills/tally/scripts/sum.sh");
});

test("each check can fail, and an undecidable check is an error", async () => {
  const createWriteCommand = (content: string) => `printf '${content}' > "$OUTPUT_DIR/out.txt"`;
  const table = [
    ["failed", "exit 3", {}],
    ["passed", "echo no >&2; exit 3", { exitCode: 3, text: { contains: ["no"] } }],
    ["failed", "echo a TODO", { text: { excludes: ["TODO"] } }],
    ["passed", "printf 'a\\r\\n12 Orders\\r\\n'", { text: { matches: ["(?i)^\\d+ orders$"] } }],
    ["failed", "echo orders", { text: { matches: ["\\d+ orders"] } }],
    ["failed", "true", { files: { "out.txt": { excludes: ["x"] } } }],
    ["passed", createWriteCommand("hi"), { files: { "*.txt": { contains: ["hi"] }, "*.png": { exists: false } } }],
    ["failed", createWriteCommand("hi"), { files: { "out.txt": { exists: false } } }],
    ["error", `echo //4= | base64 -d > "$OUTPUT_DIR/out.txt"`, { files: { "out.txt": { excludes: ["x"] } } }],
    ["error", `echo ${"a".repeat(60)}b`, { text: { matches: ["^(a+)+$"] } }],
  ];
  const cases = table.map(([, command, expect], index) => ({ name: `case-${index}`, run: command, expect }));
  const { results } = await runCliJson(createTempDirectory(createTallyFiles(cases)), "test");
  expect(results.map(({ status }) => status)).toEqual(table.map(([status]) => status));
  expect(results.at(-1).checks[1].actual).toContain("took over 1 s");
});

test("a script that times out is an error, not a failure", async () => {
  const result = await runCliJson(
    createTempDirectory(createTallyFiles([{ name: "slow", run: "sleep 60", timeout: 1 }])),
    "test",
  );
  expect(result).toMatchObject({ code: 2, results: [{ status: "error", reason: { code: "timeout" } }] });
});

test.each([
  ["no case file", createSkillFiles("tally"), "test", "tally has no cases"],
  ["only skipped cases", createTallyFiles([PROMPT_CASE]), "test --allow-skip", "no case ran"],
  ["an unknown --case", createTallyFiles([SCRIPT_CASE]), "test --case scrpt", 'did you mean "script"?'],
  ["an empty shard", createTallyFiles([SCRIPT_CASE]), "test --shard 2/2", "is empty"],
  ["no baseline run", createTallyFiles([SCRIPT_CASE]), "test --against none", "no case can run without its skill"],
  ["an unknown companion", createTallyFiles([{ ...SCRIPT_CASE, skills: ["xslx"] }]), "test", 'did you mean "xlsx"?'],
  ["--file alone", createTallyFiles(), "test --file a.txt", "--file requires --prompt"],
  [
    "--model-url for a real target",
    createTallyFiles(),
    "test --target anthropic --model-url http://127.0.0.1:1",
    "--target local",
  ],
])("%s exits with 2 and prints the cause", async (_, tree, args, cause) => {
  expect(await runCli(createTempDirectory(tree), args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(cause),
  });
});

test("an unparsable SKILL.md also stops script cases", async () => {
  const dir = createTempDirectory({
    ...createTallyFiles([SCRIPT_CASE]),
    "skills/tally/SKILL.md": "---\nname: [\n---\n",
  });
  expect(await runCliJson(dir, "test")).toMatchObject({ code: 1, error: { code: "lint-failed" } });
});

test("a skill with no cases, or with no pin to compare with, is named in a warning", async () => {
  const dir = createTempDirectory({
    ...createTallyFiles([SCRIPT_CASE]),
    ...createSkillFiles("brew", "tea"),
    "skills/tea/evals/cases.yml": "cases: [{ name: a, run: ls }]",
  });
  await runCli(dir, "publish --pin tally");
  expect(await runCliJson(dir, "test --against production")).toMatchObject({
    code: 0,
    warnings: ["brew has no cases", "tea has no pin in production, so it has no baseline"],
    comparisons: [{ skill: "tally", verdict: "same" }],
  });
});

test("each case is assigned to exactly one shard", async () => {
  const dir = createTempDirectory(createTallyFiles(["a", "b", "c", "d", "e"].map(createEchoCase)));
  const shards = [await runCliJson(dir, "test --shard 1/2"), await runCliJson(dir, "test --shard 2/2")];
  expect(shards.map(({ results }) => results.map((result) => result.case).join(""))).toEqual(["ace", "bd"]);
  expect(shards.map(({ gate }) => gate.passed)).toEqual([[], ["tally"]]);
});

test("--env runs the pinned version from the directory if it is unchanged, and otherwise downloads it", async () => {
  const api = await startWorkspace();
  const dir = createTempDirectory(createTallyFiles([SCRIPT_CASE]));
  await runCli(dir, "publish --pin", api.env);
  api.requests.length = 0;
  expect(await runCliJson(dir, "test --env production", api.env)).toMatchObject({
    code: 0,
    results: [{ version: "v1" }],
  });
  expect(api.requests).toEqual([]);

  writeTree(dir, BROKEN_TALLY);
  expect(await runCliJson(dir, "test --version v1", api.env)).toMatchObject({ code: 0 });
  expect(api.requests).toEqual([expect.stringMatching(/\/content$/)]);
  expect(await runCliJson(dir, "test --env staging", api.env)).toMatchObject({
    code: 2,
    error: { code: "version-unknown" },
  });
});

test("output files and the transcript are stored inside the run directory, whatever the case name", async () => {
  const dir = createTempDirectory(createTallyFiles([{ ...SCRIPT_CASE, name: "../../Ünïcode: a/b" }]));
  const [{ files }] = (await runCliJson(dir, "test")).results;
  expect(files[0].path).toMatch(/^\.skillkit\/runs\/[\w-]+\/tally\/[a-z0-9-]+\/folder\.1\/files\/total\.txt$/);
  expect(readText(dir, files[0].path)).toBe("total: 6\n");
  expect(readText(dir, `${files[0].path}/../../transcript.json`)).toContain("total: 6");
});
