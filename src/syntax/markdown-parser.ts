import MarkdownIt, { type Token } from "markdown-it";
import { memoize } from "../base/memoize.js";
import { parseNestedFence } from "./nested-fences.js";

/** The maximum depth of lists and quotes. A list counts twice: once for itself and once for its item. */
export const MAX_NESTING = 100;

/** The inline parser's `pos` and `posMax` at the time each token was created. markdown-it gives inline tokens no position. */
export const inlineCursors = new WeakMap<Token, { pos: number; posMax: number }>();

const POSITIONED_TOKEN_TYPES = new Set(["code_inline", "html_inline", "link_open", "image"]);

/** A parser for CommonMark with GitHub tables. Link destinations are not normalized, because nothing is rendered. */
export const getMarkdownParser = memoize(() => {
  const parser = new MarkdownIt({ html: true, maxNesting: MAX_NESTING });
  parser.normalizeLink = (url) => url;
  parser.validateLink = () => true;
  // Inline content is parsed on demand, one block at a time.
  parser.core.ruler.enableOnly(["normalize", "block"]);
  parser.block.ruler.before("fence", "nested_fence", parseNestedFence);
  parser.block.State = class extends MarkdownIt.StateBlock {
    // Creates plain objects, because the `Token` constructor takes a third of the parse time and block rules call no `Token` method.
    override push(type: string, tag: string, nesting: -1 | 0 | 1): Token {
      const level = nesting < 0 ? --this.level : nesting > 0 ? this.level++ : this.level;
      const token = { type, tag, nesting, level, map: null, content: "", markup: "", info: "", hidden: false } as Token;
      this.tokens.push(token);
      return token;
    }
  };
  parser.inline.State = class extends MarkdownIt.StateInline {
    override push(type: string, tag: string, nesting: -1 | 0 | 1): Token {
      const token = super.push(type, tag, nesting);
      if (POSITIONED_TOKEN_TYPES.has(type)) inlineCursors.set(token, { pos: this.pos, posMax: this.posMax });
      return token;
    }
  };
  return parser;
});
