import { Option } from "commander";
import type { DoctorCheck } from "../../operations/doctor/check.js";
import { type DoctorOptions, type DoctorResult, runDoctor } from "../../operations/doctor.js";
import type { CommandDefinition } from "../command.js";
import { createTargetByEnvironmentOption, createTargetOption } from "../flags.js";
import { applyStyle, formatTable, type Style, type Text } from "../text.js";

const STATUS_STYLES: Record<DoctorCheck["status"], Style> = {
  ok: "green",
  warning: "yellow",
  problem: "red",
  skipped: "dim",
};

export const command: CommandDefinition<[], DoctorOptions, DoctorResult> = {
  details: "Prints the source of the credentials, never their value. Writes no files.",
  examples: [
    ["skillkit doctor", "check everything"],
    ["skillkit doctor --target prod", "check another target's key and workspace"],
  ],
  options: [new Option("--offline", "Send no API requests"), createTargetByEnvironmentOption(), createTargetOption()],
  checkFailureCodes: ["unhealthy"],
  run: ({ flags, context }) => runDoctor(context, flags),
  show({ checks }, { terminal }) {
    const rows = checks.flatMap(({ check, status, message, help }): Text[][] => [
      [applyStyle(["bold", STATUS_STYLES[status]], status), check, message],
      ...(help ? [["", "", [applyStyle("cyan", "help"), `: ${help}`]]] : []),
    ]);
    for (const line of formatTable(rows)) terminal.print(line);
  },
};
