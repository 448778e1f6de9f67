import { rmSync } from "node:fs";
import { join } from "node:path";
import { Bash, type CommandName, getCommandNames } from "just-bash";
import { STUBS_DIR } from "../../layout.js";
import { createBashCommand } from "./bash-command.js";
import { createCopyCommand } from "./copy-command.js";
import { createContainerFs } from "./file-system.js";
import type { ShellJob, ShellResult } from "./messages.js";
import { createNestedSourceCommands } from "./nested-source.js";
import { createPythonCommand } from "./python.js";
import { rewriteScript } from "./rewrite.js";
import { createShebangCommands } from "./shebang.js";
import { createReportingCommands, getFirstUnsupportedFeature, reportUnsupportedFromStderr } from "./unsupported.js";

/** just-bash commands that are disabled, because the API's container is not known to have them. */
const EXCLUDED_COMMANDS = ["html-to-markdown", "xan", "yq"];

export async function runShell(job: ShellJob): Promise<ShellResult> {
  const readOverrides = new Map<string, string>();
  const commands = getCommandNames().filter((name): name is CommandName => !EXCLUDED_COMMANDS.includes(name));
  // Remove the stub of each program that just-bash implements. Otherwise `command -v` would return the stub's path.
  for (const name of commands) rmSync(join(job.root, STUBS_DIR, name), { force: true });
  const bash = new Bash({
    fs: createContainerFs(job, readOverrides),
    cwd: job.cwd,
    env: job.env,
    commands,
    python: true,
    customCommands: [
      ...["python", "python3"].map(createPythonCommand),
      ...["bash", "sh"].map(createBashCommand),
      ...["cp", "mv"].map(createCopyCommand),
      ...createShebangCommands(),
      ...createNestedSourceCommands(readOverrides),
      ...createReportingCommands(),
    ],
    // just-bash's own limits are raised, because the caller enforces the timeout. `maxOutputSize` also counts data written to pipes and files.
    executionLimits: {
      maxCommandCount: Infinity,
      maxLoopIterations: Infinity,
      maxAwkIterations: Infinity,
      maxWorkUnits: Infinity,
      maxPythonTimeoutMs: 3_600_000,
      maxOutputSize: 32_000_000,
    },
  });
  bash.registerTransformPlugin({
    name: "as-bash",
    transform({ ast }) {
      rewriteScript(ast);
      return { ast };
    },
  });
  const result = await executeCommand(bash, job.command);
  reportUnsupportedFromStderr(result.stderr);
  const unsupported = getFirstUnsupportedFeature();
  // An unsupported feature forces a non-zero exit code, for callers that read only `exitCode`.
  return unsupported === undefined ? result : { ...result, exitCode: result.exitCode || 1, unsupported };
}

async function executeCommand(bash: Bash, command: string): Promise<ShellResult> {
  try {
    const { stdout, stderr, exitCode } = await bash.exec(command, { rawScript: true });
    const overflowed = exitCode !== 0 && /(total output size|output size limit) exceeded/i.test(stderr.slice(-500));
    return { stdout, stderr, exitCode, overflowed };
  } catch (error) {
    // A redirection that the file system rejects throws, and aborts the whole command line.
    const message = error instanceof Error ? error.message : String(error);
    return { stdout: "", stderr: `bash: ${message}\n`, exitCode: 1, overflowed: false };
  }
}
