import { formatCount } from "../../base/format.js";
import { isError } from "../../lint/finding.js";
import type { FindingReport } from "../../operations/findings.js";
import type { ErrorReport } from "../../operations/result.js";
import { applyStyle, formatTable, type Style, type Text } from "../text.js";
import { formatLocation, SEVERITY_STYLE } from "./findings.js";
import { formatResultDetails, STATUS_STYLE } from "./test-result.js";
import { hasError, summarizeFindings } from "./watch-log.js";
import type { WatchRow, WatchSnapshot } from "./watch-state.js";

/** Formats the live view for a terminal of `height` lines: the skill rows around the focused row, then the details of the focused skill. */
export function formatWatchPage(
  { rows, focus, isReady, globalError, waitMessage }: WatchSnapshot,
  targetLabel: string,
  height: number,
): Text[] {
  const maxRows = Math.max(3, Math.floor(height / 3));
  const centredIndex = (focus ? rows.indexOf(focus) : 0) - Math.floor(maxRows / 2);
  const firstIndex = Math.max(0, Math.min(centredIndex, rows.length - maxRows));
  const failingCount = rows.filter(({ findings }) => hasError(findings)).length;
  const heading = `${isReady ? "Watching" : "Starting on"} ${formatCount(rows.length, "skill")} ${targetLabel}`;
  const cells = rows
    .slice(firstIndex, firstIndex + maxRows)
    .map((row): Text[] => [
      row === focus ? applyStyle("bold", `> ${row.skill}`) : `  ${row.skill}`,
      applyStyle(getFindingsStyle(row.findings), summarizeFindings(row.findings)),
      row.draftState,
      row.testState,
    ]);
  return [
    [applyStyle("bold", heading), failingCount > 0 ? applyStyle("red", `; ${failingCount} with errors`) : ""],
    ...formatError(globalError),
    "",
    ...formatTable([["  skill", "lint", "draft", "tests"].map((title) => applyStyle("dim", title)), ...cells]),
    ...(rows.length > maxRows ? [applyStyle("dim", `  and ${rows.length - maxRows} more`)] : []),
    ...(waitMessage && !focus?.errors.upload ? ["", applyStyle("yellow", waitMessage)] : []),
    ...(focus ? formatRowDetails(focus) : []),
  ];
}

function getFindingsStyle(findings: FindingReport[]): Style {
  if (hasError(findings)) return "red";
  return findings.some(({ severity }) => severity === "warning") ? "yellow" : "green";
}

function formatRowDetails({ findings, errors, results, draft }: WatchRow): Text[] {
  const sortedFindings = findings.toSorted((a, b) => Number(isError(b)) - Number(isError(a)));
  return [
    ...sortedFindings.flatMap((finding) => [
      "",
      [
        applyStyle(["bold", SEVERITY_STYLE[finding.severity]], `${finding.severity}[${finding.rule}]`),
        `: ${finding.message}`,
      ],
      [applyStyle("blue", "  --> "), formatLocation(finding)],
      [applyStyle("cyan", "  help"), `: ${finding.help}`],
    ]),
    ...Object.values(errors).flatMap(formatError),
    ...results
      .filter(({ status, tolerated }) => status !== "passed" && !tolerated)
      .flatMap((result) => [
        "",
        applyStyle(["bold", STATUS_STYLE[result.status]], `${result.status}: ${result.case}`),
        ...formatResultDetails(result).map((line) => ["  ", line]),
      ]),
    ...(draft ? ["", applyStyle("dim", "Its entry for container.skills:"), JSON.stringify(draft)] : []),
  ];
}

function formatError(error: ErrorReport | undefined): Text[] {
  if (!error) return [];
  const help = error.help ? [[applyStyle("cyan", "  help"), `: ${error.help}`]] : [];
  return ["", [applyStyle(["bold", "red"], `error[${error.code}]`), `: ${error.message}`], ...help];
}
