import { createSkillMd, createTempDirectory, type FileTree, readJson, writeTree } from "./directory.js";
import { createProjectWithApi, createTestProject, LOCKFILE } from "./project.js";

export const SHIP_CLAUDE_CODE = ["claude-code"];
export const SHIP_BOTH = ["api", "claude-code"];

/** Returns a SKILL.md with the Claude Code key `model`. */
export const createClaudeCodeSkillMd = (name: string, body?: string, model = "opus") =>
  createSkillMd(name, body).replace("\ndescription", `\nmodel: ${model}\ndescription`);

export const createShipConfig = (ship: object, extraConfig = {}) => ({
  "skillkit.config.json": JSON.stringify({ ship, ...extraConfig }),
});

/** Commits `testProject` to a new git repository, and adds the helpers that the tests of `ship` need. */
export function initGitProject<TestProject extends ReturnType<typeof createTestProject>>(testProject: TestProject) {
  const gitProject = {
    ...testProject,
    commitFiles(tree: FileTree) {
      writeTree(testProject.dir, tree);
      testProject.commit("Edit");
    },
    readLockfile: () => readJson(testProject.dir, LOCKFILE),
    /** Clones the repository. The clone has no API key. */
    clone(...flags: string[]) {
      const dir = createTempDirectory();
      testProject.runGit("clone", "-q", ...flags, `file://${testProject.dir}`, dir);
      return createTestProject(dir, {});
    },
  };
  testProject.runGit("init", "-q");
  testProject.commit("Start");
  return gitProject;
}

/** Creates a project with no API key. Its only skill, `pr`, ships to Claude Code. */
export const createKeylessProject = (tree: FileTree = {}, config = {}) =>
  initGitProject(
    createTestProject(
      createTempDirectory({
        "skills/pr/SKILL.md": createClaudeCodeSkillMd("pr", "One."),
        ...createShipConfig({ "*": SHIP_CLAUDE_CODE }, config),
        ...tree,
      }),
      {},
    ),
  );

/** `jam` ships to the API, `pr` to Claude Code, and `tea` to both. */
export async function createMixedProject(config = {}, tree: FileTree = {}) {
  const claudeCodeSkills = {
    "skills/pr/SKILL.md": createClaudeCodeSkillMd("pr", "One."),
    "skills/tea/SKILL.md": createClaudeCodeSkillMd("tea", "One."),
  };
  return initGitProject(
    await createProjectWithApi(["jam"], {
      ...claudeCodeSkills,
      ...createShipConfig({ pr: SHIP_CLAUDE_CODE, tea: SHIP_BOTH }, config),
      ...tree,
    }),
  );
}
