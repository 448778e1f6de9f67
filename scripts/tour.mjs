// `npm start`: lints, tests, publishes and pins this repository's own skills on the local target, without an API key.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const env = { ...process.env, SKILLKIT_TARGET: "local" };

// `--allow-skip` is needed because prompt cases require a model, and the local target has none.
for (const command of ["lint --strict", "test --allow-skip", "publish --pin", "pins"]) {
  console.log(`\n$ skillkit ${command}`);
  const { status } = spawnSync(process.execPath, ["dist/cli/launch.cjs", ...command.split(" ")], {
    cwd: root,
    env,
    stdio: "inherit",
  });
  if (status !== 0) process.exit(status ?? 2);
}
