import { join } from "node:path";
import pLimit from "p-limit";
import type { ProcessEnv } from "../base/context.js";
import { SkillkitError } from "../base/error.js";
import type { SandboxInfo } from "../platform/sandbox-info.js";
import type { BundleFile } from "../skill/bundle/bundle.js";
import { writeFiles } from "../skill/bundle/write.js";
import { type CommandOptions, type RunResult, runCommand } from "./command.js";
import { detectSandbox } from "./detect.js";
import { readContainerFile, validateFileName, writeContainerFile, writeInputFile } from "./files.js";
import { writeHooks } from "./hooks.js";
import { createLayout, EXTRA_DIR, removeContainerDirectory, SKILLS_DIR } from "./layout.js";
import type { Sandbox } from "./sandbox.js";

export interface ContainerContents {
  /** Each is mounted read-only at /skills/<name>/. */
  skills: readonly { name: string; files: readonly BundleFile[] }[];
  /** Each is written to $INPUT_DIR/<name>. */
  inputs: readonly ContainerInput[];
  /** Each is written to its path under /mnt. */
  extra?: readonly BundleFile[];
}

export interface ContainerInput {
  name: string;
  content: Uint8Array | string;
}

/** Operations are serialized, so that a command cannot change a path between the host's check and its use. */
export interface Container {
  readonly sandbox: SandboxInfo;
  run(command: string, options?: CommandOptions): Promise<RunResult>;
  /** Replaces any existing input of the same name. */
  addInputs(inputs: readonly ContainerInput[]): Promise<void>;
  /** Rejects with the code `file-not-found` or `file-refused`. $OUTPUT_DIR is that of the latest command. */
  readFile(path: string): Promise<Buffer>;
  /** Creates missing parent directories. Rejects with the code `file-refused`. */
  writeFile(path: string, content: Uint8Array | string): Promise<{ replaced: boolean }>;
  /** Aborts any running command, and removes the container's files. */
  close(): Promise<void>;
}

export async function openContainer(contents: ContainerContents, processEnv: ProcessEnv): Promise<Container> {
  return openContainerWithSandbox(await detectSandbox(processEnv), contents);
}

export function openContainerWithSandbox(
  sandbox: Sandbox,
  { skills, inputs, extra = [] }: ContainerContents,
): Container {
  const layout = createLayout();
  try {
    writeHooks(layout);
    for (const { name, files } of skills) writeFiles(join(layout.root, SKILLS_DIR, validateFileName(name)), files);
    for (const { name, content } of inputs) writeInputFile(layout, name, content);
    writeFiles(join(layout.root, EXTRA_DIR), extra);
  } catch (error) {
    removeContainerDirectory(layout.hostDirectory);
    throw error;
  }

  const queue = pLimit(1);
  const closeController = new AbortController();
  let closePromise: Promise<void> | undefined;
  const enqueue = <Result>(operation: () => Result | Promise<Result>) =>
    queue(() => {
      closeController.signal.throwIfAborted();
      return operation();
    });

  return {
    sandbox: { name: sandbox.kind, python: sandbox.pythonVersion },
    run: (command, options = {}) => {
      const signal = AbortSignal.any(
        options.signal ? [options.signal, closeController.signal] : [closeController.signal],
      );
      return enqueue(() => runCommand(sandbox, { command, layout, signal }, options));
    },
    addInputs: (newInputs) =>
      enqueue(() => {
        for (const { name, content } of newInputs) writeInputFile(layout, name, content);
      }),
    readFile: (path) => enqueue(() => readContainerFile(layout, path)),
    writeFile: (path, content) => enqueue(() => writeContainerFile(layout, path, content)),
    close: () => {
      closeController.abort(new SkillkitError("container-closed", "the container was closed"));
      closePromise ??= queue(() => removeContainerDirectory(layout.hostDirectory));
      return closePromise;
    },
  };
}
