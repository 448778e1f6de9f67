import pLimit from "p-limit";
import { toSkillkitError } from "../../base/system-error.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import type { Drafts } from "../../release/drafts.js";
import { toContainerSkill } from "../../release/pins/pinned.js";
import { readSkill } from "../../skill/read.js";
import { toSkillRef, type WatchListener } from "./events.js";

/** A skill's content at the moment that it passed lint. */
export interface LintedSkill {
  project: Project;
  directory: SkillDirectory;
  digest: string;
}

const CONCURRENCY = 4;
const RETRY_DELAY_MS = 3000;
const TRANSIENT_ERROR_CODES = ["connection", "api-unavailable", "rate-limited"];

/** Keeps each draft at the last save that passed lint. Uploads of one skill never overlap, and saves during an upload are coalesced. */
export class DraftUploader {
  private readonly drafts: Drafts;
  private readonly listener: WatchListener;
  private readonly limit = pLimit(CONCURRENCY);
  // Keyed by skill name, because a draft keeps its identity when the directory is renamed.
  private readonly pendingUploads = new Map<string, LintedSkill>();
  private readonly activeUploads = new Map<string, Promise<void>>();
  private readonly retryTimers = new Map<string, NodeJS.Timeout>();
  private isClosed = false;

  constructor(drafts: Drafts, listener: WatchListener) {
    this.drafts = drafts;
    this.listener = listener;
  }

  /** Resolves after an upload of `lintedSkill`, or of a later save, has been attempted. */
  requestUpload(lintedSkill: LintedSkill): Promise<void> {
    const { name } = lintedSkill.directory;
    clearTimeout(this.retryTimers.get(name));
    this.retryTimers.delete(name);
    this.pendingUploads.set(name, lintedSkill);
    const upload = this.activeUploads.get(name) ?? this.limit(() => this.drain(name));
    this.activeUploads.set(name, upload);
    return upload;
  }

  /** Waits for the active uploads, and starts no more. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const timer of this.retryTimers.values()) clearTimeout(timer);
    await Promise.all(this.activeUploads.values());
  }

  private async drain(name: string): Promise<void> {
    for (let next = this.pendingUploads.get(name); next && !this.isClosed; next = this.pendingUploads.get(name)) {
      this.pendingUploads.delete(name);
      await this.upload(next);
    }
    this.activeUploads.delete(name);
  }

  private async upload(lintedSkill: LintedSkill): Promise<void> {
    const { project, directory, digest } = lintedSkill;
    const skillRef = toSkillRef(directory);
    const bundle = loadIfUnchanged(project, directory, digest);
    if (!bundle) return;
    try {
      this.listener.onActivity?.({ ...skillRef, phase: "uploading" });
      const { skillId, versionId, uploaded } = await this.drafts.put(bundle);
      const draft = toContainerSkill({ skillId, id: "latest" });
      this.listener.onEvent({ event: "uploaded", ...skillRef, draft, versionId, digest, changed: uploaded });
    } catch (cause) {
      const error = toSkillkitError(cause, project.cwd);
      if (this.isClosed) return;
      const retrying = TRANSIENT_ERROR_CODES.includes(error.code);
      if (retrying && !this.pendingUploads.has(directory.name)) {
        this.retryTimers.set(
          directory.name,
          setTimeout(() => void this.requestUpload(lintedSkill), RETRY_DELAY_MS),
        );
      }
      this.listener.onEvent({ event: "error", ...skillRef, step: "upload", error, retrying });
    }
  }
}

/** Returns undefined if the skill no longer matches `digest`. The save that changed it will request its own upload. */
function loadIfUnchanged(project: Project, directory: SkillDirectory, digest: string) {
  try {
    const bundle = readSkill(project, directory).bundle();
    return bundle.digest === digest ? bundle : undefined;
  } catch {
    return undefined;
  }
}
