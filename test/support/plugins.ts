import { publishSkills } from "../../src/operations/publish.js";
import { createTempDirectory, type FileTree } from "./directory.js";
import { createTestProject } from "./project.js";

// biome-ignore lint/suspicious/noTemplateCurlyInString: Claude Code expands this variable.
export const PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}";

export const createHooks = (command: string) => ({ SessionStart: [{ hooks: [{ type: "command", command }] }] });
export const createHooksFile = (command: string) => JSON.stringify({ hooks: createHooks(command) });
export const createAgent = (name: string) => `---\nname: ${name}\ndescription: Acts as the ${name}.\n---\nAct.\n`;

export function createMarketplace(plugins: object[], fields: object = {}): FileTree {
  return {
    ".claude-plugin/marketplace.json": JSON.stringify({ name: "acme", owner: { name: "Acme" }, ...fields, plugins }),
  };
}

/** Creates a git repository with `tree` committed. Skills that ship only to Claude Code need no server. */
export function createRepository(tree: FileTree) {
  const repository = createTestProject(createTempDirectory(tree), {});
  repository.runGit("init");
  repository.commit("Add the sources");
  /** Commits the working tree, and releases it. A rejection is returned as `error`. */
  const commitAndRelease = (options: object = {}) => {
    repository.commit("Change the sources");
    return repository.call(publishSkills, { pin: "production", ...options });
  };
  return { ...repository, commitAndRelease };
}
