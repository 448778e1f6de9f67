// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell variables.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createSkillWithFields } from "../../../src/lint/examples.js";
import { CASE_REASONS, REASONS } from "../../../src/lint/references/reasons.js";
import { SEVERITY_DOWNGRADES, SUPPRESSIONS } from "../../../src/lint/references/suppressions.js";
import type { Example } from "../../../src/lint/rule.js";
import { summarizeFindings } from "../support.js";
import { formatCodeBlock, lintReferences, summarizeReasons, summarizeTargets } from "./support.js";

const SIBLING_SKILL = {
  "../kettle/SKILL.md": "---\nname: kettle\ndescription: Use to boil water.\n---\n",
  "../kettle/scripts/boil_water.py": "",
  "../kettle/references/lime.md": "",
};
const PLUGIN = { "../../.claude-plugin/plugin.json": "{}", "../../tools/weigh.py": "" };
const createGuideFile = (text: string) => ({ "references/guide.md": text });
const READ_GUIDE = "Read `references/guide.md`.";

const REPORTED: [summary: string, body: string, files?: Example][] = [
  ["error case case", "Read `references/Guide.md`."],
  ["warning case similar-path", "See GUIDE.md."],
  ["error missing link", "Follow [the example](examples/pot.md)."],
  ["error outside link", "Mind [the lime](../kettle/references/lime.md).", SIBLING_SKILL],
  ["error missing skill-variable", "Read ${CLAUDE_SKILL_DIR:-.}/gone.md."],
  ["error missing skill-variable", "Read ${TEA:-${CLAUDE_SKILL_DIR}}/gone.md."],
  ["error missing skill-variable", formatCodeBlock("bash", 'bash "${SKILL_DIR:-$HOME/.claude/skills/tea}/gone.sh"')],
  ["error missing skill-variable", formatCodeBlock("bash", 'python "${CLAUDE_SKILL_DIR}"/scripts/gone.py')],
  ["error missing skill-variable", formatCodeBlock("powershell", "python $env:SKILL_DIR/scripts/gone.py")],
  ["error missing plugin-variable", "Run `${CLAUDE_PLUGIN_ROOT}/skills/tea/scripts/gone.py`."],
  ["error missing plugin-variable", "Run `${CLAUDE_PLUGIN_ROOT}/tools/gone.py`.", PLUGIN],
  [
    "error outside plugin-variable",
    formatCodeBlock("bash", 'python "${CLAUDE_PLUGIN_ROOT:-.}/tools/weigh.py"'),
    PLUGIN,
  ],
  ["error outside leads-outside", "The limits are in `../kettle/references/lime.md`.", SIBLING_SKILL],
  ["warning missing install-path", "Run `python ~/.claude/skills/tea/scripts/gone.py`."],
  ["warning missing install-path", formatCodeBlock("bash", "python drinks/tea/scripts/gone.py")],
  [
    "warning missing own-tree",
    formatCodeBlock("", "tea/\n├── SKILL.md\n└── scripts/\n    └── gone.py  # creates the menu"),
  ],
  ["warning missing own-tree", formatCodeBlock("text", "scripts/\n  brew.py\n  gone.py\nreferences/\n  guide.md")],
  ["warning missing command", READ_GUIDE, createGuideFile(formatCodeBlock("bash", "python scripts/pour.py"))],
  ["warning missing own-folder", READ_GUIDE, createGuideFile("The pouring is `scripts/pour.py`'s job.")],
  [
    "warning missing own-folder",
    `### scripts/pour.py\n\n${formatCodeBlock("bash", "python scripts/pour.py --cups 2")}`,
  ],
  ["warning missing usual-folder", "The menu is `assets/menu.html`."],
  ["warning missing leaves-skill", "The limits are in `../gone/limits.md`."],
  ["warning missing listed-under-folder", "## Menus (assets/)\n\n- `winter.html`: hot drinks"],
  ["warning missing neighbours", "| File | For |\n|---|---|\n| `guide.md` | all |\n| `data/cups.csv` | sizes |"],
  ["warning ignored left-out", "Prices are in `evals/prices.csv`.", { "evals/prices.csv": "" }],
  ["warning outside found-elsewhere", "Then run `boil_water.py`.", SIBLING_SKILL],
  [
    "warning outside found-elsewhere",
    READ_GUIDE,
    { ...SIBLING_SKILL, ...createGuideFile("The heat is `boil_water.py`'s job.") },
  ],
  ["warning outside found-elsewhere", "Mind `lime.md` in the kettle skill.", SIBLING_SKILL],
  ["warning outside found-elsewhere", formatCodeBlock("bash", "python {helpers}/boil_water.py"), SIBLING_SKILL],
  ["warning outside found-elsewhere", "Run `~/.claude/skills/kettle/scripts/boil_water.py`.", SIBLING_SKILL],
  [
    "warning outside found-elsewhere",
    "Run `skills/kettle/scripts/brew.py`.",
    { ...SIBLING_SKILL, "../kettle/scripts/brew.py": "" },
  ],
  ["warning missing pointed-to", "See TIMES.md."],
  ["warning outside other-skill", "See also [the kettle](../kettle/SKILL.md).", SIBLING_SKILL],
  ["warning missing for-people", "Read README.md.", { "README.md": "[Setup](docs/setup.md)" }],
  ["warning missing doubtful-form", "[k](/kettle/SKILL.md)"],
  ["warning outside doubtful-form", "[k](/kettle/SKILL.md)", SIBLING_SKILL],
  ["warning missing copied-page", READ_GUIDE, createGuideFile("[a](api/a.md), [b](api/b.md) and [c](../faq/c.md)")],
  ["warning missing may-be-example", "Link each tea, e.g. [oolong](references/oolong.md)."],
  ["error ignored ignored-by-git", "Run `node dist/app.js`.", { "dist/app.js": "", "../../.gitignore": "dist/" }],
  ["warning missing may-be-optional", "Follow [your notes](notes/mine.md).", { ".gitignore": "notes/" }],
  ["warning missing unread-language", "Например, [чай](docs/tea.md)."],
];

