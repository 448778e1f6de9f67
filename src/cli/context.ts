import { createInterruptedError } from "../base/error.js";
import type { CallerContext } from "../operations/context.js";
import type { Terminal } from "./terminal.js";
import { escapeNewlines } from "./text.js";
import { printVerifications } from "./views/verification.js";

/** Without a `shutdownMessage`, the context has no `signal` and Ctrl-C kills the process. */
export function createCliContext(terminal: Terminal, shutdownMessage?: string): CallerContext {
  return {
    cwd: process.cwd(),
    processEnv: process.env,
    signal: shutdownMessage === undefined ? undefined : createInterruptSignal(terminal, shutdownMessage),
    onNotice: ({ level, message }) =>
      level === "warning" ? terminal.warn(message) : terminal.printNote(escapeNewlines(message)),
    onTarget(target) {
      terminal.target = target;
    },
    onVerified: (verifications) => printVerifications(terminal, verifications),
    confirm: terminal.isInteractive ? (question) => terminal.confirm(question) : undefined,
  };
}

/** The first Ctrl-C aborts the returned signal, so that the command can clean up. The second exits immediately. */
function createInterruptSignal(terminal: Terminal, shutdownMessage: string): AbortSignal {
  const controller = new AbortController();
  const onSignal = () => {
    if (controller.signal.aborted) process.exit(2);
    terminal.printNote(`Stopping: ${shutdownMessage}. Press Ctrl-C again to quit immediately.`);
    controller.abort(createInterruptedError());
  };
  // SIGBREAK is Ctrl-Break on Windows, which has no SIGTERM.
  for (const signal of ["SIGINT", "SIGTERM", "SIGBREAK"]) process.on(signal, onSignal);
  return controller.signal;
}
