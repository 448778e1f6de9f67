import { computeFingerprint } from "../../../base/fingerprint.js";
import { compareText } from "../../../base/paths.js";

export interface Query {
  text: string;
  shouldTrigger: boolean;
}

/** More than half of the queries are held out, because confirming a gain takes more queries than picking a winner. */
export const HELD_OUT_FRACTION = 0.6;

/** With fewer queries, the held-out set is unlikely to confirm a real gain, or to expose a description that fires on every query. */
export const MIN_QUERIES = { all: 12, ofEachKind: 4 };

export interface QuerySplit {
  training: Query[];
  /** Used only for confirmation, never for proposing candidates or picking the winner. */
  heldOut: Query[];
}

/** Splits positive and negative queries separately, in hash order, so that every `tune` holds out the same queries. */
export function splitQueries(queries: readonly Query[]): QuerySplit {
  const split: QuerySplit = { training: [], heldOut: [] };
  for (const expected of [true, false]) {
    const sortedQueries = sortByHash(queries.filter(({ shouldTrigger }) => shouldTrigger === expected));
    const heldOutCount = Math.round(sortedQueries.length * HELD_OUT_FRACTION);
    split.heldOut.push(...sortedQueries.slice(0, heldOutCount));
    split.training.push(...sortedQueries.slice(heldOutCount));
  }
  return split;
}

export function sortByHash<Item extends { text: string }>(items: readonly Item[]): Item[] {
  return items
    .map((item) => ({ item, hash: computeFingerprint(item.text) }))
    .sort((a, b) => compareText(a.hash, b.hash))
    .map(({ item }) => item);
}

export function countQueries(queries: readonly Query[], expected: boolean): number {
  return queries.filter(({ shouldTrigger }) => shouldTrigger === expected).length;
}

export function hasEnoughQueries(queries: readonly Query[]): boolean {
  const smallerKindCount = Math.min(countQueries(queries, true), countQueries(queries, false));
  return queries.length >= MIN_QUERIES.all && smallerKindCount >= MIN_QUERIES.ofEachKind;
}
