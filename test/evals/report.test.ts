import { cpSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { createOpenerStub, HAS_BROWSER, useBrowser } from "../support/browser.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillMd, createTempDirectory, readJson, readText, writeTree } from "../support/directory.js";
import {
  BROKEN_TALLY,
  createBashCall,
  createTallyFiles,
  createTextReply,
  createToolCall,
  PROMPT_CASE,
  readSkillAndAnswer,
  respondInOrder,
  SCRIPT_CASE,
  startScriptedModel,
  UNRELATED_CASE,
} from "../support/model.js";

const openPage = useBrowser();
const LOCAL = { SKILLKIT_TARGET: "local" };
const readSample = (name: string) => readFileSync(new URL(`../documents/samples/${name}`, import.meta.url));

const MARKUP = `</pre><script>document.title = "changed"</script><img src="http://127.0.0.1:1/x">]]>\x1b${"w".repeat(300)}`;
const PICTURE =
  '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><script>top.document.title=1</script></svg>';

/** Reports a broken version against production, including a case whose answer is markup and a case that errors. */
async function generateReports() {
  const answerWithMarkup = respondInOrder(
    createBashCall(`cd "$OUTPUT_DIR"; echo '${PICTURE}' > 'a"b.svg'; echo '<h1>Hi</h1>' > page.html`),
    createTextReply(MARKUP),
  );
  const model = await startScriptedModel((turn) =>
    turn.prompt === "Refuse"
      ? createTextReply("No", "refusal")
      : (turn.prompt === MARKUP ? answerWithMarkup : readSkillAndAnswer)(turn),
  );
  const markupCase = { name: '<b a="1">&', prompt: MARKUP, expect: { text: { excludes: ["<script>"] } } };
  const dir = createTempDirectory(
    createTallyFiles([UNRELATED_CASE, { name: "refused", prompt: "Refuse" }, markupCase, PROMPT_CASE]),
  );
  await runCli(dir, "publish --pin", model.env);
  writeTree(dir, BROKEN_TALLY);
  await runCli(dir, "test --against production --repeat 3 --html report.html --junit junit.xml", model.env);
  return dir;
}

describe.skipIf(!HAS_BROWSER)("in Chromium", () => {
  test("the page lists the regression first, escapes model output, and fits the viewport", async () => {
    const dir = await generateReports();
    const { page, listExternalRequests } = await openPage(join(dir, "report.html"));

    expect(await page.locator("thead th").allTextContents()).toEqual(["Case", "folder", "v1 (baseline)"]);
    expect(await page.locator("tbody th a").allTextContents()).toEqual([
      "adds-up",
      '<b a="1">&',
      "refused",
      "unrelated",
    ]);
    expect(await page.locator("tbody tr").first().innerText()).toMatch(/0\/3.*regression \(p = 0.050\).*3\/3/s);
    expect(await page.locator("figure").allInnerTexts()).toEqual([
      expect.stringMatching(/Pass rate.*33% 3\/9, 3 errors.*67% 6\/9, 3 errors/s),
      expect.stringMatching(/Cost.*\$0\.005/s),
    ]);

    const sides = page.locator("#case-0 .sides");
    expect(await sides.locator(".headings b").allInnerTexts()).toEqual([
      "folder #1, #2, #3",
      "v1 (baseline) #1, #2, #3",
    ]);
    expect(await sides.locator("mark").allInnerTexts()).toEqual(["-", "-"]);
    await sides.getByText("Timelines").click();
    expect(await sides.innerText()).toMatch(/total: 6.*Answer.*total.txt.*\$ bash .*sum.sh.*tally\/SKILL.md/s);
    expect(await page.locator("#case-3").isVisible()).toBe(false);
    await page.getByRole("link", { name: "unrelated" }).click();
    await page.locator("#case-3").waitFor();

    expect([await page.title(), await page.locator("script, h1").count()]).toEqual(["tally: skillkit test", 1]);
    expect(await page.locator("#case-1").innerText()).toContain('<script>document.title = "changed"</script>');
    await page.locator("#case-1 .output", { hasText: 'a"b.svg' }).getByRole("button").click();
    expect(await page.locator(":popover-open .picture").boundingBox()).toMatchObject({ width: 40, height: 30 });
    await page.getByRole("button", { name: "Close" }).click();
    expect(listExternalRequests()).toEqual([]);

    const backgrounds = new Set();
    for (const [colorScheme, width] of [
      ["light", 1280],
      ["dark", 340],
    ] as const) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    }
    expect(backgrounds.size).toBe(2);

    const junit = await page.evaluate(
      (xml) => {
        const parsed = new DOMParser().parseFromString(xml, "application/xml");
        const counts = ["parsererror", "testcase", "failure", "error"].map(
          (tag) => parsed.querySelectorAll(tag).length,
        );
        return { counts, text: parsed.documentElement.textContent };
      },
      readText(dir, "junit.xml"),
    );
    expect(junit).toEqual({ counts: [0, 15, 6, 6], text: expect.stringContaining("</pre><script>") });
  });

  test("documents are previewed and diffed, a truncated one is reported, and credentials in them are redacted", async () => {
    const toSkillFiles = (files: Record<string, Uint8Array>) =>
      Object.fromEntries(Object.entries(files).map(([name, content]) => [`skills/tea/made/${name}`, content]));
    const dir = createTempDirectory({
      "skillkit.config.json": "{}",
      "skills/tea/SKILL.md": createSkillMd("tea", "Copy the files in `made/`."),
      "skills/tea/evals/cases.yaml": `cases: [{ name: copies, run: 'cp /skills/tea/made/* "$OUTPUT_DIR"' }]`,
      ...toSkillFiles({
        "a.xlsx": readSample("openpyxl-iso.xlsx"),
        "b.xlsx": readSample("openpyxl-iso.xlsx"),
        "c.docx": readSample("python-docx.docx"),
        "d.pptx": readSample("python-pptx.pptx"),
      }),
    });
    await runCli(dir, "test", LOCAL);
    const truncatedDocx = readSample("python-docx.docx").subarray(0, 900);
    writeTree(
      dir,
      toSkillFiles({
        "a.xlsx": readSample("libreoffice-broken.xlsx"),
        "b.xlsx": readSample("openpyxl-1904.xlsx"),
        "c.docx": truncatedDocx,
        "e.pdf": readSample("reportlab.pdf"),
      }),
    );
    // The value was not a credential when the baseline was stored. It must be redacted before HTML escaping changes it.
    const env = { ...LOCAL, SKILLKIT_MCP_TEA: "2,550.75 & rising" };
    const { report } = await runCliJson(dir, "test --against run:last", env);
    const { page } = await openPage(join(dir, report));

    expect((await page.locator(".output").allInnerTexts()).map((text) => text.trim())).toEqual(
      [
        "a.xlsx differs Tested Baseline",
        "b.xlsx same text and data Preview",
        "c.docx differs",
        "e.pdf on one side only",
        "d.pptx same Preview",
      ].sort(),
    );
    expect(await page.locator("td.differs.cell-error").first().innerText()).toBe("#DIV/0!\n=1/0");
    const text = await page.locator(".sides").innerText();
    expect(text).toMatch(
      /No preview: it is cut off.*The total is \[SKILLKIT_MCP_TEA\].*page 1\s+Quarterly report.*The file was not created/s,
    );
    expect(readText(dir, report)).not.toContain("rising");
    await page.locator(".output", { hasText: "d.pptx" }).getByRole("button").click();
    expect(await page.locator(":popover-open").innerText()).toMatch(/slide 1.*North\s+1200.5.*Chart.*April\s+7/s);

    await page.keyboard.press("Escape");
    await page.setViewportSize({ width: 340, height: 800 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(340);
  });

  test("a conversation shows its turns, and tolerated failures and reused passes are labelled", async () => {
    let promptCount = 0;
    const model = await startScriptedModel(({ replyCount }) => {
      if (replyCount === 0) return createTextReply(++promptCount === 1 ? "Done" : "Which order?");
      return replyCount === 1 ? createToolCall("lookup", { id: "7" }) : createTextReply("It has shipped");
    });
    const turns = [
      { prompt: "Where is it?", expect: { text: { contains: ["Which"] } } },
      { prompt: "Order 7", expect: { called: [{ lookup: { id: "7" } }] } },
    ];
    const tools = { lookup: { returns: { status: "shipped" } } };
    const dir = createTempDirectory(
      createTallyFiles([{ name: "asks", turns, tools, repeat: 3, passRate: 0.66, expect: { triggered: false } }]),
    );
    const runAndOpenReport = async (flags: string) => {
      const { report } = await runCliJson(dir, `test --junit junit.xml${flags}`, model.env);
      const { page } = await openPage(join(dir, report));
      const statusLabels = await page
        .locator(".headline .status-icon, .cases .status-icon")
        .evaluateAll((elements) => elements.map(({ ariaLabel }) => ariaLabel));
      return { page, marks: statusLabels, id: basename(dirname(report)), junit: readText(dir, "junit.xml") };
    };

    const fresh = await runAndOpenReport("");
    expect(fresh.marks).toEqual(["passed", "passed"]);
    expect(await fresh.page.locator(".cases tbody tr").innerText()).toMatch(/2\/3\s+within passRate/);
    expect(await fresh.page.locator("#case-0 .run").first().innerText()).toMatch(
      /within passRate.*turn 1.*Which.*Done.*turn 2: the user\s+Order 7.*tool lookup \{"id":"7"\}.*shipped/s,
    );
    expect(fresh.junit).toMatch(/tests="3" failures="0".*<system-out>This run failed.*expected in turn 1/s);
    expect(fresh.junit).not.toContain("<failure");

    const regraded = await runAndOpenReport(" --regrade");
    expect(regraded.marks).toEqual(["passed, reused", "passed, reused"]);
    expect(await regraded.page.locator("header").innerText()).toContain(fresh.id);
    expect(await regraded.page.locator(".cases thead th").last().textContent()).toBe("History");
    expect(await regraded.page.locator("td:has(.history)").getAttribute("data-title")).toBe("History");
    expect(await regraded.page.locator(".history").getAttribute("aria-label")).toBe(
      "passed in 1 of 1 test run; 1 reused or replayed",
    );
    expect(regraded.junit.match(/name="asks #\d \(reused\)"/g)).toHaveLength(3);
    expect(regraded.junit).toContain(fresh.id);

    const compared = await runAndOpenReport(" --against run:last");
    expect(compared.marks).toEqual(["passed", "passed", "passed, reused"]);
    expect(await compared.page.locator("header").innerText()).toContain("3 baseline results were reused");
  });

  test("the history includes runs of the first release, and skips corrupt runs and newer formats", async () => {
    const dir = createTempDirectory(createTallyFiles([SCRIPT_CASE]));
    const releasedRuns = new URL("../released/0.1.0/files/project/.skillkit/runs", import.meta.url);
    cpSync(releasedRuns, join(dir, ".skillkit/runs"), { recursive: true });
    const [id] = readdirSync(releasedRuns);
    const released = readJson(dir, `.skillkit/runs/${id}/results.json`);
    writeTree(dir, {
      // The current time may be earlier than the release's timestamp.
      [`.skillkit/runs/${id}/results.json`]: JSON.stringify({ ...released, startedAt: "2020-01-02T03:04:05Z" }),
      ".skillkit/runs/1-free/results.json": '{ "resultsVersion": 1, "resu',
      ".skillkit/runs/2-free/results.json": JSON.stringify({ ...released, resultsVersion: 2 }),
      ".skillkit/runs/3-free/results.json": JSON.stringify({ ...released, results: [null] }),
      ".skillkit/runs/4-free/results.json/stray": "",
    });
    await runCli(dir, "test", LOCAL);
    writeTree(dir, BROKEN_TALLY);
    const { page } = await openPage(join(dir, (await runCliJson(dir, "test", LOCAL)).report));

    const bars = await page.locator(".history i").evaluateAll((elements) => elements.map(({ className }) => className));
    expect(bars).toEqual(["passed", "passed", "failed"]);
    await page.getByText("passed in 2 of 3 test runs").click();
    expect(await page.locator(".history-entries li").allInnerTexts()).toEqual([
      expect.stringMatching(/This run.*failed.*skill changed/s),
      expect.stringMatching(/passed/),
      expect.stringMatching(/2020-01-02 03:04 UTC.*passed/s),
    ]);
  });
});

test("an output shared by many cases is embedded once inline and once in a popover", async () => {
  const command = 'cp "$INPUT_DIR"/* "$OUTPUT_DIR"; seq 1000 1400';
  const cases = Array.from({ length: 6 }, (_, n) => ({ name: `case-${n}`, run: command, files: ["a.png", "a.docx"] }));
  const dir = createTempDirectory({
    ...createTallyFiles(cases),
    "skills/tally/evals/a.png": readSample("pillow.png"),
    "skills/tally/evals/a.docx": readSample("libreoffice.docx"),
  });
  const page = readText(dir, (await runCliJson(dir, "test", LOCAL)).report);
  const countOccurrences = (text: string) => page.split(text).length - 1;
  expect([readSample("pillow.png").toString("base64"), "Quarterly report", "\n1200\n"].map(countOccurrences)).toEqual([
    1, 2, 2,
  ]);
});

describe.skipIf(process.platform === "win32")("--open", () => {
  test("passes the report path to the system opener, even with shell metacharacters", async () => {
    const opener = createOpenerStub();
    const dir = join(
      createTempDirectory(
        Object.fromEntries(
          Object.entries(createTallyFiles([SCRIPT_CASE])).map(([path, text]) => [`a $(b) #c/${path}`, text]),
        ),
      ),
      "a $(b) #c",
    );
    const { code, report } = await runCliJson(dir, "test --open", { ...LOCAL, ...opener.env });
    expect([code, await opener.waitForOpenedFile()]).toEqual([0, join(dir, report)]);
  });

  test("warns if there is no opener, without changing the exit code", async () => {
    const dir = createTempDirectory(createTallyFiles([UNRELATED_CASE]));
    const { code, stderr } = await runCli(dir, "test --open", {
      ...(await startScriptedModel()).env,
      PATH: createTempDirectory(),
    });
    expect([code, stderr]).toEqual([0, expect.stringMatching(/cannot start a browser.*report\.html/)]);
  });
});
