import type { ContainerLayout } from "./layout.js";

/** One command for a sandbox to run. */
export interface SandboxJob {
  command: string;
  layout: ContainerLayout;
  /** Kills the command and its descendants. `Sandbox.run` still resolves, after they have exited. */
  signal: AbortSignal;
}

export interface ExecutionResult {
  stdout: Buffer;
  stderr: Buffer;
  exitCode: number;
  /** The command was killed because stdout or stderr exceeded `MAX_STREAM_BYTES`. */
  overflowed: boolean;
  /** A feature that the command needed and the sandbox cannot emulate. If it is set, the other fields are inconclusive. */
  unsupported?: string;
}

/** 128 + SIGKILL. */
export const KILLED_EXIT_CODE = 137;

/** Python and Node ignore SIGPIPE, and raise an error instead when the next stage stops reading. */
export const BROKEN_PIPE_ERROR = /^(BrokenPipeError|Error: write EPIPE)/;
