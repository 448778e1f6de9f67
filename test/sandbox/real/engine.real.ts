import { execFileSync, spawn, spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { detectSandbox } from "../../../src/sandbox/detect.js";
import { getSandboxCacheDirectory, readMarker, writeMarker } from "../../../src/sandbox/setup/marker.js";
import { startCli } from "../../support/cli.js";
import { createSkillFiles, createTempDirectory } from "../../support/directory.js";
import { getSandboxEnv, openTestContainer } from "../support.js";

let tempDirectory: string;

beforeEach(() => {
  for (const [name, value] of Object.entries(getSandboxEnv("podman"))) vi.stubEnv(name, value);
  // The comma and the space test the quoting of `--mount`.
  tempDirectory = join(createTempDirectory({ "a, b/.keep": "" }), "a, b");
  vi.stubEnv("TMPDIR", tempDirectory);
});
afterEach(() => void vi.unstubAllEnvs());

const findExecutable = (name: string) =>
  spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).stdout.trim();

/** Lists the containers that this test started, running or not, and excludes those of other test files. */
function listTestContainers(): string[] {
  const ids = execFileSync("podman", ["ps", "--all", "--quiet"], { encoding: "utf8" }).split("\n").filter(Boolean);
  return ids.filter((id) => spawnSync("podman", ["inspect", id], { encoding: "utf8" }).stdout.includes(tempDirectory));
}

/** Returns the host path of the container file `path`, if it exists. */
function findHostPath(path: string): string | undefined {
  return readdirSync(tempDirectory)
    .map((name) => join(tempDirectory, name, "root", path))
    .find(existsSync);
}

/** Registers the image that was built for Podman as the image of the engine `name`. */
function shareImageWith(name: "docker" | "podman"): void {
  const marker = readMarker(getSandboxCacheDirectory(process.env), "podman");
  vi.stubEnv("XDG_CACHE_HOME", createTempDirectory({ "skillkit/sandbox/.keep": "" }));
  writeMarker(getSandboxCacheDirectory(process.env), name, marker);
}

test("the engine is selected automatically if bubblewrap is missing", async () => {
  const bin = createTempDirectory();
  for (const name of ["podman", "runc", "conmon", "newuidmap", "newgidmap"].filter(findExecutable)) {
    symlinkSync(findExecutable(name), join(bin, name));
  }
  expect((await detectSandbox({ ...process.env, PATH: bin, SKILLKIT_SANDBOX: "" })).kind).toBe("podman");
});

test("the host user owns the files that a command writes", async () => {
  expect((await (await openTestContainer()).run("mkdir a; touch a/b; whoami")).stdout).toBe("root\n");
  expect(statSync(findHostPath("workspace/a/b")).uid).toBe(process.getuid());
});

test("no container remains after a timeout, even if the command kills the supervisor's monitor", async () => {
  const container = await openTestContainer();
  expect((await container.run("sleep 600", { timeoutMs: 1 })).limit).toBe("time");
  const controller = new AbortController();
  const runPromise = container.run("kill -9 -1; touch ready; sleep 600", controller);
  await vi.waitUntil(() => findHostPath("workspace/ready"), 60_000);
  expect(listTestContainers()).toHaveLength(1);
  controller.abort(new Error("enough"));
  await expect(runPromise).rejects.toThrow("enough");
  expect(listTestContainers()).toEqual([]);
});

test.each(["SIGINT", "SIGKILL"] as const)("no container remains after %s", async (signal) => {
  const cases = "cases: [{ name: waits, run: touch ready; sleep 600 }]";
  const { child, done } = startCli(
    createTempDirectory({ ...createSkillFiles("tea"), "skills/tea/evals/cases.yaml": cases }),
    "test",
  );
  await vi.waitUntil(() => findHostPath("workspace/ready"), 60_000);
  expect(listTestContainers()).toHaveLength(1);
  child.kill(signal);
  await done;
  if (signal === "SIGINT") expect(listTestContainers()).toEqual([]);
  else await expect.poll(listTestContainers, { timeout: 60_000 }).toEqual([]);
});

test("an engine failure is an error, but a command's exit code 125 is not", async () => {
  const container = await openTestContainer();
  expect((await container.run("touch here; exit 125")).exitCode).toBe(125);
  execFileSync("rm", ["-r", findHostPath("mnt")]);
  await expect(container.run("true")).rejects.toMatchObject({ code: "sandbox-unavailable" });
});

test("a container that is killed from outside is an error, not an exit code", async () => {
  const runPromise = (await openTestContainer()).run("touch ready; sleep 600");
  await vi.waitUntil(() => findHostPath("workspace/ready"), 60_000);
  execFileSync("podman", ["kill", ...listTestContainers()]);
  await expect(runPromise).rejects.toThrow("container exited before its command had finished");
});

test.runIf(findExecutable("docker"))("the docker client works through Podman's service", async () => {
  // The service does not accept a comma in a path.
  tempDirectory = dirname(tempDirectory);
  vi.stubEnv("TMPDIR", tempDirectory);
  const socket = join(createTempDirectory(), "s");
  const service = spawn("podman", ["system", "service", "--time", "0", `unix://${socket}`], { stdio: "ignore" });
  onTestFinished(() => void service.kill());
  await vi.waitUntil(() => existsSync(socket), 60_000);
  shareImageWith("docker");
  vi.stubEnv("DOCKER_HOST", `unix://${socket}`);
  vi.stubEnv("SKILLKIT_SANDBOX", "docker");

  const container = await openTestContainer({ "SKILL.md": "tea\n" });
  expect(container.sandbox.name).toBe("docker");
  expect(await container.run("cat /skills/tea/SKILL.md; ls /sys/class/net >&2; : >$OUTPUT_DIR/a; exit 3")).toEqual({
    stdout: "tea\n",
    stderr: "lo\n",
    exitCode: 3,
    outputs: [{ name: "a", content: Buffer.alloc(0) }],
  });
  expect((await container.run("sleep 600", { timeoutMs: 2000 })).limit).toBe("time");
  await expect.poll(listTestContainers, { timeout: 60_000 }).toEqual([]);
});
