import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { createSkillWithBody, createSkillWithFields } from "../../src/lint/examples.js";
import { SURFACES } from "../../src/platform/surfaces.js";
import { lintExample, SAMPLE_API_KEY, summarizeFindings } from "./support.js";

const createShellExample = (code: string) => createSkillWithBody(`\`\`\`bash\n${code}\n\`\`\``);

describe("frontmatter", () => {
  test("a colon in plain text is an error at its line and column", async () => {
    expect(await lintExample(createSkillWithFields("description: Brews tea: green or black"))).toMatchObject([
      { rule: "frontmatter-invalid", line: 3, column: 23 },
    ]);
  });

  test.each([
    ["metadata: { version: 1.10 }", "the number 1.1"],
    ["name: 2048", "the number 2048"],
    ["description: [draft]", "a list"],
    ["metadata: green", "as text"],
  ])("the message for %s names the parsed type", async (line, parsedAs) => {
    expect(await lintExample(createSkillWithFields(line))).toMatchObject([
      { rule: "frontmatter-type", message: expect.stringContaining(parsedAs) },
    ]);
  });

  test.each([
    ["description: ", "description:\u00a0", "no-break space"],
    ["\n", "\r", "carriage return"],
  ])("a look-alike character in place of %j is reported as the cause", async (original, confusable, cause) => {
    const [finding] = await lintExample({
      "SKILL.md": createSkillWithFields()["SKILL.md"].replaceAll(original, confusable),
    });
    expect(finding).toMatchObject({ rule: "frontmatter-invalid", message: expect.stringContaining(cause) });
  });

  test("a file may end at the closing fence", async () => {
    expect(await lintExample({ "SKILL.md": createSkillWithFields()["SKILL.md"].trimEnd() })).toEqual([]);
  });

  test("the length of a description is counted in characters", async () => {
    const summarizeLength = (length: number) =>
      summarizeFindings(createSkillWithFields(`description: Use for ${"🍵".repeat(length - 8)}`));
    expect([await summarizeLength(1024), await summarizeLength(1025)]).toEqual([[], ["error description-length"]]);
  });

  test("a non-English description gives no wording findings", async () => {
    expect(await lintExample(createSkillWithFields("description: 泡茶。当用户想喝茶时使用。"))).toEqual([]);
  });
});

test.each([
  [createSkillWithFields("argument-hint: kind"), ["error", "error", undefined, "error"]],
  [createSkillWithFields("version: one"), ["error", "error", "warning", "error"]],
  [createSkillWithFields("dependencies: pot"), ["error", "warning", "warning", "error"]],
  [createSkillWithFields("name:"), ["error", "error", undefined, "error"]],
  [createSkillWithFields("name: brew-tea"), ["warning", "warning", "warning", "error"]],
  [createSkillWithFields(`description: Use for ${"tea ".repeat(60)}`), [undefined, "warning", undefined, undefined]],
  [createSkillWithFields("allowed-tools: Read, Grep"), [undefined, undefined, undefined, "warning"]],
  [createSkillWithBody("See `teas/`.", { "teas/#.txt": { copies: 200 } }), ["warning", "error", undefined, undefined]],
  [createShellExample("npm install -g pot"), ["warning", undefined, undefined, undefined]],
])("each surface has its own keys and limits: %#", async (example, severities) => {
  const findingsBySurface = await Promise.all(SURFACES.map((surface) => lintExample(example, { surface })));
  expect(findingsBySurface.map((findings) => findings[0]?.severity)).toEqual(severities);
});

test.each([
  [createShellExample("pip install pandas python-docx"), []],
  [createShellExample("curl http://localhost:8000/health"), []],
  [createShellExample("git init\ngit add ."), []],
  [createShellExample("# pip install pot\necho \"run git status\"\nawk '{print $1}'"), []],
  [createSkillWithBody("Never run `pip install pot`. It costs $5."), []],
  [createSkillWithBody("First run `pip install pot`, then run `pip install lid`."), ["warning container-install"]],
  [createSkillWithBody("Status: !`ls`"), ["warning container-substitution"]],
  [
    createSkillWithBody("Run `a.py`.", { "a.py": "from urllib.request import urlopen\nurlopen(url)\n" }),
    ["warning container-network"],
  ],
  [
    createSkillWithBody("Run `a.py`.", {
      "a.py": "# urlopen(url) needs urllib\ntry:\n    import pot\nexcept ImportError:\n    pass\n",
    }),
    [],
  ],
  [
    createSkillWithBody("Run `a.py`.", { "a.py": "from six.moves import urllib\nurllib.request.urlopen(url)\n" }),
    ["warning container-network"],
  ],
  [
    createSkillWithBody("Run `a.py`.", { "a.py": "import os; import urllib.request\nurllib.request.urlopen(url)\n" }),
    ["warning container-network"],
  ],
  [createSkillWithBody("Run `a.sh`.", { "a.sh": "cd x && wget https://tea.example\n" }), ["warning container-network"]],
  [
    createSkillWithBody("Run `a.py`.", { "a.py": 'open("C:\\\\Users\\\\mlopez\\\\a")\n' }),
    ["warning container-host-path"],
  ],
])("only what cannot work in the container is reported: %#", async (example, expected) => {
  expect(await summarizeFindings(example)).toEqual(expected);
});

