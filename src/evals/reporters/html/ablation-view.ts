import { formatCount, formatNumber } from "../../../base/format.js";
import { sum } from "../../../base/sum.js";
import { type Ablation, UNGUARDED_EXPLANATION } from "../../tuning/ablate/ablation.js";
import { type Fragment, markup } from "./markup.js";

/** Lists each section of SKILL.md and then each supporting file, with its verdict and token count. */
export function renderAblationSection(ablations: readonly Ablation[] | undefined): Fragment {
  if (!ablations) return undefined;
  const renderCard = (title: string, kind: Ablation["kind"]) => {
    const matching = ablations.filter((ablation) => ablation.kind === kind);
    return matching.length > 0 && markup`<div class="card ablation"><h4>${title}</h4>${matching.map(renderPart)}</div>`;
  };
  return markup`<h2>What the cases guard</h2>
<p class="muted">${describeAblations(ablations)} ${UNGUARDED_EXPLANATION}</p>
${renderCard("SKILL.md", "section")}${renderCard("Supporting files", "file")}`;
}

/** Example: `5 parts: 2 guarded, 3 unguarded (about 410 tokens of SKILL.md).` */
export function describeAblations(ablations: readonly Ablation[]): string {
  const counts = (["guarded", "unguarded", "inconclusive"] as const).flatMap((verdict) => {
    const matching = ablations.filter((ablation) => ablation.verdict === verdict);
    const tokens = sum(matching.map((ablation) => (ablation.kind === "section" ? (ablation.tokens ?? 0) : 0)));
    const tokenNote =
      verdict === "unguarded" && tokens > 0 ? ` (about ${formatCount(tokens, "token")} of SKILL.md)` : "";
    return matching.length > 0 ? `${matching.length} ${verdict}${tokenNote}` : [];
  });
  return `${formatCount(ablations.length, "part")}: ${counts.join(", ") || "there is nothing to remove"}.`;
}

function renderPart({ part, section, tokens, verdict, cases }: Ablation): Fragment {
  const details = [
    section && `line ${section.line}`,
    tokens !== null && `about ${formatNumber(tokens)} tokens`,
    cases.length > 0 && `${verdict === "guarded" ? "by" : "see"} ${cases.join(", ")}`,
  ];
  return markup`<div class="part ${verdict}"><p><span class="tag">${verdict}</span>${!section && markup`<code>${part}</code>`}
<small>${details.filter(Boolean).join(" · ")}</small></p>${section && markup`<pre>${section.text.trim()}</pre>`}</div>`;
}
