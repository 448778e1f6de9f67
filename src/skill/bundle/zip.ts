import { ZipArchive } from "archiver";
import type { Bundle, BundleFile } from "./bundle.js";

const FIXED_TIME = new Date("2000-01-01T00:00:00Z");

/** Creates the archive that the API and claude.ai accept, with `name` as its only top directory. */
export function zipBundle({ name, files }: Pick<Bundle, "name" | "files">): Promise<Buffer> {
  return zipFiles(files.map((file) => ({ ...file, path: `${name}/${file.path}` })));
}

/** Creates a reproducible archive: entries in the order of `files`, a fixed timestamp, and mode 755 or 644. */
export async function zipFiles(files: readonly BundleFile[]): Promise<Buffer> {
  const archive = new ZipArchive();
  for (const { path, content, executable } of files) {
    archive.append(content, { name: path, date: FIXED_TIME, mode: executable ? 0o755 : 0o644 });
  }
  const [chunks] = await Promise.all([archive.toArray(), archive.finalize()]);
  return Buffer.concat(chunks);
}
