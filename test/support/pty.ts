import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished } from "vitest";
import { CLI_PATH, type Env } from "./cli.js";
import { createTempDirectory, readText } from "./directory.js";
import { CAPABILITIES } from "./platform.js";

export const HAS_PTY = CAPABILITIES["a pseudo-terminal"];

const PTY_SCRIPT = `
import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))`;

const SETUP_SCRIPT = `notes=$1; stty cols "$2" rows "$3"; shift 3; tty > "$notes/device"; stty -g > "$notes/modes"; exec "$@"`;

interface TerminalOptions {
  columns?: number;
  rows?: number;
  env?: Env;
}

export const startInTerminal = (cwd: string, ...args: string[]) => openTerminal(cwd, args);

/** Starts the built CLI in a pseudo-terminal. It uses Python, because Node cannot open one. */
export function openTerminal(cwd: string, args: string[], { columns = 200, rows = 50, env }: TerminalOptions = {}) {
  const stateDirectory = createTempDirectory();
  const shell = ["sh", "-c", SETUP_SCRIPT, "sh", stateDirectory, String(columns), String(rows)];
  const child = spawn("python3", ["-c", PTY_SCRIPT, ...shell, process.execPath, CLI_PATH, ...args], {
    cwd,
    env: { ...process.env, CI: undefined, TERM: "xterm", ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  let readOffset = 0;
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  const runStty = (sttyArgs: string) =>
    spawnSync("sh", ["-c", `stty ${sttyArgs} < "$0"`, readText(stateDirectory, "device").trim()], { encoding: "utf8" })
      .stdout;
  return {
    code: once(child, "close").then(([code]) => code),
    /** Returns all of the CLI's output so far, including escape sequences. */
    getOutput: () => output,
    type: (keys: string) => void child.stdin.write(keys),
    resize: (columns: number, rows: number) => void runStty(`cols ${columns} rows ${rows}`),
    /** Whether echo, line editing and signal keys have their initial settings. The CLI must still be running. */
    hasInitialModes: () => runStty("-g") === readText(stateDirectory, "modes"),
    /** Waits for `prompt` to appear, then types `keys`. */
    async answerPrompt(prompt: string, keys: string) {
      await expect
        .poll(() => stripVTControlCharacters(output.slice(readOffset)), { timeout: 20_000 })
        .toContain(prompt);
      readOffset = output.length;
      child.stdin.write(keys);
    },
  };
}
