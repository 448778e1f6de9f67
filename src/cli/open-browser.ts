import { pathToFileURL } from "node:url";

/** Opens `file` in the default browser. Calls `warn` if the browser cannot be started. */
export async function openInBrowser(file: string, warn: (message: string) => void): Promise<void> {
  const { default: open } = await import("open");
  await open(pathToFileURL(file).href).catch((error: Error) =>
    warn(`cannot start a browser (${error.message}); open ${file} yourself`),
  );
}
