// A process of cli-pool.ts. For each message it runs the built CLI's entry point, with that message's argv, cwd and env.
import { once } from "node:events";
import { tmpdir } from "node:os";

const ENTRY_POINT = new URL("../../dist/cli/main.js", import.meta.url);
const IDLE_DIRECTORY = tmpdir();
let runCount = 0;

process.on("message", async ({ argv, cwd, env, endMarker }) => {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv.splice(2, Infinity, ...argv);

  // The command ends when a separate process would exit: once the event loop is empty.
  process.channel.unref();
  // The query string makes Node evaluate the entry point again. The modules that it imports stay loaded.
  await import(`${ENTRY_POINT}?run=${runCount++}`);
  await once(process, "beforeExit");
  process.channel.ref();

  for (const signal of ["SIGINT", "SIGTERM", "SIGBREAK"]) process.removeAllListeners(signal);
  // Windows cannot remove a process's working directory.
  process.chdir(IDLE_DIRECTORY);
  for (const stream of [process.stdout, process.stderr])
    stream.removeAllListeners("error").write(`${endMarker}${process.exitCode}\n`);
});