test.each(REPORTED)("%s: %j", async (summary, body, files) => {
  expect(await summarizeReasons(body, files)).toEqual([summary]);
});

/** Each row has a reported input, and a minimal variation of it that the named suppression matches. */
const SUPPRESSED: [name: string, reported: [string, Example?], suppressed: [string, Example?]][] = [
  ["placeholder", ["Load `references/grade-12.md`."], ["Load `references/grade-XX.md`."]],
  ["comment", ["See references/old.md."], ["<!-- See references/old.md. -->"]],
  [
    "template",
    ["Use `plan.md`.", { "plan.md": "[Goals](goals.md)" }],
    ["Use `plan-template.md`.", { "plan-template.md": "[Goals](goals.md)" }],
  ],
  ...["prefs.example.json", "prefs.json.sample", "prefs-template.json"].map((sample): (typeof SUPPRESSED)[0] => [
    "sample-ships",
    ["Load `config/prefs.json`.", { "config/cups.json": "" }],
    ["Load `config/prefs.json`.", { [`config/${sample}`]: "" }],
  ]),
  [
    "git-ignored",
    ["Load `{baseDir}/state/cups.json`.", { "../../.gitignore": "state/*\n!cups.json\nskills/" }],
    ["Load `{baseDir}/state/cups.json`.", { "../../.gitignore": "state/" }],
  ],
  ...[
    ["a.py", 'open(HERE / "cups.json")\nopen(out, "w")', 'open(HERE / "cups.json", "w")'],
    ["a.py", 'CUPS = HERE / "cups.json"\n# CUPS.write_text(a)', 'CUPS = HERE / "cups.json"\nCUPS.write_text(a)'],
    ["a.js", 'fs.writeFileSync(out, read("cups.json"));', 'fs.writeFileSync(join(dir, "cups.json"), a);'],
    ["a.sh", 'cat "$DIR/cups.json" > "$1"', 'CUPS="$DIR/cups.json"\ncat "$1" > "$CUPS"'],
  ].map(([script = "", readingScript = "", writingScript = ""]): (typeof SUPPRESSED)[0] => [
    "script-writes",
    [`Run ${script}. Load \`assets/cups.json\`.`, { [script]: readingScript }],
    [`Run ${script}. Load \`assets/cups.json\`.`, { [script]: writingScript }],
  ]),
  [
    "text-writes",
    ["### scripts/pour.py\n\nIt pours."],
    [`### scripts/pour.py\n\n${formatCodeBlock("python", "pour()")}`],
  ],
  [
    "text-writes",
    ["Run `scripts/a.sh`."],
    [`**scripts/a.sh:**\n\n${formatCodeBlock("bash", "ls")}\n\nRun \`scripts/a.sh\`.`],
  ],
  [
    "text-writes",
    ["Run `scripts/a.sh`."],
    [`${formatCodeBlock("bash", "# scripts/a.sh\nls")}\n\nRun \`scripts/a.sh\`.`],
  ],
  [
    "text-writes",
    ["Load `assets/a.csv`."],
    [`${formatCodeBlock("bash", "ls > assets/a.csv")}\n\nLoad \`assets/a.csv\`.`],
  ],
  ["other-tree", ["- `scripts/build.sh`"], ["- `src/shop.ts`\n- `lib/cart.ts`\n- `scripts/build.sh`"]],
  ["subject", ["Read ORDER.md."], ["Read ORDER.md. ORDER.md has a tea a line. The top of ORDER.md is a date."]],
  [
    "about-skills",
    [
      "",
      {
        "SKILL.md": `${createSkillWithFields("description: Review cooking skills.")["SKILL.md"]}\`references/knives.md\``,
      },
    ],
    [
      "",
      {
        "SKILL.md": `${createSkillWithFields("description: Review agent skills.")["SKILL.md"]}\`references/knives.md\``,
      },
    ],
  ],
  [
    "about-skills",
    ["", { "SKILL.md": `${createSkillWithFields("description: 评估烹饪技能")["SKILL.md"]}\`references/a.md\`` }],
    [
      "",
      {
        "SKILL.md": `${createSkillWithFields("description: 评估技能")["SKILL.md"]}SKILL.md 要短，SKILL.md 之外：\`references/a.md\``,
      },
    ],
  ],
  ["example", ["| Oolong | ✅ | `references/oolong.md` |"], ["- ✅ `references/oolong.md`"]],
  ["made", ["Open `assets/out.png`."], ["Save it to `assets/out.png`.\n\nOpen `assets/out.png`."]],
  [
    "made",
    [formatCodeBlock("", "tea/\n├── SKILL.md\n└── a.json")],
    [formatCodeBlock("", "tea/\n├── SKILL.md\n└── a.json  # 自动生成")],
  ],
  ["optional", ["Load `{baseDir}/a.json`."], ["Load `{baseDir}/a.json` if it exists."]],
  ["users-project", ["Check `scripts/ci.sh`."], ["Check `scripts/ci.sh` in the user's repository."]],
];

