import { execFileSync } from "node:child_process";

/** Brings the named outputs in dist up to date. */
export function updateBuild(...steps: string[]): void {
  execFileSync(process.execPath, ["scripts/build.mjs", "--incremental", ...steps], { stdio: "inherit" });
}

/** The global setup. It omits the type declarations, which are slow to build: a test that reads them updates `types`. */
export default function setUp(): void {
  updateBuild("cli", "index.js", "runtime", "just-bash", "documents", "schemas");
}
