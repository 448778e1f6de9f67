import * as v from "valibot";
import { defineDictionary, defineFormatVersion } from "../base/schema.js";
import { SkillName } from "../project/names.js";
import { AgentRecord, type AgentRecords } from "./agents.js";

// Every object is loose, so that fields written by a newer skillkit survive a rewrite.

const Id = v.pipe(v.string(), v.nonEmpty("is empty"));
const Count = v.pipe(v.number(), v.integer("should be an integer"), v.minValue(0, "should not be negative"));
const Time = v.pipe(
  v.string(),
  v.check((time) => !Number.isNaN(Date.parse(time)), "is not a date and time"),
);
export const Digest = v.pipe(v.string(), v.regex(/^sha256:[0-9a-f]{64}$/, "is not a sha256 digest"));

const Sandbox = v.looseObject({ name: v.string(), python: v.nullable(v.string()) });

/** The latest result of one case, on one version's bytes, in one configuration. */
export const CaseResult = v.looseObject({
  case: v.string(),
  /** The first 16 hex digits of the case's digest. */
  digest: v.string(),
  status: v.picklist(["passed", "failed"]),
  at: v.string(),
  runs: Count,
  passed: Count,
  /** Set for a prompt case. */
  model: v.optional(v.string()),
  toolVersion: v.optional(v.string()),
  /** Set for a judged case, unless it equals `model`. */
  judgeModel: v.optional(v.string()),
  /** The other skills in the container: the checksum of each, or `anthropic:<version>`. */
  mounted: v.optional(defineDictionary(v.string(), v.string())),
  /** The set that `--set --together` mounted. */
  set: v.optional(v.string()),
  /** Set for a script case. */
  sandbox: v.optional(Sandbox),
  /** A model behind the local target decided the result. */
  localModel: v.optional(v.boolean()),
});

/** A pass of every case of a suite. */
export const TestPass = v.looseObject({
  suite: Digest,
  /** Empty for a suite of script cases alone. */
  models: v.array(v.string()),
  cases: Count,
  runs: Count,
  passed: Count,
  at: v.string(),
  /** Where the script cases ran. A pass without this field identifies the tested bundle only by its digest. */
  sandbox: v.optional(Sandbox),
  /** The digests of the skills that the cases mounted. Set only in a pass that has no case results. */
  alongside: v.optional(defineDictionary(SkillName, Digest)),
  /** The local target answered the prompts, in a project with no API account. */
  localModel: v.optional(v.boolean()),
});

/** A suite failure without case results. skillkit reads these, but no longer writes them. */
export const TestFailure = v.looseObject({
  suite: Digest,
  /** The models on which a prompt case failed. */
  models: v.array(v.string()),
  /** The first case that failed. */
  case: v.string(),
  at: v.string(),
});

const Version = v.looseObject({
  number: v.pipe(Count, v.minValue(1, "should be 1 or more")),
  id: Id,
  /** Null for a version that was imported but could not be downloaded. */
  digest: v.nullable(Digest),
  /** Covers the exact bytes and file modes. skillkit 0.1.0 did not record it. */
  checksum: v.optional(Digest),
  createdAt: Time,
  message: v.optional(v.string()),
  /** The skill's own `metadata.version`. */
  metadataVersion: v.optional(v.string()),
  commit: v.optional(v.string()),
  /** The skill directory had uncommitted changes. */
  dirty: v.optional(v.boolean()),
  /** The skill directory in `commit`, relative to the project root. */
  path: v.optional(v.string()),
  /** The lines of SKILL.md that were omitted from the upload. `digest` and `checksum` cover them. */
  claudeCodeKeys: v.optional(v.array(v.looseObject({ key: v.string(), line: Count, text: v.string() }))),
  tests: v.optional(TestPass),
  /** One for each suite whose newest outcome is a failure. */
  failures: v.optional(v.array(TestFailure)),
  results: v.optional(v.array(CaseResult)),
  /** When a pin last moved away from this version. Set when that move is truncated from the log. */
  unpinnedAt: v.optional(Time),
  /** The content of a set, plugin or marketplace. Absent for a skill. */
  value: v.optional(v.unknown()),
});

const Pin = v.looseObject({
  version: Id,
  /** A stack, newest first. */
  previous: v.optional(v.array(Id)),
  rolledBack: v.optional(v.array(Id)),
});

const AUDIT_FIELDS = {
  at: Time,
  /** The release id, shared by all moves of one command. */
  release: Id,
  by: v.string(),
  message: v.optional(v.string()),
};

/** Prevents `publish --pin`, `promote` and `import` from moving a pin. */
const Hold = v.looseObject(AUDIT_FIELDS);

