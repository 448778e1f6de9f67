import type { GradedCheck } from "./graded-check.js";

/**
 * A positive assertion, such as `contains`, passes if it finds something, and reads only what the user receives. A negative
 * assertion, such as `excludes`, passes if it finds nothing, and reads everything that the run produced.
 */
export type Polarity = "positive" | "negative";

/** The result of one assertion, before the completeness of its evidence is considered. */
export interface Verdict extends Omit<GradedCheck, "kind"> {
  /** Why the evidence is incomplete for this assertion only. */
  gap?: string;
}

declare const VERIFIED: unique symbol;

/** What a check returns. Only `Evidence.assert` can construct one whose status is `passed`. */
export type CheckResult = Omit<Verdict, "gap"> & ({ [VERIFIED]: true } | { status: "failed" | "error" });

interface CollectedSource<Value> {
  value: Value;
  /**
   * Why `value` is incomplete: part of it was redacted, truncated or never produced. It is worded to complete the message
   * "cannot tell: …, but <gap>".
   */
  gap?: string;
}

/** For each polarity, the type of each source that an assertion can read. */
type SourceTypes = Record<Polarity, object>;

export type Collectors<Sources extends SourceTypes> = {
  [P in Polarity]: { [Name in keyof Sources[P]]: () => CollectedSource<Sources[P][Name]> };
};

/** A check's only access to a run or to a file. */
export class Evidence<Sources extends SourceTypes> {
  private readonly collectors: Collectors<Sources>;

  constructor(collectors: Collectors<Sources>) {
    this.collectors = collectors;
  }

  /** Calls `grade` with the `polarity` view of `source`, and passes each verdict through `applyGap`. */
  assert<P extends Polarity, Name extends keyof Sources[P]>(
    polarity: P,
    source: Name,
    grade: (value: Sources[P][Name]) => Verdict | Verdict[],
  ): CheckResult[] {
    const collectors: { [Key in keyof Sources[P]]: () => CollectedSource<Sources[P][Key]> } = this.collectors[polarity];
    const { value, gap } = collectors[source]();
    return [grade(value)].flat().map((verdict) => applyGap(polarity, verdict, gap) as CheckResult);
  }
}

/** Finding nothing in incomplete evidence proves nothing, so a negative pass and a positive failure become errors. */
function applyGap(polarity: Polarity, { gap: verdictGap, ...verdict }: Verdict, sourceGap?: string): Verdict {
  const gap = sourceGap ?? verdictGap;
  const foundNothing = verdict.status === (polarity === "negative" ? "passed" : "failed");
  if (gap === undefined || !foundNothing) return verdict;
  return { ...verdict, status: "error", actual: `cannot tell: ${verdict.actual}, but ${gap}` };
}
