import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { MAX_COMMAND_BYTES, MAX_OUTPUT_FILES, MAX_STREAM_BYTES } from "../../src/sandbox/limits.js";
import { createTempDirectory, readText } from "../support/directory.js";
import { describeEachSandbox, openTestContainer } from "./support.js";

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

describeEachSandbox(() => {
  test("runs a command with the skills and inputs, and persists /tmp and the working directory", async () => {
    const container = await openTestContainer({ "SKILL.md": "thé\n" }, [{ name: "año 1.csv", content: "日本\n" }]);
    const firstResult = await container.run(
      'cat /skills/tea/SKILL.md "$INPUT_DIR/año 1.csv"; echo é > /dev/stderr; echo a > here; echo b > /tmp/b; cd /tmp; exit 3',
    );
    expect(firstResult).toEqual({ stdout: "thé\n日本\n", stderr: "é\n", exitCode: 3, outputs: [] });

    await container.addInputs([{ name: "año 1.csv", content: "new\n" }]);
    expect((await container.run('pwd; cat here /tmp/b "$INPUT_DIR"/*')).stdout).toBe("/workspace\na\nb\nnew\n");
  });

  test("returns only the top-level regular files of a new $OUTPUT_DIR", async () => {
    const hostDirectory = createTempDirectory({ secret: "host" });
    const container = await openTestContainer();
    const { outputs } = await container.run(
      `cd $OUTPUT_DIR; echo 2 > b.txt; : > a.txt; mkdir sub; echo 3 > sub/c; ln -s b.txt near; ln -s ${hostDirectory}/secret far`,
    );
    expect(outputs.map(({ name, content }) => [name, String(content)])).toEqual([
      ["a.txt", ""],
      ["b.txt", "2\n"],
    ]);
    expect(await container.run("ls -A $OUTPUT_DIR")).toEqual({ stdout: "", stderr: "", exitCode: 0, outputs: [] });
  });

  test("copies a skill's files into a writable directory", async () => {
    const { outputs } = await (await openTestContainer({ "a/b.txt": "b" })).run(
      "cp -r /skills/tea/. . && cp -r a/. $OUTPUT_DIR",
    );
    expect(outputs).toEqual([{ name: "b.txt", content: Buffer.from("b") }]);
  });

  test.each([
    "echo x > /skills/tea/SKILL.md",
    "rm /skills/tea/SKILL.md",
    "mv /skills/tea /tmp/tea",
    "ln -s /skills/tea/SKILL.md link; echo x >> link",
    "mkdir /elsewhere",
    "rm -r $OUTPUT_DIR",
  ])("rejects the write in `%s`", async (command) => {
    const container = await openTestContainer({ "SKILL.md": "tea" });
    expect((await container.run(command)).exitCode).not.toBe(0);
    expect(String(await container.readFile("/skills/tea/SKILL.md"))).toBe("tea");
  });

  test("exposes none of the host's environment variables or files", async () => {
    const home = createTempDirectory({ "secret.txt": "host-secret" });
    vi.stubEnv("HOME", home);
    vi.stubEnv("TEA_TOKEN", "host-secret");
    const { stdout } = await (await openTestContainer()).run(
      `env; cat /proc/1/environ ${home}/secret.txt ~/secret.txt ../../..${home}/secret.txt
       python3 -c 'import os; print(os.environ, os.path.exists("${home}"), os.path.exists("${process.cwd()}"))'`,
    );
    expect(stdout).toMatch(/INPUT_DIR=\/files\/input[\s\S]* False False\n$/);
    expect(stdout).not.toContain("host-secret");
    expect(stdout).not.toContain(home);
  });

  test("cannot reach a server on the host's loopback", async () => {
    let connectionCount = 0;
    const server = createServer((socket) => {
      connectionCount += 1;
      socket.destroy();
    });
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${server.address().port}/`;

    const result = await (await openTestContainer()).run(
      `curl -s ${url}; python3 -c 'import urllib.request as r; print("trying", flush=True); r.urlopen("${url}", timeout=5)'`,
    );
    expect(result).toMatchObject({ stdout: "trying\n", exitCode: 1 });
    expect(connectionCount).toBe(0);
    await once(connect(server.address().port, "127.0.0.1"), "close");
    expect(connectionCount).toBe(1);
  });

  test.each(["while :; do :; done", "python3 -c 'while True: pass'", "sleep 600"])(
    "stops `%s` at the time limit",
    async (command) => {
      const container = await openTestContainer();
      const result = await container.run(`echo x > $OUTPUT_DIR/x; ${command}`, { timeoutMs: 1500 });
      expect(result).toMatchObject({ limit: "time", exitCode: 137, outputs: [] });
      expect((await container.run("echo alive")).stdout).toBe("alive\n");
    },
  );

  test("kills an aborted command and its child processes", async () => {
    vi.stubEnv("TMPDIR", createTempDirectory());
    const container = await openTestContainer();
    const [name] = readdirSync(process.env.TMPDIR);
    const root = join(process.env.TMPDIR, name, "root");
    const controller = new AbortController();
    const runPromise = container.run(
      `(python3 -c 'while True: open("/tmp/beat", "a").write(".")' &); sleep 600`,
      controller,
    );
    await vi.waitUntil(() => existsSync(join(root, "tmp/beat")), 60_000);
    controller.abort(new Error("enough"));
    await expect(runPromise).rejects.toThrow("enough");

    const heartbeatLog = readText(root, "tmp/beat");
    await sleep(300);
    expect(readText(root, "tmp/beat")).toBe(heartbeatLog);
    await expect(container.run("echo never", controller)).rejects.toThrow("enough");
  });

  test.each([
    ["stdout", `python3 -c 'while True: print("x" * 9999)'`],
    ["stderr", `python3 -c 'print("x" * ${MAX_STREAM_BYTES})' >&2`],
  ])("stops a command that exceeds the %s size limit", async (_, command) => {
    const result = await (await openTestContainer()).run(command);
    expect(result.limit).toBe("output");
    expect(result.stdout.length + result.stderr.length).toBeLessThanOrEqual(MAX_STREAM_BYTES + 500);
  });

  test("returns no files if there are more than MAX_OUTPUT_FILES", async () => {
    const result = await (await openTestContainer()).run(`cd $OUTPUT_DIR; touch $(seq ${MAX_OUTPUT_FILES + 1})`);
    expect(result).toMatchObject({ limit: "output", outputs: [] });
  });

  test("accepts a command of MAX_COMMAND_BYTES, and rejects a longer one or one with a NUL", async () => {
    const container = await openTestContainer();
    const command = "echo ok #".padEnd(MAX_COMMAND_BYTES, "x");
    expect((await container.run(command)).stdout).toBe("ok\n");
    await expect(container.run(`${command}x`)).rejects.toMatchObject({ code: "command-invalid" });
    await expect(container.run("echo \0")).rejects.toMatchObject({ code: "command-invalid" });
  });

  test("close aborts the running command and removes all files, including unreadable directories", async () => {
    const tempDirectory = createTempDirectory();
    vi.stubEnv("TMPDIR", tempDirectory);
    const container = await openTestContainer({ "SKILL.md": "tea" });
    await container.run("mkdir -p a/b; touch a/b/c; chmod 000 a/b a");
    const runPromise = expect(container.run("sleep 600")).rejects.toMatchObject({ code: "container-closed" });
    await sleep(5);
    await container.close();
    await runPromise;
    expect(readdirSync(tempDirectory)).toEqual([]);
    await expect(container.readFile("/tmp/a")).rejects.toMatchObject({ code: "container-closed" });
  });

  test("rejects an input whose name is a path, and leaves no temporary files", async () => {
    const tempDirectory = createTempDirectory();
    vi.stubEnv("TMPDIR", tempDirectory);
    await expect(openTestContainer({}, [{ name: "../x", content: "" }])).rejects.toThrow("not a plain file name");
    expect(readdirSync(tempDirectory)).toEqual([]);
  });
});
