import { isMap, isScalar, isSeq, type Pair, type YAMLMap } from "yaml";
import { createYamlError, createYamlWarning, TEXT_CHECKS, type YamlDiagnostic } from "./diagnostic.js";

/** Returns the target of an alias, and any other node unchanged. */
type AliasResolver = (node: unknown) => unknown;

const CHECK_GROUPS = new Set(["expect", "text", "files"]);

/** Diagnoses non-scalar keys, no-break spaces in keys, and duplicate keys. */
export function diagnoseKeys({ items }: YAMLMap, resolveAlias: AliasResolver): YamlDiagnostic | undefined {
  const keyNames = new Set<string>();
  for (const pair of items) {
    if (isMergePair(pair)) continue;
    const name = getKeyName(pair, resolveAlias);
    if (name === undefined)
      return createYamlError(pair.key, "has a key that YAML reads as a list or a map", "put it in quotes");
    if (isScalar(pair.key) && pair.key.type === "PLAIN" && /^\u00a0|\u00a0$|:\u00a0/.test(name))
      return createYamlError(pair.key, "has a no-break space (U+00A0) that YAML reads as part of a key", "remove it");
    if (keyNames.has(name))
      return createYamlError(pair.key, `has the duplicate key "${name}"`, "merge the two entries");
    keyNames.add(name);
  }
  return undefined;
}

/** Warns if `<<` drops a check. It merges shallowly: if a key has two values, the first is used and the second is dropped entirely. */
export function diagnoseMergeKey(map: YAMLMap, resolveAlias: AliasResolver): YamlDiagnostic | undefined {
  const mergePair = map.items.find(isMergePair);
  if (!mergePair) return undefined;
  const pairsByName = new Map<string, Pair>();
  for (const pair of listPairs(map, resolveAlias)) {
    const name = getKeyName(pair, resolveAlias) ?? "";
    const effectivePair = pairsByName.get(name);
    if (!effectivePair) {
      pairsByName.set(name, pair);
      continue;
    }
    const [effectiveKeys, droppedKeys] = [
      listChildKeys(effectivePair, resolveAlias),
      listChildKeys(pair, resolveAlias),
    ];
    const droppedCheck = CHECK_GROUPS.has(name) ? droppedKeys.find((key) => !effectiveKeys.includes(key)) : undefined;
    // A list written in `map` itself overrides a merged list on purpose, so only a conflict between two merged lists is reported.
    const dropsList = TEXT_CHECKS.has(name) && effectivePair !== pair && !map.items.includes(effectivePair);
    if (droppedCheck === undefined && !dropsList) continue;
    const message = `has "${name}" twice through "<<", so the check "${droppedCheck ?? name}" is dropped from one of them`;
    return createYamlWarning(mergePair.key, message, "write all the checks in one map, without `<<`");
  }
  return undefined;
}

/** Returns the pairs of `node` in order of precedence: its own pairs, then the merged ones. */
function listPairs(node: unknown, resolveAlias: AliasResolver): Pair[] {
  const map = resolveAlias(node);
  if (!isMap(map)) return [];
  const sources = map.items
    .filter(isMergePair)
    .map(({ value }) => resolveAlias(value))
    .flatMap((value) => (isSeq(value) ? value.items : [value]));
  return [
    ...map.items.filter((pair) => !isMergePair(pair)),
    ...sources.flatMap((source) => listPairs(source, resolveAlias)),
  ];
}

function listChildKeys({ value }: Pair, resolveAlias: AliasResolver): string[] {
  return listPairs(value, resolveAlias).flatMap((pair) => getKeyName(pair, resolveAlias) ?? []);
}

function getKeyName({ key }: Pair, resolveAlias: AliasResolver): string | undefined {
  const node = resolveAlias(key);
  return isScalar(node) ? String(node.value) : undefined;
}

function isMergePair({ key }: Pair): boolean {
  return isScalar(key) && typeof key.value === "symbol";
}
