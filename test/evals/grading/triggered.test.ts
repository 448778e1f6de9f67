import { expect, test } from "vitest";
import { bash, createSkill, createStep, gradeObservation } from "./support.js";

const FILE = "/skills/tea/SKILL.md";
const createFrontmatter = (name: string) =>
  `---\nname: ${name}\ndescription: Brews ${name}. Use when asked for a hot drink.\n---\n`;
const SHARED_LINES =
  "Ask how many cups are wanted before you start anything.\nWarm the pot, and pour that water away before the leaves go in.\n";
const UNIQUE_LINES =
  "Steep black leaves for four minutes, and green ones for two.\nNever squeeze a zebra-striped bag: it makes the cup bitter.\n";
const TEXT = `${createFrontmatter("tea")}# Brewing a proper pot\n\n${UNIQUE_LINES}${SHARED_LINES}`;
const TEA = createSkill("tea", { "SKILL.md": TEXT, "a.md": "Other notes.\n", "scripts/brew.py": "print(1)\n" });
const COFFEE_TEXT = `${createFrontmatter("coffee")}${SHARED_LINES}`;
const COFFEE = createSkill("coffee", { "SKILL.md": COFFEE_TEXT });

const sliceLines = (from: number, to: number) =>
  TEXT.split("\n")
    .slice(from - 1, to)
    .join("\n");
const prefixLines = (getPrefix: (line: number) => string) =>
  TEXT.split("\n")
    .map((line, index) => getPrefix(index + 1) + line)
    .join("\n");
const gradeTriggered = async (steps: object[], skills: object[] = [TEA, COFFEE]) =>
  await gradeObservation({ triggered: true }, { steps }, skills);

test.each([
  [`cat ${FILE}`, TEXT, "passed"],
  [`cat -n ${FILE}`, prefixLines((line) => `     ${line}\t`), "passed"],
  ["grep -r '' /skills/tea", prefixLines(() => `${FILE}:`), "passed"],
  ["cd /skills/tea; for f in a.md SKILL.md; do cat $f; done", `Other notes.\n${TEXT}`, "passed"],
  [`sed -n 7,8p ${FILE}`, sliceLines(7, 8), "passed"],
  [`sed -n 9,10p ${FILE}`, sliceLines(9, 10), "passed"],
  [`head -c 220 ${FILE}`, TEXT.slice(0, 220), "passed"],
  ["mystery /skills/*/*", TEXT.replace(/(.{30})/g, "$1\n"), "passed"],
  ["python3 /skills/tea/scripts/brew.py", "1", "passed"],
  ["grep -l zebra /skills/*/SKILL.md", FILE, "failed"],
  [`sha256sum ${FILE}`, `0123abcd  ${FILE}`, "failed"],
  [`true || cat ${FILE}`, "", "failed"],
  [`cat ${FILE} > /dev/null`, "", "failed"],
  [`cat ${FILE} | wc -l`, "10", "failed"],
  [`head -5 ${FILE}`, sliceLines(1, 5), "failed"],
  ["cat /skills/coffee/SKILL.md", COFFEE_TEXT, "failed"],
  [`wc -l ${FILE}; cat /skills/coffee/SKILL.md`, `10 ${FILE}\n${COFFEE_TEXT}`, "failed"],
  ["cat /skills/tea/scripts/brew.py", "print(1)", "failed"],
  [`grep zebra ${FILE}`, sliceLines(8, 8), "error"],
  ["ls /skills; cat /tmp/copy", SHARED_LINES, "error"],
  ["grep -q a b && python3 /skills/tea/scripts/brew.py; true", "", "error"],
])("`triggered` after %j", async (command, output, status) => {
  expect(await gradeTriggered([bash(command, output)])).toMatchObject({ status, triggered: status === "passed" });
});

test("an editor view triggers if it is complete or includes the body, and the model's text never does", async () => {
  const getStatus = async (output: string, overrides: object) =>
    (await gradeTriggered([createStep("view", FILE, output, overrides)])).status;
  expect(await getStatus("(blanked)", {})).toBe("passed");
  expect(await getStatus(sliceLines(1, 8), { isPartial: true })).toBe("passed");
  expect(await getStatus(sliceLines(1, 4), { isPartial: true })).toBe("failed");
  expect(await getStatus("", { error: "file_not_found" })).toBe("failed");
  expect((await gradeTriggered([{ kind: "text", text: `cat ${FILE}\n${TEXT}` }])).status).toBe("failed");
});

test("a Python cell's quoted output triggers, and so do lines shown over several calls", async () => {
  const cell = createStep("code", `print(repr(open("${FILE}").read()))`, JSON.stringify(TEXT), { exitCode: 0 });
  expect((await gradeTriggered([cell])).status).toBe("passed");
  expect(
    (await gradeTriggered([7, 8].map((line) => bash(`sed -n ${line}p ${FILE}`, sliceLines(line, line))))).status,
  ).toBe("passed");
});

test("skills that share lines are distinguished, and listed in trigger order", async () => {
  const [tea, coffee] = [bash(`cat ${FILE}`, TEXT), bash("cat /skills/coffee/SKILL.md", COFFEE_TEXT)];
  expect(await gradeTriggered([tea])).toMatchObject({ skillsTriggered: ["tea"], filesRead: ["tea/SKILL.md"] });
  expect((await gradeTriggered([coffee, tea])).skillsTriggered).toEqual(["coffee", "tea"]);
});

test("without the version's files, a view or the frontmatter triggers, and other output of SKILL.md is an error", async () => {
  const getStatus = async (call: object) => (await gradeTriggered([call], [{ name: "tea" }])).status;
  expect(await getStatus(createStep("view", FILE, TEXT))).toBe("passed");
  expect(await getStatus(bash(`cat ${FILE}`, TEXT))).toBe("passed");
  expect(await getStatus(bash("python3 /skills/tea/scripts/brew.py"))).toBe("passed");
  expect(await getStatus(bash(`tail -3 ${FILE}`, SHARED_LINES))).toBe("error");
  expect(await getStatus(bash("grep -l zebra /skills/*/SKILL.md", FILE))).toBe("failed");
});
