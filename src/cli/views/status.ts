import { formatHint, type Hint, hint, suggestCommand } from "../../base/hint.js";
import type { VersionRef } from "../../lockfile/entry.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import type { StatusResult } from "../../operations/status.js";
import type { SkillState } from "../../release/inspect/states.js";
import type { SkillStatus } from "../../release/inspect/status.js";
import { describeDecision } from "../../release/pins/change.js";
import { applyStyle, escapeNewlines, formatTable, type Style, type Text } from "../text.js";
import { escapeMarkdown, formatMarkdownTable } from "./markdown.js";
import { formatShortDigest } from "./version.js";

const STATE_LABELS: Record<SkillState, [label: string, style: Style]> = {
  "skill-deleted": ["skill deleted", "red"],
  "pin-deleted": ["pinned version deleted", "red"],
  "pin-failing": ["pinned version failing", "red"],
  drifted: ["drifted", "red"],
  duplicated: ["duplicated", "red"],
  held: ["held", "yellow"],
  invalid: ["invalid", "red"],
  "folder-gone": ["folder gone", "yellow"],
  new: ["new", "yellow"],
  modified: ["modified", "yellow"],
  unverified: ["unverified", "yellow"],
  "rolled-back": ["rolled back", "yellow"],
  unpinned: ["published, not pinned", "yellow"],
};

/** Each suggested command names a skill, and `env` where relevant, so that it affects only what the status showed. */
function createStateHints(env: string): Record<SkillState, Hint> {
  const createSkillCommand = (command: string, ...args: string[]) => suggestCommand(command, "<skill>", ...args);
  const createPinCommand = (command: string, ...args: string[]) => createSkillCommand(command, ...args, "--env", env);
  const promoteCommand = createSkillCommand("promote", "--from", "<environment>", "--to", env);
  return {
    "skill-deleted": hint`it no longer exists on the target; unpin it, ${createSkillCommand("delete")} it, and publish`,
    "pin-deleted": hint`nothing can use this pin; ${createPinCommand("rollback")} or ${createPinCommand("publish", "--pin")}`,
    "pin-failing": hint`its newest test run failed; ${createSkillCommand("versions")} names the case`,
    drifted: hint`the target has an upload that is not in the lockfile; ${createSkillCommand("diff", "latest")}, then ${createSkillCommand("import")}`,
    duplicated: "the target has an unrecorded copy of this skill, for example from a delayed upload",
    held: hint`releases skip its pin until ${createPinCommand("hold", "--off")}`,
    invalid: "the directory cannot be bundled; `skillkit lint` shows why",
    "folder-gone": hint`${createSkillCommand("pull")} restores it, and ${createSkillCommand("unpin", "--everywhere")} retires it`,
    new: hint`${createSkillCommand("publish")} uploads it`,
    modified: hint`${createPinCommand("diff")} shows the change, and ${createSkillCommand("publish")} uploads it`,
    unverified: hint`the imported version could not be downloaded to compare; ${createSkillCommand("publish")} resolves this`,
    "rolled-back": "the directory still contains the rolled-back version; fix it and publish",
    unpinned: hint`${createPinCommand("pin", "<version>")} or ${promoteCommand} releases it`,
  };
}

export function formatStatus(result: StatusResult, targetFlag?: string): Text[] {
  const statuses = result.skills;
  const [header = [], ...rows] = listCells(result);
  const styledRows = rows.map((row, index) => {
    const state = statuses[index]?.state ?? "current";
    const style = state === "current" ? "green" : STATE_LABELS[state][1];
    return row.map((cell, column) => (column === 1 ? applyStyle(style, cell) : cell));
  });
  const notes = listNotes(result, targetFlag).map(([label, note]) => [
    applyStyle("bold", label),
    escapeNewlines(`: ${note}`),
  ]);
  return [
    ...formatTable([header.map((title) => applyStyle("bold", title)), ...styledRows]),
    ...(notes.length > 0 ? ["", ...notes] : []),
  ];
}

export function formatStatusMarkdown(result: StatusResult, targetFlag?: string): string[] {
  const { skills: statuses, offline, target } = result;
  const outdatedCount = statuses.filter(({ state }) => state !== "current").length;
  const summary = outdatedCount === 0 ? "all up to date" : `${outdatedCount} of ${statuses.length} not up to date`;
  const notes = listNotes(result, targetFlag).map(
    ([label, note, isTrusted]) => `- **${escapeMarkdown(label)}**: ${isTrusted ? note : escapeMarkdown(note)}`,
  );
  return [
    `### Skills on ${escapeMarkdown(target)}: ${summary}${offline ? " (target not queried)" : ""}`,
    "",
    ...formatMarkdownTable(listCells(result)),
    ...(notes.length > 0 ? ["", ...notes] : []),
  ];
}

function listCells({ skills: statuses, offline, target }: StatusResult): string[][] {
  const environmentEntries = statuses.flatMap(({ environments }) => Object.entries(environments));
  const envNames = [...new Set(environmentEntries.map(([env]) => env))].sort();
  const hasOtherTargets = environmentEntries.some(([, envStatus]) => envStatus.target !== target);
  const formatVersionCell = (version: VersionRef | null, digest: string | null) =>
    [version ? formatVersionLabel(version) : "-", hasOtherTargets && formatShortDigest(digest)]
      .filter(Boolean)
      .join(" ");
  const rows = statuses.map(({ skill, states, version, digest, latest, pins, environments }) => [
    skill,
    states.map((state) => STATE_LABELS[state][0]).join(", ") || "current",
    formatVersionCell(version, digest),
    ...(offline ? [] : [latest ? (latest.number ? formatVersionLabel(latest) : "unrecorded") : "-"]),
    ...envNames.map((env) => {
      const envStatus = environments[env];
      const suffix = `${pins[env]?.exists === false ? " (deleted)" : ""}${envStatus?.hold ? " (held)" : ""}`;
      return envStatus ? formatVersionCell(envStatus.version, envStatus.digest) + suffix : "-";
    }),
  ]);
  return [["skill", "state", "folder", ...(offline ? [] : ["latest"]), ...envNames], ...rows];
}

function listNotes(
  { skills: statuses, env }: StatusResult,
  targetFlag?: string,
): [label: string, note: string, isTrusted: boolean][] {
  const states = [...new Set(statuses.flatMap(({ states }) => states))];
  return [
    ...states.map((state): [string, string, boolean] => [
      STATE_LABELS[state][0],
      formatHint(createStateHints(env)[state], targetFlag),
      true,
    ]),
    ...statuses.flatMap((status) =>
      listSkillNotes(status, targetFlag).map((note): [string, string, boolean] => [status.skill, note, false]),
    ),
  ];
}

function listSkillNotes(
  { problem: errorMessage, environments, duplicates }: SkillStatus,
  targetFlag?: string,
): string[] {
  return [
    ...(errorMessage ? [errorMessage] : []),
    ...Object.entries(environments).flatMap(([env, { hold }]) =>
      hold ? `held in ${env} ${describeDecision(hold)}` : [],
    ),
    ...duplicates.map((id) =>
      formatHint(hint`if nothing uses the duplicate, ${suggestCommand("delete", id)} removes it`, targetFlag),
    ),
  ];
}
