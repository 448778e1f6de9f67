// Validates Plugins API responses, and reduces them to the fields that `deploy` uses.

import * as v from "valibot";
import { ORGANISATION_AUDIENCE } from "../platform/plugin-limits.js";
import { Id, Timestamp, validateResponse } from "./response.js";

export interface RemotePlugin {
  id: string;
  name: string;
  marketplaceId: string;
  servedId: string;
  /** While this is false, every upload is served immediately. */
  isPinned: boolean;
  /** When a version was last uploaded, or the served version was last set. */
  updatedAt: string;
  /** The organisation-wide installation setting. Typed as a string, because the API may add values. */
  installation: string;
  /** Whether `installation` is inherited from the marketplace's default. */
  isInherited: boolean;
}

interface Scan {
  /** Also `passed` if the organisation does not scan. */
  state: "passed" | "pending" | "failed";
  /** The API's reason code for a failure or warning. */
  reason: string | null;
}

export interface RemotePluginVersion {
  id: string;
  createdAt: string;
  manifestVersion: string | null;
  releaseNotes: string | null;
  /** The email address, or else the user id, of the member who saved this version in claude.ai. Null for other versions. */
  member: string | null;
  scan: Scan;
}

export interface InstallationSetting {
  /** `organization`, or a group id. */
  audience: string;
  installation: string;
}

const API_NAME = "Plugins";
const OptionalString = v.nullish(v.string(), null);

const WirePlugin = v.object({
  id: Id,
  name: v.string(),
  marketplace_id: Id,
  served_version_id: Id,
  served_version_pinned: v.boolean(),
  updated_at: Timestamp,
  organization_installation_preference: v.string(),
  organization_installation_preference_inherited: v.boolean(),
});
const WireScan = v.object({ status: v.string(), assessment: OptionalString, reason: OptionalString });
const WireVersion = v.object({
  id: Id,
  created_at: Timestamp,
  created_by: v.nullish(v.object({ user_id: OptionalString, email_address: OptionalString })),
  manifest_version: OptionalString,
  release_notes: OptionalString,
  // Required: a missing field must not be read as null, which means that the organisation does not scan.
  content_scan: v.nullable(WireScan),
});
const WireSetting = v.object({
  target: v.variant("type", [
    v.object({ type: v.literal("organization") }),
    v.object({ type: v.literal("rbac_group"), rbac_group_id: Id }),
  ]),
  installation_preference: v.string(),
});

export function toPlugin(raw: unknown): RemotePlugin {
  const plugin = validateResponse(WirePlugin, raw, API_NAME);
  return {
    id: plugin.id,
    name: plugin.name,
    marketplaceId: plugin.marketplace_id,
    servedId: plugin.served_version_id,
    isPinned: plugin.served_version_pinned,
    updatedAt: plugin.updated_at,
    installation: plugin.organization_installation_preference,
    isInherited: plugin.organization_installation_preference_inherited,
  };
}

export function toPluginVersion(raw: unknown): RemotePluginVersion {
  const version = validateResponse(WireVersion, raw, API_NAME);
  return {
    id: version.id,
    createdAt: version.created_at,
    manifestVersion: version.manifest_version,
    releaseNotes: version.release_notes,
    member: version.created_by?.email_address ?? version.created_by?.user_id ?? null,
    scan: toScan(version.content_scan),
  };
}

export function toSetting(raw: unknown): InstallationSetting {
  const { target, installation_preference: installation } = validateResponse(WireSetting, raw, API_NAME);
  return { audience: target.type === "rbac_group" ? target.rbac_group_id : ORGANISATION_AUDIENCE, installation };
}

export function toMarketplaceSource(raw: unknown): string {
  return validateResponse(v.object({ source: v.string() }), raw, API_NAME).source;
}

function toScan(scan: v.InferOutput<typeof WireScan> | null): Scan {
  if (scan === null) return { state: "passed", reason: null };
  const { status, assessment, reason } = scan;
  // `scan_unavailable` can mean that a result exists but is temporarily unreadable.
  if (status === "processing" || reason === "scan_unavailable") return { state: "pending", reason };
  if (status !== "completed") return { state: "failed", reason: reason ?? status };
  if (assessment === "pass") return { state: "passed", reason: null };
  return { state: assessment === "warn" ? "passed" : "failed", reason: reason ?? assessment };
}
