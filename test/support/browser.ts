import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { afterAll, onTestFinished, vi } from "vitest";
import { createTempDirectory, readText } from "./directory.js";
import { requireCapability, setMode } from "./platform.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((dir) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(dir, name)))
  .find((file) => existsSync(file));

export const HAS_BROWSER = executablePath !== undefined;

/** Shares one Chromium among a file's tests. Returns a function that opens `file` and records the page's requests. */
export function useBrowser() {
  let browser: Browser | undefined;
  afterAll(() => browser?.close());
  return async (file: string) => {
    browser ??= await chromium.launch({ executablePath });
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    const requests: string[] = [];
    page.on("request", (request) => requests.push(request.url()));
    const url = pathToFileURL(file).href;
    await page.goto(url);
    return {
      page,
      listExternalRequests: () =>
        requests.filter((requestUrl) => requestUrl !== url && !requestUrl.startsWith("data:")),
    };
  };
}

/** Stubs `xdg-open` and `open`. `waitForOpenedFile` waits until one is run, and returns the path that it received. */
export function createOpenerStub() {
  requireCapability("a POSIX shell");
  const script = '#!/bin/sh\nprintf "%s\\n" "$1" > "$(dirname "$0")/opened"\n';
  const bin = createTempDirectory({ "xdg-open": script, open: script });
  for (const name of ["xdg-open", "open"]) setMode(join(bin, name), 0o755);
  return {
    env: { PATH: [bin, process.env.PATH].join(delimiter) },
    waitForOpenedFile: () => vi.waitFor(() => fileURLToPath(readText(bin, "opened").trim()), { timeout: 30_000 }),
  };
}
