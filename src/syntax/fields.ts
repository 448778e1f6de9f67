import { isMap, isNode, isScalar, type Node } from "yaml";
import type { Frontmatter } from "./frontmatter.js";
import type { Span } from "./lines.js";

/** One `key: value` pair of the frontmatter. Its spans are file offsets. */
export interface Field {
  key: string;
  value: unknown;
  node: Node | undefined;
  keySpan: Span;
  /** Equal to `keySpan` if the value is empty. */
  valueSpan: Span;
}

type ParsedFrontmatter = Extract<Frontmatter, { kind: "parsed" }>;

/** Returns the top-level fields, or the fields nested in `parent`. */
export function listFields({ document, fences, data }: ParsedFrontmatter, parent?: Field): Field[] {
  const map = parent ? parent.node : document.contents;
  if (!isMap(map)) return [];
  const values = (parent ? parent.value : data) as Record<string, unknown>;
  const getNodeSpan = (node: unknown): Span | undefined => {
    const [start = 0, end = 0] = (isNode(node) && node.range) || [];
    return end > start ? { start: fences.yamlStart + start, end: fences.yamlStart + end } : undefined;
  };
  return map.items.map((pair) => {
    const key = String(isScalar(pair.key) ? pair.key.value : pair.key);
    const keySpan = getNodeSpan(pair.key) ?? { start: fences.yamlStart, end: fences.yamlStart };
    const node = isNode(pair.value) ? pair.value : undefined;
    return { key, value: values[key], node, keySpan, valueSpan: getNodeSpan(node) ?? keySpan };
  });
}

/** Quotes `rawText` so that YAML parses it as that literal string. Line breaks fold as in a plain scalar. */
export function quoteYaml(rawText: string): string {
  return /["\\]/.test(rawText) ? `'${rawText.replaceAll("'", "''")}'` : `"${rawText}"`;
}
