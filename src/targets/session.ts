import { SkillkitError } from "../base/error.js";
import { editLockfile, type LockfileEditor } from "../lockfile/editor.js";
import { readLockfile } from "../lockfile/read.js";
import type { Lockfile } from "../lockfile/schema.js";
import type { Project } from "../project/project.js";
import { getEnvironmentTarget } from "../project/project.js";
import type { Connection, ConnectOptions } from "./connection.js";
import type { PluginsApi } from "./plugins.js";
import type { SkillsApi } from "./skills.js";
import type { Target } from "./target.js";
import { getAdminTarget, getTargetByName } from "./target.js";

export interface SessionOptions extends ConnectOptions {
  /** Store test outcomes in this checkout only, and not in the lockfile. */
  skipLockfileOutcomes?: boolean;
  /** Makes `connect` reject, so that no request is sent. */
  offline?: boolean;
}

/** A project bound to one target. The SDK is loaded, and the connection opened, on first use. */
export class Session {
  readonly project: Project;
  readonly target: Target;
  readonly options: SessionOptions;
  /** The lockfile before the session's first edit and after its last edit. After a dry run, `after` has not been written to disk. */
  edits: { before: Lockfile; after: Lockfile } | undefined;
  private readonly sessionsByTarget = new Map<string, Session>();
  private connection: Promise<Connection> | undefined;
  private adminSession: Session | undefined;

  constructor(project: Project, target: Target, options: SessionOptions = {}) {
    this.project = project;
    this.target = target;
    this.options = options;
  }

  /** Reads the target's lockfile from disk. To change it, use `editLockfile`. */
  readLockfile(): Lockfile {
    return readLockfile(this.target.lockfile, this.project.cwd);
  }

  /** Runs `edit` while holding the lockfile's lock. With `dryRun`, it edits an in-memory copy. */
  editLockfile<Result>(
    { dryRun }: { dryRun?: boolean },
    edit: (editor: LockfileEditor) => Promise<Result>,
  ): Promise<Result> {
    return editLockfile(this.project, this.target.lockfile, { ...this.options, dryRun }, (editor) => {
      this.edits = { before: this.edits?.before ?? editor.original, after: editor.lockfile };
      return edit(editor);
    });
  }

  /** Returns the session for the target that holds the pins of `env`. On the local target, every environment is local. */
  getEnvironmentSession(env: string): Session {
    const name = getEnvironmentTarget(this.project, env);
    return name === undefined || this.target.isLocal ? this : this.getTargetSession(name);
  }

  /** Returns the session for the target `name`. It is closed together with this session. */
  getTargetSession(name: string): Session {
    if (name === this.target.name) return this;
    const session =
      this.sessionsByTarget.get(name) ?? new Session(this.project, getTargetByName(this.project, name), this.options);
    this.sessionsByTarget.set(name, session);
    return session;
  }

  connect(): Promise<Connection> {
    if (this.options.offline)
      return Promise.reject(new SkillkitError("connection", "cannot send an API request in offline mode"));
    this.connection ??= import("./connection.js").then(({ Connection }) =>
      Connection.open(this.project, this.target, this.options),
    );
    return this.connection;
  }

  async getSkillsApi(): Promise<SkillsApi> {
    const { SkillsApi } = await import("./skills.js");
    return new SkillsApi(await this.connect());
  }

  /** The Plugins API uses a separate connection, so that the Admin key and the workspace key are never sent to each other's routes. */
  async getPluginsApi(): Promise<PluginsApi> {
    this.adminSession ??= new Session(this.project, getAdminTarget(this.project, this.target), this.options);
    const { PluginsApi } = await import("./plugins.js");
    return new PluginsApi(await this.adminSession.connect());
  }

  async close(): Promise<void> {
    await this.adminSession?.close();
    const connection = await this.connection?.catch(() => undefined);
    await connection?.close();
    for (const session of this.sessionsByTarget.values()) await session.close();
  }
}
