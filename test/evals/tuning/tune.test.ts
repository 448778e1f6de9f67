import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { simulate } from "../../../bench/tune-support.mjs";
import { computeSignFlipTest } from "../../../src/evals/results/statistics/sign-flip.js";
import { CandidateScores } from "../../../src/evals/tuning/tune/candidate-scores.js";
import { chooseDescription } from "../../../src/evals/tuning/tune/choose.js";
import { splitQueries } from "../../../src/evals/tuning/tune/queries.js";
import { replaceDescription } from "../../../src/skill/description.js";
import { parseFrontmatter } from "../../../src/syntax/frontmatter.js";
import { runCli, runCliJson, startCli } from "../../support/cli.js";
import { createSkillMd, createTempDirectory, readJson, readText } from "../../support/directory.js";
import {
  createTextReply,
  createViewCall,
  startScriptedModel,
  startWorkspaceWithModel,
  waitForever,
} from "../../support/model.js";

const SKILL_FILE = "skills/tea/SKILL.md";
const createDescription = (words: string) => `Use when the user asks about ${words}.`;
const [CURRENT, BETTER, GREEDY] = ["pots", "oolong", "oolong or jam"].map(createDescription);
const createSkillFile = (description: string) =>
  `\uFEFF---\r\nname: tea\r\ndescription: ${description} # why\r\n---\r\n\r\nBrew it.\r\n`;
const createQueries = (word: string, queryCount: number, should_trigger: boolean) =>
  Array.from({ length: queryCount }, (_, n) => ({ query: `${word} ${n}`, should_trigger }));
const QUERIES = [...createQueries("oolong", 10, true), ...createQueries("coffee", 4, false)];
const createProject = (entries = QUERIES, extraFiles = {}) =>
  createTempDirectory({
    "skillkit.config.json": "{}",
    [SKILL_FILE]: createSkillFile(CURRENT),
    "skills/tea/evals/triggers.json": JSON.stringify(entries),
    ...extraFiles,
  });

/** A scripted model that triggers the last skill whose description contains the prompt's first word. */
const createKeywordModel =
  (proposals: object = { descriptions: [createDescription("cups"), BETTER, "Use <b>tags</b>"] }) =>
  ({ prompt, system, results, isJudge }) => {
    if (isJudge) return createTextReply(JSON.stringify(proposals));
    const skill = [...system.matchAll(/^- [\w-]+ \((\S+)\): (.*)/gm)].findLast((match) =>
      match[2].includes(prompt.split(" ")[0]),
    );
    return skill && results.length === 0 ? createViewCall(skill[1]) : createTextReply("Done.");
  };

