import { expect, test } from "vitest";
import { createPluginUpload, startOrganisation } from "../../support/organisation.js";

// Behaviour that the contract suite cannot trigger or observe in a real organisation.

const GROUP = "rbac_group_01tea";

test("members receive a plugin according to its settings, and lose an unpinned plugin while an upload is scanned", async () => {
  const org = await startOrganisation();
  const { id: plugin_id, latest_version_id: firstVersionId } = await org.admin.create(await createPluginUpload("kit"));
  const setInstallation = (audience: string, installation_preference: string) =>
    org.admin.installationSettings.update(audience, { plugin_id, installation_preference });
  org.endScans();
  expect(org.getMemberVersion()).toBeUndefined();
  await setInstallation(GROUP, "available");
  expect([org.getMemberVersion(), org.getMemberVersion(GROUP).id]).toEqual([undefined, firstVersionId]);
  await setInstallation("organization", "required");
  await setInstallation(GROUP, "not_available");
  expect([org.getMemberVersion().id, org.getMemberVersion(GROUP)]).toEqual([firstVersionId, undefined]);
  await expect(setInstallation("everybody", "required")).rejects.toMatchObject({ status: 400 });

  const uploadVersion = async (text: string) =>
    org.admin.versions.create(plugin_id, await createPluginUpload("kit", { "a.md": text }));
  const warnedVersion = await uploadVersion("local-scan: warn");
  expect(org.getMemberVersion()).toBeUndefined();
  org.endScans();
  expect(org.getMemberVersion().id).toBe(warnedVersion.id);

  for (const text of ["local-scan: fail", "local-scan: error"]) {
    const { id } = await uploadVersion(text);
    org.endScans();
    expect(org.getMemberVersion()).toBeUndefined();
    await expect(org.admin.update(plugin_id, { served_version_id: id })).rejects.toMatchObject({
      status: 400,
      details: { error_code: "scan_failed", plugin_version_id: id },
    });
  }
});

test("registration_pending stores a version that cannot be served until the next upload", async () => {
  const org = await startOrganisation({ shouldRegister: () => false, scanMs: null, defaultInstallation: "available" });
  const { status, details } = await org.admin.create(await createPluginUpload("kit")).catch((error) => error);
  expect([status, details.error_code]).toEqual([503, "registration_pending"]);
  const setServedVersion = () => org.admin.update(details.plugin_id, { served_version_id: details.plugin_version_id });
  await expect(setServedVersion()).rejects.toMatchObject({ errorCode: "registration_pending" });
  expect(org.getMemberVersion()).toBeUndefined();

  org.options.shouldRegister = () => true;
  await org.admin.versions.create(details.plugin_id, await createPluginUpload("kit"));
  await setServedVersion();
  expect(org.getMemberVersion().id).toBe(details.plugin_version_id);
});
