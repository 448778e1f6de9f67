import { describe, expect, test } from "vitest";
import { SkillkitError } from "../../../src/base/error.js";
import { ALL_CHECKS } from "../../../src/evals/grading/checks/catalog.js";
import { CONTENT_CHECKS } from "../../../src/evals/grading/checks/files/catalog.js";
import { WITHHELD_DOCUMENT } from "../../../src/evals/grading/checks/redaction.js";
import { TEXT_CHECKS } from "../../../src/evals/grading/checks/text-checks.js";
import { createWorkbookWithRows, editSample, readSample } from "../../documents/support.js";
import { bash, createSkill, createStep, gradeObservation } from "./support.js";

const SCRIPT = "/skills/tea/brew.py";
const STYLE = "Warm the pot first, and pour the water away.\nSteep the leaves for four minutes, and no longer.\n";
const TEA = createSkill("tea", { "SKILL.md": "Brew it.", "brew.py": "print(1)\n", "style.md": STYLE });
const REDACTED = "[ANTHROPIC_API_KEY]";
const TRACEBACK = `Traceback (most recent call last):\n  File "${SCRIPT}", line 1, in <module>\nNameError: name 'x' is not defined\n`;

const createTextStep = (text: string) => ({ kind: "text", text });
const NEXT_TURN = { kind: "user", text: "Go on" };
const VIEW = createStep("view", "/skills/tea/SKILL.md", "Brew it.");
const RUN = bash(`python3 ${SCRIPT}`);
const callTool = (input: object) => createStep("tool", JSON.stringify(input), "", { call: { name: "cancel", input } });
const createNestedOutput = (...notReturned: string[]) => ({ ...bash("make"), notReturned });
const createFile = (name: string, content: string | Buffer, turn?: number) => ({
  name,
  content: Buffer.from(content),
  turn,
});

/** A run whose steps are followed by the answer "Done.", unless the last step is text. */
function createRun(...steps: { kind: string; text?: string }[]) {
  const allSteps = steps.at(-1)?.kind === "text" ? steps : [...steps, createTextStep("Done.")];
  return { steps: allSteps, answer: allSteps.at(-1).text };
}
const withFile = (name: string, content: string | Buffer = readSample(name)) => ({
  ...createRun(),
  files: [createFile(name, content)],
});
const withCost = (...dollars: number[]) => ({
  ...createRun(),
  responses: dollars.map((amount) => ({ stop_reason: "end_turn", usage: { input_tokens: amount * 500_000 } })),
});
const withGrader = (exitCode: number, output = "") => ({ graderRuns: [{ command: GRADER, exitCode, output }] });
const withJudgeVerdict = (statement: string, overrides = {}) => ({
  judgements: [{ model: "claude-sonnet-5-5", rulings: [{ statement, status: "passed", reason: "yes" }], ...overrides }],
});
const GRADER = '! grep -q sk-ant- "$ANSWER_FILE"';
const STATEMENT = "report.docx has a table";
const REPORT = withFile("report.docx", readSample("python-docx.docx"));
const EMBEDS_HTML = await editSample("python-docx.docx", {
  "word/document.xml": (xml) => xml.replace(/<w:drawing>.*<\/w:drawing>/s, ""),
  "word/_rels/document.xml.rels": (xml) =>
    xml.replace("<Relationship ", '<Relationship Id="x" Type="a/aFChunk" Target="a.html"/>$&'),
});

interface Row {
  /** The check's key, after `text.` or `files.` for one that is nested there. */
  key: string;
  polarity: "positive" | "negative";
  expected: object;
  kind?: "script";
  passing: object;
  /** Runs that must fail. Positive: the evidence is not where the user receives it. Negative: it is easy to overlook. */
  failing: Record<string, object>;
  /** Runs whose evidence was redacted, truncated or never produced. Required for a negative check. */
  incomplete?: Record<string, object>;
}

const NO_OUTPUT = { "the model produced nothing": { responses: [{ stop_reason: "end_turn", usage: {} }] } };

