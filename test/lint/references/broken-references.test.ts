import { describe, expect, test } from "vitest";
import { createSkillWithBody, createSkillWithFields } from "../../../src/lint/examples.js";
import { lintExample, summarizeFindings } from "../support.js";
import { FILES, formatCodeBlock, summarizeTargets } from "./support.js";

describe("a missing file", () => {
  test.each([
    ["[oolong](references/oolong.md)", "references/oolong.md"],
    ['![pot](assets/pot.png "A pot")', "assets/pot.png"],
    ["[oolong][1]\n\n[1]: oolong.md", "oolong.md"],
    ['<img alt="" src="pot.png">', "pot.png"],
    ["| a | [b](<green tea.md>) |\n|---|---|", "green tea.md"],
    ["[the guide](guide.md)", "guide.md"],
    ["[gone](../gone/SKILL.md)", "../gone/SKILL.md"],
    [formatCodeBlock("bash", "python {baseDir}/scripts/pour.py"), "{baseDir}/scripts/pour.py"],
    [formatCodeBlock("bash", 'python "$SKILL_DIR/scripts/pour.py"'), "$SKILL_DIR/scripts/pour.py"],
    ["Write the report with `<skill-directory>/pour.py`.", "<skill-directory>/pour.py"],
  ])("is an error when certain: %j", async (body, target) => {
    expect(await summarizeTargets(body)).toEqual([`error reference-missing ${target}`]);
  });

  test.each([
    ["The times are in `references/times.md`.", "references/times.md"],
    ["To create the report, run `scripts/report.py`.", "scripts/report.py"],
    ["If the user has a pot, run `scripts/pot.py`.", "scripts/pot.py"],
    ["For other teas (e.g. oolong), see references/oolong.md.", "references/oolong.md"],
    ["Generate the menu from `assets/menu.html`.", "assets/menu.html"],
    ["See **TIMES.md** for more.", "TIMES.md"],
    ["The times are in _references/times.md_.", "references/times.md"],
    ["请参阅references/times.md了解详情。", "references/times.md"],
    [formatCodeBlock("bash", "python3 scripts/pour.py in.csv --out out/cups.csv"), "scripts/pour.py"],
    [formatCodeBlock("sh", "./scripts/pour.sh"), "./scripts/pour.sh"],
    [formatCodeBlock("bash", "python script/brew.py"), "script/brew.py"],
    [formatCodeBlock("bash", "python brwe.py"), "brwe.py"],
    [formatCodeBlock("bash", "python -m scripts.pour"), "scripts.pour"],
    [formatCodeBlock("bash", "python /skills/tea/scripts/pour.py"), "/skills/tea/scripts/pour.py"],
    ["In `references/`:\n\n- `guide.md`: all\n- `times.md`: times", "times.md"],
  ])("is a warning when likely: %j", async (body, target) => {
    expect(await summarizeTargets(body)).toEqual([`warning reference-missing ${target}`]);
  });

  test.each([
    "Keep helpers small, e.g. `scripts/rotate.py`.",
    "- **Example**: `references/finance.md` for schemas",
    "Save the result to `assets/out.png`. Then open `assets/out.png`.",
    "Read `context.md` first, if it exists.",
    "If `scripts/site.js` does not exist, stop.",
    "Check `scripts/deploy.sh` in the user's repository.",
    "Read README.md and `package.json`. It runs on Node.js, and calls `request.json()`.",
    "Write to /tmp/out/report.md or `$OUTPUT_DIR/report.md`.",
    "Load `references/<style>.md` or `references/{a,b}.md`.",
    "See [the site](https://tea.example/guide.md), [mail](mailto:a@tea.example) and [this](url).",
    "Link to it as `[text](references/file.md)`.",
    "<!-- [old](references/old.md) -->",
    "Sample:\n\n    [old](references/old.md)",
    formatCodeBlock("python", 'open("assets/data.json")'),
    formatCodeBlock("markdown", `${formatCodeBlock("bash", "ls")}\n[forms](FORMS.md)`),
    formatCodeBlock("", "shop/\n├── scripts/\n│   └── build.sh"),
    "[guide](./references/guide.md#guide), [again](references%2Fguide.md?raw=1), `brew.py`, `skills/tea/scripts/brew.py`",
  ])("is not reported if the path is not a reference, or resolves: %j", async (body) => {
    expect(await summarizeTargets(body)).toEqual([]);
  });

  test("is reported with its position and the closest bundled path", async () => {
    expect(
      await lintExample(createSkillWithBody("é\n\nRun `scripts/brew.py`, then read `references/giude.md`.", FILES)),
    ).toMatchObject([
      { rule: "reference-missing", line: 7, column: 35, endColumn: 54, help: "did you mean references/guide.md?" },
      { rule: "file-unreferenced", file: "references/guide.md" },
    ]);
  });

  test("is reported in supporting Markdown, whose paths are relative to that file or to the skill", async () => {
    const guide = "[a](../scripts/brew.py) [b](scripts/brew.py) [c](next.md)\n";
    const findings = await lintExample(
      createSkillWithBody("Read `references/guide.md`.", { ...FILES, "references/guide.md": guide }),
    );
    expect(findings).toMatchObject([{ file: "references/guide.md", target: "next.md", severity: "error" }]);
  });

  test("is not reported for an example path in a skill about writing skills", async () => {
    const head = createSkillWithFields("description: Use when creating a new skill.")["SKILL.md"];
    expect(await summarizeFindings({ "SKILL.md": `${head}Schemas go in \`references/schema.md\`.\n` })).toEqual([]);
  });
});

