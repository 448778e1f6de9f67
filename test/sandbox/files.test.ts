import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createTempDirectory, readText } from "../support/directory.js";
import { describeEachSandbox, openTestContainer } from "./support.js";

describeEachSandbox((kind) => {
  test("readFile, writeFile and commands access the same files", async () => {
    const container = await openTestContainer({ "SKILL.md": "tea" }, [{ name: "a b.csv", content: "1,2" }]);
    expect(await container.writeFile("notes/é.txt", "old")).toEqual({ replaced: false });
    expect(await container.writeFile("/workspace/notes/é.txt", "new")).toEqual({ replaced: true });
    await container.run("cp notes/é.txt $OUTPUT_DIR/out; ln -s /skills/tea /tmp/far; ln -s notes near");

    const paths = [
      "$OUTPUT_DIR/out",
      "$INPUT_DIR/a b.csv",
      "/tmp/far/SKILL.md",
      "/tmp/far/../tea/SKILL.md",
      "near/é.txt",
    ];
    const contents = await Promise.all([...paths, paths[1].replace("INPUT_DIR", "{$&}")].map(container.readFile));
    expect(contents.map(String)).toEqual(["new", "1,2", "tea", "tea", "new", "1,2"]);
  });

  test("readFile and writeFile cannot reach a host file through a symlink or `..`", async () => {
    const hostDirectory = createTempDirectory({ secret: "host" });
    const parentTraversal = "../".repeat(20);
    const container = await openTestContainer();
    await container.run(
      `ln -s ${hostDirectory} absolute; ln -s ${parentTraversal}${hostDirectory} relative; ln -s ${hostDirectory}/secret $INPUT_DIR/input`,
    );

    for (const dir of [
      hostDirectory,
      `${parentTraversal}${hostDirectory}`,
      "absolute",
      "relative",
      `/tmp/${parentTraversal}${hostDirectory}`,
    ]) {
      await expect(container.readFile(`${dir}/secret`)).rejects.toMatchObject({ code: "file-not-found" });
    }
    for (const dir of [hostDirectory, `${parentTraversal}${hostDirectory}`, "absolute", "relative"]) {
      // If `hostDirectory` is under /tmp, this writes to the container's own /tmp.
      await Promise.allSettled([container.writeFile(`${dir}/secret`, "x"), container.writeFile(`${dir}/new`, "x")]);
    }
    await container.addInputs([{ name: "input", content: "x" }]);
    expect(readdirSync(hostDirectory)).toEqual(["secret"]);
    expect(readText(hostDirectory, "secret")).toBe("host");
  });

  test("file errors state the cause, and use container paths", async () => {
    const container = await openTestContainer({ "SKILL.md": "tea" });
    await container.run("ln -s loop loop; ln -s /skills/tea/SKILL.md link; touch file");
    await expect(container.readFile("/tmp/none")).rejects.toThrow(/^\/tmp\/none does not exist$/);
    await expect(container.readFile("/skills/tea")).rejects.toThrow("/skills/tea is a directory");
    await expect(container.readFile("loop")).rejects.toThrow("loop has too many levels of symbolic links");
    await expect(container.writeFile("link", "x")).rejects.toThrow("link is read-only");
    await expect(container.writeFile("/skills/tea/new", "x")).rejects.toThrow("is read-only");
    await expect(container.writeFile("file/x", "x")).rejects.toThrow(
      /^file\/x has a path component that is not a directory$/,
    );
  });

  test.runIf(kind !== "just-bash")("a named pipe or an oversized file is rejected without being read", async () => {
    const container = await openTestContainer();
    expect((await container.run("mkfifo pipe $OUTPUT_DIR/pipe")).outputs).toEqual([]);
    await expect(container.readFile("pipe")).rejects.toThrow("not a regular file");
    await expect(container.writeFile("pipe", "x")).rejects.toThrow("not a regular file");
    expect(await container.run("truncate -s 200M $OUTPUT_DIR/big")).toMatchObject({ limit: "output", outputs: [] });
    await expect(container.readFile("$OUTPUT_DIR/big")).rejects.toThrow("exceeds the limit");
    expect((await container.run("truncate -s 2G huge")).exitCode).not.toBe(0);
  });
});