/** A change of a pin or of its hold. */
const Move = v.looseObject({
  ...AUDIT_FIELDS,
  env: v.string(),
  /** A `MoveAction`, or an action added by a newer skillkit. */
  action: v.string(),
  /** A version id, or null for no pin. A pruned version is stored as its label, such as `v3`. */
  from: v.nullable(Id),
  to: v.nullable(Id),
  /** The source environment of a promotion. */
  source: v.optional(v.string()),
  /** The move also set a hold. */
  held: v.optional(v.boolean()),
  /** `--no-verify` skipped the cases. */
  unverified: v.optional(v.boolean()),
  /** A lockfile merge kept the other branch's pin, so this move has no effect. */
  overridden: v.optional(v.boolean()),
  /** The `rolledBack` list of the pin that this move removed. The environment's next pin inherits it. */
  rolledBack: v.optional(v.array(Id)),
});

const SKILL_FIELDS = {
  pins: defineDictionary(v.string(), Pin),
  /** Keyed by environment. Separate from `pins`, because a skill with no pin can be held. */
  holds: v.optional(defineDictionary(v.string(), Hold)),
  versions: v.array(Version),
  /** Oldest first. The log is per skill, so that git merges releases of different skills without conflicts. */
  log: v.optional(v.array(Move)),
  /** The highest version number ever assigned. Stored only if that version is no longer in `versions`. */
  lastNumber: v.optional(Count),
};

const ApiEntry = v.looseObject({ id: Id, ...SKILL_FIELDS });

/** `id` is set once the skill has been uploaded to the API. */
const SkillEntry = v.looseObject({ id: v.optional(Id), ...SKILL_FIELDS });

/** The state of a plugin in the organisation, as last observed by `deploy --plugin`. */
const PluginRecord = v.looseObject({
  id: Id,
  env: v.string(),
  served: v.optional(
    v.looseObject({
      id: Id,
      /** The `version` in the plugin's manifest. */
      version: v.string(),
      /** The plugin's update time, from the server's clock. */
      updatedAt: Time,
      /** The timestamp of the environment's newest logged move. */
      lastMove: v.optional(Time),
    }),
  ),
  /** Versions that were stored with `registration_pending`, and need another upload. */
  unregistered: v.optional(v.array(Id)),
});

/** A plugin's name becomes a directory name when it is packed. */
const PartName = v.pipe(v.string(), v.regex(/^(?!plugin:)|^plugin:[a-z0-9-]{1,64}$/, "is not a valid plugin name"));

export const LockfileDocument = v.looseObject({
  lockfileVersion: defineFormatVersion(1),
  workspaceId: v.optional(Id),
  /**
   * The members of each released set, by environment and set name. Derived from `parts` for the runtime, which cannot
   * read the config.
   */
  sets: v.optional(defineDictionary(v.string(), defineDictionary(v.string(), v.array(Id)))),
  plugins: v.optional(defineDictionary(v.string(), PluginRecord)),
  agents: v.optional(defineDictionary(v.string(), AgentRecord)),
  /** True if releases record plugins, so that a plugin with no pin in `parts` has not been released. */
  pluginsRecorded: v.optional(v.boolean()),
  /** Sets, plugins and marketplaces, by part name. */
  parts: v.optional(defineDictionary(PartName, SkillEntry)),
  skills: defineDictionary(SkillName, ApiEntry),
  /** The versions stored in git, and their pins. No runtime mounts these. */
  gitSkills: v.optional(defineDictionary(SkillName, SkillEntry)),
});

export type CaseResult = v.InferOutput<typeof CaseResult>;
export type TestPass = v.InferOutput<typeof TestPass>;
export type TestFailure = v.InferOutput<typeof TestFailure>;
export type Version = v.InferOutput<typeof Version>;
export type Pin = v.InferOutput<typeof Pin>;
export type Hold = v.InferOutput<typeof Hold>;
export type Move = v.InferOutput<typeof Move>;
export type MoveAction = "publish" | "promote" | "import" | "pin" | "unpin" | "rollback" | "hold" | "unhold";
export type RecordedSets = Record<string, Record<string, string[]>>;
export type PluginRecord = v.InferOutput<typeof PluginRecord>;
export type SkillEntry = v.InferOutput<typeof SkillEntry>;

export interface Lockfile {
  workspaceId?: string;
  pluginsRecorded?: boolean;
  parts: Map<string, SkillEntry>;
  plugins?: Record<string, PluginRecord>;
  agents?: AgentRecords;
  /** A map, because `constructor` and `prototype` are valid skill names. */
  skills: Map<string, SkillEntry>;
  unknownFields: Record<string, unknown>;
}

export function createEmptyLockfile(): Lockfile {
  return { parts: new Map(), skills: new Map(), unknownFields: {} };
}
