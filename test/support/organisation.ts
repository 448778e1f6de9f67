import { zipFiles } from "../../src/skill/bundle/zip.js";
import type { OrganisationOptions } from "../../src/targets/local/plugins/organisation.js";
import { createSkillMd } from "./directory.js";
import { API_KEY, startWorkspace } from "./server.js";

export const ADMIN_KEY = "dummy-admin-key-for-loopback-tests";
const KEY_KINDS = {
  [ADMIN_KEY]: "admin",
  [API_KEY]: "workspace",
  "dummy-admin-key-that-reads": "read-only",
  "dummy-admin-key-of-console": "other-plan",
};
const CLOCK_STEP_MS = 10_000;

/** Returns the parameters for uploading a plugin archive directly through the SDK. */
export async function createPluginUpload(name: string, tree: Record<string, string> = {}, manifest: object = {}) {
  const fullTree = {
    ".claude-plugin/plugin.json": JSON.stringify({ name, version: "1.0.0", ...manifest }),
    [`skills/${name}/SKILL.md`]: createSkillMd(name),
    ...tree,
  };
  const files = Object.entries(fullTree).map(([path, text]) => ({
    path,
    content: Buffer.from(text),
    executable: false,
  }));
  return { files: [new File([await zipFiles(files)], `${name}.zip`, { type: "application/zip" })] };
}

/**
 * Starts an organisation and one of its workspaces on loopback. A fake clock advances with each organisation request, so
 * a scan is still running at the next request and has ended at the one after, regardless of the machine's speed.
 */
export async function startOrganisation(overrides: OrganisationOptions = {}, workspaceOptions = {}) {
  let now = Date.parse("2027-01-01T00:00:00Z");
  const getKeyKind = (request: Request) => KEY_KINDS[request.headers.get("authorization")?.replace("Bearer ", "")];
  const options = {
    now: () => now,
    scanMs: 1.5 * CLOCK_STEP_MS,
    getKeyKind(request: Request) {
      now += CLOCK_STEP_MS;
      return getKeyKind(request);
    },
    ...overrides,
  };
  const api = await startWorkspace({ organisation: options, ...workspaceOptions });
  // An Admin key is not authorized for the workspace's routes.
  api.isAuthorized = (request) =>
    request.url.includes("/v1/organizations/")
      ? getKeyKind(request) !== undefined
      : getKeyKind(request) === "workspace";
  const { store } = api.local.organisation;
  const listPlugins = () => store.listPluginIds().map((id) => store.getPlugin(id));
  return Object.assign(api, {
    options,
    env: { ...api.env, SKILLKIT_ADMIN_KEY: ADMIN_KEY },
    /** An administrator's client, which bypasses `intercept` and `requests`. */
    admin: api.client.withOptions({ apiKey: ADMIN_KEY, maxRetries: 0 }).organization.plugins,
    listPlugins,
    /** Lists the versions of the first plugin, oldest first. */
    listPluginVersions: () =>
      listPlugins()
        .slice(0, 1)
        .flatMap((plugin) => store.listVersionIds(plugin).map((id) => store.getVersion(plugin, id))),
    /** Returns the version of the first plugin that is served to a member of `groups`. */
    getMemberVersion: (...groups: string[]) =>
      listPlugins()[0] && api.local.organisation.findVersionForMember(listPlugins()[0], groups),
    endScans() {
      now += 2 * CLOCK_STEP_MS;
    },
  });
}
