import { SkillkitError } from "../../base/error.js";
import { suggestAlternatives } from "../../base/suggest.js";
import { parseBuiltIn } from "../../lockfile/parts.js";
import { BUILT_IN_SKILLS, FIRST_BUILT_IN_VERSION } from "../../platform/built-in-skills.js";
import { CONFIG_FILE } from "../../project/names.js";
import { hasStatus } from "../../targets/remote-error.js";
import type { Session } from "../../targets/session.js";

const MS_PER_DAY = 86_400_000;

/**
 * Throws `version-unknown` unless `member`, such as `anthropic:xlsx@20251013`, exists. If the target lists that skill,
 * the version is looked up there. Otherwise, as on the local target, only an unknown name or an impossible
 * date is rejected.
 */
export async function assertBuiltInExists(session: Session, part: string, member: string): Promise<void> {
  const { name = "", version = "" } = parseBuiltIn(member) ?? {};
  const api = await session.getSkillsApi();
  const isListed = Boolean(await api.findSkill(name).catch(ignoreBadRequest));
  const remoteVersion = isListed ? await api.findVersion(name, version).catch(ignoreBadRequest) : null;
  if (remoteVersion) return;
  const isKnownName = isListed || BUILT_IN_SKILLS.includes(name);
  if (remoteVersion === null && isKnownName && isPossibleVersion(version)) return;
  throw new SkillkitError("version-unknown", `${part} has ${member}, which does not exist`, {
    help: isKnownName
      ? `correct the version in ${CONFIG_FILE}; it is a release date, such as ${FIRST_BUILT_IN_VERSION}`
      : (suggestAlternatives(name, BUILT_IN_SKILLS) ?? `Anthropic's skills are ${BUILT_IN_SKILLS.join(", ")}`),
  });
}

/** Returns null for HTTP 400: the endpoint does not accept this form of id, so the skill or version may still exist. */
function ignoreBadRequest(error: unknown): null {
  if (hasStatus(error, 400)) return null;
  throw error;
}

function isPossibleVersion(version: string): boolean {
  if (/^(skver|skill_version)_\w+$/.test(version)) return true;
  const [, year, month, day] = /^(\d{4})(\d\d)(\d\d)$/.exec(version) ?? [];
  // One day of tolerance covers time zones.
  return version >= FIRST_BUILT_IN_VERSION && Date.parse(`${year}-${month}-${day}`) <= Date.now() + MS_PER_DAY;
}
