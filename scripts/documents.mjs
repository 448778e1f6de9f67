// The parsers of output files run in a separate process, so they are built into dist/documents.
// pdfjs-dist is a dev dependency only for its character maps, pinned to the last version that installs on Node 20.
// `overrides` in package.json excludes its native module.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { build } from "esbuild";
import { listBundledPackages, writeLicences } from "./licences.mjs";

const OUTPUT_DIRECTORY = "dist/documents";
const UNPDF_LICENCES = "node_modules/unpdf/dist/licenses";

/** Returns the paths that it read. */
export async function bundleDocumentReader(options) {
  const { metafile } = await build({
    ...options,
    entryPoints: ["src/documents/parse/process.ts"],
    outdir: OUTPUT_DIRECTORY,
    // The first two only render pages, which skillkit never does. saxes has no licence file to ship with a bundled copy.
    external: ["@napi-rs/canvas", "pdfjs-dist", "saxes"],
  });
  cpSync("node_modules/pdfjs-dist/cmaps", `${OUTPUT_DIRECTORY}/cmaps`, { recursive: true });
  const notices = readdirSync(UNPDF_LICENCES).map((name) => readFileSync(`${UNPDF_LICENCES}/${name}`, "utf8"));
  writeLicences(`${OUTPUT_DIRECTORY}/LICENSES.txt`, listBundledPackages(metafile), notices);
  return Object.keys(metafile.inputs);
}
