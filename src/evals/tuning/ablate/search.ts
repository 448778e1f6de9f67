import { computeFisherTest, type PassCount } from "../../results/statistics/fisher.js";

/** The family-wise significance level over all parts of a skill. */
const SIGNIFICANCE_LEVEL = 0.05;
/** A group of parts counts as unguarded once every prompt case has passed this many times with the group removed. */
const SCREENING_RUNS = 3;
/** A script case should be deterministic. It runs a second time only to confirm that it is. */
const SCRIPT_RUNS = 2;
/**
 * A prompt case gets enough runs that the most extreme outcome (all passes on one side, all failures on the other) has a
 * p-value this many times below the significance level. The test then stays significant despite one outlier.
 */
const SIGNIFICANCE_MARGIN = 20;

/** `lost` is a run that errored or was skipped. */
export type AblationOutcome = "passed" | "failed" | "lost";

/** A case that passes on the unmodified skill. It guards a part if it fails when that part is removed. */
export interface Guard<Part> {
  name: string;
  /** Whether the case involves no model. */
  isDeterministic: boolean;
  canDetectRemoval(part: Part): boolean;
}

/** Runs each of `guards` `runCount` times on the skill without `removedParts`, and returns the outcomes per guard. Nothing is cached. */
export type AblationRunner<Part> = (
  removedParts: readonly Part[],
  guards: readonly Guard<Part>[],
  runCount: number,
) => Promise<AblationOutcome[][]>;

export interface PartVerdict {
  verdict: "guarded" | "unguarded" | "inconclusive";
  /** The cases that guard the part, or that made it inconclusive. */
  cases: string[];
}

/** Finds the parts that a guard depends on, by removing a group of parts and bisecting it only if a guard fails. */
export class GuardSearch<Part> {
  /** A part has no entry until the search has decided it. */
  readonly verdicts = new Map<Part, PartVerdict>();
  private readonly runWithout: AblationRunner<Part>;
  private readonly partCount: number;
  /** The outcomes of each guard on the unmodified skill, shared by the tests of all parts. */
  private readonly controls = new Map<Guard<Part>, AblationOutcome[]>();

  /** `partCount` is the total number of parts in the skill. */
  constructor(runWithout: AblationRunner<Part>, partCount: number) {
    this.runWithout = runWithout;
    this.partCount = partCount;
  }

  async search(group: readonly Part[], guards: readonly Guard<Part>[]): Promise<void> {
    const failingGuards = await this.screenGuards(
      group,
      guards.filter((guard) => group.some(guard.canDetectRemoval)),
    );
    const [firstPart, secondPart] = group;
    if (failingGuards.length === 0) {
      for (const part of group) this.verdicts.set(part, { verdict: "unguarded", cases: [] });
    } else if (firstPart !== undefined && secondPart === undefined) {
      this.verdicts.set(firstPart, await this.testPart(firstPart, failingGuards));
    } else {
      const half = Math.ceil(group.length / 2);
      await this.search(group.slice(0, half), failingGuards);
      await this.search(group.slice(half), failingGuards);
    }
  }

  /** Returns the guards that do not always pass without `removedParts`. Each guard stops at its first run that does not pass. */
  private async screenGuards(removedParts: readonly Part[], guards: readonly Guard<Part>[]): Promise<Guard<Part>[]> {
    const failingGuards = new Set<Guard<Part>>();
    for (let round = 1; round <= SCREENING_RUNS; round += 1) {
      const pendingGuards = guards.filter(
        (guard) => !failingGuards.has(guard) && (round === 1 || !guard.isDeterministic),
      );
      const outcomes = pendingGuards.length > 0 ? await this.runWithout(removedParts, pendingGuards, 1) : [];
      for (const [index, guard] of pendingGuards.entries())
        if (outcomes[index]?.[0] !== "passed") failingGuards.add(guard);
    }
    return guards.filter((guard) => failingGuards.has(guard));
  }

