import { Argument } from "commander";
import type { Result } from "../../operations/result.js";
import type { CommandDefinition } from "../command.js";
import { COMPLETION_SCRIPTS, listCompletions } from "../completion.js";

export const command: CommandDefinition<
  [keyof typeof COMPLETION_SCRIPTS, string[]],
  unknown,
  Result<{ lines: string[] }>
> = {
  details: "The script completes commands, flags, skill names, environments and targets.",
  examples: [
    ['eval "$(skillkit completion bash)"', "in ~/.bashrc"],
    ['eval "$(skillkit completion zsh)"', "in ~/.zshrc, after compinit"],
    ["skillkit completion fish | source", "in config.fish"],
  ],
  arguments: [
    new Argument("<shell>", "The shell to print the script for").choices(Object.keys(COMPLETION_SCRIPTS)),
    new Argument("[words...]", "The words to complete; passed by the script"),
  ],
  async run({ args: [shell, words], context, catalog }) {
    return {
      ok: true,
      lines:
        words.length === 0 ? COMPLETION_SCRIPTS[shell].split("\n") : await listCompletions(context, catalog, words),
    };
  },
  show({ lines }, { terminal }) {
    for (const line of lines) terminal.printVerbatim(line);
  },
};