test.each(SUPPRESSED)("%s: %j is reported, and %j is not", async (_, reported, suppressed) => {
  expect(await summarizeTargets(...reported)).toHaveLength(1);
  expect(await summarizeTargets(...suppressed)).toEqual([]);
});

test("every reason, downgrade and suppression is tested here and listed in docs/references.md", () => {
  const listNames = (list: { name: string }[]) => list.map(({ name }) => name);
  const reasonNames = listNames([...CASE_REASONS, ...REASONS, ...SEVERITY_DOWNGRADES]);
  expect(new Set(REPORTED.map(([summary]) => summary.split(" ")[2]))).toEqual(new Set(reasonNames));
  expect(new Set(SUPPRESSED.map(([name]) => name))).toEqual(new Set(listNames(SUPPRESSIONS)));
  const docsPage = readFileSync(new URL("../../../docs/references.md", import.meta.url), "utf8");
  expect([...reasonNames, ...listNames(SUPPRESSIONS)].filter((name) => !docsPage.includes(`| \`${name}\` |`))).toEqual(
    [],
  );
});

test("every item is reported in a list of only missing files", async () => {
  const body = "## References (references/)\n\nRead the one that fits.\n\n- green.md: grassy\n- **black.md**: malty";
  expect(await summarizeFindings({ "SKILL.md": createSkillWithFields("")["SKILL.md"] + body })).toEqual([
    "warning reference-missing green.md",
    "warning reference-missing black.md",
  ]);
});

