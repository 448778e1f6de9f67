import { Option } from "commander";
import { type PinMoves, type UnpinOptions, unpinSkill } from "../../operations/move-pins.js";
import type { CommandDefinition } from "../command.js";
import {
  createDryRunOption,
  createHoldOptions,
  createMessageOption,
  createPinEnvironmentOption,
  createSkillArgument,
  createTargetOption,
} from "../flags.js";
import { showPinMoves } from "../views/pin-changes.js";

export const command: CommandDefinition<[string], Omit<UnpinOptions, "skill">, PinMoves> = {
  details: "Removes only the pin: the skill, its versions and its log are kept. Needs no API key.",
  examples: [
    ["skillkit unpin tea --env staging", "stop mounting tea in staging"],
    ["skillkit unpin tea --everywhere", "remove tea from every environment"],
  ],
  arguments: [createSkillArgument()],
  options: [
    createPinEnvironmentOption("The environment to remove the skill from"),
    new Option("--everywhere", "Remove the skill from every environment, on every target").conflicts("env"),
    createMessageOption(),
    ...createHoldOptions("Hold the skill, so that publish --pin and promote skip it (default)"),
    createDryRunOption(),
    createTargetOption(),
  ],
  run: ({ args: [skill], flags, context }) => unpinSkill(context, { ...flags, skill }),
  show: showPinMoves,
};
