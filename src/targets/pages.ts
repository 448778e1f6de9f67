import type Anthropic from "@anthropic-ai/sdk";
import type { Connection } from "./connection.js";
import { RemoteError } from "./remote-error.js";

/**
 * Fetches up to `maxItems` items. Each page is a separate `connection.call`, so that a retry repeats only one request.
 * Paging continues until there is no cursor, because a short or empty page may not be the last.
 */
export async function collectPages<Raw, Item>(
  connection: Connection,
  action: string,
  convert: (raw: Raw) => Item,
  maxItems: number,
  fetchPage: (client: Anthropic, page?: string) => Promise<{ data: Raw[]; next_page: string | null }>,
): Promise<Item[]> {
  const items: Item[] = [];
  const visitedCursors = new Set<string | undefined>();
  let cursor: string | undefined;
  do {
    if (visitedCursors.has(cursor)) {
      throw new RemoteError("unexpected-answer", `cannot ${action}: the API returned the same page cursor twice`, {
        outcome: "refused",
        help: "check whether a proxy drops the query string or caches responses",
      });
    }
    visitedCursors.add(cursor);
    const page = await connection.call(action, (client) => fetchPage(client, cursor));
    items.push(...page.data.map(convert));
    cursor = page.next_page ?? undefined;
  } while (cursor !== undefined && items.length < maxItems);
  return items.slice(0, maxItems);
}
