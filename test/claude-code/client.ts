import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, inject } from "vitest";
import { createTempDirectory } from "../support/directory.js";

const SESSION_SCRIPT = fileURLToPath(new URL("session.py", import.meta.url));

/**
 * The client reads a local directory directly, and uses versions only for a git repository. Git maps this URL to the
 * directory.
 */
export const REPOSITORY_URL = "https://git.invalid/skills.git";
const GIT_CONFIG = `[url "file:///marketplace"]\ninsteadOf = ${REPOSITORY_URL}\n`;

/** Runs Claude Code with no network, an empty environment and a temporary HOME. Only /usr is mounted from the host. */
export function createClaudeCodeClient(marketplace: string) {
  const sandboxArgs = [
    ["--unshare-all", "--clearenv", "--die-with-parent"],
    ["--ro-bind", "/usr", "/usr"],
    ...["bin", "lib", "lib64"].map((name) => ["--symlink", `usr/${name}`, `/${name}`]),
    ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--chdir", "/tmp"],
    ["--ro-bind", inject("claudeCode"), "/opt/claude", "--ro-bind", SESSION_SCRIPT, "/opt/session.py"],
    [
      "--ro-bind",
      marketplace,
      "/marketplace",
      "--bind",
      createTempDirectory({ ".gitconfig": GIT_CONFIG }),
      "/home/user",
    ],
    ["--setenv", "HOME", "/home/user", "--setenv", "PATH", "/opt:/usr/bin"],
    ["--setenv", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"],
  ].flat();
  const spawnInSandbox = (command: string[]) =>
    spawnSync("bwrap", [...sandboxArgs, ...command], { encoding: "utf8", timeout: 180_000, maxBuffer: 50_000_000 });
  const run = (...command: string[]) => {
    const { status, stdout, stderr, error } = spawnInSandbox(command);
    expect(status, `${command.join(" ")}\n${error ?? ""}${stdout}${stderr}`).toBe(0);
    return stdout;
  };
  return {
    plugin: (...args: string[]) => run("claude", "plugin", ...args),
    /** Returns the output of a `plugin` command that may fail. */
    tryPlugin: (...args: string[]) => spawnInSandbox(["claude", "plugin", ...args]).output.join(""),
    /** Returns the name and status of each MCP server, from the first event of a session. */
    listServers() {
      const lines = spawnInSandbox(["python3", "/opt/session.py", "none"]).stderr.split("\n");
      return JSON.parse(lines.find((line) => line.includes('"subtype":"init"')) ?? "{}").mcp_servers;
    },
    /** Returns the model requests before and after the model calls `skill`. */
    session(skill: string) {
      const requests = JSON.parse(run("python3", "/opt/session.py", skill)).filter(({ tools }) => tools?.length);
      return { before: JSON.stringify(requests[0]), after: JSON.stringify(requests.at(-1)) };
    },
  };
}
