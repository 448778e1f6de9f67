import { join } from "node:path";
import { expect, test } from "vitest";
import { detectSandbox } from "../../src/sandbox/detect.js";
import { getSandboxCacheDirectory } from "../../src/sandbox/setup/marker.js";
import { createTempDirectory } from "../support/directory.js";
import { setMode } from "../support/platform.js";
import { hasBubblewrap } from "./support.js";

const testOnLinux = test.runIf(process.platform === "linux");
const createFailingScript = (message: string) => `#!/bin/sh\necho '${message}' >&2; exit 1`;

/** Runs detection with a PATH that contains only `programs`. `builtFor` names an engine that has a setup marker. */
function detectWithPrograms({ programs = {} as Record<string, string>, builtFor = "", env = {} }) {
  const marker = {
    [`.cache/skillkit/sandbox/${builtFor}.json`]: '{ "version": 1, "recipe": "old", "location": "tea" }',
  };
  const dir = createTempDirectory({ ...programs, ...(builtFor && marker) });
  for (const name of Object.keys(programs)) setMode(join(dir, name), 0o755);
  return detectSandbox({ PATH: dir, HOME: dir, ...env });
}

test.runIf(hasBubblewrap)("prefers a working bubblewrap to a built image", async () => {
  expect((await detectWithPrograms({ builtFor: "podman", env: { PATH: process.env.PATH } })).kind).toBe("bubblewrap");
});

testOnLinux.each([
  [{}, "bubblewrap is not installed"],
  [{ bwrap: createFailingScript("bwrap: No permissions") }, "bubblewrap does not work here (bwrap: No permissions)"],
  [{ bwrap: "#!/bin/sh\nexit 0" }, "bubblewrap finds no working python3 in /usr/bin or /usr/local/bin"],
  [{ docker: "#!/bin/sh\nexit 0" }, "bubblewrap is not installed"],
])("falls back to just-bash, and reports the reason: %#", async (programs, reason) => {
  expect(await detectWithPrograms({ programs })).toMatchObject({ kind: "just-bash", fallback: { reason } });
});

testOnLinux.each([
  "bwrap: setting up uid map: Permission denied",
  "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
])("recognises AppArmor from the error `%s`", async (message) => {
  expect((await detectWithPrograms({ programs: { bwrap: createFailingScript(message) } })).fallback).toEqual({
    reason: expect.stringContaining("AppArmor"),
    help: expect.stringContaining("kernel.apparmor_restrict_unprivileged_userns=0"),
  });
});

testOnLinux("does not select an engine that responds to info but cannot start a container", async () => {
  const docker =
    '#!/bin/sh\n[ "$1" = info ] && exit 0\necho "WARNING: swap" >&2; echo "docker: no runtime" >&2; exit 125';
  const options = { programs: { docker }, builtFor: "docker" };
  expect((await detectWithPrograms(options)).fallback?.reason).toContain("docker cannot run tea (docker: no runtime)");
  await expect(detectWithPrograms({ ...options, env: { SKILLKIT_SANDBOX: "docker" } })).rejects.toThrow("no runtime");
});

test("a sandbox requested with SKILLKIT_SANDBOX never falls back to another", async () => {
  for (const SKILLKIT_SANDBOX of ["bubblewrap", "docker", "podman"]) {
    await expect(detectWithPrograms({ env: { SKILLKIT_SANDBOX } })).rejects.toMatchObject({
      code: "sandbox-unavailable",
    });
  }
  expect((await detectWithPrograms({ env: { SKILLKIT_SANDBOX: "just-bash", PATH: process.env.PATH } })).kind).toBe(
    "just-bash",
  );
});

testOnLinux("a requested engine with no image suggests sandbox setup", async () => {
  await expect(
    detectWithPrograms({ programs: { podman: "" }, env: { SKILLKIT_SANDBOX: "podman" } }),
  ).rejects.toMatchObject({
    help: expect.stringContaining("`skillkit sandbox setup`"),
  });
});

test("a misspelt SKILLKIT_SANDBOX is rejected with a suggestion", async () => {
  await expect(detectWithPrograms({ env: { SKILLKIT_SANDBOX: "justbash" } })).rejects.toMatchObject({
    help: 'did you mean "just-bash"?',
  });
});

test.each([
  ["linux", { HOME: "/h" }, "/h/.cache"],
  ["linux", { HOME: "/h", XDG_CACHE_HOME: "/x" }, "/x"],
  ["linux", { HOME: "/h", XDG_CACHE_HOME: "relative" }, "/h/.cache"],
  ["darwin", { HOME: "/h" }, "/h/Library/Caches"],
  ["win32", { USERPROFILE: "/h", LOCALAPPDATA: "/local" }, "/local"],
  ["win32", { USERPROFILE: "/h" }, "/h/AppData/Local"],
] as const)("the cache on %s with %j is in %s", (platform, processEnv, parent) => {
  expect(getSandboxCacheDirectory(processEnv, platform)).toBe(join(parent, "skillkit/sandbox"));
});
