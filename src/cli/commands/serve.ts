import { Option } from "commander";
import { DEFAULT_PORT, type ServeOptions, type ServeResult, serveLocalTarget } from "../../operations/serve.js";
import type { CommandDefinition } from "../command.js";
import { createIntegerParser, createModelUrlOption } from "../flags.js";

export const command: CommandDefinition<[], ServeOptions, ServeResult> = {
  details:
    "The server executes commands, so it requires the printed token and rejects requests from web pages. " +
    "Set SKILLKIT_SERVE_TOKEN to keep one token across restarts.",
  examples: [
    ["skillkit serve", "the Skills, Files and Agents routes"],
    ["skillkit serve --model-url http://localhost:11434", "Messages too, with your own model"],
  ],
  options: [
    new Option("--port <number>", "The port; 0 picks a free one")
      .argParser(createIntegerParser(0, 65_535))
      .default(DEFAULT_PORT),
    createModelUrlOption(),
  ],
  shutdownMessage: "closing the server",
  // The server keeps the process alive, so `--json` prints its document as soon as the server is listening.
  run: ({ flags, context }) => serveLocalTarget(context, flags),
  show({ url, token }, { terminal }) {
    terminal.printStep("Serving", `the local target on ${url}`);
    terminal.print(`\nGive your application:\n  ANTHROPIC_BASE_URL=${url}\n  ANTHROPIC_API_KEY=${token}`);
    terminal.print("`skillkit pins --target local` prints its container.skills. Ctrl-C stops the server.");
  },
};
