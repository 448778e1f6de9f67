import type Anthropic from "@anthropic-ai/sdk";
import * as v from "valibot";
import { getDefaultMaxTokens } from "../platform/models.js";
import type { Provider } from "./cloud-providers.js";
import type { MessageRequest } from "./messages.js";

const LOOKUP_TIMEOUT_MS = 5000;

const ModelInfo = v.object({
  max_tokens: v.fallback(v.nullish(v.pipe(v.number(), v.integer(), v.minValue(1))), null),
  lifecycle: v.nullish(v.string()),
  retires_at: v.nullish(v.string()),
});
type ModelInfo = v.InferOutput<typeof ModelInfo>;

/** Caches Models API metadata. Each model is looked up once, and a failed lookup yields undefined. */
export class ModelCatalog {
  private readonly client: Anthropic;
  private readonly hasModelsApi: boolean;
  private readonly lookups = new Map<string, Promise<ModelInfo | undefined>>();

  constructor(client: Anthropic, provider: Provider) {
    this.client = client;
    this.hasModelsApi = provider !== "foundry" && provider !== "local";
  }

  /** Unless the user set `max_tokens`: raises or lowers the default value to the model's output limit, and caps any other value at that limit. */
  async applyOutputLimit(request: MessageRequest, signal: AbortSignal): Promise<MessageRequest> {
    if (request.hasExplicitMaxTokens) return request;
    const { model, max_tokens } = request.params;
    const limit = (await this.findModel(model, signal))?.max_tokens;
    if (!limit) return request;
    const maxTokens = max_tokens === getDefaultMaxTokens(model) ? limit : Math.min(max_tokens, limit);
    return { ...request, params: { ...request.params, max_tokens: maxTokens } };
  }

  /** Returns one warning for each of `models` that is deprecated or retired. */
  async listRetirementWarnings(models: readonly string[], signal: AbortSignal): Promise<string[]> {
    const warnings = await Promise.all(
      [...new Set(models)].map(async (model) => formatRetirementWarning(model, await this.findModel(model, signal))),
    );
    return warnings.filter((warning) => warning !== undefined);
  }

  private async findModel(model: string, signal: AbortSignal): Promise<ModelInfo | undefined> {
    if (!this.hasModelsApi) return undefined;
    // Errors are ignored. A gateway may not implement this route, and any other error recurs on the run's own requests and is reported there.
    const lookup =
      this.lookups.get(model) ??
      this.client.models
        .retrieve(model, {}, { signal: AbortSignal.any([signal]), timeout: LOOKUP_TIMEOUT_MS })
        .then((body) => v.parse(ModelInfo, body))
        .catch(() => undefined);
    this.lookups.set(model, lookup);
    return lookup;
  }
}

function formatRetirementWarning(model: string, info: ModelInfo | undefined): string | undefined {
  const help = 'change "model" or "judgeModel", and compare the replacement with --model';
  if (info?.lifecycle === "retired") return `${model} is retired, so requests to it fail: ${help}`;
  const date = /^\d{4}-\d\d-\d\d/.exec(info?.retires_at ?? "")?.[0];
  if (date) return `${model} is scheduled to retire on ${date}: ${help}`;
  return info?.lifecycle === "deprecated" ? `${model} is deprecated, with no retirement date yet: ${help}` : undefined;
}
