// The zip uploads, downloads and timeouts that the Skills and Plugins clients share.

import { readDownload } from "./response.js";

/** The request options for everything except uploads. Uploads keep the SDK's default timeout of ten minutes. */
export const SHORT_TIMEOUT = { timeout: 60_000 };
const DOWNLOAD_TIMEOUT_MS = 600_000;

/** Returns the `files` parameter of an upload. */
export function toUploadFiles(name: string, zip: Buffer): File[] {
  return [new File([zip], `${name}.zip`, { type: "application/zip" })];
}

export function readZipDownload(response: Response): Promise<Buffer> {
  return readDownload(response, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS));
}
