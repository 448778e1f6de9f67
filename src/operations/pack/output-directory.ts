import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { isInside, toDisplayPath, toPosix } from "../../base/paths.js";
import type { Project } from "../../project/project.js";
import { createExclusions } from "../../skill/bundle/exclusions.js";

/** Throws if `file`, a real path, would be bundled with `source`, which is a skill or a plugin's source directory. */
export function assertOutsideBundle(project: Project, source: { name: string; dir: string }, file: string): void {
  const dir = realpathSync(source.dir);
  if (!isInside(dir, file)) return;
  const segments = toPosix(relative(dir, file)).split("/");
  const isExcluded = createExclusions(project, source.dir);
  if (segments.some((_, index) => isExcluded(segments.slice(0, index + 1).join("/"), index < segments.length - 1)))
    return;
  const message = `${toDisplayPath(file, project.cwd)} would be inside ${source.name}, and be included in its next bundle`;
  throw new SkillkitError("usage", message, {
    help: "choose an --out directory outside it, or add that directory to .skillignore",
  });
}
