import fc from "fast-check";
import { expect, test } from "vitest";
import { compareResults, describeVerdict } from "../../src/evals/results/statistics/compare.js";
import { computeFisherTest } from "../../src/evals/results/statistics/fisher.js";

const STATUSES = { P: "passed", F: "failed", E: "error" };

/** `candidate` and `baseline` have one letter of `STATUSES` per run. */
function createResults(candidate: string, baseline: string, fields = {}) {
  return [candidate, baseline].flatMap((letters, side) =>
    [...letters].map((letter, index) => ({
      ...{ skill: "tea", case: "a", kind: "prompt", setup: "", version: `v${side}`, baseline: side === 1, ...fields },
      trial: index + 1,
      status: STATUSES[letter],
      checks: [{ kind: "text", status: STATUSES[letter] }],
    })),
  );
}

const createPair = (candidatePasses: number, candidateRuns: number, baselinePasses: number, baselineRuns: number) => ({
  candidate: { passed: candidatePasses, runs: candidateRuns },
  baseline: { passed: baselinePasses, runs: baselineRuns },
});

test("Fisher's test gives the textbook p-values for the lady tasting tea", () => {
  expect(computeFisherTest([createPair(4, 4, 0, 4)]).better).toBeCloseTo(1 / 70, 9);
  expect(computeFisherTest([createPair(1, 4, 3, 4)]).worse).toBeCloseTo(17 / 70, 9);
});

test("Fisher's test agrees with enumerating every assignment of outcomes", () => {
  const outcomes = fc.array(fc.integer({ min: 0, max: 1 }), { minLength: 1, maxLength: 3 });
  const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
  const listSubsetSums = (pool: number[], size: number): number[] =>
    size === 0
      ? [0]
      : pool.flatMap((first, index) => listSubsetSums(pool.slice(index + 1), size - 1).map((rest) => first + rest));
  fc.assert(
    fc.property(fc.array(fc.tuple(outcomes, outcomes), { minLength: 1, maxLength: 3 }), (cases) => {
      const totals = cases.reduce(
        (sums, [a, b]) =>
          sums.flatMap((subtotal) => listSubsetSums([...a, ...b], a.length).map((caseSum) => subtotal + caseSum)),
        [0],
      );
      const observed = sum(cases.flatMap(([a]) => a));
      const { worse, better } = computeFisherTest(
        cases.map(([a, b]) => createPair(sum(a), a.length, sum(b), b.length)),
      );
      expect(worse).toBeCloseTo(totals.filter((total) => total <= observed).length / totals.length, 8);
      expect(better).toBeCloseTo(totals.filter((total) => total >= observed).length / totals.length, 8);
    }),
  );
});

test.each([
  ["F", "P", "too-few"],
  ["FF", "PP", "too-few"],
  ["FFF", "PPP", "regression"],
  ["PPP", "FFF", "improvement"],
  ["PFFFF", "PPPPP", "regression"],
  ["PPPFF", "PPPPP", "inconclusive"],
  ["PPF", "FPP", "same"],
  ["EEF", "PPP", "incomplete"],
  ["EEE", "PPP", "incomplete"],
  ["P", "E", "incomplete"],
  ["E", "E", "incomplete"],
  ["PPPEEE", "FFFPFF", "incomplete"],
  ["PPPE", "EPPP", "incomplete"],
  ["PPPE", "FFFE", "improvement"],
  ["PPPPPPE", "FFFFFFF", "improvement"],
  ["FFFFFFF", "EPPPPPP", "regression"],
])("%s against %s is %s", (candidate, baseline, verdict) => {
  expect(compareResults(createResults(candidate, baseline))).toMatchObject([{ verdict }]);
});

test("one run per side decides a script case, unless its repeats disagree", () => {
  expect(compareResults(createResults("F", "P", { kind: "script" }))).toMatchObject([
    { verdict: "regression", p: null },
  ]);
  expect(compareResults(createResults("FP", "PP", { kind: "script" }))).toMatchObject([{ verdict: "too-few" }]);
});

test("cases with too few runs individually can show a regression in aggregate", () => {
  const comparisons = compareResults([..."abcde"].flatMap((name) => createResults("F", "P", { case: name })));
  expect(comparisons.map(({ verdict }) => verdict)).toEqual([...Array(5).fill("too-few"), "regression"]);
  expect(comparisons.at(-1)).toMatchObject({ case: null, p: 1 / 32 });
});

test("against no skill, a failed triggered check does not count against the skill", () => {
  const results = createResults("PPP", "PPP").map((result) =>
    result.baseline
      ? { ...result, version: "none" }
      : { ...result, status: "failed", checks: [...result.checks, { kind: "triggered", status: "failed" }] },
  );
  expect(compareResults(results)).toMatchObject([{ verdict: "same" }]);
});

test("runs lost on one side make the overall verdict incomplete, and its description counts them", () => {
  const triggers = [..."abcde"].flatMap((name) => createResults("P", "F", { case: name }));
  const mustNotTrigger = [..."fghij"].flatMap((name) => createResults("E", "P", { case: name }));
  const overall = compareResults([...triggers, ...mustNotTrigger]).at(-1);
  expect(overall).toMatchObject({ verdict: "incomplete", p: null, lost: { candidate: 5, baseline: 0 } });
  expect(describeVerdict(overall)).toBe("no verdict (the tested side lost 5 runs)");
});

test("a verdict reached despite unequal lost runs holds for any outcome of those runs", () => {
  const createSideArbitrary = (dominantLetter: string) =>
    fc.string({ unit: fc.constantFrom(..."PFE", ...dominantLetter.repeat(6)), minLength: 7, maxLength: 7 });
  fc.assert(
    fc.property(
      createSideArbitrary("P"),
      createSideArbitrary("F"),
      fc.infiniteStream(fc.constantFrom("P", "F")),
      (a, b, outcomes) => {
        fc.pre(a.replace(/[PF]/g, "-") !== b.replace(/[PF]/g, "-"));
        const [{ verdict }] = compareResults(createResults(a, b));
        const [filledA, filledB] = [a, b].map((letters) => letters.replace(/E/g, () => outcomes.next().value));
        expect(["incomplete", compareResults(createResults(filledA, filledB))[0].verdict]).toContain(verdict);
      },
    ),
    { seed: 1 },
  );
});

test("against no skill, a timed-out run that failed only its triggered check is lost, not passed", () => {
  const timedOut = { status: "failed", reason: { code: "timeout" }, checks: [{ kind: "triggered", status: "failed" }] };
  const results = createResults("PPP", "FFF").map((result) => ({
    ...result,
    ...(result.baseline ? { version: "none" } : timedOut),
  }));
  expect(compareResults(results)).toMatchObject([{ verdict: "incomplete", candidate: { passed: 0, runs: 0 } }]);
});
