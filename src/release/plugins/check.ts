import { SkillkitError } from "../../base/error.js";
import type { Project } from "../../project/project.js";
import type { AssembledPlugin } from "./assemble.js";
import { findComponentViolations } from "./check-components.js";
import { findBrokenReferences, findDroppedComponents } from "./check-omitted-files.js";

/**
 * Returns an error for each missing file or load failure that the installed `plugin` would have. References into
 * `withdrawnDirectories` are ignored, because those skills were removed deliberately.
 */
export function findPluginErrors(
  project: Project,
  plugin: AssembledPlugin,
  withdrawnDirectories: readonly string[],
): SkillkitError[] {
  const violations = [
    ...findDroppedComponents(project, plugin),
    ...findBrokenReferences(project, plugin, withdrawnDirectories),
    ...findComponentViolations(project, plugin),
  ];
  return violations.map(
    ({ message, help, file }) =>
      new SkillkitError("plugin-invalid", `the plugin ${plugin.name} ${message}`, {
        help,
        location: file === undefined ? undefined : { file },
      }),
  );
}