describe("tune", () => {
  test("proposes a winner from training misses, confirms it on held-out queries, and writes only the description", async () => {
    const api = await startWorkspaceWithModel(createKeywordModel());
    const dir = createProject();
    const dryRun = await runCliJson(dir, "tune tea --dry-run", api.env);
    expect([dryRun.estimate.costUsd > 0, api.messageRequests]).toEqual([true, []]);

    const result = await runCliJson(dir, "tune tea", api.env);
    expect(result).toMatchObject({
      code: 0,
      improved: true,
      description: BETTER,
      written: false,
      queries: { training: 6, heldOut: 8 },
      candidates: [{ outcome: "lost" }, { outcome: "won" }],
      rejected: [{ description: "Use <b>tags</b>" }],
      confirmation: { current: { recall: { rate: 0 } }, winner: { recall: { rate: 1, queries: 6 } }, p: 1 / 64 },
    });
    expect(result.spent.runs).toBeLessThan(dryRun.estimate.mostRuns / 2);
    const { training } = splitQueries(
      QUERIES.map(({ query, should_trigger }) => ({ text: query, shouldTrigger: should_trigger })),
    );
    const proposal = api.messageRequests.find(({ output_config }) => output_config).messages[0].content[0].text;
    expect(proposal.match(/(oolong|coffee) \d/g)).toEqual(
      training.filter((query) => query.shouldTrigger).map(({ text }) => text),
    );
    expect([readText(dir, SKILL_FILE), (await api.client.skills.list()).data]).toEqual([createSkillFile(CURRENT), []]);

    api.messageRequests.length = 0;
    const { stdout } = await runCli(dir, "tune tea --write", api.env);
    expect(stdout).toContain(`+description: ${BETTER} # why`);
    expect([readText(dir, SKILL_FILE), api.messageRequests]).toEqual([createSkillFile(BETTER), []]);
  });

  test("a gain that the held-out queries do not confirm is not written", async () => {
    const { training } = splitQueries(
      QUERIES.map(({ query, should_trigger }) => ({ text: query, shouldTrigger: should_trigger })),
    );
    const model = await startScriptedModel((turn) =>
      training.some(({ text }) => text === turn.prompt) ? createKeywordModel()(turn) : createTextReply("Done."),
    );
    const dir = createProject();
    const result = await runCliJson(dir, ["tune", "tea", "--description", BETTER, "--write"], model.env);
    expect(result).toMatchObject({ code: 0, improved: false, description: CURRENT, winner: BETTER, written: false });
    expect(result.moreQueries).toBeGreaterThan(0);
    expect([readText(dir, SKILL_FILE), model.bodies.filter(({ output_config }) => output_config)]).toEqual([
      createSkillFile(CURRENT),
      [],
    ]);
  });

  test("with --together, a description that fires on another skill's queries loses", async () => {
    const model = await startScriptedModel(createKeywordModel());
    const jam = {
      "skills/jam/SKILL.md": createSkillMd("jam"),
      "skills/jam/evals/triggers.json": JSON.stringify(createQueries("jam", 1, true)),
    };
    const result = await runCliJson(
      createProject(QUERIES, jam),
      ["tune", "tea", "--together", "--description", GREEDY],
      model.env,
    );
    expect(result).toMatchObject({ improved: false, candidates: [{ outcome: "took-queries", took: ["jam 0"] }] });
  });

  test("resumes after a budget stop or SIGKILL without repeating finished runs", async () => {
    const model = await startScriptedModel(createKeywordModel());
    const dir = createProject();
    const args = ["tune", "tea", "--description", BETTER, "--concurrency", "1"];
    const stopped = await runCliJson(dir, [...args, "--max-cost", "0.02"], model.env);
    expect(stopped).toMatchObject({ code: 2, improved: false, error: { code: "max-cost" } });
    expect(stopped.spent.costUsd).toBeLessThan(0.03);

    const countStartedRuns = () => model.bodies.filter(({ messages }) => messages.length === 1).length;
    model.behaviour = (turn) => (countStartedRuns() > 20 ? waitForever() : createKeywordModel()(turn));
    const { child, done } = startCli(dir, args, model.env);
    await vi.waitFor(() => expect(countStartedRuns()).toBe(21), { timeout: 60_000 });
    child.kill("SIGKILL");
    await done;

    model.behaviour = createKeywordModel();
    const { improved, spent, training, candidates, confirmation } = await runCliJson(dir, args, model.env);
    const totalRuns =
      training.runs + candidates[0].training.runs + confirmation.current.runs + confirmation.winner.runs;
    expect([improved, spent.runs]).toEqual([true, totalRuns - 20]);
  });

  test("fails with the cause if the runs are inconclusive", async () => {
    const model = await startScriptedModel(() => createTextReply("No.", "refusal"));
    expect(await runCliJson(createProject(), "tune tea", model.env)).toMatchObject({
      code: 2,
      error: { code: "refusal" },
    });
    expect((await runCliJson(createProject(), "tune tea --target local")).error.code).toBe("no-model");
  });

  test("spent includes a billed response whose schema retry fails", async () => {
    const rejection = { type: "error", error: { type: "invalid_request_error", message: "rejected" } };
    const replies = [createTextReply("{", "schema_enforcement_failed")];
    const model = await startScriptedModel(() => replies.shift() ?? Response.json(rejection, { status: 400 }));
    const dir = createProject(createQueries("oolong", 20, true));
    expect(await runCliJson(dir, "tune tea --draft-queries", model.env)).toMatchObject({
      code: 2,
      spent: { usage: { input_tokens: 1000, output_tokens: 100 } },
    });
    expect(model.bodies).toHaveLength(2);
  });

  test("suggests --draft-queries if there are too few queries, and ignores the draft file", async () => {
    const model = await startScriptedModel(
      createKeywordModel({ requests: ["brew\nit", "oolong 0", "both"], nearMisses: ["tea towels", "both"] }),
    );
    const dir = createProject(createQueries("oolong", 20, true));
    expect(await runCli(dir, "tune tea", model.env)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("tune tea --draft-queries"),
    });
    expect([model.bodies, existsSync(join(dir, ".skillkit/tuning"))]).toEqual([[], false]);
    const { drafted } = await runCliJson(dir, "tune tea --draft-queries", model.env);
    expect(readJson(dir, drafted.file)).toEqual([
      { query: "brew it", should_trigger: true },
      { query: "tea towels", should_trigger: false },
    ]);
    expect((await runCliJson(dir, "tune tea --draft-queries", model.env)).error.code).toBe("file-exists");
    expect((await runCliJson(dir, "tune tea", model.env)).error.code).toBe("too-few-queries");
    expect(readdirSync(join(dir, "skills/tea/evals"))).toHaveLength(2);
  });
});

