import { expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import type { Example } from "../../src/lint/rule.js";
import { summarizeFindings } from "./support.js";

const formatCodeBlock = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\`\n\n`;
const IMPORT_WARNING = ["warning container-import"];

test.each<[string, Example, string[]]>([
  ["Use `scripts/fill_template.py`.", { "scripts/fill_template.py": "import requests\n" }, IMPORT_WARNING],
  ["Run `python assets/make.py`.", { "assets/make.py": "import pot\n" }, IMPORT_WARNING],
  ["Run `python -m assets.make`.", { "assets/make.py": "import pot\n" }, IMPORT_WARNING],
  ["Run `uv run --with pandas assets/make.py`.", { "assets/make.py": "import pot\n" }, IMPORT_WARNING],
  ["Run `a.py`.", { "a.py": "import mail_template\n", "mail_template.py": "import pot\n" }, IMPORT_WARNING],
  ["Copy `assets/make.py`.", { "assets/make.py": "import pot\n" }, []],
  ["See `scripts/`.", { "scripts/test_brew.py": "import pytest\n", "scripts/a.test.js": 'require("jest");\n' }, []],
  ["Run `python scripts/test_connection.py`.", { "scripts/test_connection.py": "import pot\n" }, IMPORT_WARNING],
  ["Run `a.py`.", { "a.py": "import ab_test\n", "ab_test.py": "import pot\n" }, IMPORT_WARNING],
  ["Run `pytest test_brew.py`.", { "test_brew.py": "import pytest\n" }, []],
  ["See `README.md`.", { "README.md": "Run `python test_brew.py`.\n", "test_brew.py": "import pytest\n" }, []],
  ["Run `a.mjs`.", { "a.mjs": 'import "@tea/pot/lid";\nimport "@tea/pot";\n' }, IMPORT_WARNING],
  ["Run `a.cjs`.", { "a.cjs": 'require("fs"); require("pptxgenjs");\ntry { require("pot"); } catch {}\n' }, []],
  ["Run `a.ts`.", { "a.ts": 'import type { Pot } from "pot";\n' }, []],
])("a script's imports are checked only if the skill uses the script: %s", async (body, files, expected) => {
  expect(await summarizeFindings(createSkillWithBody(body, files))).toEqual(expected);
});

test.each([
  ["python3 /skills/tea/scripts/a.py", "from scripts.b import x", true],
  ["python -u scripts/a.py", "from .b import x", true],
  ["uv run scripts/a.py", "import lib.c", true],
  ["python scripts/a.py", "from b import x", false],
  ["python -m scripts.a", "from scripts.b import x", false],
  ["PYTHONPATH=. python scripts/a.py", "from scripts.b import x", false],
  ["python scripts/a.py", "import sys\nsys.path.insert(0, '.')\nfrom scripts.b import x", false],
  ["python scripts/a.py", "try:\n    from scripts.b import x\nexcept ImportError:\n    from b import x", false],
  ["python scripts/a.py", '"""\nfrom scripts.b import x\n"""', false],
])("`%s` with %j fails to import: %s", async (command, code, isReported) => {
  const files = { "scripts/a.py": `${code}\n`, "scripts/b.py": "x = 1\n", "lib/c.py": "x = 1\n" };
  const summaries = await summarizeFindings(createSkillWithBody(formatCodeBlock("bash", command), files));
  expect(summaries.includes("warning import-unreachable")).toBe(isReported);
});

const INSTALL_WARNING = ["warning container-install"];

test.each<[string, Example, string[]]>([
  [formatCodeBlock("bash", "npm install pot"), {}, []],
  [`프로젝트에 추가합니다:\n\n${formatCodeBlock("bash", "pnpm add pot")}`, {}, []],
  ["In your project, run `pip install pot`.", {}, []],
  [formatCodeBlock("bash", "pip install -r requirements.txt"), {}, []],
  [formatCodeBlock("bash", "npm install\nnode a.js"), { "a.js": "\n" }, INSTALL_WARNING],
  [formatCodeBlock("bash", "npm install -g pot\nbrew install lid\npip install cup"), {}, INSTALL_WARNING],
  [formatCodeBlock("bash", "pip install pot") + formatCodeBlock("python", "import pot").repeat(4), {}, []],
  [formatCodeBlock("bash", "git clone https://tea.test/tea\ncp -r tea ~/.claude/skills/"), {}, []],
  [`Never do this:\n\n${formatCodeBlock("bash", "git push --force")}`, {}, []],
  [formatCodeBlock("bash", "curl https://tea.test\ngh pr view"), {}, ["warning container-network"]],
  ["Run `a.sh`.", { "a.sh": 'HOST=http://localhost:8000\ncurl "$HOST/tea"\n' }, []],
  ["Run `a.sh`.", { "a.sh": 'HOST=https://tea.test\ncurl "$HOST/tea"\n' }, ["warning container-network"]],
  ["Read `a.md`.", { "a.md": "Saved to /Users/mlopez/notes/\n" }, []],
  ["Read `a.md`.", { "a.md": "Open /Users/mlopez/tea/notes/\n" }, ["warning container-host-path"]],
  ["Run `a.py`.", { "a.py": "# as in /home/mlopez/notes/\n" }, []],
])("container rules report only commands and paths that the skill itself uses: %j", async (body, files, expected) => {
  expect(await summarizeFindings(createSkillWithBody(body, files))).toEqual(expected);
});