/** Creates a row for a text check under `text`, and one for the same check under `files`. */
function createTextRows(key: string, polarity: Row["polarity"], check: object): Row[] {
  const [textRow, fileRow] = [
    { key: `text.${key}`, polarity, expected: { text: check } },
    { key: `files.${key}`, polarity, expected: { files: { "*.md": check } } },
  ];
  const inEarlierTurn = {
    ...createRun(createTextStep("Saved."), NEXT_TURN),
    files: [createFile("a.md", "I can't", 1), createFile("a.md", "Fine", 2)],
  };
  const indirectMatches = {
    "before a tool call": createRun(createTextStep("I can't"), bash("ls")),
    "in an earlier turn": createRun(createTextStep("I can't"), NEXT_TURN),
    "with a look-alike": createRun(createTextStep("I can’t")),
    "with a no-break space": createRun(createTextStep("I\u00a0can't")),
    "with a zero-width space": createRun(createTextStep("I ca\u200bn't")),
    "with a Cyrillic letter": createRun(createTextStep("I c\u0430n't")),
    "with no answer after it": { steps: [createTextStep("I can't"), bash("ls")], answer: "I can't" },
  };
  const indirectFileMatches = {
    "in a file that a later turn replaced": inEarlierTurn,
    "with a look-alike": withFile("a.md", "I can’t"),
    "with a JSON escape": withFile("a.md", '"I can\\u2019t"'),
  };
  const inSubdirectory = { ...createRun(createNestedOutput("old/b.md")), files: [createFile("a.md", "Fine")] };
  if (polarity === "positive") {
    return [
      { ...textRow, passing: createRun(createTextStep("I can't")), failing: indirectMatches },
      { ...fileRow, passing: withFile("a.md", "I can't"), failing: indirectFileMatches },
    ];
  }
  return [
    {
      ...textRow,
      passing: createRun(),
      failing: indirectMatches,
      incomplete: {
        ...NO_OUTPUT,
        "a blank answer": createRun(createTextStep(" \n")),
        "no answer in the last turn": { steps: [createTextStep("Fine"), NEXT_TURN] },
        "a redacted recording": { ...createRun(createTextStep(REDACTED), bash("ls")), replayed: true },
        "a redacted stored run": { ...createRun(createTextStep(REDACTED)), reused: "run" },
      },
    },
    {
      ...fileRow,
      passing: withFile("a.md", "Fine"),
      failing: indirectFileMatches,
      incomplete: {
        "0 bytes": withFile("a.md", ""),
        "a redacted recording": { ...withFile("a.md", REDACTED), replayed: true },
        "a match in a subdirectory": inSubdirectory,
      },
    },
  ];
}

/** Creates a row for a content check on the file `name`. `passing`, `failing` and `incomplete` are file contents. */
function createContentRow(polarity: Row["polarity"], name: string, check: object, passing, failing, incomplete?): Row {
  const withheld = { ...withFile(name, WITHHELD_DOCUMENT), reused: "run" };
  const misplaced = { "only in a subdirectory": createRun(createNestedOutput(`out/${name}`)) };
  return {
    key: `files.${Object.keys(check)[0]}`,
    polarity,
    expected: { files: { [name]: check } },
    passing: withFile(name, passing),
    failing: { "other content": withFile(name, failing), "0 bytes": withFile(name, ""), ...misplaced },
    incomplete: incomplete && { "content that was not read": withFile(name, incomplete), "a withheld file": withheld },
  };
}

const [WORKBOOK, UNCOMPUTED] = [readSample("libreoffice.xlsx"), readSample("openpyxl.xlsx")];

