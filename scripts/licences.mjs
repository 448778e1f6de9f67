import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Returns the directories of the packages in an esbuild metafile. */
export function listBundledPackages({ inputs }) {
  return Object.keys(inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
}

/** Writes the licences of the packages in `directories` to `file`, which ships beside the bundle that contains them. */
export function writeLicences(file, directories, otherNotices = []) {
  const notices = [...new Set(directories)].sort().map((directory) => {
    const { name, version, license } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
    const texts = readdirSync(directory)
      .filter((entry) => /^(licen[cs]e|notice)/i.test(entry))
      .map((entry) => readFileSync(join(directory, entry), "utf8"));
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  writeFileSync(file, [...notices, ...otherNotices].join(`\n${"-".repeat(80)}\n`));
}
