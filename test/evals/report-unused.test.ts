import { expect, test } from "vitest";
import { runCliJson } from "../support/cli.js";
import { createTempDirectory, readText } from "../support/directory.js";
import { createSumScript, createTallyFiles, PROMPT_CASE, SCRIPT_CASE, startScriptedModel } from "../support/model.js";

const READ_CASE = { name: "reads", run: "cat /skills/tally/notes/read.md" };
const createProject = (cases: object[]) =>
  createTempDirectory({
    ...createTallyFiles(cases),
    "skills/tally/scripts/sum.sh": `${createSumScript()}[ -z "$DEBUG" ] || bash "$TOOLS/debug.sh"\n`,
    "skills/tally/scripts/debug.sh": 'cat "$NOTES/debugging.md"\n',
    "skills/tally/scripts/spare.sh": "echo spare\n",
    "skills/tally/notes/read.md": "Read.\n",
    "skills/tally/notes/debugging.md": "Look closely.\n",
    "skills/tally/notes/unread.md": "Unread.\n",
    "skills/tally/data/units.csv": "kg\n",
    "skills/tally/LICENSE.txt": "MIT\n",
  });

test("unused files are distinguished from files that a script may have opened", async () => {
  const dir = createProject([PROMPT_CASE, READ_CASE]);
  const { unusedFiles, report } = await runCliJson(dir, "test", (await startScriptedModel()).env);
  expect(unusedFiles).toEqual([
    {
      skill: "tally",
      unused: ["notes/unread.md", "scripts/spare.sh"],
      uncertain: ["data/units.csv", "notes/debugging.md", "scripts/debug.sh"],
      partial: false,
    },
  ]);
  expect(readText(dir, report)).toMatch(/No case read or ran these.*spare\.sh.*may have opened these.*units\.csv/s);
  expect(readText(dir, report)).not.toContain("Not all of its cases");
});

test.each([
  ["a filter", [SCRIPT_CASE, READ_CASE], "test --case reads"],
  ["a skipped prompt", [PROMPT_CASE, READ_CASE], "test"],
])("%s makes the list partial, and a data file is unused if no script ran", async (_, cases, command) => {
  const dir = createProject(cases);
  const { unusedFiles, report } = await runCliJson(dir, command, { SKILLKIT_TARGET: "local" });
  expect(unusedFiles).toMatchObject([
    { unused: expect.arrayContaining(["data/units.csv", "scripts/sum.sh"]), uncertain: [], partial: true },
  ]);
  expect(readText(dir, report)).toContain("Not all of its cases");
});

test("files in a copied directory or glob are uncertain, and files that are only listed are not", async () => {
  const command = "ls /skills/tally/scripts; cp -r /skills/tally/data .; cd /skills/tally; cp notes/de* /tmp";
  const { unusedFiles } = await runCliJson(createProject([{ name: "copies", run: command }]), "test", {
    SKILLKIT_TARGET: "local",
  });
  expect(unusedFiles[0].uncertain).toEqual(["data/units.csv", "notes/debugging.md"]);
});