  /**
   * Decides whether any of `failingGuards` guards `part`. It uses new runs, because reusing the failed screening runs would bias
   * the test. Once one case guards `part`, no more cases that need a model are run.
   */
  private async testPart(part: Part, failingGuards: readonly Guard<Part>[]): Promise<PartVerdict> {
    const level = SIGNIFICANCE_LEVEL / (this.partCount * failingGuards.length);
    const byCase: [name: string, verdict: PartVerdict["verdict"]][] = [];
    for (const guard of failingGuards) {
      if (!guard.isDeterministic && byCase.some(([, verdict]) => verdict === "guarded")) break;
      byCase.push([
        guard.name,
        await (guard.isDeterministic
          ? this.testDeterministic(part, guard)
          : this.testStatistically(part, guard, level)),
      ]);
    }
    const listCases = (expected: string) => byCase.filter(([, verdict]) => verdict === expected).map(([name]) => name);
    const verdict = (["guarded", "inconclusive"] as const).find((candidate) => listCases(candidate).length > 0);
    return verdict ? { verdict, cases: listCases(verdict) } : { verdict: "unguarded", cases: [] };
  }

  private async testDeterministic(part: Part, guard: Guard<Part>): Promise<PartVerdict["verdict"]> {
    const [ablatedOutcomes = []] = await this.runWithout([part], [guard], SCRIPT_RUNS);
    const controlOutcomes = await this.getControlOutcomes(guard, SCRIPT_RUNS);
    const isConsistent =
      ablatedOutcomes.every((outcome) => outcome === "failed") &&
      controlOutcomes.every((outcome) => outcome === "passed");
    return isConsistent ? "guarded" : "inconclusive";
  }

  private async testStatistically(part: Part, guard: Guard<Part>, level: number): Promise<PartVerdict["verdict"]> {
    const runs = computeMinRunCount(level / SIGNIFICANCE_MARGIN);
    const [firstOutcomes = []] = await this.runWithout([part], [guard], Math.ceil(runs / 2));
    if (firstOutcomes.every((outcome) => outcome === "passed")) return "unguarded";
    const [remainingOutcomes = []] = await this.runWithout([part], [guard], runs - firstOutcomes.length);
    const ablatedOutcomes = [...firstOutcomes, ...remainingOutcomes];
    const controlOutcomes = await this.getControlOutcomes(guard, runs);
    // A lost run on either side counts as evidence against the verdict `guarded`.
    const candidate = countPasses(ablatedOutcomes, (outcome) => outcome !== "failed");
    const baseline = countPasses(controlOutcomes, (outcome) => outcome === "passed");
    if (computeFisherTest([{ candidate, baseline }]).worse <= level) return "guarded";
    const passes = ablatedOutcomes.filter((outcome) => outcome === "passed").length;
    return passes >= baseline.passed - 1 && !ablatedOutcomes.includes("lost") && passes > runs / 2
      ? "unguarded"
      : "inconclusive";
  }

  private async getControlOutcomes(guard: Guard<Part>, runs: number): Promise<AblationOutcome[]> {
    const cachedOutcomes = this.controls.get(guard) ?? [];
    const [newOutcomes = []] =
      cachedOutcomes.length < runs ? await this.runWithout([], [guard], runs - cachedOutcomes.length) : [];
    this.controls.set(guard, [...cachedOutcomes, ...newOutcomes]);
    return [...cachedOutcomes, ...newOutcomes].slice(0, runs);
  }
}

/** Returns the smallest run count per side for which all passes against all failures has a p-value of at most `level`. */
function computeMinRunCount(level: number): number {
  for (let runs = 1; ; runs += 1) {
    if (computeFisherTest([{ candidate: { passed: 0, runs }, baseline: { passed: runs, runs } }]).worse <= level)
      return runs;
  }
}

function countPasses(
  outcomes: readonly AblationOutcome[],
  hasPassed: (outcome: AblationOutcome) => boolean,
): PassCount {
  return { passed: outcomes.filter(hasPassed).length, runs: outcomes.length };
}
