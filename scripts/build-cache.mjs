import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Inside dist, so that a full build deletes it with the outputs that it describes. */
const CACHE_DIRECTORY = "dist/.cache";
/** Inputs of every step. npm rewrites the last one on each install, so it stands for node_modules. */
const SHARED_INPUTS = [
  "scripts",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "node_modules/.package-lock.json",
];

/**
 * Calls `runStep` to rebuild `dist/<name>`, unless its inputs have the same content as in its last build.
 * `runStep` may return the paths that it read. By default it depends on all of `src`.
 */
export async function runCachedStep(name, runStep) {
  const [output, cacheFile] = [join("dist", name), join(CACHE_DIRECTORY, `${name}.json`)];
  // Hashed before the step runs, so that an edit during the build invalidates it.
  const fileHashes = getFileHashes();
  if (existsSync(output) && existsSync(cacheFile)) {
    const { inputs, digest } = JSON.parse(readFileSync(cacheFile, "utf8"));
    if (digest === computeDigest(fileHashes, inputs)) return;
  }
  for (const path of [cacheFile, output]) rmSync(path, { recursive: true, force: true });
  const inputs = [...SHARED_INPUTS, ...((await runStep()) ?? ["src"])];
  mkdirSync(CACHE_DIRECTORY, { recursive: true });
  writeFileSync(cacheFile, JSON.stringify({ inputs, digest: computeDigest(fileHashes, inputs) }));
}

let cachedFileHashes;

/** Returns a `[path, hash]` pair for each file that can be an input. */
function getFileHashes() {
  cachedFileHashes ??= [...SHARED_INPUTS, "src"]
    .filter(existsSync)
    .flatMap(listFiles)
    .map((path) => [path, computeHash(readFileSync(path))]);
  return cachedFileHashes;
}

function listFiles(path) {
  return statSync(path).isFile() ? [path] : readdirSync(path).flatMap((name) => listFiles(`${path}/${name}`));
}

function computeDigest(fileHashes, inputs) {
  const isInput = ([path]) => inputs.some((input) => path === input || path.startsWith(`${input}/`));
  return computeHash(JSON.stringify(fileHashes.filter(isInput)));
}

const computeHash = (content) => createHash("sha256").update(content).digest("hex");
