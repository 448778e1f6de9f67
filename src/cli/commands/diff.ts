import { Argument, Option } from "commander";
import { SkillkitError } from "../../base/error.js";
import { formatCount } from "../../base/format.js";
import type { EnvOption, TargetOption } from "../../operations/context.js";
import type { DiffBaseResult, DiffResult } from "../../operations/diff.js";
import { diffBase, diffVersions } from "../../operations/diff.js";
import type { CommandDefinition } from "../command.js";
import type { FormatFlag } from "../flags.js";
import { createFormatOption, createPinEnvironmentOption, createTargetOption } from "../flags.js";
import { createMarkdownDiffFormatter, formatFileDiff } from "../views/file-diffs.js";
import { escapeMarkdown } from "../views/markdown.js";
import { formatReview, formatReviewMarkdown } from "../views/review.js";

type DiffFlags = TargetOption & EnvOption & FormatFlag & { base?: string };

export const command: CommandDefinition<[string?, string?, string?], DiffFlags, DiffResult | DiffBaseResult> = {
  details:
    "A and B are each a version such as v3, a version id, an environment, latest, or folder for the skill's directory. --base needs no API key.",
  examples: [
    ["skillkit diff tea", "compare production with the directory"],
    ["skillkit diff tea production staging", "what a promotion would change"],
    ["skillkit diff plugin:kitchen", "compare production's plugin, or a set:NAME, with the config and its files"],
    ["skillkit diff tea latest", "compare someone else's upload with the directory"],
    ["skillkit diff --base origin/main --format markdown", "a review of this branch, for a pull request"],
  ],
  arguments: [
    new Argument("[skill]", "A skill's name or path. With --base it may be a glob, or omitted for all skills"),
    new Argument("[A]", "The old version; by default the environment's pin, or latest if there is none"),
    new Argument("[B]", "The new version; by default the skill's directory"),
  ],
  options: [
    new Option("--base <ref>", "Show what has changed since this git commit or branch, and what a merge would release"),
    createPinEnvironmentOption("The environment to compare with, or that a merge would release to"),
    createFormatOption(),
    createTargetOption(),
  ],

  run({ args: [skill, from, to], flags: { base, ...flags }, context }) {
    if (base === undefined && skill !== undefined) return diffVersions(context, { ...flags, skill, from, to });
    if (base !== undefined && from === undefined)
      return diffBase(context, { ...flags, base, skills: skill ? [skill] : [] });
    throw new SkillkitError(
      "usage",
      base ? "--base cannot be combined with the version arguments" : "missing required argument 'skill'",
      {
        help: "pass either a skill and two optional versions, or --base",
      },
    );
  },

  show(result, { flags, terminal }) {
    const isMarkdown = flags.format === "markdown";
    if ("base" in result) return terminal.printLines(isMarkdown ? formatReviewMarkdown(result) : formatReview(result));
    const { skill, from, to, files } = result;
    const differenceText =
      files.length === 0 ? "no difference" : formatCount(files.length, "file differs", "files differ");
    const summary = `${skill}, ${from} → ${to}: ${differenceText}`;
    if (isMarkdown)
      return terminal.printLines([`### ${escapeMarkdown(summary)}`, "", ...createMarkdownDiffFormatter()(files)]);
    terminal.printLines(files.flatMap(formatFileDiff));
    if (!terminal.json) terminal.printNote(summary);
  },
};
