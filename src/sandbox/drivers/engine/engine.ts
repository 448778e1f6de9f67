import type { ProcessEnv } from "../../../base/context.js";
import { findProgram } from "../../../base/process.js";
import type { EngineName } from "../../sandbox.js";
import type { Mount, PythonPaths } from "../linux.js";

/** The `docker` or `podman` client. */
export interface Engine {
  name: EngineName;
  program: string;
  /** The environment of the client process. It is complete, because the client may need any variable to reach its daemon. It is never passed to a container. */
  processEnv: ProcessEnv;
}

export const ENGINES: readonly EngineName[] = ["docker", "podman"];

/** The paths at which the Containerfile installs Python. */
export const IMAGE_PYTHON: PythonPaths = { executable: "/opt/python/bin/python3", bin: "/opt/python/bin" };

export function findEngine(name: EngineName, processEnv: ProcessEnv): Engine | undefined {
  const program = findProgram(name, processEnv);
  return program === undefined ? undefined : { name, program, processEnv };
}

/** Returns the leading `run` arguments, which isolate a container from the network and the host. `user` is "uid:gid". */
export function getRunArguments({ name }: Engine, user: string, mounts: readonly Mount[]): string[] {
  return [
    ...["run", "--rm", "--pull", "never", "--network", "none", "--hostname", "container", "--read-only"],
    ...["--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--user", user],
    // SELinux would otherwise deny the container access to its mounts.
    ...["--security-opt", "label=disable"],
    ...["--log-driver", "none", "--stop-timeout", "0"],
    // Disable Docker's user remapping, with which a container would write files that the host user cannot remove.
    ...(name === "docker" && user !== "0:0" ? ["--userns", "host"] : []),
    ...mounts.flatMap(({ source, target, writable }) => {
      // `--mount` is parsed as CSV, and `source` can contain a comma.
      const sourceOption = `"source=${source.replaceAll('"', '""')}"`;
      return ["--mount", `type=bind,${sourceOption},target=${target}${writable ? "" : ",readonly"}`];
    }),
    // `env -i` bypasses the image's entry point, and drops the variables of the image and the client.
    ...["--entrypoint", "/usr/bin/env"],
  ];
}
