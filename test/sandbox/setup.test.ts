import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runDoctor } from "../../src/operations/doctor.js";
import { type SandboxOptions, setUpSandbox } from "../../src/operations/sandbox.js";
import { LIBRARIES, PROGRAMS } from "../../src/platform/inventory.js";
import { openContainer } from "../../src/sandbox/container.js";
import { detectSandbox } from "../../src/sandbox/detect.js";
import { getEnginePlatform } from "../../src/sandbox/setup/platform.js";
import { runCli, runCliJson, startCli } from "../support/cli.js";
import { createSkillFiles, createTempDirectory, readText, writeTree } from "../support/directory.js";
import { createSymlink, setMode } from "../support/platform.js";
import { hasBubblewrap } from "./support.js";

// These tests use a fake package manager. `npm run test:sandbox` runs a real setup.

const hasPython311 = /^Python 3\.11/.test(spawnSync("/usr/bin/python3", ["-V"], { encoding: "utf8" }).stdout ?? "");

/**
 * Creates an environment of empty modules on the system's Python. It blocks while the file `hold` exists, and omits the module $SKIP.
 * For linux-aarch64, it fails on the packages that conda-forge has no build of.
 */
const FAKE_PACKAGE_MANAGER = `#!/bin/bash
PATH=/usr/bin:/bin; echo "$*" >> "$HOME/calls"; prefix=$4
mkdir -p "$prefix"/{bin,lib} "$CONDA_PKGS_DIRS"
printf '#!/bin/sh\\nPYTHONPATH=%s exec %s -S "$@"\\n' "$prefix"/lib{,/python} > "$prefix/bin/python3"
cp /usr/bin/python3 "$prefix/lib/python"
cd "$prefix/bin"; touch ${PROGRAMS.map(({ name }) => name).join(" ")}; chmod +x *; echo Linking
touch "$HOME/started"; while [ -e "$HOME/hold" ]; do sleep 0.05; done
[ -z "$FAIL" ] || { echo "$FAIL" >&2; exit 1; }
cd ../lib; touch ${LIBRARIES.flatMap(({ modules }) => modules.map((name) => `${name}.py`)).join(" ")}; rm -f "$SKIP.py"
[ "$CONDA_SUBDIR" = linux-aarch64 ] || exit 0
rm pdfkit.py tabula.py; case "$*" in *pdfkit* | *tabula*) echo "Could not solve" >&2; exit 1; esac
`;

function createTestMachine(manager = "micromamba") {
  const home = createTempDirectory({
    [`bin/${manager}`]: FAKE_PACKAGE_MANAGER,
    ...createSkillFiles("tea"),
    "skills/tea/a.py": "import pandas",
  });
  setMode(join(home, "bin", manager), 0o755);
  const bwrap = spawnSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).stdout.trim();
  createSymlink(bwrap, join(home, "bin/bwrap"));
  const variables = { HOME: home, PATH: join(home, "bin"), CONDA_SUBDIR: "linux-64" };
  const cache = join(home, ".cache/skillkit/sandbox");
  onTestFinished(() => rmSync(join(home, "hold"), { force: true }));
  return {
    home,
    cache,
    variables,
    setup: (options: Partial<SandboxOptions> = {}, extraEnv = {}) =>
      setUpSandbox(
        { cwd: home, processEnv: { ...variables, ...extraEnv } },
        { action: "setup", yes: true, ...options },
      ),
    listCalls: () => (existsSync(join(home, "calls")) ? readText(home, "calls").trim().split("\n") : []),
    getPythonSource: async () => (await detectSandbox(variables)).pythonSource,
    waitUntilStarted: () => vi.waitUntil(() => existsSync(join(home, "started")), 60_000),
    editMarker: (fields: object) =>
      writeTree(cache, {
        "bubblewrap.json": JSON.stringify({ ...JSON.parse(readText(cache, "bubblewrap.json")), ...fields }),
      }),
  };
}

