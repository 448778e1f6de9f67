/** US dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheWrite?: number;
  cacheWrite1h?: number;
  cacheRead?: number;
}

/** The date on which `PRICE_TABLE` was last checked against Anthropic's price list. */
export const PRICES_DATE = "2026-12-25";

type PriceRow = [models: string[], input: number, write5m: number, write1h: number, read: number, output: number];

/** US dollars per million tokens. */
const PRICE_TABLE: PriceRow[] = [
  [["fable-5-2", "mythos-5-2"], 8, 10, 16, 0.2, 40],
  [["fable-5-1", "mythos-5-1"], 10, 12.5, 20, 0.25, 50],
  [["fable-5", "mythos-5"], 10, 12.5, 20, 1, 50],
  // The 5.6 models' cache writes are the standard multiples of the input price: 1.25 for 5 minutes, 2 for an hour.
  [["opus-5-6", "opus-5-5"], 4, 5, 8, 0.2, 20],
  [["opus-5", "opus-4-8", "opus-4-7", "opus-4-6", "opus-4-5"], 5, 6.25, 10, 0.5, 25],
  [["sonnet-5-6", "sonnet-5-5"], 2, 2.5, 4, 0.1, 10],
  [["sonnet-5"], 2, 2.5, 4, 0.2, 10],
  [["sonnet-4-6", "sonnet-4-5"], 3, 3.75, 6, 0.3, 15],
  [["haiku-5-5"], 0.1, 0.125, 0.2, 0.01, 0.5],
  [["haiku-4-5"], 1, 1.25, 2, 0.1, 5],
];

export const PRICED_MODELS = PRICE_TABLE.flatMap(([models]) => models.map((name) => `claude-${name}`));

const LONG_PROMPT_TOKENS = 100_000;
const LONG_PROMPT_PRICE_TABLE: PriceRow[] = [[["haiku-5-5"], 0.5, 0.625, 1, 0.05, 2.5]];

export type PriceOverrides = Record<string, Price> | undefined;

/** Returns undefined if `model` is in neither `overrides` nor the price table. */
export function getModelPrice(model: string, overrides: PriceOverrides, promptTokens = 0): Required<Price> | undefined {
  const undatedModel = model.replace(/-\d{8}$/, "");
  const overridesByModel = new Map(Object.entries(overrides ?? {}));
  const override = overridesByModel.get(model) ?? overridesByModel.get(undatedModel);
  if (override)
    return {
      cacheWrite: override.input * 1.25,
      cacheWrite1h: override.input * 2,
      cacheRead: override.input * 0.1,
      ...override,
    };

  const rows = promptTokens > LONG_PROMPT_TOKENS ? [...LONG_PROMPT_PRICE_TABLE, ...PRICE_TABLE] : PRICE_TABLE;
  const row = rows.find(([models]) => models.some((name) => `claude-${name}` === undatedModel));
  if (!row) return undefined;
  const [, input, cacheWrite, cacheWrite1h, cacheRead, output] = row;
  return { input, cacheWrite, cacheWrite1h, cacheRead, output };
}
