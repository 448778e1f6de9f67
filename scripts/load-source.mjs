import { rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

let loadCount = 0;

/** Bundles and imports the module source `contents`, whose imports are relative to the repository root. */
export async function loadSource(contents) {
  const outfile = `dist/source-${loadCount++}.mjs`;
  await build({ stdin: { contents, resolveDir: "." }, bundle: true, format: "esm", packages: "external", outfile });
  const exported = await import(pathToFileURL(outfile));
  rmSync(outfile);
  return exported;
}
