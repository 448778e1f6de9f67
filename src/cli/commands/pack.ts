import { Option } from "commander";
import { formatBytes, formatCount } from "../../base/format.js";
import { isError } from "../../lint/finding.js";
import type { PackMarketplaceResult } from "../../operations/pack/marketplace.js";
import type { PackPinsResult } from "../../operations/pack/pins.js";
import {
  type InlineResult,
  type ListResult,
  listPackContents,
  type PackOptions,
  type PackResult,
  packInline,
  packSkills,
} from "../../operations/pack.js";
import type { CommandDefinition } from "../command.js";
import { createEnvironmentOption, createSkillsArgument, createTargetOption } from "../flags.js";
import { printFindings } from "../views/findings.js";
import { printListing } from "../views/listing.js";
import { printMarketplace, printPinnedZips } from "../views/packed-pins.js";

interface PackFlags extends PackOptions {
  out?: string;
  list?: boolean;
  inline?: boolean;
  env?: string;
  target?: string;
  format: "zip" | "marketplace";
  check?: boolean;
  force?: boolean;
}

type PackDocument = PackResult | InlineResult | ListResult | PackPinsResult | PackMarketplaceResult;

/** The flags for packing an environment's pins. `--list` and `--inline` read the skill directories, so they conflict with these. */
const PIN_FLAGS = ["env", "format", "check", "force"];

export const command: CommandDefinition<[string[]], PackFlags, PackDocument> = {
  details:
    "A skill with a lint error is not packed; --list still shows it. --env packs the pinned versions instead of the skill directories.",
  examples: [
    ["skillkit pack --out dist", "write dist/<name>.zip for every skill"],
    ["skillkit pack report-writer --list", "list the included files, and the excluded ones with reasons"],
    ["skillkit pack report-writer --inline", "print it as one block for a system prompt"],
    ["skillkit pack --env production --surface claude-ai", "the pinned zips, and which of them to upload"],
    ["skillkit pack --env production --format marketplace", "the plugins and marketplace.json, for Claude Code"],
  ],
  arguments: [createSkillsArgument()],
  options: [
    new Option(
      "--out <dir>",
      "The output directory; by default .skillkit/packs, or the project's root for a marketplace",
    ),
    new Option("--list", "Show the files, the digest and the estimated tokens, without writing a zip").conflicts([
      "out",
      "inline",
      ...PIN_FLAGS,
    ]),
    new Option("--inline", "Print SKILL.md and the text that it references, for a model with no container").conflicts([
      "out",
      ...PIN_FLAGS,
    ]),
    new Option("--surface <name>", "The surface that the zip is for").choices(["api", "claude-ai"]).default("api"),
    createEnvironmentOption("Pack this environment's pins; a marketplace uses production by default"),
    new Option("--format <format>", "A zip for each skill, or the config's plugins")
      .choices(["zip", "marketplace"])
      .default("zip"),
    new Option("--check", "Write nothing, and exit 1 if the output differs from the pins"),
    new Option("--force", "Replace a marketplace's files that have been edited").conflicts("check"),
    createTargetOption(),
  ],
  checkFailureCodes: ["lint-failed", "bundle-invalid", "stale"],
  async run({ args: [skills], flags, context }) {
    const options = { ...flags, skills };
    if (flags.format === "marketplace") {
      return (await import("../../operations/pack/marketplace.js")).packMarketplace(context, options);
    }
    if (flags.env !== undefined) {
      return (await import("../../operations/pack/pins.js")).packPins(context, options);
    }
    const packOperation = flags.list ? listPackContents : flags.inline ? packInline : packSkills;
    return packOperation(context, options);
  },
  show(result, { flags, terminal }) {
    if ("env" in result) {
      if ("plugins" in result) printMarketplace(terminal, result, flags.check);
      else printPinnedZips(terminal, result, flags.check);
      terminal.printError(result.error);
      return;
    }
    if (!("findings" in result)) {
      for (const listing of result.skills) printListing(terminal, listing);
      return;
    }
    // With --inline, findings go to stderr because stdout is the prompt. Only errors are shown, because nothing is uploaded.
    const visibleFindings = result.findings.filter(flags.inline ? isError : ({ severity }) => severity !== "note");
    printFindings(terminal, visibleFindings, { useStderr: flags.inline });
    for (const skill of result.skills) {
      if ("text" in skill) terminal.printVerbatim(skill.text);
      else
        terminal.printStep(
          "Packed",
          `${skill.zip}  (${formatCount(skill.fileCount, "file")}, ${formatBytes(skill.zipBytes)})`,
        );
    }
    terminal.printError(result.error);
  },
};
