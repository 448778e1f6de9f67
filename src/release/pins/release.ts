import { randomBytes } from "node:crypto";
import { runGit } from "../../base/git.js";
import { redactSecrets } from "../../lint/mask.js";
import type { LockfileEditor } from "../../lockfile/editor.js";
import { createEntry, withHold } from "../../lockfile/entry.js";
import { parseTimestamp, withLog } from "../../lockfile/log.js";
import { findEntry, isPartName, listEntries, listEnvironments } from "../../lockfile/parts.js";
import { findRevertedEntries } from "../../lockfile/reverts.js";
import type { Lockfile, MoveAction, SkillEntry } from "../../lockfile/schema.js";
import type { Project } from "../../project/project.js";
import type { Session } from "../../targets/session.js";
import { requireEntry } from "../select.js";

const MAX_MESSAGE_LENGTH = 500;

export interface ReleaseOptions {
  message?: string;
  dryRun?: boolean;
}

export interface MoveDetails {
  env: string;
  action: MoveAction;
  /** `--no-verify` skipped the cases. */
  unverified?: boolean;
  /** Also set a hold. */
  hold?: boolean;
  /** The source environment of a promotion. */
  source?: string;
  /** The log message to use if the release has none. */
  message?: string;
}

/**
 * Runs `callback` as one release, while holding the lockfile's lock. First records reverted lockfile commits as
 * rollbacks.
 */
export async function runRelease<Result>(
  session: Session,
  options: ReleaseOptions,
  callback: (release: Release) => Promise<Result>,
): Promise<Result> {
  const by = await getUserIdentity(session.project);
  return session.editLockfile(options, async (editor) => {
    const release = new Release(session, editor, by, options.message);
    await release.recordReverts();
    return callback(release);
  });
}

/** The pin and hold changes that one command makes to one lockfile. Every change goes through `move`, which logs it. */
export class Release {
  readonly session: Session;
  readonly editor: LockfileEditor;
  /**
   * Skills that an earlier git revision of the lockfile had, and that the lockfile no longer has. They are not recorded
   * as rollbacks yet, because `skillkit delete` also removes an entry.
   */
  readonly unrecordedReverts = new Map<string, SkillEntry>();
  private readonly id = randomBytes(4).toString("hex");
  private readonly by: string;
  private readonly message: string | undefined;
  private at: string | undefined;

  constructor(session: Session, editor: LockfileEditor, by: string, message: string | undefined) {
    this.session = session;
    this.editor = editor;
    this.by = by;
    this.message = message;
  }

  get lockfile(): Lockfile {
    return this.editor.lockfile;
  }

  get hasMoves(): boolean {
    return this.at !== undefined;
  }

  /** `name` is a skill name or a part name. */
  getEntry(name: string): SkillEntry {
    if (isPartName(name)) return this.lockfile.parts.get(name) ?? createEntry();
    return requireEntry(this.session, this.lockfile, name);
  }

  async recordReverts(): Promise<void> {
    const { editor, session } = this;
    if (session.target.isLocal) return;
    for (const [name, entry] of await findRevertedEntries(editor.file, editor.lockfile, session.project.cwd)) {
      if (isPartName(name) || editor.lockfile.skills.has(name)) editor.setEntry(name, entry);
      else this.unrecordedReverts.set(name, entry);
    }
  }

  /** Records the rollback of each of `skills` that is in `unrecordedReverts`, unless it was deleted from the target. */
  async recordRevertedFirstReleases(skills: readonly string[]): Promise<void> {
    for (const [name, entry] of this.unrecordedReverts) {
      if (!skills.includes(name)) continue;
      if (entry.id === undefined || (await (await this.session.getSkillsApi()).findSkill(entry.id)))
        this.editor.setEntry(name, entry);
    }
  }

  /**
   * Call after the last `await`. Merges the on-disk lockfile, and throws `lockfile-changed` if the pin of any of
   * `names` or of any part in `env` changed.
   */
  mergeConcurrentChanges(env: string, names: readonly string[]): void {
    const { editor } = this;
    editor.mergeFromDisk();
    const getPinnedId = (lockfile: Lockfile, name: string) => findEntry(lockfile, name)?.pins[env]?.version;
    const movedName = [...names, ...editor.lockfile.parts.keys()].find(
      (name) => getPinnedId(editor.original, name) !== getPinnedId(editor.lockfile, name),
    );
    if (movedName !== undefined)
      throw editor.createConcurrentChangeError(
        `that change moved ${movedName} in ${env}, so this command moved no pin`,
      );
  }

  /** Replaces the entry of the skill or part `name`, and logs the change of its pin in `env`. */
  move(name: string, updatedEntry: SkillEntry, { env, action, hold, message, source, unverified }: MoveDetails): void {
    if (!this.hasMoves && !this.editor.original.pluginsRecorded && listEnvironments(this.editor.original).size === 0)
      this.editor.markPluginsRecorded();
    const auditFields = {
      at: this.getTimestamp(),
      release: this.id,
      by: this.by,
      message: this.formatMessage(message),
    };
    const getPinnedId = ({ pins }: SkillEntry) => pins[env]?.version ?? null;
    const previousEntry = this.getEntry(name);
    const rolledBack = updatedEntry.pins[env] ? undefined : previousEntry.pins[env]?.rolledBack;
    const move = {
      ...auditFields,
      env,
      action,
      from: getPinnedId(previousEntry),
      to: getPinnedId(updatedEntry),
      ...(hold && { held: true }),
      ...(unverified && { unverified }),
      ...(source !== undefined && { source }),
      ...(rolledBack?.length && { rolledBack }),
    };
    const entry = hold ? withHold(updatedEntry, env, auditFields) : updatedEntry;
    this.editor.setEntry(name, withLog(entry, [...(entry.log ?? []), move]));
  }

  /** The timestamp is later than every logged move, even if another machine's clock is ahead. */
  private getTimestamp(): string {
    if (this.at !== undefined) return this.at;
    const timestamps = listEntries(this.lockfile).map(([, { log }]) => parseTimestamp(log?.at(-1)?.at));
    this.at = new Date(Math.max(Date.now(), ...timestamps.map((timestamp) => timestamp + 1))).toISOString();
    return this.at;
  }

  private formatMessage(fallback: string | undefined): string | undefined {
    const text = redactSecrets(this.message?.trim() || fallback || "", this.session.project.processEnv);
    const characters = [...text];
    return characters.length > MAX_MESSAGE_LENGTH
      ? `${characters.slice(0, MAX_MESSAGE_LENGTH - 1).join("")}…`
      : text || undefined;
  }
}

/**
 * The environment variables that name the user who triggered a CI job. The git identity in CI is a bot's, or is
 * missing.
 */
const CI_ACTOR_VARIABLES = [
  "GITHUB_TRIGGERING_ACTOR",
  "GITHUB_ACTOR",
  "GITLAB_USER_LOGIN",
  "BUILDKITE_BUILD_CREATOR",
  "CIRCLE_USERNAME",
  "BUILD_REQUESTEDFOR",
  "BUILD_USER_ID",
];

/** The user to record in the log. The value is self-reported, and is not authenticated. */
async function getUserIdentity({ root, processEnv }: Project): Promise<string> {
  const actor = CI_ACTOR_VARIABLES.map((name) => processEnv[name]?.trim()).find(Boolean);
  const getGitAuthor = async () => (await runGit(root, "var", "GIT_AUTHOR_IDENT"))?.replace(/ \d+ [+-]\d+\s*$/, "");
  return actor || (await getGitAuthor()) || processEnv.USER || processEnv.USERNAME || "unknown";
}
