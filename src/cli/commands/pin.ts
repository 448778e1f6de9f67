import { Argument } from "commander";
import { type PinMoves, type PinOptions, pinSkill } from "../../operations/move-pins.js";
import type { CommandDefinition } from "../command.js";
import {
  createDryRunOption,
  createHoldOptions,
  createMessageOption,
  createNoVerifyOption,
  createPinEnvironmentOption,
  createSkillArgument,
  createTargetOption,
} from "../flags.js";
import { showPinMoves } from "../views/pin-changes.js";

export const command: CommandDefinition<[string, string], Omit<PinOptions, "skill" | "version">, PinMoves> = {
  details: "Uploads nothing. This is the only command that pins a rolled-back version again.",
  examples: [
    ["skillkit pin tea v3", "point production at v3"],
    ["skillkit pin tea latest --env staging", "point staging at the newest version"],
  ],
  arguments: [
    createSkillArgument(),
    new Argument("<version>", "A version such as v3, a version id, an environment, or latest"),
  ],
  options: [
    createPinEnvironmentOption("The environment to pin in"),
    createMessageOption(),
    ...createHoldOptions("Hold the pin, so that publish --pin and promote skip it (default for an older version)"),
    createNoVerifyOption(),
    createDryRunOption(),
    createTargetOption(),
  ],
  run: ({ args: [skill, version], flags, context }) => pinSkill(context, { ...flags, skill, version }),
  show: showPinMoves,
};
