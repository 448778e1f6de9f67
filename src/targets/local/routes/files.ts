import { Hono } from "hono";
import { ApiError } from "../api-error.js";
import { readForm } from "../body.js";
import type { FileStore } from "../file-store.js";
import { paginate } from "../paging.js";

const MAX_FILE_BYTES = 500_000_000;

export function createFileRoutes(store: FileStore): Hono {
  return new Hono()
    .post("/", async (c) => {
      const tooLargeError = new ApiError(413, "File exceeds the maximum size of 500 MB.");
      const form = await readForm(c.req, MAX_FILE_BYTES, tooLargeError);
      const file = form.get("file");
      if (file === null || typeof file === "string") throw new ApiError(400, "file: Field required");
      if (file.size > MAX_FILE_BYTES) throw tooLargeError;
      const filename = file.name.split(/[\\/]/).at(-1) || "unnamed";
      if (!/^[^<>:"|?*\\/\p{Cc}]{1,255}$/u.test(filename) || /^\.\.?$/.test(filename)) {
        throw new ApiError(
          400,
          'filename must be 1 to 255 characters, without < > : " | ? * \\ / or control characters',
        );
      }
      const expiresInSeconds = parseExpirySeconds(form);
      const content = new Uint8Array(await file.arrayBuffer());
      return c.json(store.create({ filename, content, downloadable: false, expiresInSeconds }));
    })
    .get("/", (c) => {
      const requestedIds = c.req.queries("ids[]");
      const ids = store.listFileIds().filter((id) => requestedIds?.includes(id) ?? true);
      const query = requestedIds ? { limit: "1000" } : c.req.query();
      return c.json(paginate(ids, query, (id) => store.find(id)));
    })
    .get("/:id", (c) => c.json(store.getMetadata(c.req.param("id"))))
    .get("/:id/content", (c) => {
      const file = store.getMetadata(c.req.param("id"));
      if (!file.downloadable)
        throw new ApiError(400, `File \`${file.id}\` is not downloadable.`, "file_not_downloadable");
      return new Response(store.readContent(file), { headers: { "content-type": file.mime_type } });
    })
    .delete("/:id", (c) => {
      const file = store.getMetadata(c.req.param("id"));
      store.delete(file);
      return c.json({ type: "file_deleted", id: file.id });
    });
}

function parseExpirySeconds(form: FormData): number | undefined {
  if (!form.has("expires_in_seconds")) return undefined;
  const seconds = Number(form.get("expires_in_seconds"));
  if (Number.isInteger(seconds) && seconds >= 3600 && seconds <= 7_776_000) return seconds;
  throw new ApiError(400, "expires_in_seconds must be between 3600 and 7776000");
}
