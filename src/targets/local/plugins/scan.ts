import type { PluginContentScan } from "@anthropic-ai/sdk/resources/organization/plugins/index";
import type { BundleFile } from "../../../skill/bundle/bundle.js";

const RESULTS_BY_KEYWORD = {
  fail: { status: "completed", assessment: "fail", reason: "other" },
  error: { status: "errored", assessment: null, reason: "scan_did_not_finish" },
  warn: { status: "completed", assessment: "warn", reason: "other" },
} as const;
const PASSED_RESULT = { status: "completed", assessment: "pass", reason: null } as const;
const PROCESSING_RESULT = { status: "processing", assessment: null, reason: null } as const;

export interface StoredScan {
  endsAt: number;
  result: PluginContentScan;
}

/** The local target cannot scan content. A file selects the result with a marker such as `local-scan: fail`. */
export function startScan(files: readonly BundleFile[], endsAt: number): StoredScan {
  const requestedEntry = Object.entries(RESULTS_BY_KEYWORD).find(([keyword]) =>
    files.some(({ content }) => content.includes(`local-scan: ${keyword}`)),
  );
  return { endsAt, result: requestedEntry?.[1] ?? PASSED_RESULT };
}

/** Returns the state of `scan` at the time `now`, or null if the organisation does not scan. */
export function getScanStatus(scan: StoredScan | null, now: number): PluginContentScan | null {
  return scan && (now < scan.endsAt ? PROCESSING_RESULT : scan.result);
}

export function allowsServing(scan: PluginContentScan | null): boolean {
  return scan === null || scan.assessment === "pass" || scan.assessment === "warn";
}