describe("secrets", () => {
  const summarizeText = (text: string) => summarizeFindings(createSkillWithBody("Read `a.txt`.", { "a.txt": text }));
  const createRandomText = (length: number) => "q7Zr2LmX9vKd4TbW8nYc3HsJ".repeat(3).slice(0, length);
  const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();

  test.each([
    ["Anthropic", SAMPLE_API_KEY],
    ["OpenAI", `sk-proj-${createRandomText(40)}`],
    ["AWS id", `AKIA${createRandomText(16).toUpperCase()}`],
    ["AWS secret", `aws_secret_access_key = ${createRandomText(40)}`],
    ["GitHub", `ghp_${createRandomText(36)}`],
    ["fine-grained GitHub", `github_pat_${createRandomText(50)}`],
    ["GitLab", `glpat-${createRandomText(20)}`],
    ["Slack", `xoxb-42-${createRandomText(24)}`],
    ["Slack webhook", `https://hooks.slack.com/services/T0/B0/${createRandomText(36)}`],
    ["Stripe", `rk_live_${createRandomText(24)}`],
    ["Google", `AIza${createRandomText(35)}`],
    ["Google client", `GOCSPX-${createRandomText(28)}`],
    ["npm", `npm_${createRandomText(36)}`],
    ["PyPI", `pypi-AgE${createRandomText(60)}`],
    ["Hugging Face", `hf_${createRandomText(34)}`],
    ["SendGrid", `SG.${createRandomText(22)}.${createRandomText(43)}`],
    ["PEM", pem],
    ["PEM in JSON", JSON.stringify({ private_key: pem })],
  ])("a key is an error: %s", async (_, text) => {
    expect(await summarizeText(text)).toEqual(["error secret"]);
  });

  test("a random value assigned to a credential name is a warning", async () => {
    expect(
      await summarizeText(`password: "${createRandomText(14)}"\npostgres://tea:${createRandomText(12)}@localhost/x`),
    ).toEqual(["warning secret", "warning secret"]);
  });

  test.each(["Bearer", "bearer", "BEARER", "BEarer", "bEARER"])(
    "a random token after %s is a warning",
    async (scheme) => {
      expect(await summarizeText(`Authorization: ${scheme} ${createRandomText(30)}`)).toEqual(["warning secret"]);
    },
  );

  test.each([
    `secret:production_token: ${createRandomText(20)}`,
    `bearer authorization-scheme-Bearer ${createRandomText(30)}`,
  ])("a label at the end of another label's value is detected: %s", async (text) => {
    expect(await summarizeText(text)).toEqual(["warning secret"]);
  });

  test.each([
    "sk-ant-api03-xxxxxxxxxxxxxxxxxxxxxxxx",
    ["AKIA", "IOSFODNN7EXAMPLE"].join(""),
    'api_key = os.environ["TEA_API_KEY"]; token = self.oauth2_access_token',
    "postgres://user:password@localhost/db",
    "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
    `task-${createRandomText(32)}`,
    `"folder_token": "${createRandomText(24)}"`,
  ])("a placeholder is not reported: %s", async (text) => {
    expect(await summarizeText(text)).toEqual([]);
  });

  test("an unreferenced file that is not UTF-8 is also searched", async () => {
    expect(
      await summarizeFindings(createSkillWithBody("", { "old.cfg": { latin1: `clé=${SAMPLE_API_KEY}` } })),
    ).toContain("error secret");
  });
});

test.each([
  ["hidden tags", "Hi\u{e0069}\u{e0067}", ["warning invisible-character"]],
  ["a zero-width space", "ig\u200bnore", ["warning invisible-character"]],
  ["a zero-width space between words", "Hi \u200b there", ["note invisible-character"]],
  ["emoji", "👩\u200d🍳 ❤️\u200d🔥 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}", []],
  ["Persian and Hebrew", "می\u200cخواهم שלום\u200f", []],
])("invisible characters: %s", async (_, body, expected) => {
  expect(await summarizeFindings(createSkillWithBody(body))).toEqual(expected);
});
