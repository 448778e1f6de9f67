import { readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { type AcquireOptions, acquireLock } from "../base/lock.js";
import { toDisplayPath } from "../base/paths.js";
import { replaceFile, TEMPORARY_FILE } from "../base/replace-file.js";
import { toSkillkitError } from "../base/system-error.js";
import { makeStateDirectory, type Project } from "../project/project.js";
import type { AgentRecord } from "./agents.js";
import { formatLockfile } from "./format.js";
import { mergeLockfiles } from "./merge.js";
import { isPartName } from "./parts.js";
import { cacheLockfile, cloneLockfile, parseLockfileOrEmpty, readTextIfPresent } from "./read.js";
import type { Lockfile, PluginRecord, SkillEntry } from "./schema.js";

export interface EditOptions extends AcquireOptions {
  /** Keep edits in memory, and take no lock. */
  dryRun?: boolean;
}

/** Runs `callback` while holding the lock on `file`. Its edits are saved even if it throws. */
export async function editLockfile<Result>(
  project: Project,
  file: string,
  options: EditOptions,
  callback: (editor: LockfileEditor) => Promise<Result>,
): Promise<Result> {
  const createEditor = () => new LockfileEditor(file, project.cwd, options.dryRun ?? false);
  if (options.dryRun) return callback(createEditor());
  return withLockfileLock(project, file, options, async () => {
    const editor = createEditor();
    try {
      return await callback(editor);
    } finally {
      editor.close();
    }
  });
}

export async function withLockfileLock<Result>(
  project: Project,
  file: string,
  options: AcquireOptions,
  callback: () => Promise<Result>,
): Promise<Result> {
  const releaseLock = await acquireLock(
    join(makeStateDirectory(project, "locks"), basename(file)),
    project.cwd,
    options,
  );
  try {
    removeStaleTemporaryFiles(file);
    return await callback();
  } finally {
    releaseLock();
  }
}

/** Writes take at most this fraction of the elapsed time. One full write per published skill would be quadratic. */
const MAX_WRITE_TIME_FRACTION = 0.1;

/** The lock excludes other skillkit processes, but not git or a text editor. Their concurrent writes are merged in. */
export class LockfileEditor {
  readonly lockfile: Lockfile;
  /** The lockfile when the editor was opened. */
  readonly original: Lockfile;
  readonly file: string;
  private readonly cwd: string;
  private readonly dryRun: boolean;
  /** The content that was last read or written. */
  private onDisk: { text: string | undefined; lockfile: Lockfile };
  private readonly conflicts: string[] = [];
  private hasUnsavedChanges = false;
  private timer: NodeJS.Timeout | undefined;
  private nextWriteAt = 0;

  constructor(file: string, cwd: string, dryRun: boolean) {
    this.file = file;
    this.cwd = cwd;
    this.dryRun = dryRun;
    const text = readTextIfPresent(file, cwd);
    this.original = parseLockfileOrEmpty(text, file, cwd);
    this.onDisk = { text, lockfile: this.original };
    this.lockfile = cloneLockfile(this.original);
  }

  /**
   * Replaces the entry of a skill or part, or removes it if `entry` is undefined. Synchronous edits share one deferred
   * write.
   */
  setEntry(name: string, entry: SkillEntry | undefined): void {
    const entries = isPartName(name) ? this.lockfile.parts : this.lockfile.skills;
    if (isDeepStrictEqual(entries.get(name), entry)) return;
    if (entry) entries.set(name, entry);
    else entries.delete(name);
    this.scheduleSave();
  }

  markPluginsRecorded(): void {
    if (this.lockfile.pluginsRecorded) return;
    this.lockfile.pluginsRecorded = true;
    this.scheduleSave();
  }

  setPlugin(name: string, record: PluginRecord): void {
    this.lockfile.plugins = { ...this.lockfile.plugins, [name]: record };
    this.scheduleSave();
  }

  /** Replaces the record of an agent, or removes it if `record` is undefined. */
  setAgent(agentId: string, record: AgentRecord | undefined): void {
    const { [agentId]: _, ...otherAgents } = this.lockfile.agents ?? {};
    this.lockfile.agents = record ? { ...otherAgents, [agentId]: record } : otherAgents;
    this.scheduleSave();
  }

  /** Merges changes made to `file` since it was last read or written. On a conflict, the on-disk side wins. */
  mergeFromDisk(): void {
    const text = readTextIfPresent(this.file, this.cwd);
    if (text === this.onDisk.text) return;
    const theirs = parseLockfileOrEmpty(text, this.file, this.cwd);
    const { lockfile, conflicts } = mergeLockfiles(
      { ours: this.lockfile, theirs, base: this.onDisk.lockfile },
      "theirs",
    );
    Object.assign(this.lockfile, lockfile);
    this.conflicts.push(...conflicts);
    this.onDisk = { text, lockfile: theirs };
  }

  save(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.hasUnsavedChanges || this.dryRun) return;
    const startedAt = performance.now();
    try {
      this.mergeFromDisk();
      const text = formatLockfile(this.lockfile);
      replaceFile(this.file, text);
      cacheLockfile(text, this.lockfile);
      this.onDisk = { text, lockfile: cloneLockfile(this.lockfile) };
    } catch (cause) {
      const message = `${toSkillkitError(cause, this.cwd).message}, so no pin has moved and some of the results above are not recorded`;
      const help =
        "fix the write error, then rerun the command before editing any skill: it records the versions that were already uploaded";
      throw new SkillkitError("lockfile-unwritable", message, { help, cause });
    }
    this.hasUnsavedChanges = false;
    this.nextWriteAt = startedAt + (performance.now() - startedAt) / MAX_WRITE_TIME_FRACTION;
  }

  close(): void {
    this.save();
    if (this.conflicts.length > 0)
      throw this.createConcurrentChangeError(
        `the on-disk side was kept in these conflicts: ${this.conflicts.join("; ")}`,
      );
  }

  createConcurrentChangeError(consequence: string): SkillkitError {
    const message = `${toDisplayPath(this.file, this.cwd)} changed on disk during this command, and ${consequence}`;
    return new SkillkitError("lockfile-changed", message, {
      help: hint`${suggestCommand("log")} shows the recorded moves; if you still want this change, run the command again`,
    });
  }

  private scheduleSave(): void {
    this.hasUnsavedChanges = true;
    if (this.dryRun) return;
    this.timer ??= setTimeout(() => this.trySave(), Math.max(0, this.nextWriteAt - performance.now()));
  }

  private trySave(): void {
    try {
      this.save();
    } catch {
      // `hasUnsavedChanges` stays true, so `close` retries the write and reports the failure.
    }
  }
}

function removeStaleTemporaryFiles(file: string): void {
  for (const name of readdirSync(dirname(file))) {
    if (TEMPORARY_FILE.test(name) && name.startsWith(`.${basename(file)}.`)) rmSync(join(dirname(file), name));
  }
}