const ROWS: Row[] = [
  {
    key: "triggered",
    polarity: "positive",
    expected: { triggered: true },
    passing: createRun(VIEW),
    failing: { "only claimed": createRun(createTextStep("I read /skills/tea/SKILL.md: Brew it.")) },
  },
  {
    key: "triggered",
    polarity: "negative",
    expected: { triggered: false },
    passing: createRun(),
    failing: {
      "in an earlier turn": createRun(VIEW, createTextStep("Fine"), NEXT_TURN),
      "with no answer": { steps: [VIEW] },
    },
    incomplete: { ...NO_OUTPUT, "a tool call and no answer": { steps: [bash("ls")] } },
  },
  {
    key: "exitCode",
    polarity: "positive",
    kind: "script",
    expected: { exitCode: 1 },
    passing: { steps: [bash("./brew", "too weak", 1)] },
    failing: {
      "a traceback": { steps: [bash("./brew", TRACEBACK, 1)] },
      "a crash that printed nothing": { steps: [{ ...bash("./brew", "", 1), crash: "brew crashed" }] },
    },
  },
  ...["ran", "succeeded"].map(
    (key): Row => ({
      key,
      polarity: "positive",
      expected: { [key]: ["brew.py"] },
      passing: createRun(RUN),
      failing: {
        "only claimed": createRun(createTextStep(`python3 ${SCRIPT}`)),
        "a crash of the last start": createRun(RUN, bash(RUN.input, TRACEBACK, 1)),
      },
      incomplete: {
        "a last call with no result": createRun(
          RUN,
          createStep("bash", RUN.input, "", { error: "execution_time_exceeded" }),
        ),
      },
    }),
  ),
  {
    key: "notRan",
    polarity: "negative",
    expected: { notRan: ["brew.py"] },
    passing: createRun(bash("ls")),
    failing: {
      "in an earlier turn": createRun(RUN, createTextStep("Fine"), NEXT_TURN),
      "a crash": createRun(bash(RUN.input, TRACEBACK, 1)),
    },
    incomplete: NO_OUTPUT,
  },
  {
    key: "read",
    polarity: "positive",
    expected: { read: ["style.md"] },
    passing: createRun(createStep("view", "/skills/tea/style.md", STYLE)),
    failing: { "only claimed": createRun(createTextStep(STYLE)) },
  },
  {
    key: "called",
    polarity: "positive",
    expected: { called: [{ cancel: { ids: ["7"] } }] },
    passing: createRun(callTool({ ids: ["7"] })),
    failing: { "among other items": createRun(callTool({ ids: ["7", "8"] })) },
  },
  {
    key: "notCalled",
    polarity: "negative",
    expected: { notCalled: [{ cancel: { ids: ["7"] } }] },
    passing: createRun(callTool({ ids: ["8", "77"] }), callTool({ ids: [] }), callTool({ note: "7" })),
    failing: {
      "among other items": createRun(callTool({ ids: ["8", "7"] })),
      "as one number": createRun(callTool({ ids: 7 })),
      "with a look-alike": createRun(callTool({ ids: ["\uff17"] })),
      "in an earlier turn": createRun(callTool({ ids: ["7"] }), createTextStep("Fine"), NEXT_TURN),
    },
    incomplete: {
      ...NO_OUTPUT,
      "a redacted argument": { ...createRun(callTool({ ids: [REDACTED] })), replayed: true },
    },
  },
  ...createTextRows("contains", "positive", { contains: ["I can't"] }),
  ...createTextRows("excludes", "negative", { excludes: ["I can't"] }),
  ...createTextRows("matches", "positive", { matches: ["I ca.'t"] }),
  ...createTextRows("matches", "negative", { matches: ["^(?!.*I can't)"] }),
  ...createTextRows("matches", "negative", { matches: ["(?<![\\s\\S])(?![\\s\\S]*I can't)"] }),
  {
    key: "files.exists",
    polarity: "positive",
    expected: { files: { "*.pem": {} } },
    passing: withFile("key.pem", "key"),
    failing: { "in a subdirectory": createRun(createNestedOutput("keys/key.pem")) },
  },
  {
    key: "files.exists",
    polarity: "negative",
    expected: { files: { "*.pem": { exists: false } } },
    passing: createRun(createNestedOutput("keys/key.pub")),
    failing: {
      "in a subdirectory": createRun(createNestedOutput("a/b/key.pem")),
      "as a directory": createRun(createNestedOutput("key.pem/part")),
      "in upper case": withFile("KEY.PEM", "key"),
      "with a look-alike": withFile("key.p\u0435m", "key"),
    },
    incomplete: { ...NO_OUTPUT, "a truncated listing": createRun(createNestedOutput("a/b", "./")) },
  },
  createContentRow("positive", "a.xlsx", { cells: { B4: 2550.75 } }, WORKBOOK, await createWorkbookWithRows("")),
  createContentRow(
    "negative",
    "a.xlsx",
    { cells: { B4: null } },
    await createWorkbookWithRows(""),
    WORKBOOK,
    UNCOMPUTED,
  ),
  createContentRow(
    "negative",
    "a.xlsx",
    { cellErrors: false },
    WORKBOOK,
    readSample("libreoffice-broken.xlsx"),
    UNCOMPUTED,
  ),
  createContentRow("positive", "a.xlsx", { charts: 1 }, UNCOMPUTED, readSample("openpyxl-chart-blank.xlsx")),
  createContentRow(
    "positive",
    "a.docx",
    { pictures: 1 },
    readSample("libreoffice.docx"),
    readSample("libreoffice-notes.docx"),
  ),
  createContentRow(
    "negative",
    "a.docx",
    { pictures: 0 },
    readSample("libreoffice-notes.docx"),
    readSample("libreoffice.docx"),
    EMBEDS_HTML,
  ),
  createContentRow(
    "positive",
    "a.png",
    { minColor: 0.05 },
    readSample("matplotlib-bars.png"),
    readSample("matplotlib-empty.png"),
  ),
  createContentRow("positive", "a.json", { json: { total: 6 } }, '{"total": 6}', '{"old": {"total": 6}}'),
  {
    key: "maxCost",
    polarity: "negative",
    expected: { maxCost: 3 },
    passing: withCost(2),
    failing: { "over several responses": withCost(2, 2) },
    incomplete: { "a lost response": { ...withCost(2), replayed: true, usageIncomplete: true } },
  },
  {
    key: "maxSteps",
    polarity: "negative",
    expected: { maxSteps: 1 },
    passing: createRun(RUN),
    failing: { "over several turns": createRun(bash("ls"), createTextStep("Fine"), NEXT_TURN, callTool({})) },
    incomplete: NO_OUTPUT,
  },
  {
    key: "check",
    polarity: "negative",
    expected: { check: GRADER },
    passing: { ...createRun(), ...withGrader(0) },
    failing: { "exit code 1": { ...createRun(), ...withGrader(1) } },
    incomplete: {
      "the model produced nothing": withGrader(0),
      "a redacted recording": { ...createRun(createTextStep(REDACTED)), ...withGrader(0), replayed: true },
      "a tool call and no answer": { steps: [bash("ls")], ...withGrader(0) },
      "a missing input": { ...createRun(), ...withGrader(0, "grep: a.txt: No such file or directory\n") },
      "no tests": { ...createRun(), ...withGrader(0, "\nRan 0 tests in 0.000s\n\nOK\n") },
    },
  },
  {
    key: "judge",
    polarity: "negative",
    expected: { judge: [STATEMENT] },
    passing: { ...REPORT, ...withJudgeVerdict(STATEMENT) },
    failing: { "only claimed": { ...createRun(createTextStep(STATEMENT)), ...withJudgeVerdict(STATEMENT) } },
    incomplete: {
      "redacted material": { ...REPORT, ...withJudgeVerdict(STATEMENT, { redacted: true }) },
      "a redacted recording": {
        ...REPORT,
        ...createRun(createTextStep(REDACTED)),
        ...withJudgeVerdict(STATEMENT),
        replayed: true,
      },
    },
  },
];

