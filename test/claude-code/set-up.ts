import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const CLIENT_PACKAGE = "@anthropic-ai/claude-code";
const CLIENT_VERSION = "2.1.358";

/** Installs a fresh copy outside the project, so that the developer's Claude Code and its settings are never used. */
export default function setup({ provide }) {
  const prefix = mkdtempSync(join(tmpdir(), "skillkit-claude-code-"));
  const flags = ["--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", ...flags, `${CLIENT_PACKAGE}@${CLIENT_VERSION}`], { stdio: "inherit" });
  provide("claudeCode", join(prefix, "node_modules", `${CLIENT_PACKAGE}-linux-${process.arch}`, "claude"));
  return () => rmSync(prefix, { recursive: true, force: true });
}
