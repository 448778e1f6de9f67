import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { isCi, type ProcessEnv } from "../base/context.js";

const DRAFT_NAME_PATTERN = /^skillkit draft: ([^\s@]+)\S* \((.*)\)$/;
const MAX_OWNER_LENGTH = 150;
const RUN_ID = randomBytes(4).toString("hex");

export function formatDraftName(skill: string, variant?: string): string {
  return variant === undefined ? skill : `${skill}@${variant}`;
}

export function formatDraftDisplayName(name: string, processEnv: ProcessEnv): string {
  return `skillkit draft: ${name} (${getDraftOwner(processEnv)})`;
}

/** Returns undefined if `displayName` is not that of a draft. */
export function parseDraftName(displayName: string): { name: string; owner: string } | undefined {
  const [, name, owner] = DRAFT_NAME_PATTERN.exec(displayName) ?? [];
  return name === undefined || owner === undefined ? undefined : { name, owner };
}

export function isOwnDraft(displayName: string, processEnv: ProcessEnv): boolean {
  return parseDraftName(displayName)?.owner === getDraftOwner(processEnv);
}

/** CI jobs often share a user and a host name, so in CI the owner includes `RUN_ID`. */
function getDraftOwner(processEnv: ProcessEnv): string {
  const { SKILLKIT_DRAFT_OWNER, USER, USERNAME } = processEnv;
  const user = SKILLKIT_DRAFT_OWNER || `${USER ?? USERNAME ?? "user"}@${hostname()}`;
  const owner = user.replace(/[\p{Cc}\u2028\u2029]/gu, " ").slice(0, MAX_OWNER_LENGTH);
  return isCi(processEnv) ? `${owner}, CI ${RUN_ID}` : owner;
}
