import { SkillkitError } from "../base/error.js";
import type { Lockfile } from "../lockfile/schema.js";
import type { Connection } from "../targets/connection.js";
import { Session } from "../targets/session.js";

export interface DeliverySessionOptions {
  /** Replaces the file on disk. A dry run passes the lockfile that it would have written. */
  lockfile?: Lockfile | undefined;
  /** Sends no network request. The local target needs none. */
  offline?: boolean | undefined;
}

/** A view of `parent` for generating files from pins. It shares the parent's connection, so it needs no `close`. */
export class DeliverySession extends Session {
  private readonly parent: Session;
  private readonly overrides: DeliverySessionOptions;

  constructor(parent: Session, overrides: DeliverySessionOptions) {
    super(parent.project, parent.target, parent.options);
    this.parent = parent;
    this.overrides = overrides;
  }

  override readLockfile(): Lockfile {
    return this.overrides.lockfile ?? this.parent.readLockfile();
  }

  override async connect(): Promise<Connection> {
    if (!this.overrides.offline || this.target.isLocal) return this.parent.connect();
    throw new SkillkitError("connection", "a pinned version is neither in the working tree nor in git", {
      help: "downloading it requires an API key and a network connection",
    });
  }
}
