// An upload records its origin in its release notes, which persist even if the CI job commits no lockfile.

import * as v from "valibot";
import { formatList } from "../../../base/format.js";
import { formatVersionLabel } from "../../../lockfile/entry.js";
import type { RemotePluginVersion } from "../../../targets/plugin-responses.js";
import type { Plugin } from "../build.js";

/** The number is the format's version. */
const ORIGIN_PREFIX = "skillkit:1 ";
/** `MAX_PINS` and `MAX_LISTED_SKILLS` keep the release notes within the API's limit of 5,000 characters. */
const MAX_PINS = 350;
const MAX_LISTED_SKILLS = 8;

const Origin = v.object({
  env: v.string(),
  /** The short ids of its skills' versions. */
  pins: v.array(v.string()),
  /** The short id of the released snapshot of the plugin's files and fields. */
  snapshot: v.optional(v.string()),
  /** The time of the environment's newest logged move. */
  lastMove: v.optional(v.string()),
  /** The version that was served when it was uploaded. */
  replaces: v.optional(v.string()),
});
export type Origin = v.InferOutput<typeof Origin>;

export function formatReleaseNotes({ skills }: Plugin, origin: Origin): string {
  const labels = skills.map((skill) => `${skill.name} ${formatVersionLabel(skill)}`);
  const data = JSON.stringify({ ...origin, pins: origin.pins.slice(0, MAX_PINS) });
  return `Deployed by skillkit: ${formatList(labels, { maxItems: MAX_LISTED_SKILLS }) || "no skills"}.\n\n${ORIGIN_PREFIX}${data}`;
}

/**
 * Returns undefined unless skillkit uploaded the version. A version that a member saved in claude.ai has no origin,
 * even if it inherited the previous version's release notes.
 */
export function parseOrigin({ releaseNotes, member }: RemotePluginVersion): Origin | undefined {
  const line = releaseNotes?.split(/\r?\n/).findLast((notesLine) => notesLine.startsWith(ORIGIN_PREFIX));
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), Origin), line?.slice(ORIGIN_PREFIX.length));
  return parsed.success && member === null ? parsed.output : undefined;
}
