import { createSkillFiles, createTempDirectory, type FileTree } from "./directory.js";
import { createTestProject } from "./project.js";
import { startWorkspace } from "./server.js";

export const STAGING_LOCKFILE = "lockfile.skills.stg.json";
export const PRODUCTION_LOCKFILE = "lockfile.skills.prod.json";
export const WORKSPACE_KEYS = {
  SKILLKIT_API_KEY_STG: "dummy-key-of-staging",
  SKILLKIT_API_KEY_PROD: "dummy-key-of-production",
};

export const TWO_WORKSPACE_CONFIG = {
  targets: { stg: {}, prod: {} },
  environments: { staging: { target: "stg" }, production: { target: "prod" } },
};

/** Starts two workspaces at one address. As on the API, the key determines which one a request reaches. */
export async function startTwoWorkspaces() {
  const staging = await startWorkspace({ idMark: "01", key: WORKSPACE_KEYS.SKILLKIT_API_KEY_STG });
  const production = await startWorkspace({ idMark: "02", key: WORKSPACE_KEYS.SKILLKIT_API_KEY_PROD });
  staging.siblingWorkspaces.push(production);
  return { staging, production, env: { ANTHROPIC_BASE_URL: staging.url, ...WORKSPACE_KEYS } };
}

/** Creates a project whose staging and production are in separate workspaces. */
export async function createTwoWorkspaceProject(
  names = ["tea"],
  tree: FileTree = {},
  config: object = TWO_WORKSPACE_CONFIG,
) {
  const { env, ...apis } = await startTwoWorkspaces();
  const dir = createTempDirectory({
    ...createSkillFiles(...names),
    "skillkit.config.json": JSON.stringify(config),
    ...tree,
  });
  return { ...apis, env, ...createTestProject(dir, env) };
}
