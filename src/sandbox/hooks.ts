import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROGRAMS, SYSTEM_PROGRAMS } from "../platform/inventory.js";
import { STAGE_VARIABLE } from "./hook-log.js";
import { type ContainerLayout, HOOK_LOG_FILE, NODE_HOOK_FILE, PYTHON_HOOK_FILE, STUBS_DIR } from "./layout.js";

// A command line can hide why a program failed: `2>/dev/null`, `| head`, `|| true`. These hooks write the cause to the
// container's hook log, which no redirection affects.

/** Set in the environment of processes that a Python or Node program starts. The parent handles their crashes, so those are not logged as `crash`. */
const CHILD_VARIABLE = "SKILLKIT_CHILD";

export const PYTHON_HOOK = String.raw`
import atexit, builtins, os, sys

def log_error(error, kind="error", prefix=""):
    causes = []
    while error is not None and len(causes) < 10:
        if not isinstance(error, SystemExit):
            causes.append("%s: %s" % (type(error).__name__, " ".join(str(error)[:300].split())))
        error = error.__cause__ or error.__context__
    if causes:
        with open("${HOOK_LOG_FILE}", "a", encoding="utf-8", errors="replace") as log_file:
            log_file.write("%s %s %s%s\n" % (kind, os.environ.get("${STAGE_VARIABLE}", "-"), prefix, "; ".join(causes)))

def try_log_error(*args):
    try:
        log_error(*args)
    except Exception:
        pass

def wrap_exit(original_exit):
    # An exception that a script catches only to exit with a non-zero code is still a failure.
    def exit(code=None):
        if code not in (None, 0):
            try_log_error(sys.exc_info()[1])
        original_exit(code)
    return exit

sys.exit = wrap_exit(sys.exit)
for name in ("exit", "quit"):
    if hasattr(builtins, name):
        setattr(builtins, name, wrap_exit(getattr(builtins, name)))
def log_uncaught_error():
    # Python stores an uncaught exception in sys.last_value even if the script replaced sys.excepthook.
    error = getattr(sys, "last_value", None)
    try_log_error(error)
    if is_script_missing:
        error = FileNotFoundError("the script does not exist")
    if not is_child:
        try_log_error(error, "crash", os.path.basename((sys.argv or [""])[0]) + "/")

script = (getattr(sys, "argv", None) or [""])[0]
is_script_missing = script.endswith(".py") and script in getattr(sys, "orig_argv", []) and not os.path.exists(script)
is_child = "${CHILD_VARIABLE}" in os.environ
os.environ["${CHILD_VARIABLE}"] = "1"
atexit.register(log_uncaught_error)
`;

export const NODE_HOOK = String.raw`
const isChild = "${CHILD_VARIABLE}" in process.env;
process.env.${CHILD_VARIABLE} = "1";
process.on("uncaughtExceptionMonitor", (error) => {
  if (process.listenerCount("uncaughtException") > 0) return;
  const stage = process.env.${STAGE_VARIABLE} ?? "-";
  const cause = String(error).split("\n")[0].slice(0, 300);
  const script = require("path").basename(process.argv[1] ?? "");
  const lines = [["error", stage, cause], ...(isChild ? [] : [["crash", stage, script + "/" + cause]])];
  try {
    require("fs").appendFileSync("${HOOK_LOG_FILE}", lines.map((words) => words.join(" ") + "\n").join(""));
  } catch {}
});
`;

export function writeHooks(layout: ContainerLayout): void {
  writeHookFile(layout, PYTHON_HOOK_FILE, PYTHON_HOOK);
  writeHookFile(layout, NODE_HOOK_FILE, NODE_HOOK);
  for (const name of [...PROGRAMS.map((program) => program.name), ...SYSTEM_PROGRAMS]) {
    writeHookFile(layout, `${STUBS_DIR}/${name}`, createStubScript(name));
  }
}

export function writeHookFile({ root }: ContainerLayout, path: string, text: string): void {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text, { mode: 0o755 });
}

function createStubScript(name: string): string {
  const message = `${name}: command not found`;
  return `#!/bin/sh\necho "error - ${message}" >>${HOOK_LOG_FILE}\necho "bash: ${message}" >&2\nexit 127\n`;
}
