import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { createAmbiguousNameError, createSkillGoneError } from "../errors.js";

/** A remote version whose content is not recorded in the lockfile. `digest` is null if it cannot be downloaded. */
export interface InspectedVersion {
  id: string;
  createdAt: string;
  digest: string | null;
  checksum?: string;
}

/** The remote state of one skill, as input to `planStep`. */
export type RemoteView =
  | { kind: "absent" }
  | { kind: "unrecorded"; skillId: string; latest: InspectedVersion }
  | { kind: "several-unrecorded"; skillIds: string[] }
  | { kind: "deleted"; skillId: string }
  | { kind: "matching"; skillId: string; versionId: string; latestId: string }
  | { kind: "behind"; skillId: string; latestId: string; inspected?: InspectedVersion }
  | { kind: "drifted"; skillId: string; latest: InspectedVersion };

export type PublishStep =
  | { action: "create" }
  | { action: "update"; skillId: string; after: string }
  | { action: "record"; skillId: string; version: InspectedVersion }
  | { action: "reuse"; skillId: string; versionId: string; latestId: string }
  | { action: "stop"; error: SkillkitError };

/**
 * Chooses the publish action for a skill. `allowedDriftId` is the unrecorded version that `--allow-drift` may publish
 * over.
 */
export function planStep(name: string, digest: string, remote: RemoteView, allowedDriftId?: string): PublishStep {
  switch (remote.kind) {
    case "absent":
      return { action: "create" };
    case "unrecorded":
      if (remote.latest.digest === digest) return { action: "record", skillId: remote.skillId, version: remote.latest };
      return { action: "stop", error: createNameTakenError(name, remote.skillId, remote.latest) };
    case "several-unrecorded":
      return { action: "stop", error: createAmbiguousNameError(name, remote.skillIds) };
    case "deleted":
      return { action: "stop", error: createSkillGoneError(name, remote.skillId) };
    case "matching":
      return { action: "reuse", skillId: remote.skillId, versionId: remote.versionId, latestId: remote.latestId };
    case "behind":
      if (remote.inspected?.digest === digest)
        return { action: "record", skillId: remote.skillId, version: remote.inspected };
      return { action: "update", skillId: remote.skillId, after: remote.latestId };
    case "drifted":
      if (remote.latest.digest === digest) return { action: "record", skillId: remote.skillId, version: remote.latest };
      if (remote.latest.id === allowedDriftId)
        return { action: "update", skillId: remote.skillId, after: remote.latest.id };
      return { action: "stop", error: createDriftError(name, remote.latest) };
  }
}

function createNameTakenError(name: string, skillId: string, latest: InspectedVersion): SkillkitError {
  const message = `the target has a skill called ${name} (${skillId}) that is not in the lockfile, and ${describeComparison(latest)}`;
  return new SkillkitError("name-taken", message, {
    help: hint`if it is this skill, adopt it with ${suggestCommand("import", name)}; if not, rename yours`,
  });
}

function createDriftError(name: string, latest: InspectedVersion): SkillkitError {
  const message = `the latest version of ${name} (${latest.id}) is not in the lockfile, and ${describeComparison(latest)}`;
  return new SkillkitError("drift", message, {
    help: [
      hint`if another branch published it, merge that branch. Otherwise review it with ${suggestCommand("diff", name, "latest")}, `,
      hint`then record it with ${suggestCommand("import", name)}, or publish over it with --allow-drift`,
    ],
  });
}

function describeComparison({ digest }: InspectedVersion): string {
  return digest === null ? "cannot be downloaded to compare" : "differs from the directory";
}
