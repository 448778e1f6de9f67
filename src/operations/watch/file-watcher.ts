import { basename } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import { TOOL_DIRECTORIES } from "../../project/names.js";

/** chokidar drops a file's changes for 50 ms after it reports one, so a shorter debounce could miss the last save. */
const DEBOUNCE_MS = 60;
/** Bounds the debounce, so that a tool that writes continuously cannot postpone the results forever. */
const MAX_DELAY_MS = 1000;

interface FileWatcherListener {
  onChange(paths: string[]): void;
  onError(error: unknown): void;
}

/** Debounces file system events into batches of changed paths. */
export class FileWatcher {
  private readonly listener: FileWatcherListener;
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly pendingPaths = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private batchStartedAt = 0;

  constructor(listener: FileWatcherListener) {
    this.listener = listener;
  }

  /** Watches `directory` recursively (`deep`) or only its entries (`shallow`). Resolves when the watcher is ready. */
  async watchDirectory(directory: string, depth: "deep" | "shallow"): Promise<void> {
    if (this.watchers.has(`deep ${directory}`) || this.watchers.has(`${depth} ${directory}`)) return;
    const watcher = watch(directory, {
      ignoreInitial: true,
      ignorePermissionErrors: true,
      // Symlinks can loop or leave the project. The targets of a bundle's symlinks are watched separately, by their real paths.
      followSymlinks: false,
      atomic: false,
      depth: depth === "deep" ? undefined : 0,
      ignored: (path) => path !== directory && TOOL_DIRECTORIES.has(basename(path)),
    });
    this.watchers.set(`${depth} ${directory}`, watcher);
    watcher.on("all", (_, path) => this.enqueuePath(path)).on("error", (error) => this.listener.onError(error));
    await new Promise<void>((resolve) => watcher.once("ready", resolve));
  }

  /** Call when `directory` was removed, because its watcher would not see a new directory at the same path. */
  async unwatchDirectory(directory: string): Promise<void> {
    const watcher = this.watchers.get(`deep ${directory}`);
    this.watchers.delete(`deep ${directory}`);
    await watcher?.close();
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    await Promise.all(Array.from(this.watchers.values(), (watcher) => watcher.close()));
  }

  private enqueuePath(path: string): void {
    if (this.pendingPaths.size === 0) this.batchStartedAt = Date.now();
    this.pendingPaths.add(path);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), DEBOUNCE_MS);
    if (Date.now() - this.batchStartedAt < MAX_DELAY_MS) return;
    // After `MAX_DELAY_MS`, report the paths early. They stay pending, so they are reported again when the debounce ends.
    this.batchStartedAt = Date.now();
    this.listener.onChange([...this.pendingPaths]);
  }

  private flush(): void {
    const paths = [...this.pendingPaths];
    this.pendingPaths.clear();
    this.listener.onChange(paths);
  }
}
