import { formatCount } from "../../base/format.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { UPLOAD_REPORTS } from "../sources.js";

const MAX_FILES = 200;

export const bundleFileCount: Rule = {
  id: "bundle-file-count",
  summary: "The bundle has over 200 files",
  reason: "claude.ai rejects a zip with more than 200 files.",
  source: UPLOAD_REPORTS,
  severity: { api: "warning", "claude-ai": "error" },
  examples: {
    bad: createSkillWithBody("The teas are in `teas/`.", { "teas/tea-#.txt": { copies: MAX_FILES } }),
    good: createSkillWithBody("The teas are in `teas/`.", { "teas/tea-#.txt": { copies: MAX_FILES - 1 } }),
  },
  *check({ selection: { files } }) {
    if (files.length <= MAX_FILES) return;
    yield {
      message: `the bundle has ${formatCount(files.length, "file")}, over claude.ai's limit of ${MAX_FILES}`,
      help: "merge small files, or add unneeded files to .skillignore",
    };
  },
};
