import { formatVersionLabel } from "../../lockfile/entry.js";
import type { VersionsOptions } from "../../operations/versions.js";
import { listVersions, type VersionsResult } from "../../operations/versions.js";
import type { CommandDefinition } from "../command.js";
import { createSkillArgument, createTargetByEnvironmentOption, createTargetOption } from "../flags.js";
import { applyStyle, formatTable, type Style } from "../text.js";
import { formatShortTime } from "../views/version.js";

type VersionRow = VersionsResult["versions"][number];

const COLUMNS: [title: string, formatCell: (version: VersionRow) => string | undefined, style?: Style][] = [
  ["version", formatVersionLabel],
  ["published (UTC)", ({ createdAt }) => formatShortTime(createdAt)],
  ["pinned in", ({ pins }) => pins.join(", "), "green"],
  ["rolled back in", ({ rolledBack }) => rolledBack.join(", "), "red"],
  ["metadata.version", ({ metadataVersion }) => metadataVersion],
  ["commit", ({ commit, dirty }) => commit && `${commit.slice(0, 7)}${dirty ? " + edits" : ""}`],
  ["tests", formatTests],
  ["message", ({ message }) => message?.split("\n")[0]],
];

export const command: CommandDefinition<[string], Omit<VersionsOptions, "skill">, VersionsResult> = {
  details: "Reads the lockfile. Needs no API key. `skillkit import` records versions that others uploaded.",
  examples: [["skillkit versions tea", "the history, newest first, with the pins"]],
  arguments: [createSkillArgument()],
  options: [createTargetByEnvironmentOption(), createTargetOption()],
  run: ({ args: [skill], flags, context }) => listVersions(context, { ...flags, skill }),
  show(result, { terminal }) {
    const columns = COLUMNS.filter(([, formatCell]) => result.versions.some((version) => formatCell(version)));
    const rows = result.versions.map((version) =>
      columns.map(([, formatCell, style]) =>
        style ? applyStyle(style, formatCell(version) ?? "") : (formatCell(version) ?? ""),
      ),
    );
    for (const line of formatTable([columns.map(([title]) => applyStyle("bold", title)), ...rows]))
      terminal.print(line);
  },
};

function formatTests({ failedCase, tests }: VersionRow): string | undefined {
  return failedCase === null ? tests && `${tests.passed}/${tests.runs}` : `failed "${failedCase}"`;
}