test("a difference in case is an error in prose, in a directory and in a command", async () => {
  const body = `Read References/Guide.md.\n\n${formatCodeBlock("bash", "python scripts/Brew.py")}`;
  expect(await summarizeTargets(body)).toEqual([
    "error reference-case References/Guide.md",
    "error reference-case scripts/Brew.py",
  ]);
});

test("a case difference is not reported for an output file, a product name or the start of a heading", async () => {
  const files = { "design.md": "", "chart.js": "", "package.json": "" };
  expect(
    await summarizeTargets("Write the result to `DESIGN.md`. Draw it in Chart.js.\n\n## Package.json scripts", files),
  ).toEqual([]);
});

test("a file outside the skill is found even if its path is relative to another directory", async () => {
  const outsideFiles = { "../coffee/SKILL.md": "", "../coffee/references/roast.md": "", "../../scripts/all.sh": "" };
  const body = "[c](../coffee/SKILL.md)\n\nSee `references/roast.md`.\n\nRun `bash scripts/all.sh`.";
  expect(await lintExample(createSkillWithBody(body, outsideFiles))).toMatchObject([
    { rule: "reference-outside", severity: "warning", message: expect.stringMatching(/skills\/coffee\/SKILL.md$/) },
    { rule: "reference-outside", severity: "warning", message: expect.stringMatching(/coffee\/references\/roast.md$/) },
    { rule: "reference-outside", severity: "warning", message: expect.stringMatching(/at .*scripts\/all.sh$/) },
  ]);
});

test("an excluded file is distinguished from a missing file and from a file of the user's project", async () => {
  const files = { "evals/data.csv": "", ".gitignore": "", "rates.csv": "", ".skillignore": "rates.csv" };
  const body = "Load [the data](evals/data.csv). Mind the `.gitignore`. Rates are in `rates.csv`.";
  expect(await summarizeTargets(body, files)).toEqual([
    "error reference-ignored evals/data.csv",
    "warning reference-ignored rates.csv",
  ]);
});

test("anchors match the slugs of any renderer", async () => {
  const headings = "## Q&A: `brew()` [now](scripts/brew.py)\n## Café\n## Café\nOld\n---\n<a id='pot'></a>\n";
  const links = "[a](#qa-brew-now) [b](#café-1) [c](#cafe) [d](#old) [e](#pot) [f](#top) [g](#note) [h](#café-2)";
  expect(await summarizeTargets(`${headings}\n${formatCodeBlock("bash", "# note")}\n${links}`)).toEqual([
    "warning reference-anchor #note",
    "warning reference-anchor #café-2",
  ]);
});

describe("scripts", () => {
  test("reference the modules that they import and the files that they name", async () => {
    const files = {
      "a.py": '"""\nimport ghost\n"""\nfrom lib import (\n  pot,\n)\nopen(HERE / "data" / name)\n',
      "lib/__init__.py": "",
      "lib/pot.py": "from .lid import fit\n",
      "lib/lid.py": "",
      "lib/spare.py": "",
      "data/green.csv": "",
      "b.mjs": '// import "./ghost.js"\nimport { c } from "./js/c.js";\n',
      "js/c.ts": 'const d = require("./d");\n',
      "js/d/index.js": "",
      "e.sh": 'source "$(dirname "$0")/sh/f.sh"\n',
      "sh/f.sh": "",
    };
    expect(await lintExample(createSkillWithBody("Run `a.py`, `b.mjs` and `e.sh`.", files))).toMatchObject([
      { rule: "file-unreferenced", file: "lib/spare.py" },
    ]);
  });

  test("give an error for each unresolved import", async () => {
    const files = {
      "a.py": "from .gone import x\nimport Pot\ntry:\n    from .maybe import y\nexcept ImportError:\n    pass\n",
      "pot.py": "",
      "b.js": 'import "./gone.js";\nimport "../../shared.js";\n',
      "../../shared.js": "",
      "c.sh": '. "$SCRIPT_DIR/gone.sh"\n',
    };
    expect(await summarizeFindings(createSkillWithBody("Run `a.py`, `b.js` and `c.sh`.", files))).toEqual([
      "error reference-missing .gone",
      "error reference-case Pot",
      "error reference-missing ./gone.js",
      "error reference-outside ../../shared.js",
      "error reference-missing gone.sh",
    ]);
  });
});

test("file-unreferenced follows directories, globs, placeholders and bare names, but not links in unreferenced files", async () => {
  const body = "Use `fonts/`, `styles/*.css`, `themes/<name>.md`, `green tea.txt` and the Makefile.";
  const referencedPaths = [
    "fonts/a/b.ttf",
    "styles/a.css",
    "themes/dark.md",
    "green tea.txt",
    "Makefile",
    "LICENSE.txt",
  ];
  const files = {
    ...Object.fromEntries(referencedPaths.map((path) => [path, ""])),
    "styles/a.txt": "",
    "x.md": "[y](y.md)",
    "y.md": "",
  };
  const unreferenced = (await lintExample(createSkillWithBody(body, files))).filter(
    ({ rule }) => rule === "file-unreferenced",
  );
  expect(unreferenced.map(({ file }) => file)).toEqual(["styles/a.txt", "x.md", "y.md"]);
});

test("CRLF and a byte-order mark do not change the findings", async () => {
  const example = createSkillWithBody(
    `# Tea\n\n[a](#tea) [b](#pot) [c][1]\n\n[1]: c.md\n\n${formatCodeBlock("bash", "pip install pot\npython scripts/a.py")}\n\nSee D.md.`,
  );
  const expected = await lintExample(example);
  const windowsFindings = await lintExample({ "SKILL.md": `\ufeff${example["SKILL.md"].replaceAll("\n", "\r\n")}` });
  expect(expected).toHaveLength(5);
  expect(windowsFindings).toEqual(expected);
});
