import type { FileMetadata } from "@anthropic-ai/sdk/resources/files";
import { getMimeType } from "hono/utils/mime";
import { ApiError } from "./api-error.js";
import { formatApiTimestamp, type IdGenerator, isWellFormedId } from "./ids.js";
import type { RecordStore } from "./record-store.js";

export interface NewFile {
  filename: string;
  content: Uint8Array;
  /** True only for files that a container produced. */
  downloadable: boolean;
  expiresInSeconds?: number;
}

export class FileStore {
  private readonly disk: RecordStore;
  private readonly ids: IdGenerator;

  constructor(disk: RecordStore, ids: IdGenerator) {
    this.disk = disk;
    this.ids = ids;
  }

  listFileIds(): string[] {
    return this.disk.list("files");
  }

  create({ filename, content, downloadable, expiresInSeconds }: NewFile): FileMetadata {
    const metadata: FileMetadata = {
      type: "file",
      id: this.ids.generate("file"),
      filename,
      mime_type: getMimeType(filename)?.replace(/;.*/, "") ?? "application/octet-stream",
      size_bytes: content.length,
      created_at: formatApiTimestamp(),
      downloadable,
      expires_at:
        expiresInSeconds === undefined ? null : formatApiTimestamp(new Date(Date.now() + expiresInSeconds * 1000)),
    };
    this.disk.add(`files/${metadata.id}`, { "file.json": JSON.stringify(metadata), content });
    return metadata;
  }

  find(id: string): FileMetadata | undefined {
    return isWellFormedId(id) ? this.disk.readJson(`files/${id}/file.json`) : undefined;
  }

  getMetadata(id: string): FileMetadata {
    const metadata = this.find(id);
    if (!metadata) throw createFileNotFoundError(id);
    return metadata;
  }

  readContent({ id, expires_at }: FileMetadata): Buffer {
    if (expires_at && Date.parse(expires_at) < Date.now()) {
      throw new ApiError(404, `File \`${id}\` has expired.`, "file_expired");
    }
    const content = this.disk.read(`files/${id}/content`);
    if (!content) throw createFileNotFoundError(id);
    return content;
  }

  delete({ id }: FileMetadata): void {
    this.disk.remove(`files/${id}`);
  }
}

function createFileNotFoundError(id: string): ApiError {
  return new ApiError(404, `File \`${id}\` not found.`);
}
