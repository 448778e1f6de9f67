// As a dependency, just-bash would install 70 MB that skillkit does not use, and compile a native module.
// The parts that skillkit uses are therefore built into dist/just-bash.
// In a checkout, `overrides` in package.json replaces its two native modules with a tiny package that is never loaded.
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { build } from "esbuild";
import { listBundledPackages, writeLicences } from "./licences.mjs";

const PACKAGE = "node_modules/just-bash";
const DRIVER = "src/sandbox/drivers/just-bash";
const OUTPUT_DIRECTORY = "dist/just-bash";
// just-bash finds its workers and its Python by relative paths, so the package's own layout is kept.
const CHUNKS = "dist/bundle/chunks";

/** Needed only for network access, JavaScript, html-to-markdown, and tar's xz and zstd, none of which the sandbox offers. */
const UNUSED_PACKAGES = ["guarded-fetch", "run", "typescript", "turndown", "node-liblzma", "@mongodb-js/zstd"];

/** Returns the paths that it read. */
export async function bundleJustBash(options) {
  const { metafile } = await build({
    ...options,
    entryPoints: { shell: `${DRIVER}/worker.ts`, "sqlite3-worker": `${PACKAGE}/${CHUNKS}/sqlite3-worker.js` },
    outdir: `${OUTPUT_DIRECTORY}/${CHUNKS}`,
    // Without the alias they would resolve in a checkout, which would then behave differently from an installed package.
    alias: Object.fromEntries(UNUSED_PACKAGES.map((name) => [name, "left-out-of-just-bash"])),
    external: ["left-out-of-just-bash"],
    // sql.js loads its WebAssembly file from `__dirname`.
    define: { __dirname: "import.meta.dirname", __filename: "import.meta.filename" },
  });
  cpSync("node_modules/sql.js/dist/sql-wasm.wasm", `${OUTPUT_DIRECTORY}/${CHUNKS}/sql-wasm.wasm`);
  for (const path of ["vendor", `${CHUNKS}/worker.js`])
    cpSync(`${PACKAGE}/${path}`, `${OUTPUT_DIRECTORY}/${path}`, { recursive: true });
  for (const file of readdirSync(DRIVER).filter((name) => !name.endsWith(".ts"))) {
    cpSync(`${DRIVER}/${file}`, `${OUTPUT_DIRECTORY}/${CHUNKS}/${file}`);
  }
  const pythonLicence = `CPython, compiled to WebAssembly\n\n${readFileSync("scripts/cpython-licence.txt", "utf8")}`;
  writeLicences(
    `${OUTPUT_DIRECTORY}/LICENSES.txt`,
    [...listBundledPackages(metafile), ...listDependencyDirectories(PACKAGE)],
    [pythonLicence],
  );
  return [DRIVER, ...Object.keys(metafile.inputs)];
}

/** just-bash is published with most of its dependencies already bundled, so they are missing from esbuild's metafile. */
function listDependencyDirectories(directory) {
  const { dependencies = {} } = JSON.parse(readFileSync(`${directory}/package.json`, "utf8"));
  return Object.keys(dependencies)
    .filter((name) => !UNUSED_PACKAGES.includes(name))
    .map((name) => [`${directory}/node_modules/${name}`, `node_modules/${name}`].find(existsSync))
    .flatMap((dependency) => [dependency, ...listDependencyDirectories(dependency)]);
}
