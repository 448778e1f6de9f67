import { randomBytes } from "node:crypto";

/** Identifies the local target's ids, so that they can be kept out of committed files. */
export const LOCAL_ID_MARKER = "local";

export function isLocalId(id: string): boolean {
  return id.includes(`_${LOCAL_ID_MARKER}`);
}

let lastMicroseconds = 0;

/** Generates ids such as `skill_local…`. They sort by creation time, so the store needs no index. */
export class IdGenerator {
  private readonly marker: string;

  constructor(marker: string) {
    this.marker = marker;
  }

  get workspaceId(): string {
    return this.getSingletonId("wrkspc");
  }

  /** Returns the fixed id of a resource `kind` of which the local target has exactly one. */
  getSingletonId(kind: string): string {
    return `${kind}_${this.marker}`;
  }

  generate(kind: string): string {
    lastMicroseconds = Math.max(Date.now() * 1000, lastMicroseconds + 1);
    return `${kind}_${this.marker}${lastMicroseconds.toString(36).padStart(11, "0")}${randomBytes(5).toString("hex")}`;
  }
}

/** Whether `id`, which comes from a request, is safe to use as a directory name in the store. */
export function isWellFormedId(id: string): boolean {
  return /^[a-z]+(_[a-z]+)?_[A-Za-z0-9]{1,64}$/.test(id);
}

/** API timestamps have microsecond precision. */
export function formatApiTimestamp(date = new Date()): string {
  return date.toISOString().replace("Z", "000Z");
}
