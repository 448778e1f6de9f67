import { diffArrays } from "diff";
import { formatCount } from "../../../../base/format.js";
import { type Fragment, type Markup, markup } from "../markup.js";
import type { Line, PreviewItem } from "./items.js";
import { MAX_ITEMS, renderItem, renderLine } from "./render.js";
import type { SharedPreviews } from "./shared.js";
import { renderTablePair } from "./table.js";
import { highlightWordDiff } from "./text.js";

const MAX_EDIT_LENGTH = 500;
/** The number of unchanged lines shown before and after a difference. */
const CONTEXT_LINES = 3;

interface DiffRow {
  left?: PreviewItem;
  right?: PreviewItem;
  isSame: boolean;
}

/** Renders a side-by-side diff of `left` and `right`. */
export function renderDiff(
  left: readonly PreviewItem[],
  right: readonly PreviewItem[],
  shared: SharedPreviews,
): Markup {
  const rows = alignItems(left.flatMap(splitIntoLines), right.flatMap(splitIntoLines));
  const visibleIndexes = selectVisibleRows(rows);
  const unit = left[0]?.kind === "text" ? "line" : "part";
  const parts: Fragment[] = [];
  let collapsedCount = 0;
  const flushCollapsed = () => {
    if (collapsedCount > 0)
      parts.push(
        markup`<p class="collapsed">${formatCount(collapsedCount, `${unit} is`, `${unit}s are`)} the same</p>`,
      );
    collapsedCount = 0;
  };
  for (const [index, row] of rows.entries()) {
    if (!visibleIndexes.has(index)) collapsedCount += 1;
    else if (parts.length < MAX_ITEMS) {
      flushCollapsed();
      parts.push(renderRow(row, shared));
    } else {
      const remainingCount = rows.slice(index).filter(({ isSame }) => !isSame).length;
      if (remainingCount > 0)
        parts.push(markup`<p class="collapsed">${formatCount(remainingCount, "more difference")}</p>`);
      collapsedCount = 0;
      break;
    }
  }
  flushCollapsed();
  const invisibleDiffNote =
    rows.every(({ isSame }) => isSame) &&
    markup`<p class="collapsed">The only differences are not visible here, such as line endings</p>`;
  return markup`<div class="diff">${invisibleDiffNote || parts}</div>`;
}

/** Renders a two-column row. On a narrow screen the columns are stacked, and the CSS class `identical` hides the second column. */
export function renderPair(left: Fragment, right: Fragment, className = ""): Markup {
  return markup`<div class="pair ${className}"><div>${left}</div><div>${right}</div></div>`;
}

/** Returns the indexes of changed rows, their context lines, and the titles of their sections. */
function selectVisibleRows(rows: DiffRow[]): Set<number> {
  const visibleIndexes = new Set<number>();
  let titleIndex = 0;
  for (const [index, row] of rows.entries()) {
    if (getLineStyle(row) === "title") titleIndex = index;
    if (row.isSame) continue;
    visibleIndexes.add(index);
    if (getLineStyle(rows[titleIndex]) === "title") visibleIndexes.add(titleIndex);
    for (let contextIndex = index - CONTEXT_LINES; contextIndex <= index + CONTEXT_LINES; contextIndex += 1) {
      if (![undefined, "title"].includes(getLineStyle(rows[contextIndex]))) visibleIndexes.add(contextIndex);
    }
  }
  return visibleIndexes;
}

function getLineStyle(row: DiffRow | undefined): Line["style"] | undefined {
  return row?.left?.kind === "line" ? row.left.style : undefined;
}

function renderRow({ left, right, isSame }: DiffRow, shared: SharedPreviews): Markup {
  const renderSide = (item: PreviewItem | undefined) => item && renderItem(item, shared);
  if (isSame) return renderPair(renderSide(left), renderSide(right), "identical");
  if (left?.kind === "table" && right?.kind === "table")
    return renderPair(...renderTablePair(left, right), "changed-cells");
  if (left?.kind !== "line" || right?.kind !== "line")
    return renderPair(renderSide(left), renderSide(right), "changed");
  const [leftMarkup, rightMarkup] = highlightWordDiff(left.text, right.text);
  return renderPair(renderLine(left, leftMarkup), renderLine(right, rightMarkup), "changed");
}

function splitIntoLines(item: PreviewItem): PreviewItem[] {
  if (item.kind !== "text") return [item];
  return item.text
    .split(/\r?\n/)
    .map((text): Line => ({ kind: "line", style: "code", text }))
    .slice(0, item.text.endsWith("\n") ? -1 : undefined);
}

function alignItems(left: PreviewItem[], right: PreviewItem[]): DiffRow[] {
  const toKeys = (items: PreviewItem[]) => items.map((item) => JSON.stringify(item));
  const changes = diffArrays(toKeys(left), toKeys(right), { maxEditLength: MAX_EDIT_LENGTH });
  if (!changes) return pairItems(left, right);
  const hunks: DiffRow[][] = [];
  // The items from `pendingStart` up to, but excluding, `pendingEnd` have not been added to `hunks` yet.
  let pendingStart = { left: 0, right: 0 };
  const pendingEnd = { left: 0, right: 0 };
  const flush = () => {
    hunks.push(
      pairItems(left.slice(pendingStart.left, pendingEnd.left), right.slice(pendingStart.right, pendingEnd.right)),
    );
    pendingStart = { ...pendingEnd };
  };
  for (const { added, removed, value } of changes) {
    if (!added && !removed) flush();
    if (!added) pendingEnd.left += value.length;
    if (!removed) pendingEnd.right += value.length;
    if (!added && !removed) flush();
  }
  flush();
  return hunks.flat();
}

/** Pairs items in order, and only with items of the same `kind`. */
function pairItems(leftItems: PreviewItem[], rightItems: PreviewItem[]): DiffRow[] {
  const rows: DiffRow[] = [];
  for (let [i, j] = [0, 0]; i < leftItems.length || j < rightItems.length; ) {
    const [left, right] = [leftItems[i], rightItems[j]];
    if (left?.kind === right?.kind) {
      rows.push({ left, right, isSame: JSON.stringify(left) === JSON.stringify(right) });
      [i, j] = [i + 1, j + 1];
    } else if (leftItems.length - i > rightItems.length - j) rows.push({ left: leftItems[i++], isSame: false });
    else rows.push({ right: rightItems[j++], isSame: false });
  }
  return rows;
}
