import { toSkillkitError } from "../base/system-error.js";
import { runProgram } from "./program.js";
import { getStdoutError, recordStdoutError } from "./stdout.js";
import { Terminal } from "./terminal.js";

process.stdout.on("error", recordStdoutError);
// An error on stderr cannot be reported anywhere.
process.stderr.on("error", () => {});

// If the command's promise never resolves, the process exits with this code instead of 0.
process.exitCode = 2;
void runProgram(process.argv.slice(2)).then((exitCode) => {
  const stdoutError = getStdoutError();
  process.exitCode = stdoutError ? 2 : exitCode;
  if (!stdoutError) return;
  const { message, help } = toSkillkitError(stdoutError, process.cwd());
  new Terminal(false).printError({ code: "system", message: `the output is incomplete: ${message}`, help });
});