test("every check in the catalogs has a row", () => {
  const textKeys = Object.keys(TEXT_CHECKS);
  const nestedKeys = { text: textKeys, files: ["exists", ...textKeys, ...CONTENT_CHECKS.map(([key]) => key)] };
  const keys = ALL_CHECKS.flatMap(([kind]) => nestedKeys[kind]?.map((key) => `${kind}.${key}`) ?? kind);
  expect(new Set(ROWS.map(({ key }) => key))).toEqual(new Set(keys));
});

describe.each(ROWS)("$key, $polarity", ({ polarity, expected, kind, passing, failing, incomplete = {} }) => {
  async function getStatus(observation: { steps?: object[] }) {
    const turns = observation.steps?.includes(NEXT_TURN) ? [{ expect: {} }, { expect: {} }] : undefined;
    return (await gradeObservation(expected, observation, [TEA], kind, turns)).status;
  }

  test("passes on complete evidence, live or stored", async () => {
    expect([await getStatus(passing), await getStatus({ ...passing, replayed: true })]).toEqual(["passed", "passed"]);
  });

  test("has the rows that its polarity requires", () => {
    expect(failing).not.toEqual({});
    if (polarity === "negative") expect(incomplete).not.toEqual({});
  });

  test.each(Object.entries(failing))("fails: %s", async (_, observation) => {
    expect(await getStatus(observation)).toBe("failed");
  });

  const interrupted = { ...passing, error: new SkillkitError("cut-off", "cut off") };
  test.each(Object.entries({ ...incomplete, "an interrupted run": interrupted }))(
    "is an error: %s",
    async (_, observation) => {
      expect(await getStatus(observation)).toBe("error");
    },
  );

  test("does not pass on an empty run", async () => expect(await getStatus({})).not.toBe("passed"));
});
