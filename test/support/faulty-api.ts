import fc from "fast-check";
import { unzipBundle } from "../../src/skill/bundle/unzip.js";
import { createLocalApi } from "../../src/targets/local/api.js";
import { openProject } from "./open-project.js";
import { createApiError } from "./server.js";

/** The fault injected into one request. An outage also fails all remaining requests of the step. */
export const faultArbitrary = fc.oneof(
  { weight: 10, arbitrary: fc.constant("none") },
  { weight: 7, arbitrary: fc.constantFrom("429", "5xx before", "5xx after", "5xx after") },
  { weight: 1, arbitrary: fc.constantFrom("dropped before", "dropped after") },
  { weight: 1, arbitrary: fc.constant("outage after") },
  { weight: 2, arbitrary: fc.constant("late") },
);

/** How long a `late` upload is delayed, and how long a lagging listing omits a new id. */
export const DELAY_MS = 20;

/** The local target's routes with fault injection. `versions` and `duplicates` record the actual server state. */
export class FaultyApi {
  faults: string[] = [];
  rejectsDownloads = false;
  hasShortPages = false;
  hasListingLag = false;
  /** Runs once, before the next request of the step is handled. */
  beforeNextRequest: (() => Promise<void>) | undefined;
  versions = new Map<string, { skillId: string; name: string; text: string; deleted?: boolean }>();
  duplicates: string[] = [];
  /** The ids that responses returned to the client during this step. */
  returnedIds: string[] = [];
  private isDown = false;
  private idsWithoutDigest: string[] = [];
  private delayedUploads: { dueAt: number; apply(): Promise<unknown> }[] = [];
  private uploadQueue = Promise.resolve();
  /** The new ids that listings omit until the time `until`. Meanwhile, a skill's latest version is `previousId`. */
  private unlistedIds = new Map<string, { until: number; previousId?: string }>();

  constructor(
    dir: string,
    readonly countEvent: (event: string) => void,
  ) {
    this.api = createLocalApi(openProject(dir), { idMark: "01" });
  }

  /** The lockfile has no digest for `idsWithoutDigest`, so uploading their content again is not counted as a duplicate. */
  beginStep(idsWithoutDigest: string[]) {
    Object.assign(this, { idsWithoutDigest, returnedIds: [], isDown: false });
  }

  /** Completes all delayed uploads and listings: the time between steps is longer than any delay. */
  async endStep() {
    await this.applyDelayedUploads(Number.POSITIVE_INFINITY);
    this.unlistedIds.clear();
    this.beforeNextRequest = undefined;
  }

  listLiveIds() {
    return [...new Set([...this.versions].flatMap(([id, { skillId, deleted }]) => (deleted ? [] : [skillId, id])))];
  }

  async fetch(url: string, init: RequestInit) {
    const { beforeNextRequest } = this;
    this.beforeNextRequest = undefined;
    await beforeNextRequest?.();
    await this.applyDelayedUploads(Date.now());
    const fault = this.isDown ? "5xx before" : (this.faults.shift() ?? "none");
    const fail = () => {
      this.countEvent(`${init.method} ${fault}`);
      if (fault.startsWith("dropped")) throw new TypeError("fetch failed");
      return fault === "429" ? createApiError(429, "rate_limit_error") : createApiError(500, "api_error");
    };
    if (fault === "429" || fault.endsWith("before")) return fail();
    if (fault === "late" && init.method === "POST") {
      this.delayedUploads.push({
        dueAt: Date.now() + DELAY_MS,
        apply: () => this.handle(new URL(url), init, { isLate: true }),
      });
      return fail();
    }
    const { response, ids = [] } = await this.handle(new URL(url), init);
    if (fault === "outage after") this.isDown = true;
    if (fault !== "none") return fail();
    this.returnedIds.push(...ids);
    return response;
  }

  private applyDelayedUploads(now: number) {
    const dueUploads = this.delayedUploads.filter(({ dueAt }) => dueAt <= now);
    this.delayedUploads = this.delayedUploads.filter((upload) => !dueUploads.includes(upload));
    for (const { apply } of dueUploads) this.uploadQueue = this.uploadQueue.then(apply);
    return this.uploadQueue;
  }

  private async applyListingLag(response: Response) {
    const page = await response.json();
    const isHidden = (id: string) => (this.unlistedIds.get(id)?.until ?? 0) > Date.now();
    const hideLatestVersion = (item) =>
      isHidden(item.latest_version_id)
        ? { ...item, latest_version_id: this.unlistedIds.get(item.latest_version_id).previousId }
        : item;
    if (page.data.some((item) => isHidden(item.id) || isHidden(item.latest_version_id))) this.countEvent("lagged");
    return Response.json(
      { ...page, data: page.data.filter(({ id }) => !isHidden(id)).map(hideLatestVersion) },
      response,
    );
  }

  private async handle(url: URL, init: RequestInit, { isLate = false } = {}) {
    if (this.rejectsDownloads && url.pathname.endsWith("/content"))
      return { response: createApiError(403, "permission_error") };
    if (this.hasShortPages && url.searchParams.has("limit")) {
      // Pages alternate between empty and one item.
      const page = url.searchParams.get("page") ?? "";
      if (!page.startsWith("then:")) return { response: Response.json({ data: [], next_page: `then:${page}` }) };
      url.searchParams.set("limit", "1");
      if (page === "then:") url.searchParams.delete("page");
      else url.searchParams.set("page", page.slice("then:".length));
    }
    const request = new Request(url, init);
    const archive = init.method === "POST" && (await request.clone().formData()).get("files[]");
    const response = await this.api.fetch(request);
    if (response.ok && url.searchParams.has("limit")) return { response: await this.applyListingLag(response) };
    if (!response.ok || init.method === "GET") return { response };
    const body = await response.clone().json();
    if (archive) return { response, ids: await this.recordUpload(body, archive, this.hasListingLag && !isLate) };
    this.versions.get(body.id).deleted = true;
    return { response };
  }

  private async recordUpload(body, archive: File, hasListingLag: boolean) {
    const [skillId, id] = body.type === "skill" ? [body.id, body.latest_version_id] : [body.skill_id, body.id];
    const [{ content }] = await unzipBundle(Buffer.from(await archive.arrayBuffer()));
    const newVersion = { skillId, name: archive.name, text: content.toString() };
    for (const [otherId, other] of this.versions) {
      if (other.name !== newVersion.name || other.deleted) continue;
      if (other.skillId !== skillId || (other.text === newVersion.text && !this.idsWithoutDigest.includes(otherId)))
        this.duplicates.push(id);
    }
    const previousId = [...this.versions].findLast(([, other]) => other.skillId === skillId && !other.deleted)?.[0];
    const until = Date.now() + DELAY_MS;
    if (hasListingLag)
      for (const newId of previousId ? [id] : [id, skillId]) this.unlistedIds.set(newId, { until, previousId });
    this.versions.set(id, newVersion);
    return [skillId, id];
  }
}
