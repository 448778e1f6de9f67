import { formatCount } from "../../../../base/format.js";
import { type Fragment, type Markup, markup } from "../markup.js";
import { createNote, type Line, type PreviewItem } from "./items.js";
import type { SharedPreviews } from "./shared.js";
import { renderTable } from "./table.js";
import { renderTextBlock, truncateLine } from "./text.js";

export const MAX_ITEMS = 120;

/** Renders the preview of a single file. Text is always escaped, even if it is HTML. */
export function renderItems(items: readonly PreviewItem[], shared: SharedPreviews): Markup {
  const omittedCount = items.length - MAX_ITEMS;
  const visibleItems = [
    ...items.slice(0, MAX_ITEMS),
    ...(omittedCount > 0 ? [createNote(formatCount(omittedCount, "more part"))] : []),
  ];
  const isSingleTextOrPicture = items.length === 1 && items[0]?.kind !== "table" && items[0]?.kind !== "line";
  return markup`<div class="${isSingleTextOrPicture ? "unframed" : "document"}">${visibleItems.map((item) => renderItem(item, shared))}</div>`;
}

export function renderItem(item: PreviewItem, shared: SharedPreviews): Fragment {
  if (item.kind === "text") return renderTextBlock(item.text);
  if (item.kind === "line") return renderLine(item, truncateLine(item.text));
  return item.kind === "table" ? renderTable(item) : shared.renderPicture(item.url);
}

export function renderLine({ style }: Line, content: Fragment): Markup {
  return markup`<p class="${style}">${content}</p>`;
}