test.each([
  formatCodeBlock("", "shop/\n├── scripts/\n│   ├── brew.py\n│   └── build.sh\n└── app.json"),
  formatCodeBlock("", "tea/\n├── orders.csv\n└── report.md"),
  formatCodeBlock("", "tea/\n├── SKILL.md\n└── evals/\n    └── cases.yaml"),
  formatCodeBlock("json", '{ "command": "${CLAUDE_PLUGIN_ROOT}/hooks/your-hook.sh" }'),
  "See [prices](/shop/prices) and [the logo](/logo.png).",
  "Run `${CLAUDE_PLUGIN_ROOT}/skills/tea/scripts/brew.py` and `${CLAUDE_SKILL_DIR:-.}/scripts/brew.py`.",
])("%j gives no finding", async (body) => {
  expect(await summarizeTargets(body, { "evals/cases.yaml": "" })).toEqual([]);
});

test("a bare name that two other skills contain is not reported", async () => {
  expect(
    await summarizeTargets("Run `boil_water.py`.", {
      ...SIBLING_SKILL,
      "../urn/SKILL.md": "",
      "../urn/boil_water.py": "",
    }),
  ).toEqual([]);
});

test("on claude-code, the plugin variable can refer to any existing file of the plugin", async () => {
  const body = "Run `${CLAUDE_PLUGIN_ROOT}/tools/weigh.py`, then `${CLAUDE_PLUGIN_ROOT}/tools/gone.py`.";
  expect(await summarizeTargets(body, PLUGIN, { surface: "claude-code" })).toEqual([
    "error reference-missing ${CLAUDE_PLUGIN_ROOT}/tools/gone.py",
  ]);
});

describe("references to the same target", () => {
  test("are one finding regardless of spelling, located at the most severe occurrence", async () => {
    const body = `${READ_GUIDE} See \`references/gone.md\`.\n\n[Again](./references/gone.md#top)`;
    expect(await lintReferences(body, createGuideFile("[Once more](gone.md)"))).toMatchObject([
      { severity: "error", line: 7, otherPlaces: [{ line: 5 }, { line: 1 }] },
    ]);
  });

  test("are still reported at the locations without a disable comment", async () => {
    const body = "[a](gone.md) <!-- skillkit-disable-line reference-missing -->\n\n[b](gone.md)";
    const [finding, secondFinding] = await lintReferences(body);
    expect([finding?.line, finding?.otherPlaces, secondFinding]).toEqual([7, undefined, undefined]);
  });

  test("have a fix at each location", async () => {
    const [finding, secondFinding] = await lintReferences("Run `scripts/Brew.py`.\n\nRun `scripts/BREW.py`.");
    expect([finding?.fix?.[0]?.text, finding?.otherPlaces?.[0]?.fix?.[0]?.text, secondFinding]).toEqual([
      "scripts/brew.py",
      "scripts/brew.py",
      undefined,
    ]);
  });

  test("are grouped for a missing anchor and for a file outside the skill", async () => {
    const body = "[a](#pot) [b](#Pot) [c](../kettle/references/lime.md#a) and `lime.md`";
    expect(await summarizeReasons(body, SIBLING_SKILL)).toEqual(["warning anchor anchor", "error outside link"]);
  });
});

test("READMEs and tests need no reference, and an unreferenced directory is one finding", async () => {
  const paths = [
    "README.md",
    "README.zh-CN.md",
    "tests/a.py",
    "scripts/test_a.py",
    "a.test.js",
    "b/c.md",
    "b/d.md",
    "b/e.md",
  ];
  const example = { ...createSkillWithFields(""), ...Object.fromEntries(paths.map((path) => [path, "Tea\n"])) };
  expect(await summarizeFindings(example)).toEqual(["warning file-unreferenced"]);
});
