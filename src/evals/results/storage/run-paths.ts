import { extname, join } from "node:path";
import { toSlug } from "../../../base/fingerprint.js";
import { formatVariantLabel, type RunIdentity } from "../result.js";

// The layout of `.skillkit/runs/<id>/`.

export const RUNS_DIRECTORY = "runs";
export const RESULTS_FILE = "results.json";
export const TRANSCRIPT_FILE = "transcript.json";

export function getTrialDirectory(runDirectory: string, identity: RunIdentity): string {
  const variant = formatVariantLabel(identity)
    .replace(/[ ·()]+/g, "-")
    .replace(/-$/, "");
  return join(runDirectory, toSlug(identity.skill), toSlug(identity.case), `${toSlug(variant)}.${identity.trial}`);
}

/** Pass `turn` for a file that a later turn replaced. */
export function getOutputPath(directory: string, name: string, turn?: number): string {
  // The model chose `name`, so it is sanitized. The extension is kept, so that the file opens in the right program.
  const extension = /^\.[a-z0-9]{1,10}$/.test(extname(name)) ? extname(name) : "";
  const safeName = `${toSlug(name.slice(0, name.length - extension.length))}${extension}`;
  return join(directory, turn === undefined ? "files" : `files-of-turn-${turn}`, safeName);
}
