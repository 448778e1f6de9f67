import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDirectory, isInside } from "../../base/paths.js";
import { toSkillkitError } from "../../base/system-error.js";
import { MAX_SKILLS_PER_REQUEST } from "../../platform/api-limits.js";
import { discoverSkills } from "../../project/discover.js";
import { findPeerSkills } from "../../project/duplicate-names.js";
import { BASELINE_FILE, CONFIG_FILE } from "../../project/names.js";
import { openProject, type Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { Drafts } from "../../release/drafts.js";
import { selectStore } from "../../release/stores.js";
import { clearGitIgnoreCache } from "../../skill/bundle/git-exclusions.js";
import { Session } from "../../targets/session.js";
import { toSkillRef } from "./events.js";
import { FileWatcher } from "./file-watcher.js";
import { lintWatchedSkill } from "./lint-skill.js";
import { WatchScope } from "./scope.js";
import { SkillSet, type WatchedSkill } from "./skill-set.js";
import { type CaseKinds, WatchTester, type WatchTesterOptions } from "./tester.js";
import { DraftUploader } from "./uploader.js";

export interface WatcherOptions extends WatchTesterOptions {
  upload: boolean;
  /** The cases to run on each save. */
  test?: CaseKinds;
}

/** Turns file changes into lint, upload and test events. Never changes the lockfile or a published skill. */
export class Watcher {
  private session: Session;
  private readonly sessions: Session[];
  private readonly options: WatcherOptions;
  private readonly scope: WatchScope;
  private readonly skills = new SkillSet();
  private readonly fileWatcher: FileWatcher;
  private readonly drafts: Drafts;
  private readonly uploader: DraftUploader;
  private readonly tester: WatchTester;
  /** The project's skills that are not watched, as found at startup. Lint checks them for a duplicate name, because drafts are identified by name. */
  private readonly unwatchedSkills: SkillDirectory[];
  private roots: string[] = [];
  /** Serializes the processing of change batches. */
  private batchQueue: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(session: Session, selectors: readonly string[], options: WatcherOptions) {
    this.session = new Session(session.project, session.target, { ...session.options, skipLockfileOutcomes: true });
    this.sessions = [this.session];
    this.options = options;
    this.scope = new WatchScope(session.project, selectors);
    this.unwatchedSkills = listUnwatchedSkills(session.project, selectors);
    this.drafts = new Drafts(this.session);
    this.uploader = new DraftUploader(this.drafts, options);
    this.tester = new WatchTester(this.drafts, options);
    this.fileWatcher = new FileWatcher({
      onChange: (paths) => {
        this.batchQueue = this.batchQueue.then(() => this.processBatch(paths)).catch((error) => this.emitError(error));
      },
      onError: (error) => this.emitError(error),
    });
  }

  /** Lints every skill. If there are at most `MAX_SKILLS_PER_REQUEST` skills, also uploads their drafts and runs their script cases. With more, a skill is uploaded and tested only when it is saved. */
  async start(): Promise<void> {
    const runFirstPass = async () => {
      await this.fileWatcher.watchDirectory(this.project.root, "shallow");
      await this.watchRoots();
      for (const directory of this.scope.findSkills(this.project, this.skills))
        this.skills.set(directory.dir, { directory, linkedPaths: [] });
      for (const skill of this.skills.values()) await this.lintSkill(skill);
    };
    this.batchQueue = runFirstPass();
    await this.batchQueue;
    const initialSkills = this.skills.size <= MAX_SKILLS_PER_REQUEST ? [...this.skills.values()] : [];
    await Promise.all(initialSkills.map((skill) => this.uploadDraft(skill)));
    this.emitReady();
    for (const skill of this.options.test ? initialSkills : []) void this.testSkill(skill, "scripts");
  }

  /** Runs all the cases of the skill in `dir`, including prompt cases. */
  testAll(dir: string): void {
    const skill = this.skills.get(dir);
    if (skill) void this.testSkill(skill, "all");
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.batchQueue.catch(() => {});
    await Promise.all([this.fileWatcher.close(), this.tester.close(), this.uploader.close()]);
    await this.drafts.close().finally(() => Promise.all(this.sessions.map((session) => session.close())));
  }

  private get project(): Project {
    return this.session.project;
  }

  private async processBatch(paths: string[]): Promise<void> {
    if (this.isClosed) return;
    const hasNewConfig = paths.includes(join(this.project.root, CONFIG_FILE)) && this.reloadConfig();
    const changes = this.skills.computeChanges(
      paths,
      hasNewConfig || paths.includes(join(this.project.root, BASELINE_FILE)),
    );
    if (changes.needsDiscovery || this.roots.some((root) => paths.includes(root))) await this.watchRoots(paths);
    const removed = changes.needsDiscovery
      ? this.skills.syncWithDiscovered(this.scope.findSkills(this.project, this.skills), changes)
      : [];
    for (const dir of removed) this.tester.cancel(dir);
    this.skills.reloadAffected(changes, this.project);
    if (hasNewConfig || changes.changedNames.size > 0) this.emitReady();
    clearGitIgnoreCache(this.project);
    for (const [skill, hasNewCases] of changes.affectedSkills) await this.refreshSkill(skill, hasNewCases);
  }

  private async refreshSkill(skill: WatchedSkill, hasNewCases: boolean): Promise<void> {
    const previousDigest = skill.digest;
    await this.lintSkill(skill);
    if (skill.digest === previousDigest && !hasNewCases) return;
    this.tester.cancel(skill.directory.dir);
    if (skill.digest !== previousDigest) void this.uploadDraft(skill);
    if (this.options.test) void this.testSkill(skill, this.options.test);
  }

  private async lintSkill(skill: WatchedSkill): Promise<void> {
    const event = await lintWatchedSkill(skill, {
      project: this.project,
      peers: [...this.unwatchedSkills.filter(({ file }) => existsSync(file)), ...this.skills.listDirectories()],
      forUpload: this.options.upload,
    });
    if (event) this.options.onEvent(event);
    for (const linkedPath of skill.linkedPaths.filter((path) => !this.roots.some((root) => isInside(root, path)))) {
      if (isDirectory(linkedPath)) await this.fileWatcher.watchDirectory(linkedPath, "deep");
      else if (existsSync(dirname(linkedPath))) await this.fileWatcher.watchDirectory(dirname(linkedPath), "shallow");
    }
  }

  private async uploadDraft({ directory, digest }: WatchedSkill): Promise<void> {
    if (this.options.upload && digest !== undefined && selectStore(this.project, directory) === "api")
      await this.uploader.requestUpload({ project: this.project, directory, digest });
  }

  private async testSkill(skill: WatchedSkill, kinds: CaseKinds): Promise<void> {
    const { digest } = skill;
    if (digest === undefined || this.isClosed) return;
    await this.tester.start(this.session, skill.directory, kinds);
    // A cancelled run may have overwritten the draft with older content after a newer save was uploaded, so upload again.
    if (kinds === "all" && skill.digest !== digest) await this.uploadDraft(skill);
  }

  /** Returns whether the new config was loaded. An invalid config is reported, and the last valid one stays in effect. */
  private reloadConfig(): boolean {
    try {
      const project = {
        ...openProject({ ...this.project, cwd: this.project.root }),
        root: this.project.root,
        cwd: this.project.cwd,
      };
      // Throws if a `skills` glob in the new config names a missing directory.
      this.scope.listRoots(project);
      this.session = new Session(project, this.session.target, this.session.options);
      this.sessions.push(this.session);
      return true;
    } catch (error) {
      this.emitError(error);
      return false;
    }
  }

  private async watchRoots(changedPaths: string[] = []): Promise<void> {
    const roots = this.scope.listRoots(this.project);
    for (const root of this.roots)
      if (!roots.includes(root) || changedPaths.includes(root)) await this.fileWatcher.unwatchDirectory(root);
    this.roots = roots;
    for (const root of roots) await this.fileWatcher.watchDirectory(root, "deep");
  }

  private emitReady(): void {
    if (!this.isClosed) this.options.onEvent({ event: "ready", skills: this.skills.listDirectories().map(toSkillRef) });
  }

  private emitError(error: unknown): void {
    this.options.onEvent({
      event: "error",
      step: "watch",
      error: toSkillkitError(error, this.project.cwd),
      retrying: false,
    });
  }
}

function listUnwatchedSkills(project: Project, selectors: readonly string[]): SkillDirectory[] {
  if (selectors.length === 0) return [];
  const { skills } = discoverSkills(project, selectors);
  return findPeerSkills(project, selectors, skills).filter(
    ({ dir }) => !skills.some((watchedSkill) => watchedSkill.dir === dir),
  );
}
