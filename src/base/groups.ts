export function addToGroup<Item, Key = string>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** Node 20 has no `Map.groupBy`. */
export function groupBy<Item>(items: Iterable<Item>, getKey: (item: Item) => string): Map<string, [Item, ...Item[]]> {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) addToGroup<Item>(groups, getKey(item), item);
  return groups;
}
