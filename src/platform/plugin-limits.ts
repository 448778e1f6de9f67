import { sum } from "../base/sum.js";

// The Plugins API's known limits. Both `deploy` and the local target enforce them.

import { formatBytes, formatNumber } from "../base/format.js";
import { countCodePoints } from "./api-limits.js";

export const MAX_PLUGIN_BYTES = 200_000_000;
export const MAX_RELEASE_NOTES_LENGTH = 5000;
const MAX_FILES = 5000;
const MAX_PATH_DEPTH = 12;
export const MAX_PLUGIN_DESCRIPTION_LENGTH = 500;

/** After an upload, the plugin's `updated_at` is within this many milliseconds of the version's `created_at`. */
export const UPLOAD_MARGIN_MS = 5000;

/** Ordered from the most to the least permissive. */
export const INSTALLATIONS = ["required", "auto_install", "available", "not_available"] as const;
export type Installation = (typeof INSTALLATIONS)[number];

/** The audience of an installation setting that applies to all members. Any other audience is a group id. */
export const ORGANISATION_AUDIENCE = "organization";

export function isGroupId(id: string): boolean {
  return /^rbac_group_[A-Za-z0-9]+$/.test(id);
}

interface PluginContent {
  name: string;
  description?: string;
  files: readonly { path: string; content: Uint8Array }[];
}

/** Returns the reason that the Plugins API would reject the upload, or undefined if it is valid. */
export function findPluginUploadError({ name, description = "", files }: PluginContent): string | undefined {
  if (!/^[\p{Ll}\p{Nd}-]{1,64}$/u.test(name)) return "its name must be 1 to 64 lower-case letters, digits and hyphens";
  if (countCodePoints(description) > MAX_PLUGIN_DESCRIPTION_LENGTH) {
    return `its description is longer than ${MAX_PLUGIN_DESCRIPTION_LENGTH} characters`;
  }
  if (files.length > MAX_FILES) return `it has more than ${formatNumber(MAX_FILES)} files`;
  if (sum(files.map(({ content }) => content.length)) > MAX_PLUGIN_BYTES) {
    return `it is larger than ${formatBytes(MAX_PLUGIN_BYTES)}`;
  }
  return files.map(({ path }) => findPathError(path)).find(Boolean);
}

function findPathError(path: string): string | undefined {
  if (/[^\p{L}\p{N} _./(),-]/u.test(path)) {
    return `${path} has a character other than letters, digits, spaces and _ . - / ( ) ,`;
  }
  if (path.split("/").length > MAX_PATH_DEPTH) return `${path} is more than ${MAX_PATH_DEPTH} levels deep`;
  if (/\.zip$/i.test(path)) return `${path} is a zip inside the plugin`;
  if (path.startsWith("bin/")) return `${path} is in a top-level bin/ directory`;
  return path.endsWith("/.claude-plugin/plugin.json") ? `${path} is a second manifest` : undefined;
}
