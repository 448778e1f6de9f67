import pLimit from "p-limit";
import * as v from "valibot";
import { SkillkitError } from "../base/error.js";
import { formatBytes } from "../base/format.js";
import type { ContainerFile } from "../sandbox/files.js";
import { MAX_OUTPUT_BYTES } from "../sandbox/limits.js";
import type { Connection } from "./connection.js";
import { ignoreStatus } from "./remote-error.js";
import { readDownload, validateResponse } from "./response.js";

const CONCURRENCY = 8;
/** Uploads expire, so that a killed process does not leave them forever. Seven days outlasts a batch and its continuations. */
const UPLOAD_LIFETIME_SECONDS = 7 * 86_400;

/** Client for the Files API. */
export class FilesApi {
  private readonly connection: Connection;
  private readonly limit = pLimit(CONCURRENCY);

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Returns the file id. `signal` does not abort an upload in progress, because the id is needed to delete the file. */
  upload(name: string, readContent: () => Uint8Array, signal: AbortSignal): Promise<string> {
    return this.limit(async () => {
      signal.throwIfAborted();
      const params = { file: new File([readContent()], name), expires_in_seconds: UPLOAD_LIFETIME_SECONDS };
      const { id } = await this.connection.call(`upload ${name}`, (client) => client.files.upload(params), signal);
      return id;
    });
  }

  download(id: string, signal: AbortSignal): Promise<ContainerFile> {
    return this.limit(() =>
      this.connection.call(
        `download ${id}`,
        async (client) => {
          const { filename, size_bytes } = await client.files.retrieveMetadata(id, {}, { signal });
          if (size_bytes > MAX_OUTPUT_BYTES) {
            throw new SkillkitError("too-large", `${filename} exceeds the limit of ${formatBytes(MAX_OUTPUT_BYTES)}`);
          }
          const response = await client.files.download(id, {}, { signal });
          return { name: filename, content: await readDownload(response, signal) };
        },
        signal,
      ),
    );
  }

  /** A 404 counts as success. */
  async delete(id: string, signal: AbortSignal): Promise<void> {
    const sendDelete = () =>
      this.connection.call(
        `delete ${id}`,
        (client) =>
          client.files
            .delete(id, {}, { signal })
            .then((raw) => validateResponse(v.object({ id: v.string() }), raw, "Files")),
        signal,
      );
    await ignoreStatus(404, this.limit(sendDelete));
  }
}
