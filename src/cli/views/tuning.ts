import { formatCount } from "../../base/format.js";
import { describeCost } from "../../evals/results/statistics/summary.js";
import { describeInterval } from "../../evals/results/statistics/wilson.js";
import type { Score } from "../../evals/tuning/tune/candidate-scores.js";
import type { TuneResult } from "../../operations/tune.js";
import type { Terminal } from "../terminal.js";
import { applyStyle, formatTable, type Text } from "../text.js";
import { formatPatch } from "./patch.js";
import { truncateCell } from "./triggers.js";

export function printTuning(terminal: Terminal, result: TuneResult): void {
  const { drafted, dryRun, spent } = result;
  if (dryRun) terminal.print("Nothing was sent.");
  else if (drafted) {
    terminal.printStep("Drafted", `${drafted.file}  (${formatCount(drafted.queries, "query", "queries")})`);
    terminal.print("A model wrote these. Check each and its should_trigger, then move them into evals/triggers.json.");
  } else {
    terminal.printLines([...formatTraining(result), ...formatConfirmation(result), ...formatVerdict(result)]);
  }
  if (spent)
    terminal.print(`Cost: ${describeCost(spent)}${spent.runs > 0 ? `, in ${formatCount(spent.runs, "run")}` : ""}`);
}

function formatTraining({ queries, current = "", training, candidates = [], rejected = [] }: TuneResult): Text[] {
  if (!training || candidates.length + rejected.length === 0) return [];
  const formatRow = (outcome: Text, score: Score | null, description: string) => [
    outcome,
    score?.runs ? `${Math.round(100 * score.score)}% of ${formatCount(score.runs, "run")}` : "",
    truncateCell(description),
  ];
  return [
    "",
    applyStyle("bold", `On the ${queries?.training} training queries:`),
    ...formatTable([
      formatRow("current", training, current),
      ...candidates.map(({ outcome, training: score, description, took: capturedQueries }) =>
        formatRow(
          outcome === "won" ? applyStyle("green", "won") : "lost",
          score,
          outcome === "took-queries" ? `(it takes "${capturedQueries[0]}") ${description}` : description,
        ),
      ),
      ...rejected.map(({ errors, description }) => formatRow("lint error", null, `(${errors[0]}) ${description}`)),
    ]),
  ];
}

function formatConfirmation({ queries, confirmation }: TuneResult): Text[] {
  if (!confirmation) return [];
  const formatRow = (title: string, { recall, falseFireRate }: Score) => [
    title,
    ...[recall, falseFireRate].map((rate) => (rate ? describeInterval(rate) : "-")),
  ];
  return [
    "",
    applyStyle("bold", `On the ${queries?.heldOut} held-out queries:`),
    ...formatTable([
      ["", "recall", "false fires"],
      formatRow("current", confirmation.current),
      formatRow("winner", confirmation.winner),
    ]),
  ];
}

function formatVerdict({
  improved,
  confirmation,
  candidates = [],
  rejected = [],
  moreQueries,
  diff,
  written,
}: TuneResult): Text[] {
  const pValueText = confirmation && (confirmation.p < 0.001 ? "p < 0.001" : `p = ${confirmation.p.toFixed(3)}`);
  if (improved) {
    return [
      "",
      ...formatPatch(diff ?? ""),
      "",
      [applyStyle(["bold", "green"], "An improvement"), ` (${pValueText}).`],
      written
        ? "SKILL.md was updated. Run `skillkit test` before you publish it."
        : "To write it, add --write: the runs are not paid for again.",
    ];
  }
  const noEvidence = applyStyle(["bold", "yellow"], "No evidence");
  if (candidates.length + rejected.length === 0)
    return ["", [noEvidence, ": no training query was missed, so there was nothing to try. Add harder queries."]];
  if (!candidates.some(({ training }) => training)) return ["", [noEvidence, ": no candidate could be evaluated."]];
  const reason = pValueText
    ? `the winner's lead is within chance (${pValueText})`
    : "no candidate beat the current description";
  return ["", [noEvidence, ` of a gain: ${reason}. About ${moreQueries} more queries would settle it.`]];
}
