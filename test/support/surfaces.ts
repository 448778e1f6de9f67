import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { unzipFiles } from "../../src/skill/bundle/unzip.js";
import { readText } from "./directory.js";

/** Reads the text of each file below `path`, except skillkit's `.skillkit-*` records. */
export function readTree(root: string, path: string): Record<string, string> {
  const directory = join(root, path);
  const files = readdirSync(directory, { recursive: true })
    .map(String)
    .filter((file) => !basename(file).startsWith(".skillkit-") && statSync(join(directory, file)).isFile());
  return Object.fromEntries(files.map((file) => [file.replaceAll("\\", "/"), readText(directory, file)]));
}

/** Reads the text of each file in the served version of the organisation's only plugin. */
export async function readServedPlugin({ organisation }): Promise<Record<string, string>> {
  const { store } = organisation;
  const version = organisation.findVersionForMember(store.getPlugin(store.listPluginIds()[0]), []);
  const files = await unzipFiles(store.readArchive(version), 1e6);
  return Object.fromEntries(files.map(({ path, content }) => [path, content.toString()]));
}
