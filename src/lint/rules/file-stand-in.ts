import { MAX_POINTER_FILE_BYTES } from "../../skill/texts.js";
import { createSkillWithBody } from "../examples.js";
import { detectPointerFile } from "../pointer-files.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

const SHARED_FILES = { "../../shared/rates.md": "Green: 4\n" };

export const fileStandIn: Rule = {
  id: "file-stand-in",
  summary: "A file is a pointer instead of the real content",
  reason:
    "On Windows, git may check out a symbolic link as a text file that contains the target path. Without Git LFS, a large file is checked out as a short pointer. The pointer would ship instead of the content. A path whose target does not exist is a warning.",
  source: REAL_SKILLS,
  severity: "error",
  examples: {
    bad: createSkillWithBody("Read `rates.md`.", { ...SHARED_FILES, "rates.md": "../../shared/rates.md" }),
    good: createSkillWithBody("Read `rates.md`.", { ...SHARED_FILES, "rates.md": { linkTo: "../../shared/rates.md" } }),
  },
  *check(skill) {
    const { readErrors } = skill;
    for (const { path, size, read } of skill.selection.files) {
      // For SKILL.md, `frontmatter-invalid` reports this.
      if (size > MAX_POINTER_FILE_BYTES || path === skill.entryPath || readErrors.has(path)) continue;
      const pointerFile = detectPointerFile(skill.toAbsolutePath(path), read().toString());
      if (!pointerFile) continue;
      const { description, help, isCertain } = pointerFile;
      const isFixture = /(?:^|\/)(?:fixtures|tests?)\//.test(path);
      yield { path, cause: help, isUncertain: !isCertain || isFixture, message: `${path} ${description}`, help };
    }
  },
};
