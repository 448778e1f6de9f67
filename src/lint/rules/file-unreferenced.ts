import { formatCount } from "../../base/format.js";
import { isLicenseFile, isMaintainerDocument, isTestFile } from "../../skill/references/roles.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { SPECIFICATION } from "../sources.js";

/** An unreferenced directory with more files than this is reported as one finding. */
const MAX_FILES_REPORTED_SEPARATELY = 2;

export const fileUnreferenced: Rule = {
  id: "file-unreferenced",
  summary: "A bundled file is never referenced",
  reason:
    "The model finds a file only by following references from SKILL.md. Host manifests, and files under a referenced directory or glob, count as referenced. The rule ignores licences, tests, and documentation for people, such as a README.",
  source: SPECIFICATION,
  severity: "warning",
  examples: {
    bad: createSkillWithBody("Boil the water.", { "references/oolong.md": "Steep it twice.\n" }),
    good: createSkillWithBody("For oolong, read `references/oolong.md`.", {
      "references/oolong.md": "Steep it twice.\n",
    }),
  },
  *check({ entry, graph: { bundle, reachablePaths } }) {
    if (entry?.kind !== "markdown") return;
    const isUnreferenced = (path: string) =>
      !reachablePaths.has(path) && !isLicenseFile(path) && !isTestFile(path) && !isMaintainerDocument(path);
    const unreferencedPaths = [...bundle.files].filter(isUnreferenced);
    if (unreferencedPaths.length === 0) return;
    const unusedDirectories = new Map(
      [...bundle.directories].filter(
        ([, files]) => files.length > MAX_FILES_REPORTED_SEPARATELY && !files.some((file) => reachablePaths.has(file)),
      ),
    );
    const help = "say in SKILL.md when to use it, or list it in .skillignore";
    for (const path of unreferencedPaths) {
      const segments = path.split("/");
      const directory = segments
        .map((_, i) => segments.slice(0, i).join("/"))
        .find((ancestor) => unusedDirectories.has(ancestor));
      const subject = directory
        ? `${directory}/ or any of its ${formatCount(unusedDirectories.get(directory)?.length ?? 0, "file")}`
        : path;
      yield { path, cause: directory, message: `nothing references ${subject}, so the model will not load it`, help };
    }
  },
};
