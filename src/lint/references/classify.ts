import type { Reference } from "../../skill/references/graph.js";
import { hasFileExtension } from "../../skill/references/mentions.js";
import { WILDCARD } from "../../skill/references/resolve.js";
import { CUSTOM_VARIABLE_PREFIX, type MentionFeatures } from "./mention-features.js";
import { CASE_REASONS, REASONS } from "./reasons.js";
import { SEVERITY_DOWNGRADES, SUPPRESSIONS } from "./suppressions.js";

/** Why a mention is classified as a reference to a file that the skill needs. */
export interface Classification {
  reason: string;
  /** The evidence is not conclusive, so the finding is at most a warning. */
  isUncertain: boolean;
}

/**
 * A fast filter: whether the path alone could be a broken reference.
 * Most paths cannot, and the text around them is never analyzed.
 */
export function needsClassification({ file, mention: { form, path, root }, resolution }: Reference): boolean {
  if (resolution.kind === "exact" || /^[./]*$/.test(path)) return false;
  // A link, or a path after a variable, must match exactly, so it is still classified if it has a loose match.
  if (form === "link" || root) return !WILDCARD.test(path);
  if (resolution.kind === "loose" || WILDCARD.test(path.replace(CUSTOM_VARIABLE_PREFIX, ""))) return false;
  if (resolution.kind === "case") return true;
  if (!hasFileExtension(path) && !path.endsWith("/") && !path.startsWith(".")) return false;
  if (resolution.isInstallPath) return true;
  // Skip a path in a dot-directory, such as `.github/`: it names the user's project settings, even if the author has
  // that file too.
  return !file.isSample && (!/^(?:[/~]|\.[\w-]+\/)/.test(path) || /\/skills\/[^/]+\/./.test(path));
}

/** Returns undefined if the mention should not be reported. */
export function classifyMention(features: MentionFeatures): Classification | undefined {
  const reasons = features.reference.resolution.kind === "case" ? CASE_REASONS : REASONS;
  const reason = reasons.find(({ matches }) => matches(features));
  if (!reason || SUPPRESSIONS.some(({ matches }) => matches(features))) return undefined;
  const severityDowngrade = reason.isCertain && SEVERITY_DOWNGRADES.find(({ matches }) => matches(features));
  return {
    reason: (severityDowngrade ?? reason).name,
    isUncertain: !reason.isCertain || severityDowngrade !== undefined,
  };
}
