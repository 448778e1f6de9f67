import { ApiError } from "./api-error.js";
import { isWellFormedId } from "./ids.js";

export interface Page<Item> {
  data: Item[];
  next_page: string | null;
}

/** Returns one page of `ids`, newest first. The cursor encodes the last id returned, so a deletion between pages skips no item. */
export function paginate<Item>(
  ids: string[],
  query: { limit?: string; page?: string },
  loadItem: (id: string) => Item | undefined,
): Page<Item> {
  const limit = Number(query.limit ?? 20);
  if (!Number.isInteger(limit) || limit < 1 || limit > 1000)
    throw new ApiError(400, "limit must be between 1 and 1000");
  const afterId = query.page === undefined ? undefined : parseCursor(query.page);
  const remainingIds = ids.filter((id) => afterId === undefined || id < afterId).reverse();
  const lastId = remainingIds.length > limit ? remainingIds[limit - 1] : undefined;
  return {
    data: remainingIds.slice(0, limit).flatMap((id) => loadItem(id) ?? []),
    next_page: lastId === undefined ? null : `page_${Buffer.from(lastId).toString("base64url")}`,
  };
}

function parseCursor(cursor: string): string {
  const id = Buffer.from(cursor.slice("page_".length), "base64url").toString();
  if (!cursor.startsWith("page_") || !isWellFormedId(id)) throw new ApiError(400, "page is not a valid page token.");
  return id;
}
