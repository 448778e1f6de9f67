import { Console } from "node:console";
import Anthropic from "@anthropic-ai/sdk";
import { createRedactor, type Redactor } from "../base/credentials.js";
import type { Project } from "../project/project.js";
import { type ClientSettings, resolveClientSettings } from "./client-settings.js";
import type { Provider } from "./cloud-providers.js";
import { createHttpClient, type Fetch, type HttpClient } from "./http-client.js";
import type { LocalApi } from "./local/api.js";
import { ModelCatalog } from "./model-catalog.js";
import { createModelClient } from "./model-client.js";
import { hasStatus } from "./remote-error.js";
import { Backoff, type WaitOptions } from "./retry.js";
import { translateSdkError } from "./sdk-errors.js";
import type { Target } from "./target.js";

const LOCAL_SETTINGS: ClientSettings = {
  provider: "local",
  clientOptions: { apiKey: "local", baseURL: "http://local.invalid" },
};

export interface ConnectOptions extends WaitOptions {
  /** Replaces the global `fetch` for a remote target. If it is set, the proxy variables are ignored. */
  fetch?: Fetch;
  /** URL of a Messages API server that answers prompts on the local target. Default: `SKILLKIT_MODEL_URL`. */
  modelUrl?: string;
}

/** Wraps the SDK client for a remote or local target with skillkit's error mapping and retry policy. */
export class Connection {
  /** The first `anthropic-workspace-id` response header received. */
  workspaceId: string | undefined;
  readonly provider: Provider;
  readonly backoff: Backoff;
  readonly models: ModelCatalog;
  private readonly client: Anthropic;
  private readonly transport: HttpClient;
  private readonly redact: Redactor;
  private hasSentRequest = false;

  static async open(project: Project, target: Target, options: ConnectOptions = {}): Promise<Connection> {
    const { processEnv } = project;
    if (target.runsLocally) {
      const { createLocalApi } = await import("./local/api.js");
      const api = createLocalApi(project, { model: createModelClient(processEnv, options.modelUrl) });
      return new Connection(
        project,
        { fetch: createInProcessFetch(api), close: () => api.close() },
        LOCAL_SETTINGS,
        options,
      );
    }
    const transport = options.fetch ? { fetch: options.fetch } : await createHttpClient(processEnv);
    return new Connection(project, transport, await resolveClientSettings(project, target, transport.fetch), options);
  }

  private constructor(
    { processEnv }: Project,
    transport: HttpClient,
    settings: ClientSettings,
    options: ConnectOptions,
  ) {
    this.transport = transport;
    this.provider = settings.provider;
    this.redact = createRedactor(processEnv);
    this.backoff = new Backoff(options);
    const transportFetch = transport.fetch;
    const instrumentedFetch: Fetch = async (url, init) => {
      this.hasSentRequest = true;
      const response = await transportFetch(url, init);
      this.workspaceId ??= response.headers.get("anthropic-workspace-id") ?? undefined;
      return response;
    };
    this.client = new Anthropic({
      ...settings.clientOptions,
      // Without the `Response` property, the SDK sends a probe request through this `fetch` to find that class.
      fetch: Object.assign(instrumentedFetch, { Response }),
      maxRetries: 0,
      logger: new Console(process.stderr),
    });
    this.models = new ModelCatalog(this.client, this.provider);
  }

  /** Sends an idempotent `request`, with retries. Errors read "cannot <action>". `signal` overrides the session's signal. */
  call<Result>(action: string, request: (client: Anthropic) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.backoff.run(["throttled", "unknown"], () => this.sendAttempt(action, request), signal);
  }

  /** Sends a non-idempotent `request`. It is retried only if it was throttled, which guarantees that it had no effect. */
  callOnce<Result>(
    action: string,
    request: (client: Anthropic) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    return this.backoff.run(["throttled"], () => this.sendAttempt(action, request), signal);
  }

  async close(): Promise<void> {
    await this.transport.close?.();
  }

  private async sendAttempt<Result>(action: string, request: (client: Anthropic) => Promise<Result>): Promise<Result> {
    const sendRequest = () =>
      request(this.client).catch((error) =>
        Promise.reject(translateSdkError(error, action, this.hasSentRequest, this.redact)),
      );
    // A 401 is retried once, because the SDK then drops its cached token and fetches a new one for the next request.
    return sendRequest().catch((error) =>
      hasStatus(error, 401) && this.client.credentials ? sendRequest() : Promise.reject(error),
    );
  }
}

/** Returns a `fetch` that calls `api` directly and, like the global `fetch`, rejects when the request is aborted. */
function createInProcessFetch(api: LocalApi): Fetch {
  return (url, init) =>
    new Promise((resolve, reject) => {
      const request = new Request(url, init);
      request.signal.throwIfAborted();
      request.signal.addEventListener("abort", () => reject(request.signal.reason));
      api.fetch(request).then(resolve, reject);
    });
}
