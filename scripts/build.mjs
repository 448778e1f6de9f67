// Usage: node scripts/build.mjs [--incremental [step...]]
// With --incremental, builds those of the named steps (default: all) whose inputs have changed, and keeps the rest of dist.
import { execFile } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import { build } from "esbuild";
import { runCachedStep } from "./build-cache.mjs";
import { bundleDocumentReader } from "./documents.mjs";
import { bundleJustBash } from "./just-bash.mjs";
import { listBundledPackages, writeLicences } from "./licences.mjs";
import { writeSchemas } from "./schemas.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const nodeOptions = { platform: "node", target: "node20.19" };
const chunkedOptions = { ...nodeOptions, bundle: true, splitting: true, format: "esm" };
const standaloneOptions = {
  ...chunkedOptions,
  mainFields: ["module", "main"],
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
};

/** Each step writes `dist/<name>`. It may return the paths in `src` that it reads; the default is all of `src`. */
const STEPS = {
  cli: bundleCli,
  "index.js": bundleLibrary,
  runtime: bundleRuntime,
  "just-bash": () => bundleJustBash(standaloneOptions),
  documents: () => bundleDocumentReader(standaloneOptions),
  schemas: writeSchemas,
  types: writeTypes,
};

const { values, positionals } = parseArgs({ options: { incremental: { type: "boolean" } }, allowPositionals: true });
const stepNames = positionals.length > 0 ? positionals : Object.keys(STEPS);
if (!values.incremental) rmSync("dist", { recursive: true, force: true });
await Promise.all(stepNames.map((name) => (values.incremental ? runCachedStep(name, STEPS[name]) : STEPS[name]())));

/** Dependencies are bundled into the CLI, one chunk per command, because module resolution dominates start-up time. */
async function bundleCli() {
  const [{ metafile }] = await Promise.all([
    build({ ...standaloneOptions, entryPoints: ["src/cli/main.ts"], outdir: "dist/cli" }),
    build({ ...nodeOptions, entryPoints: ["src/cli/launch.cts"], outfile: "dist/cli/launch.cjs" }),
  ]);
  writeLicences("dist/cli/LICENSES.txt", listBundledPackages(metafile));
  chmodSync("dist/cli/launch.cjs", 0o755);
}

/** The library keeps its dependencies external, so it shares the application's copies. */
async function bundleLibrary() {
  const oldChunks = existsSync("dist") ? readdirSync("dist").filter((name) => name.endsWith(".js")) : [];
  for (const name of oldChunks) rmSync(`dist/${name}`);
  await build({ ...chunkedOptions, entryPoints: ["src/index.ts"], outdir: "dist", packages: "external" });
}

async function bundleRuntime() {
  await build({
    ...chunkedOptions,
    entryPoints: ["src/runtime/index.ts"],
    outdir: "dist/runtime",
    platform: "neutral",
  });
}

/** Keeps only the declarations that the entry points reach. The others would add 3 MB to an install. */
async function writeTypes() {
  const runTsc = (...flags) => promisify(execFile)(process.execPath, ["node_modules/typescript/bin/tsc", ...flags]);
  await runTsc("--noEmit", "false", "--noCheck", "--declaration", "--emitDeclarationOnly", "--outDir", "dist/types");
  const entryPoints = ["dist/types/index.d.ts", "dist/types/runtime/index.d.ts"];
  const { stdout } = await runTsc("--ignoreConfig", "--listFilesOnly", "--module", "nodenext", ...entryPoints);
  const reachable = new Set(stdout.split(/\r?\n/).map((file) => resolve(file)));
  for (const path of readdirSync("dist/types", { recursive: true })) {
    const file = resolve("dist/types", path);
    if (/\.d\.c?ts$/.test(file) && !reachable.has(file)) rmSync(file);
  }
}
