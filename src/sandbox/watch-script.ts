import { quoteShellWord } from "../base/escape.js";
import { mayHideCrash } from "./crashes.js";
import { parseHookLog } from "./hook-log.js";
import { NODE_HOOK, PYTHON_HOOK } from "./hooks.js";
import { HOOK_LOG_FILE } from "./layout.js";
import { MAX_LISTED_PATHS } from "./limits.js";
import { createFailureReport, type FailureReport, instrumentCommand } from "./stages.js";

/** Only /tmp is known to be writable in the API's container. */
const HOOK_DIRECTORY = "/tmp/.skillkit";
const SCRIPT_LOG_FILE = `${HOOK_DIRECTORY}/notes`;
const LOG_START_MARKER = "[skillkit notes]\n";
const LOG_END_MARKER = "[end of skillkit notes]\n";
/** Prints a log entry for each path that `listNotReturned` would return in a local container. */
const LIST_NOT_RETURNED = [
  "find . ! -type d \\( -path './*/*' -o ! -type f \\)",
  `sed -n -e 's|^./|unreturned - |' -e '1,${MAX_LISTED_PATHS}p' -e '${MAX_LISTED_PATHS + 1}s|.*|unreturned - ./|p'`,
].join(" | ");

export interface WatchScript {
  /** A bash script that runs the command, prints the hook log to stderr, and exits with the command's exit code. */
  text: string;
  /** Splits the hook log from `scriptOutput`. Returns undefined if the log is absent. */
  parseOutput(
    scriptOutput: string,
    exitCode: number,
  ): (FailureReport & { output: string; notReturned?: string[] }) | undefined;
}

/**
 * Wraps `command` for a remote container, which has no hooks installed and whose files the host cannot read.
 * Returns undefined if no wrapper is needed: `command` cannot hide a failure, and `listsNotReturned` is false. With
 * `listsNotReturned`, the script also logs the paths in $OUTPUT_DIR that are not returned as output files.
 */
export function createWatchScript(command: string, { listsNotReturned = false } = {}): WatchScript | undefined {
  if (!mayHideCrash(command) && !listsNotReturned) return undefined;
  const instrumented = instrumentCommand(command, { stopOnFailure: true });
  const relocateAndQuote = (text: string) => quoteShellWord(text.replaceAll(HOOK_LOG_FILE, SCRIPT_LOG_FILE));
  const lines = [
    // The script is uploaded as an input file. It deletes itself, so that the command sees only its own inputs.
    'rm -f "$0" 2>/dev/null',
    `mkdir -p ${HOOK_DIRECTORY} && : >${SCRIPT_LOG_FILE} || exit`,
    `printf %s ${relocateAndQuote(PYTHON_HOOK)} >${HOOK_DIRECTORY}/sitecustomize.py`,
    `printf %s ${relocateAndQuote(NODE_HOOK)} >${HOOK_DIRECTORY}/hook.cjs`,
    `export PYTHONPATH="${HOOK_DIRECTORY}\${PYTHONPATH:+:$PYTHONPATH}" NODE_OPTIONS="$NODE_OPTIONS --require ${HOOK_DIRECTORY}/hook.cjs"`,
    `bash -c ${relocateAndQuote(instrumented.command)}`,
    "status=$?",
    ...(listsNotReturned ? [`(cd "$OUTPUT_DIR" && ${LIST_NOT_RETURNED}) >>${SCRIPT_LOG_FILE}`] : []),
    // Read both logs. In the local target's container, Python loads the preinstalled hook instead of this script's, and that hook writes to `HOOK_LOG_FILE`.
    `notes=$(cat ${HOOK_LOG_FILE} ${SCRIPT_LOG_FILE} 2>/dev/null)`,
    `[ ! -f ${SCRIPT_LOG_FILE} ] || printf '%s%s\\n%s' '${LOG_START_MARKER}' "$notes" '${LOG_END_MARKER}' >&2`,
    "exit $status",
  ];
  return {
    text: `${lines.join("\n")}\n`,
    parseOutput(scriptOutput, exitCode) {
      const [start, end] = [scriptOutput.lastIndexOf(LOG_START_MARKER), scriptOutput.lastIndexOf(LOG_END_MARKER)];
      if (start === -1 || end < start) return undefined;
      const logEntries = parseHookLog(scriptOutput.slice(start + LOG_START_MARKER.length, end));
      const notReturned = logEntries.flatMap(({ kind, text }) => (kind === "unreturned" ? text : []));
      return {
        output: scriptOutput.slice(0, start) + scriptOutput.slice(end + LOG_END_MARKER.length),
        ...createFailureReport(instrumented, logEntries, exitCode),
        ...(notReturned.length > 0 && { notReturned }),
      };
    },
  };
}
