import { formatHint, type Hint, hint, suggestCommand } from "../../base/hint.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import type { PartStatus } from "../../release/inspect/parts.js";
import { describeDecision } from "../../release/pins/change.js";
import { applyStyle, escapeNewlines, formatTable, type Text } from "../text.js";
import { escapeMarkdown, formatMarkdownTable } from "./markdown.js";
import { formatDetails } from "./pin-changes.js";

interface PartStatuses {
  env: string;
  parts: readonly PartStatus[];
}

export function formatPartStatus({ env, parts }: PartStatuses, targetFlag?: string): Text[] {
  if (parts.length === 0) return [];
  const [header = [], ...rows] = listCells({ env, parts });
  const styledRows = rows.map((row) =>
    row.map((cell, column) =>
      column === 1 ? applyStyle(cell === "current" ? "green" : "yellow", cell) : escapeNewlines(cell),
    ),
  );
  const notes = listNotes({ env, parts }, targetFlag).map(([part, note]) => [
    applyStyle("bold", part),
    escapeNewlines(`: ${note}`),
  ]);
  return [
    "",
    ...formatTable([header.map((title) => applyStyle("bold", title)), ...styledRows]),
    ...(notes.length > 0 ? ["", ...notes] : []),
  ];
}

export function formatPartStatusMarkdown({ env, parts }: PartStatuses, targetFlag?: string): string[] {
  if (parts.length === 0) return [];
  const notes = listNotes({ env, parts }, targetFlag).map(([part, note]) => `- ${escapeMarkdown(`${part}: ${note}`)}`);
  return ["", ...formatMarkdownTable(listCells({ env, parts })), ...(notes.length > 0 ? ["", ...notes] : [])];
}

function listCells({ env, parts }: PartStatuses): string[][] {
  const rows = parts.map(({ part, state, version, hold, details }) => [
    part,
    state.replace("-", " "),
    `${version ? formatVersionLabel(version) : "-"}${hold ? " (held)" : ""}`,
    formatDetails(details),
  ]);
  return [["part", "state", env, "differences"], ...rows];
}

function listNotes({ env, parts }: PartStatuses, targetFlag?: string): [part: string, note: string][] {
  return parts.flatMap(({ part, state, hold }): [string, string][] => {
    const publishCommand = suggestCommand("publish", part, "--pin", "--env", env);
    const releaseHint = hint`${suggestCommand("diff", part, "--env", env)} shows the change, and ${publishCommand} releases it`;
    const notesByState: Partial<Record<PartStatus["state"], Hint>> = {
      new: releaseHint,
      modified: releaseHint,
      removed: hint`it is no longer in the config; ${publishCommand} removes it`,
      held: hint`held ${hold ? describeDecision(hold) : ""}, until ${suggestCommand("hold", part, "--env", env, "--off")}`,
      "rolled-back": hint`this content was rolled back; edit it, then run ${publishCommand}`,
      incomplete: `it names skills that have no pin in ${env}`,
    };
    const note = notesByState[state];
    return note ? [[part, formatHint(note, targetFlag)]] : [];
  });
}
