import { Command, CommanderError, Option } from "commander";
import { SkillkitError } from "../base/error.js";
import { readPackageVersion } from "../base/package.js";
import { CATALOG, COMMAND_NAMES, COMMON_COMMAND_NAMES, loadCommand } from "./catalog.js";
import type { CommandDefinition } from "./command.js";
import { writeStdout } from "./stdout.js";
import { formatTable, renderText } from "./text.js";

export interface ParsedCommand {
  definition: CommandDefinition;
  args: unknown;
  flags: { json?: boolean };
}

const QUICK_START_EXAMPLES: CommandDefinition["examples"] = [
  ["skillkit new report-writer", "scaffold a skill"],
  ["skillkit test", "run its cases; script cases need no API key"],
  ["skillkit publish --pin", "lint, upload and pin it"],
  ["skillkit <command> --help", "show a command's flags and examples"],
];

/** Loads the command named in `argv`, and parses its flags. Returns undefined after printing help or the version. */
export async function parseCommandLine(argv: string[]): Promise<ParsedCommand | undefined> {
  const program = createProgram();
  const listsAllCommands = argv.includes("--all") && ["help", "--help", "-h"].includes(argv[0] ?? "");
  if (!listsAllCommands) shortenHelp(program);
  const words = listsAllCommands ? argv.filter((word) => word !== "--all") : argv;
  const commandName = argv.find((word) => !word.startsWith("-") && word !== "help") ?? "";
  const command = program.commands.find((candidate) => candidate.name() === commandName);
  const definition = command && configureCommand(command, await loadCommand(commandName));
  try {
    program.parse(words.length === 0 ? ["--help"] : words, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return undefined;
    throw toUsageError(error, commandName);
  }
  if (command && commandName !== "completion") assertNoEmptyValues(command);
  return definition && { definition, args: command.processedArgs, flags: command.optsWithGlobals() };
}

function createProgram(): Command {
  const program = new Command("skillkit")
    .description("Write, test and release Agent Skills for the Claude API, Claude Code and claude.ai.")
    .option("-V, --version", "Show the version")
    .on("option:version", showVersion)
    .addOption(new Option("--json").hideHelp())
    .helpOption("-h, --help", "Show this help")
    .commandsGroup("Help:")
    .helpCommand("help [command]", "Show a command's help, or with --all, list every command")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: writeStdout, outputError: () => {} })
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText("before", formatExamples(QUICK_START_EXAMPLES));
  for (const [heading, commands] of Object.entries(CATALOG)) {
    for (const [name, summary] of Object.entries(commands)) program.command(name).summary(summary).helpGroup(heading);
  }
  return program;
}

/**
 * Limits the top-level help to `COMMON_COMMAND_NAMES`. The other commands are hidden only when help is about to be printed,
 * because Commander does not suggest a hidden command for a typo.
 */
function shortenHelp(program: Command): void {
  const commonCommands = program.commands.filter((command) => COMMON_COMMAND_NAMES.has(command.name()));
  program
    .on("beforeHelp", () =>
      program.configureHelp({ ...program.configureHelp(), visibleCommands: () => commonCommands }),
    )
    .addHelpText("after", `\nRun \`skillkit help --all\` to list all ${COMMAND_NAMES.length} commands.`);
}

/** Replaces Commander's `version()`, which would need the package version to be read on every start. */
function showVersion(): never {
  writeStdout(`${readPackageVersion()}\n`);
  throw new CommanderError(0, "commander.version", "");
}

function configureCommand(command: Command, definition: ParsedCommand["definition"]): ParsedCommand["definition"] {
  command.description([`${command.summary()}.`, definition.details].filter(Boolean).join(" "));
  for (const argument of definition.arguments ?? []) command.addArgument(argument);
  for (const option of definition.options ?? []) command.addOption(option);
  command.option("--json", definition.streamsEvents ? "Print one JSON event per line" : "Print one JSON document");
  command.addHelpText("before", formatExamples(definition.examples)).action(() => {});
  return definition;
}

/**
 * Throws for an empty argument or flag value, except for a `<text>` flag. An unset shell variable expands to an empty string,
 * which would be read as a path and select the entire project.
 */
function assertNoEmptyValues(command: Command): void {
  const emptyOption = command.options.find((option) => {
    const name = option.attributeName();
    return (
      command.getOptionValueSource(name) === "cli" &&
      !option.flags.includes("<text>") &&
      [command.getOptionValue(name)].flat().includes("")
    );
  });
  if (!emptyOption && !command.args.includes("")) return;
  throw new SkillkitError("usage", `${emptyOption?.long ?? "an argument"} is empty`, {
    help: "is a shell variable unset?",
  });
}

function formatExamples(examples: CommandDefinition["examples"]): string {
  const lines = formatTable(examples.map(([commandLine, comment]) => [`  ${commandLine}`, `# ${comment}`]));
  return ["Examples:", ...lines.map((line) => renderText(line, false)), ""].join("\n");
}

function toUsageError(error: CommanderError, commandName: string): SkillkitError {
  const [message = "", suggestion] = error.message.replace(/^error: /, "").split("\n");
  const helpCommand = COMMAND_NAMES.includes(commandName) ? `skillkit ${commandName} --help` : "skillkit --help";
  return new SkillkitError("usage", error.code === "commander.help" ? "no known command was given" : message, {
    help: suggestion?.replace(/^\(D(.*)\)$/, "d$1") ?? `see \`${helpCommand}\``,
  });
}
