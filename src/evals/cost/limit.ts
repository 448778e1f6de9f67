import { SkillkitError } from "../../base/error.js";
import { CONFIG_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { formatCost } from "./usage.js";

export const DEFAULT_MAX_COST_USD = 10;

export interface CostLimit {
  /** Infinity if there is no limit. */
  usd: number;
  /**
   * The flag or config key that set a finite limit; undefined for the default limit. Under an explicit limit, an unknown
   * cost stops further runs. Under the default limit, an unknown cost is estimated or not counted.
   */
  explicitSetting?: "--max-cost" | "test.maxCost";
}

export interface CostOptions {
  maxCost?: number;
  batch?: boolean;
}

export function resolveCostLimit({ config }: Project, { maxCost, batch }: CostOptions): CostLimit {
  const usd = maxCost ?? config.test?.maxCost;
  if (usd === undefined) return { usd: batch ? Number.POSITIVE_INFINITY : DEFAULT_MAX_COST_USD };
  if (!(usd >= 0)) throw new SkillkitError("usage", `maxCost must be a number >= 0, received ${usd}`);
  if (usd === Number.POSITIVE_INFINITY) return { usd };
  return { usd, explicitSetting: maxCost === undefined ? "test.maxCost" : "--max-cost" };
}

export function createLimitReachedError({ usd, explicitSetting }: CostLimit): SkillkitError {
  const limit = explicitSetting ?? "the default --max-cost";
  return new SkillkitError("max-cost", `${limit} of ${formatCost(usd)} was reached`, {
    help: `pass a higher --max-cost, or set test.maxCost in ${CONFIG_FILE}`,
  });
}

export function createUnknownCostError({ usd, explicitSetting }: CostLimit, subject: string): SkillkitError {
  const message = `cannot enforce ${explicitSetting} of ${formatCost(usd)}: the cost of ${subject} is unknown`;
  return new SkillkitError("max-cost", message, { help: "fix the error of that run, or pass --max-cost none" });
}
