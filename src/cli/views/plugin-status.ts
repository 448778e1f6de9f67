import { formatHint, hint, suggestCommand } from "../../base/hint.js";
import { describeInstallations } from "../../delivery/plugins/deploy/format.js";
import type { StatusResult } from "../../operations/status.js";
import { applyStyle, escapeNewlines, formatTable, type Text } from "../text.js";
import { escapeMarkdown, formatMarkdownTable } from "./markdown.js";

const STATE_STYLES = { current: "green", outdated: "yellow", blocked: "red", unknown: "yellow" } as const;

export function formatPluginStatus(result: StatusResult, targetFlag?: string): Text[] {
  const [header = [], ...rows] = listCells(result);
  if (rows.length === 0) return [];
  const styledRows = rows.map((row, index) =>
    row.map((cell, column) =>
      column === 1 ? applyStyle(STATE_STYLES[result.plugins[index]?.state ?? "unknown"], cell) : escapeNewlines(cell),
    ),
  );
  const lines = listNotes(result, targetFlag).map(([plugin, note]) => [
    applyStyle("bold", plugin),
    escapeNewlines(`: ${note}`),
  ]);
  return [
    "",
    ...formatTable([header.map((title) => applyStyle("bold", title)), ...styledRows]),
    ...(lines.length > 0 ? ["", ...lines] : []),
  ];
}

export function formatPluginStatusMarkdown(result: StatusResult, targetFlag?: string): string[] {
  if (result.plugins.length === 0) return [];
  const lines = listNotes(result, targetFlag).map(
    ([plugin, note]) => `- **${escapeMarkdown(plugin)}**: ${escapeMarkdown(note)}`,
  );
  return ["", ...formatMarkdownTable(listCells(result)), ...(lines.length > 0 ? ["", ...lines] : [])];
}

function listCells({ plugins, env }: StatusResult): string[][] {
  const rows = plugins.map(({ plugin, state, pinned, served, isLive, installations }) => [
    plugin,
    state,
    pinned ?? "-",
    served ? `${served.version ?? served.id}${isLive ? "" : " (as last recorded)"}` : "-",
    installations ? (describeInstallations(installations) ?? "nobody") : "-",
  ]);
  return [["plugin", "state", env, "served", "members"], ...rows];
}

function listNotes({ plugins, env, offline }: StatusResult, targetFlag?: string): [plugin: string, note: string][] {
  return plugins.flatMap(({ plugin, state, isLive, error }) => {
    const deployHint = hint`${suggestCommand("deploy", "--plugin", plugin, "--env", env)} serves the pins`;
    const pluginNotes = [
      error && [error.message, error.help].filter(Boolean).join("; "),
      state === "outdated" && formatHint(deployHint, targetFlag),
      !(isLive || offline || error) && "set SKILLKIT_ADMIN_KEY to query the organisation",
    ];
    return pluginNotes.flatMap((note): [string, string][] => (note ? [[plugin, note]] : []));
  });
}
