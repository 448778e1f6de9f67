// A global install from git runs `prepare` without the dev dependencies that the build needs.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = new URL("..", import.meta.url);
if (!existsSync(new URL("node_modules/esbuild", root))) {
  const { npm_config_prefix: _, ...inherited } = process.env;
  const env = { ...inherited, npm_config_global: "false", npm_config_location: "project" };
  const args = [process.env.npm_execpath, "ci", "--ignore-scripts", "--include=dev", "--include=optional"];
  execFileSync(process.execPath, args, { cwd: fileURLToPath(root), env, stdio: "inherit" });
}
await import("./build.mjs");
