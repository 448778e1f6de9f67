import type { QueryResult, TriggerTable } from "../../evals/results/statistics/triggers.js";
import { describeInterval } from "../../evals/results/statistics/wilson.js";
import { applyStyle, formatTable, type Text } from "../text.js";

const MAX_CELL_LENGTH = 110;

/** Sorts `queries` by miss rate, highest first. */
export function formatTriggerTable({ skill, variant, queries, recall, falseFireRate }: TriggerTable): Text[] {
  const computeMissRate = ({ shouldTrigger, fired, runs }: QueryResult) =>
    runs === 0 ? 1 : (shouldTrigger ? runs - fired : fired) / runs;
  const rows = queries
    .toSorted((a, b) => computeMissRate(b) - computeMissRate(a))
    .map((query) => [
      query.shouldTrigger ? "yes" : "no",
      query.runs === 0
        ? applyStyle("yellow", "no verdict")
        : applyStyle(computeMissRate(query) > 0 ? "red" : "green", `${query.fired}/${query.runs}`),
      query.takenBy
        .map(({ skill: triggeredSkill, runs }) => (runs < query.runs ? `${triggeredSkill} ×${runs}` : triggeredSkill))
        .join(", ") || "no skill",
      truncateCell(query.query),
    ]);
  const rates = [
    ["Recall:", recall, "should fire"],
    ["False fires:", falseFireRate, "should not fire"],
  ] as const;
  return [
    applyStyle("bold", variant === "folder" ? skill : `${skill} [${variant}]`),
    ...formatTable([["should fire", "fired", "taken by", "query"].map((title) => applyStyle("bold", title)), ...rows]),
    ...formatTable(
      rates.map(([title, rate, kind]) => [
        title,
        rate ? describeInterval(rate) : `not measured: it needs a query that ${kind}`,
      ]),
    ),
    "",
  ];
}

export function truncateCell(text: string): string {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.length > MAX_CELL_LENGTH
    ? `${characters.slice(0, MAX_CELL_LENGTH).join("")}…`
    : characters.join("");
}
