import { Option } from "commander";
import { type WatchOptions, watchSkills } from "../../operations/watch.js";
import type { CommandDefinition } from "../command.js";
import { createMaxCostOption, createModelUrlOption, createSkillsArgument, createTargetOption } from "../flags.js";
import { Screen } from "../screen.js";
import { printResult } from "../views/test-result.js";
import { watchLive } from "../views/watch-live.js";
import { printEvent } from "../views/watch-log.js";

type WatchFlags = Omit<WatchOptions, "test" | "onEvent"> & { test?: boolean; testPrompts?: boolean };

export const command: CommandDefinition<[string[]], WatchFlags> = {
  details: "A draft is a separate, personal skill: the lockfile and the published skill never change.",
  examples: [
    ["skillkit watch --test", "lint, upload and run script cases on each save"],
    ["skillkit watch --no-upload", "only lint"],
    ["skillkit watch tea --json", "events for another program"],
  ],
  arguments: [createSkillsArgument()],
  options: [
    new Option("--test", "Run the saved skill's script cases, which cost nothing"),
    new Option("--test-prompts", "Run its prompt cases too, which cost money; a newer save cancels them").conflicts(
      "upload",
    ),
    new Option("--no-upload", "Do not update drafts"),
    createMaxCostOption(),
    createModelUrlOption(),
    createTargetOption(),
  ],
  streamsEvents: true,
  shutdownMessage: "finishing uploads and cleaning up",
  run({ args: [skills], flags, context, terminal }) {
    const options = { ...flags, skills, test: flags.testPrompts ? "all" : flags.test ? "scripts" : undefined } as const;
    if (terminal.json) return watchSkills(context, { ...options, onEvent: (event) => terminal.printJson(event) });
    if (Screen.isAvailable()) return watchLive(terminal, context, options);
    return watchSkills(
      context,
      { ...options, onEvent: (event) => printEvent(terminal, event) },
      {
        onResults(_, results) {
          for (const result of results) printResult(terminal, result);
        },
      },
    );
  },
  // The events are the entire output.
  show() {},
};
