export type ProcessEnv = Readonly<Record<string, string | undefined>>;

/** The process state that an operation depends on. Only the entry points read it from `process`. */
export interface ProcessContext {
  /** The base directory for relative paths in arguments, messages and results. */
  cwd: string;
  /** The environment variables. Not named `env`, which means a set of pins in this project. */
  processEnv: ProcessEnv;
}

export function isCi({ CI = "" }: ProcessEnv): boolean {
  return !["", "0", "false"].includes(CI.toLowerCase());
}
