import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { TestProject } from "vitest/node";

const CLI = fileURLToPath(new URL("../../../dist/cli/launch.cjs", import.meta.url));

/** Runs a real setup for bubblewrap and for Podman. Its cache persists between runs, and is separate from the user's. */
export default async function setupSandboxes({ provide }: TestProject) {
  const { PATH, SKILLKIT_TEST_BASE, SKILLKIT_TEST_CACHE, XDG_RUNTIME_DIR, XDG_DATA_HOME, XDG_CACHE_HOME } = process.env;
  const sharedEnv = {
    XDG_CACHE_HOME: SKILLKIT_TEST_CACHE ?? join(XDG_CACHE_HOME ?? join(homedir(), ".cache"), "skillkit-ci"),
    // Tests change HOME, and a rootless Podman must still find its images.
    XDG_DATA_HOME: XDG_DATA_HOME ?? join(homedir(), ".local/share"),
    ...(XDG_RUNTIME_DIR && { XDG_RUNTIME_DIR }),
    CONTAINERS_CONF: fileURLToPath(new URL("containers.conf", import.meta.url)),
    BUILDAH_ISOLATION: "chroot",
  };
  const runSetup = (SKILLKIT_SANDBOX: string, ...flags: string[]) =>
    promisify(execFile)(process.execPath, [CLI, "sandbox", "setup", "--yes", ...flags], {
      env: { PATH, HOME: homedir(), ...sharedEnv, SKILLKIT_SANDBOX },
    });
  const baseFlags = SKILLKIT_TEST_BASE ? ["--base", SKILLKIT_TEST_BASE] : [];
  await Promise.all([runSetup("bubblewrap"), runSetup("podman", ...baseFlags)]);
  provide("sandboxes", { bubblewrap: sharedEnv, podman: sharedEnv });
}
