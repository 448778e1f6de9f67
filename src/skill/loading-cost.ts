import { decodeText } from "../base/text.js";
import { SKILL_FILE } from "../project/names.js";
import { parseFrontmatter } from "../syntax/frontmatter.js";
import type { BundleFile } from "./bundle/bundle.js";
import { isBinary } from "./bundle/digest.js";
import { estimateTokens } from "./tokens.js";

/** Estimated tokens at each level at which a skill is loaded. */
export interface LoadingCost {
  /** The name and the description, which are in every request. */
  always: number;
  /** The instructions. */
  onTrigger: number;
  /** All other text files, assuming that all are read. */
  onDemand: number;
}

export function estimateLoadingCost(files: readonly BundleFile[]): LoadingCost {
  const cost = { always: 0, onTrigger: 0, onDemand: 0 };
  for (const file of files) {
    const text = decodeFileText(file) ?? "";
    if (file.path !== SKILL_FILE) cost.onDemand += estimateTokens(text);
    else {
      const frontmatter = parseFrontmatter(text);
      const { name, description } = frontmatter.kind === "parsed" ? frontmatter.data : {};
      cost.always = estimateTokens([name, description].filter((value) => typeof value === "string").join("\n"));
      cost.onTrigger = estimateTokens(text.slice("fences" in frontmatter ? frontmatter.fences.bodyStart : 0));
    }
  }
  return cost;
}

export function decodeFileText({ content }: BundleFile): string | undefined {
  return isBinary(content) ? undefined : decodeText(content);
}
