import { groupBy } from "../../base/groups.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import type { LogEntry } from "../../release/inspect/log.js";
import type { Text } from "../text.js";
import { applyStyle, escapeNewlines, formatTable } from "../text.js";
import { escapeMarkdown, formatCodeSpan } from "./markdown.js";
import { formatDetails } from "./pin-changes.js";
import { formatShortDigest, formatShortTime } from "./version.js";

type ReleaseEntries = [LogEntry, ...LogEntry[]];

const VERBS = new Map([
  ["publish", "Published to"],
  ["promote", "Promoted to"],
  ["import", "Imported to"],
  ["pin", "Pinned in"],
  ["unpin", "Unpinned from"],
  ["rollback", "Rolled back in"],
  ["hold", "Held in"],
  ["unhold", "Hold lifted in"],
]);

export function formatLog(entries: readonly LogEntry[]): Text[] {
  return groupByRelease(entries).flatMap((release, index) => {
    const [{ at, by, release: id }] = release;
    const reason = findSharedMessage(release);
    const rows = release.map((entry) => [
      `    ${entry.skill}`,
      describeMove(entry),
      applyStyle("dim", formatShortDigest(entry.to?.digest)),
      formatEntryNotes(entry, reason),
    ]);
    return [
      ...(index > 0 ? [""] : []),
      escapeNewlines([
        applyStyle("bold", formatReleaseTitle(release)),
        `  ${formatShortTime(at)} UTC  by ${by}`,
        applyStyle("dim", `  release ${id}`),
      ]),
      ...(reason?.split("\n").map((line) => `  > ${line}`.trimEnd()) ?? []),
      ...formatTable(rows),
    ];
  });
}

/** Uses no headings, because git strips lines that start with `#` from a commit message. */
export function formatLogMarkdown(entries: readonly LogEntry[]): string[] {
  return groupByRelease(entries).flatMap((release, index) => {
    const [{ at, by, release: id }] = release;
    const reason = findSharedMessage(release);
    const formatListItem = (entry: LogEntry) => {
      const digest = entry.to?.digest ? formatCodeSpan(formatShortDigest(entry.to.digest)) : "";
      const parts = [
        `${entry.skill}:`,
        escapeMarkdown(describeMove(entry)),
        digest,
        escapeMarkdown(formatEntryNotes(entry, reason)),
      ];
      return `- ${parts.filter(Boolean).join(" ")}`;
    };
    return [
      ...(index > 0 ? [""] : []),
      `**${escapeMarkdown(formatReleaseTitle(release))}** by ${formatCodeSpan(by)}, ${formatShortTime(at)} UTC, release ${formatCodeSpan(id)}${reason ? `: ${escapeMarkdown(reason)}` : ""}`,
      "",
      ...release.map(formatListItem),
    ];
  });
}

function groupByRelease(entries: readonly LogEntry[]): ReleaseEntries[] {
  return [...groupBy(entries, ({ release, env, action }) => `${release} ${env} ${action}`).values()];
}

function formatReleaseTitle([{ action, env, target }]: ReleaseEntries): string {
  const envLabel = ["anthropic", "local", env].includes(target) ? env : `${env} (${target})`;
  return `${VERBS.get(action) ?? `${action} in`} ${envLabel}`;
}

/** Returns null if the entries have different messages, as they can in a promotion. */
function findSharedMessage([{ message }, ...otherEntries]: ReleaseEntries): string | null {
  return otherEntries.every((entry) => entry.message === message) ? message : null;
}

function describeMove({ from, to }: LogEntry): string {
  const [before, after] = [formatVersionLabel(from ?? {}), formatVersionLabel(to ?? {})];
  return before === after ? after : `${before} → ${after}`;
}

function formatEntryNotes(
  { action, held, overridden, unverified, message, details }: LogEntry,
  sharedMessage: string | null,
): string {
  const notes = [
    details && formatDetails(details),
    held && action !== "hold" && "held",
    unverified && "not verified",
    overridden && "overridden in a merge",
    message !== sharedMessage && message?.split("\n")[0],
  ];
  return notes.some(Boolean) ? `(${notes.filter(Boolean).join("; ")})` : "";
}
