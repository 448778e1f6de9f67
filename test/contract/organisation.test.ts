import { randomBytes } from "node:crypto";
import Anthropic from "@anthropic-ai/sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { UPLOAD_MARGIN_MS } from "../../src/platform/plugin-limits.js";
import { ADMIN_KEY, createPluginUpload, startOrganisation } from "../support/organisation.js";
import { isLive, matchApiError } from "./support.js";

/** Creates a temporary plugin that no member receives, regardless of the marketplace's default. */
async function createTestPlugin() {
  const apiKey = isLive ? process.env.SKILLKIT_ADMIN_KEY : ADMIN_KEY;
  if (!apiKey) throw new Error("set SKILLKIT_ADMIN_KEY");
  const baseURL = isLive ? undefined : (await startOrganisation()).url;
  const { plugins, pluginMarketplaces } = new Anthropic({ apiKey, baseURL, maxRetries: 0 }).organization;
  const name = `skillkit-contract-${randomBytes(4).toString("hex")}`;
  const files = {
    "plugin.json": JSON.stringify({ name }),
    [`skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: Does nothing.\nargument-hint: file\n---\n\nDo nothing.\n`,
  };
  const zip = await createPluginUpload(name, files, { version: "1.0.0+0a1b2c3d4e5f" });
  const plugin = await plugins.create({ ...zip, release_notes: "One.\n\nskillkit:1 {}" });
  const plugin_id = plugin.id;
  onTestFinished(async () => void (await plugins.delete(plugin_id)));
  await plugins.installationSettings.update("organization", { plugin_id, installation_preference: "not_available" });
  const waitForScan = (id: string) =>
    vi.waitUntil(
      async () => (await plugins.versions.retrieve(id, { plugin_id })).content_scan?.status !== "processing",
      { timeout: 800_000, interval: isLive ? 5000 : 1 },
    );
  const uploadVersion = async (text: string) =>
    plugins.versions.create(plugin_id, await createPluginUpload(name, { "a.txt": text }));
  return { plugins, pluginMarketplaces, name, zip, plugin, plugin_id, waitForScan, uploadVersion };
}

test("a zip with the manifest at its root creates a plugin, and a duplicate name is rejected", async () => {
  const { plugins, pluginMarketplaces, name, zip, plugin, plugin_id } = await createTestPlugin();
  expect(plugin).toMatchObject({
    name,
    served_version_id: plugin.latest_version_id,
    served_version_pinned: false,
    organization_installation_preference_inherited: true,
  });
  expect((await pluginMarketplaces.retrieve(plugin.marketplace_id)).source).toBe("manual");
  expect((await plugins.list({ owner_type: "organization", limit: 100 })).data[0].id).toBe(plugin_id);
  await expect(plugins.create(zip)).rejects.toMatchObject({
    ...matchApiError(409),
    details: { error_code: "plugin_name_taken", plugin_id },
  });

  const [version] = (await plugins.versions.list(plugin_id, { limit: 100 })).data;
  expect(version).toMatchObject({ manifest_version: "1.0.0+0a1b2c3d4e5f", created_by: { type: "api_actor" } });
  expect(version.release_notes.split(/\r?\n/)).toEqual(["One.", "", "skillkit:1 {}"]);
  const download = await plugins.versions.download(version.id, { plugin_id });
  expect(Buffer.from(await download.arrayBuffer())).toEqual(Buffer.from(await zip.files[0].arrayBuffer()));
  expect((await plugins.installationSettings.list(plugin_id, { limit: 100 })).data).toMatchObject([
    { target: { type: "organization" }, installation_preference: "not_available" },
  ]);
});

test("each upload is served until the plugin is pinned; after that, only the selected version is served", async () => {
  const { plugins, plugin, plugin_id, waitForScan, uploadVersion } = await createTestPlugin();
  const second = await uploadVersion("two");
  expect((await plugins.retrieve(plugin_id)).served_version_id).toBe(second.id);
  await waitForScan(second.id);
  expect((await plugins.update(plugin_id, { served_version_id: second.id })).served_version_pinned).toBe(true);

  const third = await uploadVersion("three");
  if (third.content_scan?.status === "processing") {
    await expect(plugins.update(plugin_id, { served_version_id: third.id })).rejects.toMatchObject({
      ...matchApiError(409),
      errorCode: "scan_pending",
    });
  }
  await waitForScan(third.id);
  const pluginAfterScan = await plugins.retrieve(plugin_id);
  expect(pluginAfterScan).toMatchObject({ served_version_id: second.id, latest_version_id: third.id });
  // A completed scan must not change `updated_at`, which would look like a manual change of the served version.
  expect(Date.parse(pluginAfterScan.updated_at) - Date.parse(third.created_at)).toBeLessThanOrEqual(UPLOAD_MARGIN_MS);

  const firstVersionId = plugin.latest_version_id;
  await waitForScan(firstVersionId);
  const rolledBack = await plugins.update(plugin_id, { served_version_id: firstVersionId });
  expect(rolledBack.served_version_id).toBe(firstVersionId);
  expect(Date.parse(rolledBack.updated_at)).toBeGreaterThan(Date.parse(pluginAfterScan.updated_at));
  expect((await plugins.versions.list(plugin_id)).data.map(({ id }) => id)).toEqual([
    third.id,
    second.id,
    firstVersionId,
  ]);
});

test("an upload that violates a limit is rejected, and stores no version", async () => {
  const { plugins, name, plugin_id } = await createTestPlugin();
  const invalidUploads = {
    "another name": createPluginUpload(`${name}-2`),
    "a broken manifest": createPluginUpload(name, { ".claude-plugin/plugin.json": "{" }),
    "two manifests": createPluginUpload(name, { "a/.claude-plugin/plugin.json": JSON.stringify({ name }) }),
    "a long description": createPluginUpload(name, {}, { description: "a".repeat(501) }),
    "long notes": createPluginUpload(name).then((zip) => ({ ...zip, release_notes: "a".repeat(5001) })),
    "a nested zip": createPluginUpload(name, { "a.zip": "PK" }),
    "bin/": createPluginUpload(name, { "bin/run": "true" }),
    "an odd path": createPluginUpload(name, { "a&b.txt": "a" }),
    "a deep path": createPluginUpload(name, { [`${"a/".repeat(13)}a.txt`]: "a" }),
  };
  for (const [description, upload] of Object.entries(invalidUploads)) {
    await expect(plugins.versions.create(plugin_id, await upload), description).rejects.toMatchObject(
      matchApiError(400),
    );
  }
  expect((await plugins.versions.list(plugin_id)).data).toHaveLength(1);
});
