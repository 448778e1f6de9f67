import { MAX_BUNDLE_BYTES } from "../../platform/api-limits.js";
import { findSizeViolation } from "../check-files.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { API_DOCS } from "../sources.js";

export const bundleSize: Rule = {
  id: "bundle-size",
  summary: "The bundle is over 30 MB, or exceeds skillkit's own limits",
  reason:
    "The API rejects a bundle over 30 MB, uncompressed; on other surfaces this is a warning. skillkit bundles at most 10,000 files and directories, nested at most 32 levels deep.",
  source: API_DOCS,
  severity: "error",
  guardsUpload: true,
  examples: {
    bad: createSkillWithBody("Play `pour.mp4`.", { "pour.mp4": { bytes: MAX_BUNDLE_BYTES } }),
    good: createSkillWithBody("Play `pour.mp4`.", { "pour.mp4": { bytes: 2_000_000 } }),
  },
  *check({ selection: { files, errors }, surface, run }) {
    const help = "add unneeded files to .skillignore; `skillkit pack --list` shows the sizes";
    for (const { kind, path, message } of errors) if (kind === "limit") yield { path, message, help };
    const violation = findSizeViolation(files);
    if (violation) yield { isUncertain: surface !== "api" && !run.forUpload, message: violation.message, help };
  },
};
