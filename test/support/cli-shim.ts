import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { startInPool } from "./cli-pool.js";

/**
 * Returns the text of a `skillkit` executable for shell scripts, which runs each command in the pool of CLI processes.
 * It writes its arguments and environment to files beside itself, sends their path prefix, and reads back the exit code.
 * It needs GNU `env`, and its caller must not block the event loop.
 */
export async function startCliShim(): Promise<string> {
  const server = createServer(async (socket) => {
    const [prefix] = await once(createInterface(socket), "line");
    const readFields = (suffix: string) => readFileSync(`${prefix}.${suffix}`, "utf8").split("\0").slice(0, -1);
    const [cwd, ...argv] = readFields("argv");
    const env = Object.fromEntries(readFields("env").map((entry) => entry.split(/=(.*)/s, 2)));
    const { code, stdout, stderr } = await startInPool(cwd, argv, env).done;
    writeFileSync(`${prefix}.stdout`, stdout);
    writeFileSync(`${prefix}.stderr`, stderr);
    socket.end(`${code}\n`);
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `#!/bin/bash
prefix=$0.$$
printf '%s\\0' "$PWD" "$@" >"$prefix.argv"
env -0 >"$prefix.env"
exec 3<>/dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}
echo "$prefix" >&3
read -r code <&3
cat "$prefix.stderr" >&2
cat "$prefix.stdout"
exit "$code"
`;
}