describe("chooseDescription", () => {
  const countImprovements = async (best: number) => {
    const model = "each description suits other queries";
    const outcomes = [];
    for (let seed = 0; seed < 40; seed += 1)
      outcomes.push(await simulate({ chooseDescription, splitQueries, CandidateScores }, { model, best, seed }));
    return outcomes.filter(({ improved }) => improved).length;
  };

  test("rarely reports a gain among equal candidates, and usually detects a real one", async () => {
    expect(await countImprovements(0.7)).toBeLessThanOrEqual(2);
    expect(await countImprovements(0.9)).toBeGreaterThanOrEqual(32);
  });

  test.each([
    ["fires on everything, where most queries should fire", () => true],
    ["is correct only where the current description's runs are lost", ({ shouldTrigger }) => shouldTrigger],
  ])("reports no improvement for a candidate that %s", async (title, shouldFire) => {
    const allQueries = Array.from({ length: 40 }, (_, n) => ({ text: `q${n}`, shouldTrigger: n >= 5 }));
    const current = title.includes("lost") ? undefined : false;
    const scores = new CandidateScores(async (trials) =>
      trials.map(({ description, query }) => (description === "new" ? shouldFire(query) : current)),
    );
    const input = { ...splitQueries(allQueries), current: "old", candidates: ["new"], otherSkillQueries: [] };
    expect((await chooseDescription(scores, input)).improved).toBe(false);
  });

  test("the permutation test enumerates every sign assignment", () => {
    expect([computeSignFlipTest([1, 1, 1, 0]), computeSignFlipTest([3, -1, 2]), computeSignFlipTest([])]).toEqual([
      1 / 8,
      2 / 8,
      1,
    ]);
  });
});

test("replacing a description of any YAML style preserves the surrounding text", () => {
  const styles = ["old", '"old"', "'old'", "old\n  and more", ">\n  old\n  text", "|-\n  old", "\n  old"];
  const description = fc.string({ unit: fc.constantFrom(..."a :#'\"\\\n-*é🍵", "yes", "1"), minLength: 1 });
  fc.assert(
    fc.property(fc.constantFrom(...styles), fc.constantFrom("\n", "\r\n"), description, (style, lineEnding, text) => {
      const [head, tail] = ["---\nname:   tea\ndescription: ", "\n\n# note\nlicense: MIT\n---\nBody\n"].map((part) =>
        part.replaceAll("\n", lineEnding),
      );
      const edited = replaceDescription(head + style.replaceAll("\n", lineEnding) + tail, text);
      expect([edited.startsWith(head), edited.endsWith(tail)]).toEqual([true, true]);
      expect(parseFrontmatter(edited).data).toEqual({ name: "tea", description: text, license: "MIT" });
    }),
  );
  expect(replaceDescription("---\ndescription: &d old\nlicense: *d\n---\n", "new")).toBeUndefined();
});
