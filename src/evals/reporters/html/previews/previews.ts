import { dirname } from "node:path";
import { formatBytes, truncateText } from "../../../../base/format.js";
import { toDisplayPath } from "../../../../base/paths.js";
import type { OutputFile } from "../../../results/result.js";
import { type Fragment, type Markup, markup } from "../markup.js";
import { renderDiff, renderPair } from "./compare.js";
import type { PreviewItem } from "./items.js";
import type { OutputPreviewCache } from "./outputs.js";
import { renderItems } from "./render.js";
import { SharedPreviews } from "./shared.js";
import { renderTextBlock } from "./text.js";

/** Text up to this length is repeated inline, because a button and a popover would take more space than the text. */
const MAX_INLINE_TEXT_LENGTH = 600;

/** Renders run outputs. Each output is inlined once, and later occurrences get a button that opens it. */
export class PreviewRenderer {
  readonly shared = new SharedPreviews();
  readonly outputs: OutputPreviewCache;
  private readonly cwd: string;

  constructor(outputs: OutputPreviewCache, cwd: string) {
    this.outputs = outputs;
    this.cwd = cwd;
  }

  renderFile(file: OutputFile): Markup {
    const { key, items, isPreviewed } = this.outputs.getPreview(file);
    const isInline = isPreviewed && this.shared.hasCapacity && this.shared.markSeen(key);
    const preview = isInline && this.shared.chargeBudget(renderItems(items, this.shared));
    return markup`<div class="file"><p>${renderFileLabel(file)} ${!isInline && this.renderFileButton(file)}</p>${preview}</div>`;
  }

  /** Compares the file `name` between two runs. It may be missing from either. */
  renderFilePair(name: string, left: OutputFile | undefined, right: OutputFile | undefined): Markup {
    const [leftOutput, rightOutput] = [left, right].map((file) => file && this.outputs.getPreview(file));
    const renderHeading = (className: string, label: string, buttons?: Fragment) =>
      markup`<p class="output"><code>${name}</code> <span class="tag ${className}">${label}</span> ${buttons}</p>`;
    if (left && leftOutput?.key === rightOutput?.key) {
      return renderHeading(
        "same",
        leftOutput?.hash === rightOutput?.hash ? "same" : "same text and data",
        this.renderFileButton(left),
      );
    }
    if (!left || !right || !leftOutput || !rightOutput) {
      const renderSide = (file: OutputFile | undefined) =>
        file ? this.renderFile(file) : markup`<p class="note">The file was not created.</p>`;
      return markup`${renderHeading("differs", "on one side only")}${renderPair(renderSide(left), renderSide(right), "labelled")}`;
    }
    const diff =
      leftOutput.isPreviewed &&
      rightOutput.isPreviewed &&
      this.renderComparison(`${leftOutput.key} ${rightOutput.key}`, name, leftOutput.items, rightOutput.items);
    // The diff collapses unchanged parts, so add buttons that open each side in full.
    const isPartial = diff && leftOutput.items.some(({ kind }) => kind !== "picture");
    const fullViewButtons = isPartial &&
      this.shared.hasCapacity && [this.renderFileButton(left, "Tested"), " ", this.renderFileButton(right, "Baseline")];
    return markup`${renderHeading("differs", "differs", fullViewButtons)}${diff || renderPair(this.renderFile(left), this.renderFile(right), "labelled")}`;
  }

  /** Compares two model answers or two script outputs. */
  renderTextPair(title: string, left: string, right: string): Fragment {
    const renderHeading = (className: string, label: string) =>
      markup`<p class="output"><b>${title}</b> <span class="tag ${className}">${label}</span></p>`;
    if (left === right) return left.trim() !== "" && markup`${renderHeading("same", "same")}${this.renderText(left)}`;
    const toItems = (text: string): PreviewItem[] => (text === "" ? [] : [{ kind: "text", text }]);
    const diff = this.renderComparison(JSON.stringify([left, right]), title, toItems(left), toItems(right));
    return markup`${renderHeading("differs", "differs")}${diff || renderPair(this.renderText(left), this.renderText(right), "labelled")}`;
  }

  /** Long text that is already on the page is truncated in the middle, with a button that shows more. */
  renderText(text: string, className = ""): Fragment {
    if (text.length <= MAX_INLINE_TEXT_LENGTH) return renderTextBlock(text, className);
    if (this.shared.hasCapacity && this.shared.markSeen(text))
      return this.shared.chargeBudget(markup`${renderTextBlock(text, className)}`);
    return [
      renderTextBlock(text, className, MAX_INLINE_TEXT_LENGTH / 2),
      this.renderTextButton(text, "Show more", "Text"),
    ];
  }

  renderTextButton(text: string, label: string, title: string): Fragment {
    return this.shared.renderButton(text, label, truncateText(title, 200), () => renderTextBlock(text));
  }

  private renderComparison(key: string, title: string, left: PreviewItem[], right: PreviewItem[]): Markup | false {
    const render = () => renderDiff(left, right, this.shared);
    const isShort =
      key.length <= MAX_INLINE_TEXT_LENGTH &&
      [...left, ...right].every((item) => item.kind === "text" && item.text.length <= MAX_INLINE_TEXT_LENGTH);
    if (isShort || (this.shared.hasCapacity && this.shared.markSeen(key))) return this.shared.chargeBudget(render());
    return this.shared.renderButton(key, "Show the differences", title, render);
  }

  private renderFileButton(file: OutputFile, label = "Preview"): Fragment {
    const { key, items, isPreviewed } = this.outputs.getPreview(file);
    const button =
      isPreviewed && this.shared.renderButton(key, label, file.name, () => renderItems(items, this.shared));
    const [firstItem] = items;
    const reason =
      !isPreviewed && firstItem?.kind === "line"
        ? firstItem.text
        : "No preview: the report has reached its size limit.";
    return button || markup`<span class="note">${reason}</span>`;
  }

  /** Returns the display path of the directory that stores a run's output files. */
  formatDirectory({ path }: OutputFile): string {
    return toDisplayPath(dirname(path), this.cwd);
  }
}

function renderFileLabel({ name, bytes }: OutputFile): Markup {
  return markup`<code>${name}</code> <span class="muted">${formatBytes(bytes)}</span>`;
}