describe.runIf(hasBubblewrap && hasPython311)("sandbox setup", () => {
  test("reports the download plan, and downloads nothing without confirmation", async () => {
    const testMachine = createTestMachine();
    const { code, ...planResult } = await runCliJson(
      testMachine.home,
      "sandbox setup --dry-run",
      testMachine.variables,
    );
    expect([code, planResult]).toEqual([0, await testMachine.setup({ dryRun: true })]);
    expect(planResult).toMatchObject({ status: "planned", plan: { installer: "micromamba", channel: "conda-forge" } });
    expect(planResult.plan.packages).toEqual(expect.arrayContaining(["python=3.11", "python-docx", "ripgrep"]));

    await expect(testMachine.setup({ yes: false })).rejects.toMatchObject({ code: "confirmation-required" });
    const decliningContext = { cwd: testMachine.home, processEnv: testMachine.variables, confirm: async () => false };
    await expect(setUpSandbox(decliningContext, { action: "setup" })).rejects.toMatchObject({ code: "declined" });
    expect([testMachine.listCalls(), existsSync(testMachine.cache)]).toEqual([[], false]);
  });

  test.each(["mamba", "conda"])("installs once with %s, from conda-forge only", async (manager) => {
    const testMachine = createTestMachine(manager);
    const output: string[] = [];
    const first = await testMachine.setup({ onOutput: (line) => output.push(line) });
    expect(first).toMatchObject({ ok: true, status: "installed", python: expect.stringMatching(/^3\.11\./) });
    expect(await testMachine.setup({ yes: false })).toMatchObject({ status: "unchanged", location: first.location });
    expect(testMachine.listCalls()).toEqual([expect.stringContaining("--override-channels --channel conda-forge ")]);
    expect([output, await testMachine.getPythonSource(), readdirSync(testMachine.cache).length]).toEqual([
      ["Linking"],
      "setup",
      2,
    ]);
  });

  test("detects an outdated or damaged installation, and keeps the old one until the new one is verified", async () => {
    const testMachine = createTestMachine();
    const { location } = await testMachine.setup();
    testMachine.editMarker({ recipe: "older" });
    const { checks } = await runDoctor({ cwd: testMachine.home, processEnv: testMachine.variables }, { offline: true });
    expect(checks.find(({ check }) => check === "sandbox")).toMatchObject({ help: "run `skillkit sandbox setup`" });

    await expect(testMachine.setup({}, { FAIL: "no network" })).rejects.toThrow(/micromamba failed: .*no network/);
    await expect(testMachine.setup({}, { SKIP: "docx" })).rejects.toThrow("is missing docx");
    expect([await testMachine.getPythonSource(), readdirSync(testMachine.cache).length, existsSync(location)]).toEqual([
      "setup",
      2,
      true,
    ]);

    const second = await testMachine.setup();
    expect([second.plan?.reason, existsSync(location)]).toEqual(["outdated", false]);
    rmSync(join(second.location, "lib/pandas.py"));
    expect(await testMachine.setup()).toMatchObject({ status: "installed", plan: { reason: "damaged" } });
  });

  test("on Arm, installs the available libraries; setup, doctor and a failed command name the omitted ones", async () => {
    const testMachine = createTestMachine();
    const armEnv = { ...testMachine.variables, CONDA_SUBDIR: "linux-aarch64" };
    const { code, stdout } = await runCli(testMachine.home, "sandbox setup --yes", armEnv);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/Omitted pdfkit, tabula-py .*linux-aarch64/)]);
    expect(testMachine.listCalls()).toEqual([expect.stringContaining(" pandas<3 ")]);
    expect(await testMachine.setup({}, armEnv)).toMatchObject({
      status: "unchanged",
      omittedLibraries: ["pdfkit", "tabula-py"],
    });

    writeTree(testMachine.home, { "skills/tea/a.py": "import pandas, tabula" });
    const { checks } = await runDoctor({ cwd: testMachine.home, processEnv: armEnv }, { offline: true });
    expect(checks.filter(({ check }) => check === "sandbox" || check === "libraries")).toMatchObject([
      { status: "ok", message: expect.stringContaining("without pdfkit and tabula-py") },
      { missing: [{ name: "tabula" }], help: expect.stringMatching(/^for tabula: conda-forge has no build/) },
    ]);

    const container = await openContainer({ skills: [], inputs: [] }, armEnv);
    onTestFinished(() => container.close());
    expect(JSON.stringify(await container.run("python3 -c 'import tabula.io'"))).toContain("conda-forge has no build");
    expect(await testMachine.setup({ dryRun: true })).toMatchObject({
      omittedLibraries: [],
      plan: { reason: "outdated" },
    });
  });

  test("an invalid marker counts as missing, and a marker from a newer version is not overwritten", async () => {
    const testMachine = createTestMachine();
    const { location } = await testMachine.setup();
    testMachine.editMarker({ version: 2 });
    await expect(testMachine.setup()).rejects.toThrow("a newer skillkit");
    testMachine.editMarker({ version: 1, location: testMachine.home });
    expect([await testMachine.getPythonSource(), existsSync(location)]).toEqual(["built-in", true]);
    writeTree(testMachine.cache, { "bubblewrap.json": "{" });
    expect(await testMachine.setup()).toMatchObject({ plan: { reason: "missing" } });
  });

  test.each(["SIGINT", "SIGKILL"] as const)("after %s, the partial installation is not used", async (signal) => {
    const testMachine = createTestMachine();
    writeTree(testMachine.home, { hold: "" });
    const { child, done } = startCli(testMachine.home, "sandbox setup --yes", testMachine.variables);
    await testMachine.waitUntilStarted();
    child.kill(signal);
    expect((await done).code).toBe(signal === "SIGINT" ? 2 : null);
    if (signal === "SIGINT") expect(readdirSync(testMachine.cache)).toEqual([]);
    // The installer of a killed setup keeps running, and finishes.
    rmSync(join(testMachine.home, "hold"));
    expect(await testMachine.getPythonSource()).toBe("built-in");
    expect(await testMachine.setup()).toMatchObject({ status: "installed", plan: { reason: "missing" } });
    expect(readdirSync(testMachine.cache)).toHaveLength(2);
  });

  test("of two concurrent setups, one installs and the other waits", async () => {
    const testMachine = createTestMachine();
    writeTree(testMachine.home, { hold: "" });
    const first = testMachine.setup();
    await testMachine.waitUntilStarted();
    const second = testMachine.setup({
      onStep: (step) => step === "waiting" && rmSync(join(testMachine.home, "hold")),
    });
    expect((await Promise.all([first, second])).map(({ status }) => status)).toEqual(["installed", "unchanged"]);
    expect(testMachine.listCalls()).toHaveLength(1);
  });

  test("reports the unmet prerequisite or invalid option", async () => {
    const testMachine = createTestMachine("other");
    await expect(testMachine.setup()).rejects.toThrow("micromamba, mamba or conda");
    await expect(testMachine.setup({ base: "debian" })).rejects.toThrow("applies only to Docker and Podman");
    await expect(testMachine.setup({ base: "--evil" })).rejects.toThrow("not a valid image name");
    await expect(testMachine.setup({}, { SKILLKIT_SANDBOX: "just-bash" })).rejects.toMatchObject({ code: "usage" });
    await expect(testMachine.setup({}, { SKILLKIT_SANDBOX: "docker" })).rejects.toThrow("docker is not installed");
    await expect(testMachine.setup({}, { PATH: testMachine.home })).rejects.toThrow(
      /bubblewrap is not.*docker is not.*podman is not/,
    );
  });
});

test.each([
  ["Server:\n OSType: linux\n Architecture: aarch64\n", {}, "linux-aarch64"],
  ["Server:\r\n Architecture: x86_64\r\n", {}, "linux-64"],
  ["host:\n  arch: arm64\n", {}, "linux-aarch64"],
  ["host:\n  arch: amd64\n", {}, "linux-64"],
  [" Architecture: aarch64\n", { DOCKER_DEFAULT_PLATFORM: "linux/amd64" }, "linux-64"],
])("the engine with info %j and variables %j builds for %s", (infoOutput, processEnv, expected) => {
  expect(getEnginePlatform(infoOutput, processEnv)).toBe(expected);
});
