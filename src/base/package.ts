import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// Resolving the package's own name works both from the source and from any chunk of the build.
const resolveManifestPath = () => createRequire(import.meta.url).resolve("skillkit-cli/package.json");

/** Returns the absolute path of a file or directory in the skillkit package, such as `templates`. */
export function resolvePackagePath(...segments: string[]): string {
  return join(dirname(resolveManifestPath()), ...segments);
}

export function readPackageVersion(): string {
  const manifest: { version: string } = JSON.parse(readFileSync(resolveManifestPath(), "utf8"));
  return manifest.version;
}
