import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { LINUX_DIGEST, TEA_FILES } from "./fixture.mjs";
import { createProject, toCrlf, waitUntil } from "./support.mjs";

const SKILL_FILE = "skills/tea/SKILL.md";

test("a new skill passes lint, and its script case passes in just-bash", async (t) => {
  const project = createProject(t, {});
  await project.run("new tea --yes");
  await project.run("lint --strict");
  const { summary } = await project.run("test");
  assert.deepEqual([summary.passed, summary.failed, summary.error], [1, 0, 0]);
  assert.deepEqual(readdirSync(project.home), ["my skills"], "the container's directory is removed");
});

test("lint reports a reference in the wrong case, and --fix keeps CRLF", async (t) => {
  const project = createProject(t);
  project.write({ [SKILL_FILE]: TEA_FILES[SKILL_FILE].replace("brew.py", "Brew.py") });
  const { findings } = await project.run("lint SKILLS\\Tea", { exitCode: 1 });
  const errors = findings.filter(({ severity }) => severity === "error");
  assert.deepEqual(
    errors.map(({ rule, file, line }) => [rule, file, line]),
    [["reference-case", SKILL_FILE, 6]],
  );
  await project.run("lint --fix");
  assert.equal(project.read(SKILL_FILE), toCrlf(TEA_FILES[SKILL_FILE]));
});

test("pack computes the same digest as on Linux, for a name, a path and a glob", async (t) => {
  const project = createProject(t);
  for (const selector of ["tea", ".\\skills\\tea\\", "SKILLS\\TEA", "skills\\t*"]) {
    const { skills } = await project.run(`pack ${selector}`);
    assert.deepEqual(
      skills.map(({ digest, zip }) => [digest, zip]),
      [[LINUX_DIGEST, ".skillkit/packs/tea.zip"]],
    );
  }
});

test("just-bash has POSIX paths and a read-only skill, and its outputs are parsed", async (t) => {
  const project = createProject(t);
  const cases = [
    {
      name: "paths",
      run: "mkdir -p a/b && cd a/b && pwd -P && readlink -f .. && echo x > c && cp c d && mv d e && ls",
      expect: { text: { contains: ["/workspace/a/b\n/workspace/a\nc\ne"] } },
    },
    {
      name: "read-only",
      run: "cp /skills/tea/scripts/pour.sh /skills/tea/SKILL.md",
      expect: { exitCode: 1, text: { contains: ["Read-only"] } },
    },
    {
      name: "workbook",
      run: "cp $INPUT_DIR/sales.xlsx $OUTPUT_DIR",
      files: ["fixtures/sales.xlsx"],
      expect: { files: { "sales.xlsx": {} } },
    },
    {
      name: "python",
      run: 'mkdir d && python3 -c \'import os, shutil; os.chdir("d"); shutil.copytree("/skills/tea", "e"); print(os.getcwd(), os.listdir("e/resources/thé"))\'',
      expect: { text: { contains: ["/workspace/d ['menu.md']"] } },
    },
    { name: "backslash", run: "touch '..\\skills\\tea\\added'" },
    { name: "colon", run: "python3 -c \"open('12:30.csv', 'w').write('x')\"" },
    { name: "fails", run: "echo 2", expect: { text: { contains: ["3"] } } },
  ];
  project.write({ "skills/tea/evals/cases.yaml": JSON.stringify({ cases }, null, 2) });
  const workbook = new URL("../../templates/spreadsheet/evals/fixtures/sales.xlsx", import.meta.url);
  copyFileSync(workbook, join(project.root, "skills/tea/evals/fixtures/sales.xlsx"));
  const { results } = await project.run("test", { exitCode: 1 });
  const statuses = Object.fromEntries(results.map((result) => [result.case, result.status]));
  const expected = {
    paths: "passed",
    "read-only": "passed",
    workbook: "passed",
    python: "passed",
    backslash: "error",
    colon: "error",
    fails: "failed",
  };
  assert.deepEqual(statuses, expected, JSON.stringify(results.map(({ checks, error }) => [checks, error])));
});

test("watch lints and uploads each save, and detects a new skill", async (t) => {
  const project = createProject(t);
  const { output } = project.start("watch");
  const waitForEvent = (predicate) =>
    waitUntil(
      () =>
        output.stdout
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
          .find(predicate),
      () => output.stdout + output.stderr,
    );
  await waitForEvent(({ event, digest }) => event === "uploaded" && digest === LINUX_DIGEST);
  await waitForEvent(({ event }) => event === "ready");

  project.write({ "skills/tea/resources/thé/menu.md": "# Menu\n\nMatcha\n" });
  await waitForEvent(({ event, digest }) => event === "uploaded" && digest !== LINUX_DIGEST);
  project.write({ [SKILL_FILE]: TEA_FILES[SKILL_FILE].replace("brew.py", "Brew.py") });
  assert.equal((await waitForEvent(({ event, ok }) => event === "linted" && !ok)).path, "skills/tea");
  project.write({
    "skills/cup/SKILL.md": "---\nname: cup\ndescription: Fills a cup. Use for cups.\n---\n\nFill it.\n",
  });
  await waitForEvent(({ event, skill }) => event === "uploaded" && skill === "cup");
});

test("git.exe is run from an absolute PATH entry, and never from the project", async (t) => {
  const project = createProject(t, { [SKILL_FILE]: "---\nname: tea\ndescription: Brews tea.\n---\n\nBrew.\n" });
  // As git.exe, cmd.exe ignores its arguments and prints its banner, which the log then records as the git author.
  const installFakeGit = (directory) => {
    mkdirSync(directory, { recursive: true });
    copyFileSync(join(process.env.SystemRoot, "System32", "cmd.exe"), join(directory, "git.exe"));
  };
  const getActor = async (command, searchPath) => {
    await project.run(command, { variables: { PATH: searchPath } });
    return (await project.run("log")).entries[0].by;
  };
  installFakeGit(project.root);
  installFakeGit(join(project.root, "bin"));
  assert.equal(await getActor("publish --pin", ".;bin;"), "zoe");
  assert.match(await getActor("unpin tea", `"${join(project.root, "bin")}"`), /^Microsoft Windows/);
});
