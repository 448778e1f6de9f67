import { join } from "node:path";
import { expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { writeTree } from "../support/directory.js";
import { createExampleProject, createLintConfig, lintProject, summarizeFindings } from "./support.js";

const GITIGNORE = { "../../.gitignore": "dist/\n*.csv\n*.local.json\ngenerated.py\npackage-lock.json\n" };

test.each([
  ["Run `node dist/app.js`.", { "dist/app.js": "" }, "!dist/app.js"],
  ["```sh\nnode {baseDir}/dist/app.js\n```", { "dist/app.js": "" }, "!dist/app.js"],
  ["Read `dist/`.", { "dist/a.md": "A\n", "dist/b.md": "B\n" }, "!dist/"],
  ["Charge [the rates](rates.csv).", { "rates.csv": "" }, "!rates.csv"],
  ["The rates are in `rates.csv`.", { "rates.csv": "" }, "!rates.csv"],
  ["Read `data/my-rates.csv`.", { "data/my-rates.csv": "" }, "!data/my-rates.csv"],
  ["Read `data/*.csv`.", { "data/a.csv": "" }, "!data/a.csv"],
  ["Read `data/`.", { "data/[a].csv": "" }, "!data/\\[a\\].csv"],
  ["Run `python run.py`.", { "run.py": "import generated\n", "generated.py": "" }, "!generated.py"],
  ["Run `node run.mjs`.", { "run.mjs": 'import "./dist/app.js";\n', "dist/app.js": "" }, "!dist/app.js"],
])("%j is an error that the suggested .skillignore line fixes", async (body, files, line) => {
  const root = createExampleProject(createSkillWithBody(body, { ...files, ...GITIGNORE }));
  const getErrors = async () => (await lintProject(root)).filter(({ severity }) => severity === "error");
  expect(await getErrors()).toMatchObject([
    {
      rule: "reference-ignored",
      severity: "error",
      message: expect.stringContaining("ignored by git"),
      help: expect.stringContaining(`add \`${line}\` to`),
    },
  ]);
  writeTree(join(root, "skills/tea"), { ".skillignore": `${line}\n` });
  expect((await lintProject(root)).filter(({ rule }) => rule.startsWith("reference"))).toEqual([]);
});

test.each([
  ["Brew it.", { "customers.csv": "" }],
  ["Save the orders to `orders.csv`.", { "orders.csv": "" }],
  ["If `config.local.json` exists, read it.", { "config.local.json": "{}" }],
  ["Check the project's `package-lock.json`.", { "package-lock.json": "{}" }],
  ["Run `python run.py`.", { "run.py": 'open("orders.csv", "w").write("")\n', "orders.csv": "" }],
])("%j is not reported, because it does not need the ignored file", async (body, files) => {
  expect(await summarizeFindings(createSkillWithBody(body, { ...files, ...GITIGNORE }))).toEqual([]);
});

test("a build output that .skillignore includes must exist", async () => {
  const body = "Run `node {baseDir}/dist/app.js`.";
  expect(await summarizeFindings(createSkillWithBody(body, GITIGNORE))).toEqual([]);
  expect(await summarizeFindings(createSkillWithBody(body, { ...GITIGNORE, ".skillignore": "!dist/\n" }))).toEqual([
    expect.stringContaining("error reference-missing"),
  ]);
});

test("a mention of an ignored directory without a read instruction is a warning", async () => {
  const files = { "dist/a.md": "A\n", ...GITIGNORE };
  expect(await summarizeFindings(createSkillWithBody("The pages are in `dist/`.", files))).toEqual([
    "warning reference-ignored dist/",
  ]);
});

test("a script that names an ignored file is a warning", async () => {
  const files = { "run.py": 'print(open(HERE / "rates.csv").read())\n', "rates.csv": "", ...GITIGNORE };
  expect(await summarizeFindings(createSkillWithBody("Run `python run.py`.", files))).toEqual([
    "warning reference-ignored rates.csv",
  ]);
});

test("a config, a baseline and a comment may name the removed rule file-git-ignored", async () => {
  const rules = { "file-git-ignored": "error" };
  const entry = { file: "a.log", rule: "file-git-ignored", id: "e3b0c44298fc" };
  const files = {
    ...createLintConfig({ rules, skills: { tea: { rules } } }),
    "../../skillkit.baseline.json": JSON.stringify({ baselineVersion: 1, skills: { "skills/tea": [entry] } }),
  };
  expect(
    await summarizeFindings(createSkillWithBody("<!-- skillkit-disable-file file-git-ignored -->\nBrew it.", files)),
  ).toEqual([]);
});
