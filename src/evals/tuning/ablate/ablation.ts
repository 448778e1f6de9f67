import type { SkillPart } from "./parts.js";
import type { PartVerdict } from "./search.js";

/** The `--ablate` result for one part. */
export type Ablation = SkillPart & PartVerdict;

/** Shown wherever ablation verdicts are displayed. */
export const UNGUARDED_EXPLANATION =
  "Unguarded means that no case failed when the part was removed: add a case, or try the skill without that part.";
