/** The worker thread's input. */
export interface ShellJob {
  command: string;
  /** The host directory that is the container's `/`. */
  root: string;
  writableDirs: string[];
  cwd: string;
  env: Record<string, string>;
}

/** The worker thread's output. */
export interface ShellResult {
  stdout: string;
  stderr: string;
  exitCode: number;
  overflowed: boolean;
  unsupported?: string;
}
