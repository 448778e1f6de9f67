import type { StatusResult } from "../../operations/status.js";
import { applyStyle, escapeNewlines, type Text } from "../text.js";
import { escapeMarkdown } from "./markdown.js";

export function formatDeliveryStatus(result: StatusResult): Text[] {
  const lines = listNotes(result).map(([subject, note]) => [
    applyStyle("bold", escapeNewlines(subject)),
    escapeNewlines(`: ${note}`),
  ]);
  return lines.length > 0 ? ["", ...lines] : [];
}

export function formatDeliveryStatusMarkdown(result: StatusResult): string[] {
  const lines = listNotes(result).map(([subject, note]) => `- **${escapeMarkdown(subject)}**: ${escapeMarkdown(note)}`);
  return lines.length > 0 ? ["", ...lines] : [];
}

function listNotes({ generated, agents, env }: StatusResult): [subject: string, note: string][] {
  const formatError = ({ message, help }: { message: string; help?: string }) =>
    help ? `${message}; ${help}` : message;
  return [
    ...generated.map(({ path, command, error }): [string, string] => [
      path,
      error ? formatError(error).replace(`${path} `, "") : `behind ${env}; run \`${command}\``,
    ]),
    ...agents.map(({ agent, name, state, outdatedSkills, isLive, command, error }): [string, string] => {
      const subject = `agent ${name} (${agent})`;
      const sourceSuffix = isLive ? "" : ", as last recorded";
      if (error) return [subject, formatError(error)];
      if (state === "current") return [subject, `current${sourceSuffix}`];
      return [subject, `behind ${env} in ${outdatedSkills.join(", ")}${sourceSuffix}; run \`${command}\``];
    }),
  ];
}
