/** The part of `lockfile.skills.json` that production code needs. */
export interface PinnedLockfile {
  lockfileVersion: number;
  sets?: Record<string, Record<string, readonly string[]>>;
  skills: Record<
    string,
    { id: string; pins: Record<string, { version: string }>; versions?: readonly { id: string }[] }
  >;
  /** Skills that do not ship to the API. */
  gitSkills?: Record<string, { pins: Record<string, unknown> }>;
}

export interface ContainerSkillsOptions {
  /** The environment whose pins to use. Default: `production`. */
  env?: string;
  /** The skills to mount. Default: all that are pinned in `env`. */
  skills?: readonly string[];
}

/** An entry of `container.skills` in a Messages request. */
export interface ContainerSkill {
  type: "custom";
  skill_id: string;
  version: string;
}

export interface SetOptions {
  /** The environment whose pins to use. Default: `production`. */
  env?: string;
  /** The name of a set in the config. Its members are those recorded by the last release to `env`. */
  set: string;
}

/** One of Anthropic's skills. Only a set can include one. */
export interface BuiltInSkill {
  type: "anthropic";
  skill_id: string;
  version: string;
}

const MAX_SKILLS_PER_REQUEST = 20;

/**
 * Returns `container.skills` for `options.env`, sorted by skill name because the order is part of the prompt cache key.
 * Throws if a skill has no pin, if no skill is pinned, or if there are more than 20. Never falls back to `latest`.
 */
export function containerSkills(lockfile: PinnedLockfile, options: SetOptions): (ContainerSkill | BuiltInSkill)[];
export function containerSkills(lockfile: PinnedLockfile, options?: ContainerSkillsOptions): ContainerSkill[];
export function containerSkills(lockfile: PinnedLockfile, options: ContainerSkillsOptions & { set?: string } = {}) {
  if (lockfile?.lockfileVersion !== 1) {
    throw new Error(
      typeof lockfile?.lockfileVersion === "number"
        ? `skillkit: lockfileVersion ${lockfile.lockfileVersion} is not supported; upgrade skillkit-cli`
        : "skillkit: expected the parsed content of lockfile.skills.json",
    );
  }
  const { env = "production", set } = options;
  if (set !== undefined && options.skills !== undefined)
    throw new Error("skillkit: pass either `set` or `skills`, not both");
  const requestedNames = set === undefined ? options.skills : listSetMembers(lockfile, env, set);
  const pinnedSkills = new Map<string, ContainerSkill>();
  for (const [name, { id, pins }] of Object.entries(lockfile.skills)) {
    const version = pins[env]?.version;
    if (version !== undefined) pinnedSkills.set(name, { type: "custom", skill_id: id, version });
  }
  if (requestedNames === undefined && pinnedSkills.size === 0) {
    throw new Error(`skillkit: no skill is pinned in "${env}"; run \`skillkit publish --pin --env ${env}\``);
  }

  const names = [...new Set(requestedNames ?? pinnedSkills.keys())].sort();
  if (names.length > MAX_SKILLS_PER_REQUEST) {
    throw new Error(
      `skillkit: a request can mount ${MAX_SKILLS_PER_REQUEST} skills, not ${names.length}; select fewer with \`skills\` or \`set\``,
    );
  }
  return names.map((name): ContainerSkill | BuiltInSkill => {
    const [, builtInId, version] = /^anthropic:(.+)@(.+)$/.exec(name) ?? [];
    if (set !== undefined && builtInId && version) return { type: "anthropic", skill_id: builtInId, version };
    const skill = pinnedSkills.get(name);
    if (!skill) {
      const reason = isPinnedOnlyInGit(lockfile, name, env) ? " for the API, because it does not ship there" : "";
      throw new Error(`skillkit: "${name}" has no pin in "${env}"${reason}`);
    }
    const knownVersions = lockfile.skills[name]?.versions ?? [];
    if (knownVersions.length > 0 && !knownVersions.some(({ id }) => id === skill.version)) {
      throw new Error(
        `skillkit: "${name}" is pinned in "${env}" to ${skill.version}, which the lockfile does not list`,
      );
    }
    return skill;
  });
}

function listSetMembers(lockfile: PinnedLockfile, env: string, set: string): readonly string[] {
  const members = lockfile.sets?.[env]?.[set];
  if (!Array.isArray(members) || members.length === 0) {
    throw new Error(
      `skillkit: "${env}" has no set "${set}"; a set is recorded by the first release that pins all of its skills`,
    );
  }
  const apiMembers = members.filter((name) => !isPinnedOnlyInGit(lockfile, name, env));
  if (apiMembers.length === 0) throw new Error(`skillkit: no skill of the set "${set}" ships to the API in "${env}"`);
  return apiMembers;
}

function isPinnedOnlyInGit({ skills, gitSkills }: PinnedLockfile, name: string, env: string): boolean {
  return gitSkills?.[name]?.pins?.[env] !== undefined && skills[name]?.pins?.[env] === undefined;
}
