import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { createBundleWithout, listSkillParts } from "../../../src/evals/tuning/ablate/parts.js";
import { GuardSearch } from "../../../src/evals/tuning/ablate/search.js";
import { runCli, runCliJson } from "../../support/cli.js";
import { createSkillMd, createTempDirectory, readText } from "../../support/directory.js";
import { createTextReply, createViewCall, startScriptedModel, startWorkspaceWithModel } from "../../support/model.js";

const BODY = [
  "# Tea",
  "## Heat\n\nUse water at 80 degrees.",
  "## History\n\nTea is old. <script>alert(1)</script>",
  "## Time\n\nSteep for 3 minutes.\n\n```sh\n# Not a heading\n```",
  "## Cups\n\nAny cup will do; see notes.md.",
  "## Weighing\n\nRun scripts/weigh.sh.",
].join("\n\n");
const CASES = [
  { name: "heat", prompt: "How hot?", expect: { text: { contains: ["80 degrees"] } } },
  { name: "time", prompt: "How long?", expect: { text: { contains: ["3 minutes"] } } },
  { name: "weigh", run: "bash /skills/tea/scripts/weigh.sh", expect: { text: { contains: ["5 g"] } } },
  { name: "fires", prompt: "Tea?" },
];
const createProject = (cases: object[] = CASES) =>
  createTempDirectory({
    "skillkit.config.json": JSON.stringify({ environments: { production: { requireTests: true } } }),
    "skills/tea/SKILL.md": createSkillMd("tea", BODY),
    "skills/tea/notes.md": "Nobody reads this.\n",
    "skills/tea/scripts/weigh.sh": "cat /skills/tea/scripts/grams.txt\n",
    "skills/tea/scripts/grams.txt": "5 g\n",
    "skills/tea/evals/cases.yaml": JSON.stringify({ cases }),
  });
/** A scripted model that reads SKILL.md and answers with its content. */
const answerWithSkillFile = ({ results }) =>
  results.length === 0 ? createViewCall("/skills/tea/SKILL.md") : createTextReply(results[0]);
const summarizeVerdicts = ({ ablations }) =>
  Object.fromEntries(ablations.map(({ part, verdict, cases }) => [part, [verdict, ...cases].join(" ")]));

describe("test --ablate", () => {
  test("classifies each section and file as guarded or unguarded", async () => {
    const api = await startWorkspaceWithModel(answerWithSkillFile);
    const dir = createProject();
    const result = await runCliJson(dir, "test tea --ablate", api.env);
    expect(summarizeVerdicts(result)).toEqual({
      Heat: "guarded heat",
      History: "unguarded",
      Time: "guarded time",
      Cups: "unguarded",
      Weighing: "unguarded",
      "notes.md": "unguarded",
      "scripts/grams.txt": "guarded weigh",
      "scripts/weigh.sh": "guarded weigh",
    });
    expect(result).toMatchObject({
      code: 0,
      gate: { failed: [] },
      ablations: { 0: { kind: "section", line: 8, tokens: expect.any(Number) } },
    });
    expect(result.summary.costUsd).toBeCloseTo(api.messageRequests.length * 0.006);
    expect((await api.client.skills.list()).data.map(({ display_name }) => display_name)).toEqual([
      expect.stringContaining("draft: tea ("),
    ]);
    expect(readText(dir, "skills/tea/SKILL.md")).toBe(createSkillMd("tea", BODY));
    expect(readText(dir, result.report)).toMatch(
      /class="part unguarded">.*\n.*line 12 .*## History\n\nTea is old. &lt;script/,
    );
  });

  test("a part is inconclusive if its cases were skipped or the budget ran out", async () => {
    const dir = createProject();
    const { stdout } = await runCli(dir, "test tea --ablate --target local");
    expect(stdout).toMatch(/inconclusive +~\d+ +SKILL.md:8 Heat +heat, time\n/);
    expect(stdout).toMatch(/\nguarded +~\d+ +scripts\/weigh.sh +weigh\n/);

    const { warnings } = await runCliJson(dir, "test tea --ablate --scripts-only --target local");
    expect(warnings).toEqual([expect.stringMatching(/reported as unguarded: heat, time$/)]);

    const model = await startScriptedModel(answerWithSkillFile);
    const stopped = await runCliJson(dir, "test tea --ablate --max-cost 0.01", model.env);
    expect(stopped).toMatchObject({ code: 2, error: { code: "max-cost" } });
    // No run read notes.md, so it is unguarded without any further run.
    expect(summarizeVerdicts(stopped)).toMatchObject({
      Heat: "inconclusive",
      History: "inconclusive",
      "notes.md": "unguarded",
    });
    expect(model.bodies).toHaveLength(4);
  });

  test("rejects a suite of only trigger cases, and --replay", async () => {
    expect((await runCliJson(createProject([CASES[3]]), "test --ablate --target local")).error.code).toBe("no-cases");
    expect((await runCliJson(createProject(), "test --ablate --replay --target local")).error.code).toBe("usage");
  });
});

test("a section extends to the next heading of any level, and the text before the first heading is a part", () => {
  const files = [
    {
      path: "SKILL.md",
      content: Buffer.from(createSkillMd("tea", "Intro\n\n# A *b*\n\none\n\nC\n-\ntwo")),
      executable: false,
    },
  ];
  const parts = listSkillParts(files);
  expect(parts.map(({ part }) => part)).toEqual(["(before the first heading)", "A b", "C"]);
  expect(createBundleWithout("tea", files, [parts[1]]).files[0].content.toString()).toBe(
    createSkillMd("tea", "Intro\n\nC\n-\ntwo"),
  );
});

describe("GuardSearch on simulated cases", () => {
  /** Simulates 40 parts and 4 cases. Case "a" passes at `ablatedPassRate` without part 7; all other runs pass at `fullPassRate`. */
  async function runSearch(seed: number, [fullPassRate, ablatedPassRate]: number[]) {
    const parts = Array.from({ length: 40 }, (_, n) => n);
    const guards = ["a", "b", "c", "d"].map((name) => ({ name, isDeterministic: false, canDetectRemoval: () => true }));
    let runs = 0;
    const samplePass = (rate: number) => createHash("sha1").update(`${seed} ${runs++}`).digest()[0] / 256 < rate;
    const search = new GuardSearch(
      async (removedParts, selectedGuards, runCount) =>
        selectedGuards.map(({ name }) =>
          Array.from({ length: runCount }, () =>
            samplePass(name === "a" && removedParts.includes(7) ? ablatedPassRate : fullPassRate) ? "passed" : "failed",
          ),
        ),
      parts.length,
    );
    await search.search(parts, guards);
    return { runs, guarded: parts.filter((part) => search.verdicts.get(part).verdict === "guarded") };
  }

  test("needs far fewer runs than parts × cases × repeats", async () => {
    const { runs, guarded } = await runSearch(0, [1, 0]);
    expect(guarded).toEqual([7]);
    expect(runs).toBeLessThan((40 * 4 * 3) / 8);
  });

  test("flaky cases rarely produce a false guarded verdict", async () => {
    const outcomes = await Promise.all(Array.from({ length: 40 }, (_, seed) => runSearch(seed, [0.6, 0.6])));
    expect(outcomes.filter(({ guarded }) => guarded.length > 0).length).toBeLessThanOrEqual(2);
  });
});
