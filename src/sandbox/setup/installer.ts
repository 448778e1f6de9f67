import { once } from "node:events";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import type { ProcessEnv } from "../../base/context.js";
import { createInterruptedError, SkillkitError } from "../../base/error.js";
import { spawnProcess } from "../../base/process.js";
import type { Sandbox } from "../sandbox.js";
import type { SetupMarker } from "./marker.js";
import type { SetupKind } from "./recipe.js";

export interface ProgressOptions {
  signal?: AbortSignal;
  /** Called with each line of the installer's output. */
  onOutput?(line: string): void;
}

/** Installs the sandbox's Python, as a conda environment or as an image. */
export interface Installer {
  kind: SetupKind;
  /** Returns the path of the installer program. Throws if it is not installed. */
  getProgram(): string;
  /** The base image. */
  base?: string;
  /** The target conda platform, such as `linux-64`. */
  platform: string;
  /** Returns the location of the new installation. The active installation is not modified. */
  install(packages: readonly string[], progress: ProgressOptions): Promise<string>;
  /** Throws if the installation at `location` does not run. */
  open(location: string): Promise<Sandbox>;
  /** Removes the installations of earlier setups, except `activeLocation`. */
  cleanUp(activeLocation: string | undefined, previousMarker?: SetupMarker): Promise<void>;
}

const MAX_ERROR_LINES = 6;

/** Runs a package manager or an image build to completion. */
export async function runInstaller(
  program: string,
  args: readonly string[],
  env: ProcessEnv,
  { signal, onOutput }: ProgressOptions,
): Promise<void> {
  if (signal?.aborted) throw createInterruptedError();
  const child = spawnProcess(program, args, { env });
  child.stdin.end();
  const lastLines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (rawLine) => {
      const line = stripVTControlCharacters(rawLine).trim();
      if (line === "") return;
      if (lastLines.push(line) > MAX_ERROR_LINES) lastLines.shift();
      onOutput?.(line);
    });
  }
  const terminateChild = () => child.kill("SIGTERM");
  signal?.addEventListener("abort", terminateChild);
  // After an abort, do not wait for `close`: a descendant process may still hold the output pipes open.
  const exitPromise = once(child, "exit").then(() => (signal?.aborted ? [null] : closePromise));
  const closePromise = once(child, "close");
  const [exitCode] = await Promise.race([closePromise, exitPromise]).finally(() =>
    signal?.removeEventListener("abort", terminateChild),
  );
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  if (signal?.aborted) throw createInterruptedError();
  if (exitCode === 0) return;
  throw new SkillkitError(
    "setup-failed",
    `${basename(program)} failed: ${lastLines.join(" | ") || "it printed nothing"}`,
    {
      help: "fix that error, then run the command again; nothing was set up",
    },
  );
}
