import * as v from "valibot";
import { formatBytes } from "../../../base/format.js";
import { countCodePoints } from "../../../platform/api-limits.js";
import { findPluginUploadError, MAX_PLUGIN_BYTES, MAX_RELEASE_NOTES_LENGTH } from "../../../platform/plugin-limits.js";
import type { BundleFile } from "../../../skill/bundle/bundle.js";
import { unzipFiles } from "../../../skill/bundle/unzip.js";
import { zipFiles } from "../../../skill/bundle/zip.js";
import { ApiError } from "../api-error.js";
import { readUploadedFiles } from "../upload.js";

const MANIFEST_PATH = ".claude-plugin/plugin.json";

const Manifest = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ name: v.string(), description: v.optional(v.string()), version: v.optional(v.string()) }),
);

/** A plugin that an organisation would accept. */
export interface AcceptedPlugin {
  name: string;
  description: string | null;
  manifestVersion: string | null;
  releaseNotes: string | null;
  /** The names of its skills. */
  skills: string[];
  files: BundleFile[];
  archive: Buffer;
}

export async function readPluginUpload(form: FormData): Promise<AcceptedPlugin> {
  const { files, archive } = await readUploadedFiles(form, (zip) => unzipFiles(zip, MAX_PLUGIN_BYTES));
  const manifest = v.safeParse(Manifest, files.find(({ path }) => path === MANIFEST_PATH)?.content.toString());
  if (!manifest.success) throw new ApiError(400, `The upload needs ${MANIFEST_PATH}, as JSON with a name.`);
  const { name, description, version = "" } = manifest.output;
  const validationError = findPluginUploadError({ name, description, files });
  if (validationError) throw new ApiError(400, `The plugin is refused: ${validationError}.`);

  const notes = form.get("release_notes");
  const releaseNotes = typeof notes === "string" ? notes : null;
  if (countCodePoints(releaseNotes ?? "") > MAX_RELEASE_NOTES_LENGTH) {
    throw new ApiError(400, `release_notes must be at most ${MAX_RELEASE_NOTES_LENGTH} characters long`);
  }
  return {
    name,
    description: description ?? null,
    manifestVersion: /^[vV]?(\d[A-Za-z0-9.+-]{0,63})$/.exec(version)?.[1] ?? null,
    releaseNotes,
    skills: files.flatMap(({ path }) => /^skills\/([^/]+)\/SKILL\.md$/.exec(path)?.[1] ?? []),
    files,
    archive: archive ?? (await zipFiles(files)),
  };
}

export function createPluginTooLargeError(): ApiError {
  return new ApiError(413, `A plugin may be ${formatBytes(MAX_PLUGIN_BYTES)} at most.`);
}
