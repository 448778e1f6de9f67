import { type Command, defineCommand, latin1FromBytes } from "just-bash";

// Each command line runs in its own worker thread, so this module state is per command line.
let firstUnsupportedFeature: string | undefined;

/** Records a `feature` that just-bash cannot emulate. The command line's result is then inconclusive. */
export function reportUnsupported(feature: string): void {
  firstUnsupportedFeature ??= feature;
}

export const getFirstUnsupportedFeature = () => firstUnsupportedFeature;

const MISSING_BUILTINS = ["trap", "kill", "jobs", "fg", "bg", "disown", "coproc", "ulimit", "umask", "times"];

/** A program that writes more than this to a pipe receives SIGPIPE if the reader exits early. */
const PIPE_BUFFER_BYTES = 65_536;

/** Creates the commands that report an unsupported feature when they run. rewrite.ts inserts `unsupported` before unsupported syntax. */
export function createReportingCommands(): Command[] {
  const createReporter = (name: string, describeFeature: (args: string[]) => string) =>
    defineCommand(name, async (args) => {
      reportUnsupported(describeFeature(args));
      return { stdout: "", stderr: "", exitCode: 0 };
    });
  return [
    createReporter("unsupported", (args) => args.join(" ")),
    ...MISSING_BUILTINS.map((name) => createReporter(name, () => `the shell's \`${name}\``)),
    wrapEarlyExitCommand("head", () => true),
    wrapEarlyExitCommand("grep", (args) =>
      args.some((arg) => /^-([a-zA-Z]*[qml]|-quiet|-silent|-max-count)/.test(arg)),
    ),
  ];
}

/**
 * Wraps a command that can stop reading its input early, and reports as unsupported the case in which bash would fail the pipeline.
 * just-bash runs a pipeline's commands sequentially, so the writing command never fails with SIGPIPE.
 */
function wrapEarlyExitCommand(name: string, exitsEarly: (args: string[]) => boolean): Command {
  return defineCommand(name, async (args, { origCommand, env, stdin }) => {
    if (!origCommand) throw new Error(`just-bash has no ${name}`);
    if (
      env.get("SHELLOPTS")?.includes("pipefail") &&
      exitsEarly(args) &&
      latin1FromBytes(stdin).length > PIPE_BUFFER_BYTES
    ) {
      reportUnsupported(`a pipe that \`${name}\` closes early, under pipefail`);
    }
    const result = await origCommand(args);
    const stderr = result.stderr || (name === "grep" && result.exitCode === 2 ? formatGrepError(args) : "");
    return { ...result, stderr };
  });
}

/** Returns the error that GNU grep prints for a missing file, except under `-s`. just-bash's `grep -q` prints nothing. */
function formatGrepError(args: string[]): string {
  const isSilent = args.some((arg) => /^-([a-zA-Z]*s|-no-messages)/.test(arg));
  return isSilent ? "" : `grep: ${args.at(-1)}: No such file or directory\n`;
}

const UNSUPPORTED_STDERR_PATTERNS: [pattern: RegExp, feature: string][] = [
  [/^bash: .*division by 0/m, "bash's handling of a division by 0"],
  [/(xz|zstd) compression requires/, "xz and zstd in tar"],
];

/** Detects the unsupported features that are visible only in just-bash's error messages. */
export function reportUnsupportedFromStderr(stderr: string): void {
  for (const [pattern, feature] of UNSUPPORTED_STDERR_PATTERNS) if (pattern.test(stderr)) reportUnsupported(feature);
}
