import { computeFingerprint } from "../../../base/fingerprint.js";
import type { ContainerFile } from "../../../sandbox/files.js";
import type { FilesApi } from "../../../targets/files.js";
import type { Fixture } from "../../cases/case.js";
import { readFixture } from "../../cases/fixtures.js";
import { selectLatestFiles } from "../run-record.js";
import type { BatchJournal } from "./batch-journal.js";

/** Cleanup stops if no deletion succeeds for this long. It ignores the run's abort signal, because it also runs after Ctrl-C. */
const CLEANUP_TIMEOUT_MS = 70_000;

/** Uploads and downloads the files of a test run, and deletes them from the target afterwards. */
export class RemoteFiles {
  private readonly api: FilesApi;
  private readonly signal: AbortSignal;
  private readonly journal: BatchJournal | undefined;
  private readonly uploads = new Map<string, Promise<string>>();
  private readonly remoteIds = new Set<string>();

  constructor(api: FilesApi, signal: AbortSignal, journal?: BatchJournal) {
    this.api = api;
    this.signal = signal;
    this.journal = journal;
  }

  /** Uploads `fixture` once, however many runs use it, and returns its id. */
  upload(fixture: Fixture): Promise<string> {
    return this.uploadOnce(fixture.name, fixture.hash, () => readFixture(fixture));
  }

  uploadText(name: string, text: string): Promise<string> {
    return this.uploadOnce(name, computeFingerprint(text), () => Buffer.from(text));
  }

  private uploadOnce(name: string, hash: string, read: () => Uint8Array): Promise<string> {
    const key = `${hash} ${name}`;
    const send = async () => {
      const id = this.journal?.findUpload(key) ?? (await this.api.upload(name, read, this.signal));
      this.remoteIds.add(id);
      this.journal?.addUpload(key, id);
      return id;
    };
    const upload = this.uploads.get(key) ?? send();
    this.uploads.set(key, upload);
    return upload;
  }

  /** Registers generated files for deletion as soon as their `ids` are known, in case the run never ends. */
  track(ids: readonly string[]): void {
    for (const id of ids) this.remoteIds.add(id);
  }

  /** Downloads `ids`. Of several files with the same name, only the last is returned. */
  async download(ids: readonly string[], signal: AbortSignal): Promise<ContainerFile[]> {
    const files = await Promise.all([...new Set(ids)].map((id) => this.api.download(id, signal)));
    return selectLatestFiles(files);
  }

  /** Returns the ids that could not be deleted. */
  async deleteAll(): Promise<string[]> {
    await Promise.allSettled(this.uploads.values());
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), CLEANUP_TIMEOUT_MS);
    const deleteFile = async (id: string) => {
      await this.api.delete(id, timeout.signal);
      this.remoteIds.delete(id);
      timer.refresh();
    };
    await Promise.allSettled([...this.remoteIds].map(deleteFile));
    clearTimeout(timer);
    return [...this.remoteIds];
  }
}
