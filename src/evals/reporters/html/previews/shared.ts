import { type Fragment, type Markup, markup } from "../markup.js";

/** The total length of all previews and long texts, limited so that the page opens quickly and fits in a CI artifact. */
const MAX_PREVIEW_LENGTH = 10_000_000;
const PICTURE_URL = /^data:image\/[a-z+]+;base64,[A-Za-z0-9+/=]+$/;

/** Content that the page includes once for all runs. Pictures are CSS classes and the rest are popovers, so no script is needed. */
export class SharedPreviews {
  private readonly pictures = new Map<string, string>();
  private readonly popovers = new Map<string, { id: string; element: Markup }>();
  private readonly seenKeys = new Set<string>();
  private remainingLength = MAX_PREVIEW_LENGTH;

  get hasCapacity(): boolean {
    return this.remainingLength > 0;
  }

  /** Subtracts the length of `content` from the budget, and returns `content`. */
  chargeBudget(content: Markup): Markup {
    this.remainingLength -= content.source.length;
    return content;
  }

  /** Records `key`, and returns true if it had not been seen before. */
  markSeen(key: string): boolean {
    const isNew = !this.seenKeys.has(key);
    this.seenKeys.add(key);
    return isNew;
  }

  renderPicture(url: string): Fragment {
    if (!PICTURE_URL.test(url)) return markup`<p class="note">A picture, with no preview.</p>`;
    const name = this.pictures.get(url) ?? `picture-${this.pictures.size}`;
    if (!this.pictures.has(url)) this.remainingLength -= url.length;
    this.pictures.set(url, name);
    return markup`<span class="picture ${name}" role="img" aria-label="picture"></span>`;
  }

  /** Renders a button that opens a popover for `key`. Returns false if the popover is new and the budget is exhausted. */
  renderButton(key: string, label: string, title: string, renderContent: () => Fragment): Markup | false {
    if (!this.popovers.has(key) && this.hasCapacity) {
      const id = `preview-${this.popovers.size}`;
      const closeButton = markup`<button popovertarget="${id}" popovertargetaction="hide">Close</button>`;
      const element = markup`<div id="${id}" class="card" popover><header><b>${title}</b>${closeButton}</header>${renderContent()}</div>\n`;
      this.popovers.set(key, { id, element: this.chargeBudget(element) });
    }
    const id = this.popovers.get(key)?.id;
    return id !== undefined && markup`<button popovertarget="${id}">${label}</button>`;
  }

  get styles(): Fragment {
    return [...this.pictures].map(([url, name]) => markup`.${name} { content: url(${url}); }\n`);
  }

  get elements(): Fragment {
    return [...this.popovers.values()].map(({ element }) => element);
  }
}
