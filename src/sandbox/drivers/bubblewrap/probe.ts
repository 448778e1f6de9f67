import { existsSync, readFileSync } from "node:fs";
import type { ProcessEnv } from "../../../base/context.js";
import { findProgram } from "../../../base/process.js";
import { tryProgram } from "../../programs.js";
import type { ProbeFailure, Sandbox } from "../../sandbox.js";
import { getIsolationArguments, getPythonMountArguments } from "./mounts.js";
import type { HostPython } from "./python.js";
import { runInBubblewrap } from "./run.js";

const APPARMOR_SETTING = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
/** The errors that bubblewrap is reported to print on Ubuntu 24.04. */
const APPARMOR_ERROR_PATTERN = /setting up uid map: Permission denied|loopback: Failed RTM_NEWADDR/;
const APPARMOR_HELP =
  "give /usr/bin/bwrap an AppArmor profile that allows `userns`, or, on an ephemeral CI runner, run " +
  "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`";

/** A bubblewrap installation that passed its probe. */
export interface Bubblewrap {
  program: string;
  systemPython?: { executable: string; version: string };
}

/** Runs bubblewrap once to check that it works. Even if it is installed, containers and some distributions forbid the namespaces that it needs. */
export async function probeBubblewrap(processEnv: ProcessEnv): Promise<Bubblewrap | ProbeFailure> {
  if (process.platform !== "linux") return { reason: "bubblewrap runs only on Linux" };
  const program = findProgram("bwrap", processEnv);
  if (program === undefined) return { reason: "bubblewrap is not installed", help: "install bubblewrap" };

  const args = [...getIsolationArguments(), "bash", "-c", "command -v python3 && python3 -V; exit 0"];
  const { stdout, failure } = await tryProgram(program, args, {});
  if (failure === undefined) {
    const [, executable, version] = /^(\/.*)\nPython (\S+)/.exec(stdout) ?? [];
    return { program, ...(executable && version && { systemPython: { executable, version } }) };
  }
  return APPARMOR_ERROR_PATTERN.test(failure) || isAppArmorRestricting()
    ? { reason: `AppArmor seems to block bubblewrap, as on Ubuntu 24.04 (${failure})`, help: APPARMOR_HELP }
    : { reason: `bubblewrap does not work here (${failure})` };
}

export function createSystemPythonSandbox({ program, systemPython }: Bubblewrap): Sandbox | ProbeFailure {
  if (!systemPython) return { reason: "bubblewrap finds no working python3 in /usr/bin or /usr/local/bin" };
  const python = { executable: systemPython.executable, files: [] };
  return createSandbox(program, python, systemPython.version, "built-in");
}

/** Starts `python` inside bubblewrap, where it has only the mounted files. */
export async function probePython(
  { program }: Bubblewrap,
  python: HostPython,
  source: Sandbox["pythonSource"],
): Promise<Sandbox | ProbeFailure> {
  const args = [
    ...getIsolationArguments(),
    ...getPythonMountArguments(python),
    python.executable,
    "-c",
    "import sys; print(sys.version)",
  ];
  const { stdout, failure } = await tryProgram(program, args, {});
  const version = /^3\.\S+/m.exec(stdout)?.[0];
  if (failure === undefined && version !== undefined) return createSandbox(program, python, version, source);
  return { reason: `does not start in bubblewrap (${failure ?? "it printed no version"})` };
}

function createSandbox(
  program: string,
  python: HostPython,
  pythonVersion: string,
  pythonSource: Sandbox["pythonSource"],
): Sandbox {
  return { kind: "bubblewrap", pythonVersion, pythonSource, run: (job) => runInBubblewrap(program, python, job) };
}

function isAppArmorRestricting(): boolean {
  return existsSync(APPARMOR_SETTING) && readFileSync(APPARMOR_SETTING, "utf8").trim() === "1";
}
