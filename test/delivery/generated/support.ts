import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { toPosix } from "../../../src/base/paths.js";
import { installSkills } from "../../../src/operations/install.js";
import { packMarketplace } from "../../../src/operations/pack/marketplace.js";
import { getPins } from "../../../src/operations/pins.js";
import { publishSkills } from "../../../src/operations/publish.js";
import { type FileTree, readJson, writeTree } from "../../support/directory.js";
import { createProjectWithApi } from "../../support/project.js";
import { initGitProject } from "../../support/ship.js";

export const MODULES = ["app/pins.py", "app/pins.ts", "app/pins.json", "app/pins.env"];
export const INSTALLED_TEA = ".claude/skills/tea/SKILL.md";
export const PACKED_TEA = "plugins/kit/skills/tea/SKILL.md";

export const createConfig = (fields = {}) => ({
  "skillkit.config.json": JSON.stringify({
    plugins: { kit: { skills: ["skills/*"] } },
    marketplace: { name: "acme", owner: { name: "Acme" } },
    ...fields,
  }),
});

/** Returns a git project whose production pins tea and jam. */
export async function createReleasedProject(tree: FileTree = {}) {
  const baseProject = initGitProject(await createProjectWithApi(["tea", "jam"], { ...createConfig(), ...tree }));
  const releasedProject = {
    ...baseProject,
    async generateAll(options = {}) {
      for (const out of MODULES) await baseProject.callOk(getPins, { out, ...options });
      await baseProject.callOk(installSkills, options);
      await baseProject.callOk(packMarketplace, options);
    },
    /** Commits `body` as the skill's text, and pins it. */
    publishEdit(name: string, body: string, options = {}) {
      baseProject.editSkill(name, body);
      baseProject.commit(`Edit ${name}`);
      return baseProject.call(publishSkills, { skills: [name], pin: true, ...options });
    },
    readGenerated: () => readTrees(baseProject.dir, ["app", ".claude", ".claude-plugin", "plugins"]),
    /** Removes the recorded sources, to simulate files from a build that did not record them. */
    removeSources() {
      rmSync(join(baseProject.dir, "app/.skillkit-pins.json"));
      for (const path of [".claude/skills/.skillkit-installed.json", ".claude-plugin/.skillkit-packed.json"]) {
        writeTree(baseProject.dir, {
          [path]: JSON.stringify({ ...readJson(baseProject.dir, path), source: undefined, sources: undefined }),
        });
      }
    },
  };
  await baseProject.callOk(publishSkills, { pin: true });
  return releasedProject;
}

/** Returns the text of each file under `directories`, by path. */
export function readTrees(root: string, directories: string[]): Record<string, string> {
  const paths = directories
    .filter((directory) => statSync(join(root, directory), { throwIfNoEntry: false }))
    .flatMap((directory) =>
      readdirSync(join(root, directory), { recursive: true }).map((path) => `${directory}/${toPosix(path)}`),
    )
    .filter((path) => statSync(join(root, path)).isFile());
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(root, path), "latin1")]));
}

export const listPaths = ({ generated }) => generated.map(({ path }) => path);
