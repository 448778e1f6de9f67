import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const NODE_MODULES = fileURLToPath(new URL("../../../node_modules", import.meta.url));
const ENTRY_POINTS = { "skillkit-cli": ".", "skillkit-cli/runtime": "./runtime" };

export const readManifest = (root) => JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

const resolveEntryFile = (root, entry, condition = "default") =>
  join(root, readManifest(root).exports[entry][condition]);

export const importEntry = (root, entry) => import(pathToFileURL(resolveEntryFile(root, entry)).href);

/** Returns the bin, entry point, schema and export names of the built package in `root`. */
export async function readPackage(root) {
  const { bin, exports } = readManifest(root);
  const names = {
    bin: Object.keys(bin),
    entries: Object.keys(exports),
    schemas: readdirSync(join(root, "dist/schemas")),
  };
  for (const [specifier, entry] of Object.entries(ENTRY_POINTS)) {
    names[specifier] = Object.entries(await importEntry(root, entry)).map(([name, value]) => `${typeof value} ${name}`);
  }
  return names;
}

/** Returns the type names that each entry point declares or re-exports. */
export function readTypeNames(root) {
  const parseTypeNames = (text) => [
    ...[...text.matchAll(/^export (?:interface|type) (\w+)/gm)].map(([, name]) => name),
    ...[...text.matchAll(/^export (?:type )?\{([^}]*)\}/gm)].flatMap(
      ([, list]) => list.match(/\w+(?=\s*(,|$))/g) ?? [],
    ),
  ];
  const readEntryTypeNames = (entry) =>
    parseTypeNames(readFileSync(resolveEntryFile(root, entry, "types"), "utf8")).sort();
  return Object.fromEntries(
    Object.entries(ENTRY_POINTS).map(([specifier, entry]) => [specifier, readEntryTypeNames(entry)]),
  );
}

/** Compiles `consumer.ts`, and an import of each of `typeNames`, in an application that has installed `root`. */
export function compileConsumer(root, typeNames) {
  const dir = mkdtempSync(join(tmpdir(), "skillkit-consumer-"));
  try {
    mkdirSync(join(dir, "node_modules"));
    symlinkSync(root, join(dir, "node_modules/skillkit-cli"), "junction");
    copyFileSync(new URL("consumer.ts", import.meta.url), join(dir, "consumer.mts"));
    const lines = Object.entries(typeNames).map(([from, names]) => `export type { ${names} } from "${from}";\n`);
    writeFileSync(join(dir, "names.mts"), lines.join(""));
    const flags = "--noEmit --strict --skipLibCheck --module nodenext --target es2023 --lib es2023 --types node";
    const args = [...flags.split(" "), "--typeRoots", join(NODE_MODULES, "@types"), "consumer.mts", "names.mts"];
    const tsc = join(NODE_MODULES, "typescript/bin/tsc");
    const { status, stdout } = spawnSync(process.execPath, [tsc, ...args], { cwd: dir, encoding: "utf8" });
    return { status, stdout };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
