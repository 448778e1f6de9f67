import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { BUNDLE_FORMAT } from "../sources.js";

export const pathCollision: Rule = {
  id: "path-collision",
  summary: "Two paths differ only in case or in the encoding of an accent",
  reason:
    "macOS and Windows treat them as the same path, so a checkout or an extracted copy loses one file, and `install` rejects the version. Two such directories are only merged, so that is a warning.",
  source: BUNDLE_FORMAT,
  severity: "error",
  guardsUpload: true,
  examples: {
    bad: createSkillWithBody("Read `notes/`.", { "notes/green.txt": "Sencha\n", "notes/Green.txt": "Matcha\n" }),
    good: createSkillWithBody("Read `notes/`.", { "notes/sencha.txt": "Sencha\n", "notes/matcha.txt": "Matcha\n" }),
  },
  *check({ selection, graph }) {
    const pathByLowerCase = new Map<string, string>();
    for (const path of [...graph.bundle.directories.keys(), ...selection.files.map((file) => file.path)]) {
      const other = pathByLowerCase.get(path.toLowerCase());
      pathByLowerCase.set(path.toLowerCase(), path);
      if (other === undefined) continue;
      const message =
        other === path
          ? `two files are called ${path}, with its accents encoded differently`
          : `${path} and ${other} differ only in case`;
      const isUncertain = graph.bundle.directories.has(path) && graph.bundle.directories.has(other);
      yield { path, isUncertain, message, help: "rename one of them" };
    }
  },
};
