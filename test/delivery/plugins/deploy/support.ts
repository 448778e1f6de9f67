import { expect } from "vitest";
import { deployPlugin } from "../../../../src/operations/deploy-plugin.js";
import { rollBackSkills } from "../../../../src/operations/move-pins.js";
import { unzipFiles } from "../../../../src/skill/bundle/unzip.js";
import {
  createSkillFiles,
  createTempDirectory,
  type FileTree,
  readJson,
  readText,
  writeTree,
} from "../../../support/directory.js";
import { startOrganisation } from "../../../support/organisation.js";
import { createTestProject, LOCKFILE } from "../../../support/project.js";

export const CONFIG = JSON.stringify({ plugins: { kit: { skills: ["skills/*"] } } });

/** Creates a project with the plugin `kit`, whose only skill is released with the text "One.". */
export async function createPluginProject(options = {}, tree: FileTree = {}) {
  const org = await startOrganisation(options);
  const testProject = createTestProject(
    createTempDirectory({ ...createSkillFiles("tea"), "skillkit.config.json": CONFIG, ...tree }),
    org.env,
  );
  await testProject.release("tea", "One.");
  const readLastLine = async (version) => {
    const files = await unzipFiles(org.local.organisation.store.readArchive(version), 1e6);
    const skill = files.find(({ path }) => path === "skills/tea/SKILL.md");
    return skill?.content.toString().trim().split("\n").at(-1);
  };
  const pluginProject = {
    ...testProject,
    org,
    deploy: (deployOptions = {}, env = {}) =>
      testProject.call(deployPlugin, { plugin: "kit", yes: true, ...deployOptions }, env),
    /** Releases `text`, if provided, and deploys to all members. */
    async deployToAll(text?: string) {
      if (text) await testProject.release("tea", text);
      const result = await pluginProject.deploy({ installation: "available" });
      expect(result.error).toBeUndefined();
      return result;
    },
    /** Rolls back one version, even directly after another rollback, and sets no hold. */
    rollback: () =>
      testProject.callOk(rollBackSkills, {
        skills: ["tea"],
        to: testProject.readLockEntry("tea").pins.production.previous[0],
        hold: false,
      }),
    /** Returns the last line of the skill that is served to a member of `groups`. */
    readServedText: async (...groups: string[]) =>
      org.getMemberVersion(...groups) && readLastLine(org.getMemberVersion(...groups)),
    /** Simulates an administrator who serves the version at `index` in claude.ai. */
    serve: (index: number) =>
      org.admin.update(org.listPlugins()[0].id, { served_version_id: org.listPluginVersions().at(index).id }),
    /** Runs a job whose lockfile is never committed. */
    async runUncommitted<Result>(job: () => Promise<Result>) {
      const originalLockfile = readText(testProject.dir, LOCKFILE);
      const result = await job();
      writeTree(testProject.dir, { [LOCKFILE]: originalLockfile });
      return result;
    },
    readRecord: () => readJson(testProject.dir, LOCKFILE).plugins?.kit,
    listWriteRequests: () => org.requests.filter((request) => request.startsWith("POST /v1/organizations")),
  };
  return pluginProject;
}

export const formatActions = (steps) => steps.map(({ action }) => action).join(" ");
