import { expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { summarizeFindings } from "./support.js";

test.each([
  ["a.py", "import os; import gone", ["warning container-import"]],
  ["a.py", "import os; from .gone import x", ["error reference-missing .gone"]],
  ["a.py", "try:\n    with open(x):\n        import gone\nexcept ImportError:\n    pass", []],
  ["a.py", '"""\nimport gone\nfrom .gone import x\n"""', []],
  ["a.py", 'from urllib.request import urlopen\nprint(f"{urlopen(url)}")', ["warning container-network"]],
  ["a.py", "import urllib\ndef urlopen(url): pass\nrequests = {}\nrequests.get(1)", []],
  ["a.js", 'const tick = /`/;\nrequire("./gone");', ["error reference-missing ./gone"]],
  ["a.js", 'const tick = /`/;\nconst sample = `require("./gone")`;', []],
  ["a.js", "const quote = /'/; await fetch (url);", ["warning container-network"]],
  ["a.js", "class A { fetch(url) { return this.db.fetch(url) + cache().fetch(url); } }", []],
  ["a.ts", 'const a: number = 1;\nimport "./gone.js";', ["error reference-missing ./gone.js"]],
  ["a.jsx", 'import "./gone.js";\nconst a = <p>It\'s</p>;', ["error reference-missing ./gone.js"]],
  ["a.jsx", 'const a = <p>It\'s</p>;\nimport("./gone.js");', ["warning file-unparsed"]],
  ["a.sh", 'echo "$(echo \'"\')"\ncurl https://tea.example', ["warning container-network"]],
  ["a.sh", "echo it's\n. $DIR/gone.sh", ["warning file-unparsed"]],
])("%s is parsed with its language's syntax: %j", async (name, text, expected) => {
  expect(await summarizeFindings(createSkillWithBody(`Run \`${name}\`.`, { [name]: `${text}\n` }))).toEqual(expected);
});

test.each([
  ["Run `node", "scripts/fill_template.mjs", 'import "./gone.mjs";', ["warning reference-missing ./gone.mjs"]],
  ["Run `python", "assets/make.py", "from .gone import x", ["warning reference-missing .gone"]],
  ["Run `bash", "assets/make.sh", "echo it's\n. $DIR/gone.sh", ["warning file-unparsed"]],
  ["Copy `", "assets/app.mjs", 'import "./gone.mjs";', []],
  ["Copy `", "assets/make.sh", "echo it's\n. $DIR/gone.sh", []],
])("a sample's imports are checked only if the skill runs it: %s %s`", async (step, path, text, expected) => {
  expect(await summarizeFindings(createSkillWithBody(`${step} ${path}\`.`, { [path]: `${text}\n` }))).toEqual(expected);
});

test.each([
  ["characters", "# tea\n".repeat(40_000)],
  ["here-documents", "cat <<A\nA\n".repeat(1001)],
  ["open substitutions", "echo $(".repeat(21)],
])("a shell script with too many %s gives file-unparsed", async (_, text) => {
  expect(await summarizeFindings(createSkillWithBody("Run `a.sh`.", { "a.sh": text }))).toEqual([
    "warning file-unparsed",
  ]);
});
