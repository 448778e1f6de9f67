import { formatNumber } from "../../base/format.js";
import { describeAblations } from "../../evals/reporters/html/ablation-view.js";
import type { Ablation } from "../../evals/tuning/ablate/ablation.js";
import { UNGUARDED_EXPLANATION } from "../../evals/tuning/ablate/ablation.js";
import { applyStyle, formatTable, type Style, type Text } from "../text.js";
import { truncateCell } from "./triggers.js";

const VERDICT_STYLE: Record<Ablation["verdict"], Style> = {
  guarded: "green",
  unguarded: "cyan",
  inconclusive: "yellow",
};

export function formatAblations(ablations: readonly Ablation[]): Text[] {
  const rows = ablations.map(({ part, section, tokens, verdict, cases }) => [
    applyStyle(VERDICT_STYLE[verdict], verdict),
    tokens === null ? "" : `~${formatNumber(tokens)}`,
    truncateCell(section ? `SKILL.md:${section.line} ${part}` : part),
    truncateCell(cases.join(", ")),
  ]);
  return [
    ...formatTable([["verdict", "tokens", "part", "cases"].map((title) => applyStyle("bold", title)), ...rows]),
    describeAblations(ablations),
    ...(ablations.some(({ verdict }) => verdict === "unguarded") ? [UNGUARDED_EXPLANATION] : []),
    "",
  ];
}
