import { createLayout, removeContainerDirectory } from "../../layout.js";
import { tryProgram } from "../../programs.js";
import type { ProbeFailure, Sandbox } from "../../sandbox.js";
import { type Engine, getRunArguments, IMAGE_PYTHON } from "./engine.js";
import { runInEngine } from "./run.js";

const PROBE_SCRIPT = `stat -c %u:%g /probe; ${IMAGE_PYTHON.executable} -V; test -d /probe/skills && echo shared; exit 0`;

/**
 * Starts a real container, because `info` can succeed even if no container can start. The probe also reports who owns the
 * user's files inside a container: root if the engine is rootless, otherwise the user's own ids. Commands run as that owner.
 */
export async function probeEngine(engine: Engine, image: string): Promise<Sandbox | ProbeFailure> {
  const layout = createLayout();
  const mount = { source: layout.root, target: "/probe", writable: false };
  const args = [...getRunArguments(engine, "0:0", [mount]), image, "/bin/sh", "-c", PROBE_SCRIPT];
  const { stdout, failure } = await tryProgram(engine.program, args, engine.processEnv);
  removeContainerDirectory(layout.hostDirectory);
  if (failure !== undefined) return { reason: `${engine.name} cannot run ${image} (${failure})` };

  const [, owner, pythonVersion] = /^(\d+:\d+)\nPython (\S+)/.exec(stdout) ?? [];
  if (!owner || !pythonVersion) return { reason: `${image} has no working Python` };
  // `shared` is printed if the container can see inside the mount. It is required only if root owns the mount: root without
  // capabilities cannot list another user's private directory, and an owner other than root already proves that the mount works.
  if (owner === "0:0" && !stdout.includes("shared")) {
    return {
      reason: `${engine.name} cannot access the temporary directory`,
      help: "set TMPDIR to a directory that is shared with the engine",
    };
  }
  const user = owner.startsWith("0:") ? "0:0" : `${process.getuid?.() ?? 0}:${process.getgid?.() ?? 0}`;
  const run: Sandbox["run"] = (job) => runInEngine({ engine, image, user }, job);
  return { kind: engine.name, pythonVersion, pythonSource: "setup", run };
}
