import { type Context, Hono } from "hono";
import * as v from "valibot";
import { INSTALLATIONS, isGroupId, MAX_PLUGIN_BYTES, ORGANISATION_AUDIENCE } from "../../../platform/plugin-limits.js";
import { ApiError } from "../api-error.js";
import { readForm, readJsonBody } from "../body.js";
import { paginate } from "../paging.js";
import { assertKeyAuthorized } from "../plugins/keys.js";
import type { Organisation } from "../plugins/organisation.js";
import {
  toMarketplaceResponse,
  toPluginResponse,
  toSettingResponses,
  toVersionResponse,
} from "../plugins/responses.js";
import { createPluginTooLargeError, readPluginUpload } from "../plugins/upload.js";

const ServedVersionBody = v.object({ served_version_id: v.string() });
const InstallationSettingBody = v.object({ installation_preference: v.picklist(INSTALLATIONS) });

export function createOrganisationRoutes(organisation: Organisation): Hono {
  const { store } = organisation;
  const getRequestedPlugin = (c: Context) => store.getPlugin(c.req.param("id") ?? "");
  const readUploadForm = (c: Context) => readForm(c.req, MAX_PLUGIN_BYTES, createPluginTooLargeError());
  const getMarketplace = (id: unknown) => {
    const libraryMarketplace = toMarketplaceResponse(organisation);
    if (id !== null && id !== libraryMarketplace.id) throw new ApiError(404, `Plugin marketplace not found: ${id}`);
    return libraryMarketplace;
  };

  return new Hono()
    .use((c, next) => {
      assertKeyAuthorized(organisation.options.getKeyKind?.(c.req.raw) ?? "admin", c.req.method);
      return next();
    })
    .get("/plugin_marketplaces/:id", (c) => c.json(getMarketplace(c.req.param("id"))))
    .post("/plugins", async (c) => {
      const form = await readUploadForm(c);
      getMarketplace(form.get("marketplace_id"));
      return c.json(toPluginResponse(organisation, organisation.createPlugin(await readPluginUpload(form))));
    })
    .get("/plugins", (c) => {
      const ids = c.req.query("owner_type") === "user" ? [] : store.listPluginIds();
      return c.json(paginate(ids, c.req.query(), (id) => toPluginResponse(organisation, store.getPlugin(id))));
    })
    .get("/plugins/:id", (c) => c.json(toPluginResponse(organisation, getRequestedPlugin(c))))
    .post("/plugins/:id", async (c) => {
      const { served_version_id } = await readJsonBody(c.req, ServedVersionBody);
      return c.json(
        toPluginResponse(organisation, organisation.setServedVersion(getRequestedPlugin(c), served_version_id)),
      );
    })
    .delete("/plugins/:id", (c) => {
      const plugin = getRequestedPlugin(c);
      store.remove(plugin);
      return c.json({ type: "plugin_deleted", id: plugin.id, plugin_id: plugin.id });
    })
    .post("/plugins/:id/versions", async (c) => {
      const upload = await readPluginUpload(await readUploadForm(c));
      return c.json(toVersionResponse(organisation, organisation.createVersion(getRequestedPlugin(c), upload)));
    })
    .get("/plugins/:id/versions", (c) => {
      const plugin = getRequestedPlugin(c);
      const loadVersion = (id: string) => toVersionResponse(organisation, store.getVersion(plugin, id));
      return c.json(paginate(store.listVersionIds(plugin), c.req.query(), loadVersion));
    })
    .get("/plugins/:id/versions/:version", (c) =>
      c.json(toVersionResponse(organisation, store.getVersion(getRequestedPlugin(c), c.req.param("version")))),
    )
    .get("/plugins/:id/versions/:version/content", (c) => {
      const archive = store.readArchive(store.getVersion(getRequestedPlugin(c), c.req.param("version")));
      return new Response(archive, { headers: { "content-type": "application/zip" } });
    })
    .get("/plugins/:id/installation_settings", (c) => {
      const type = c.req.query("target_type");
      const settings = [...toSettingResponses(getRequestedPlugin(c)).values()];
      return c.json({ data: settings.filter(({ target }) => !type || target.type === type), next_page: null });
    })
    .post("/plugins/:id/installation_settings/:audience", async (c) => {
      const audience = c.req.param("audience");
      if (audience !== ORGANISATION_AUDIENCE && !isGroupId(audience)) {
        throw new ApiError(400, `The target must be ${ORGANISATION_AUDIENCE}, or the id of an RBAC group.`);
      }
      const { installation_preference } = await readJsonBody(c.req, InstallationSettingBody);
      const plugin = organisation.setInstallation(getRequestedPlugin(c), audience, installation_preference);
      return c.json(toSettingResponses(plugin).get(audience));
    });
}
