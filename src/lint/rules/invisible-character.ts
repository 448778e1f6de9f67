import { formatCount } from "../../base/format.js";
import { countCodePoints } from "../../platform/api-limits.js";
import { getMatchSpan, type Span } from "../../syntax/lines.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";

/** Direction overrides, and tag characters, which can encode a hidden sentence. */
const DECEPTIVE = /[\u202d\u202e]|\udb40[\udc00-\udc7f]/;
const HIDDEN = /(?:[\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]|\udb40[\udc00-\udc7f\udd00-\uddef])+/g;

const RIGHT_TO_LEFT = /[\u0590-\u08ff]/;
// Emoji, and the scripts whose spelling needs joiners and word breaks.
const JOINING = /[\u0590-\u109f\u1780-\u18af\u2190-\u2bff\ud83c-\ud83e\udc00-\udfff]|\ufe0f/;

export const invisibleCharacter: Rule = {
  id: "invisible-character",
  summary: "Text contains invisible or direction-changing characters",
  reason:
    "The model reads characters that a reviewer cannot see. Direction overrides and tag characters are warnings. So is any other invisible character inside a word or path, where it breaks text search. The rest are notes. The rule ignores emoji, and writing systems that require these characters.",
  source: "Unicode Technical Standard 55, on source code handling",
  severity: "warning",
  warnsAtUpload: true,
  examples: {
    bad: createSkillWithBody("Steep for \u202e03 seconds."),
    good: createSkillWithBody("Steep for 30 seconds."),
  },
  *check({ texts }) {
    for (const file of texts.values()) {
      for (const match of file.text.matchAll(HIDDEN)) {
        const [sequence] = match;
        if (isLegitimate(sequence, file.text, match.index)) continue;
        const isDeceptive = DECEPTIVE.test(sequence) || /[\u202a-\u202c\u2066-\u2069]/.test(sequence);
        const span = getMatchSpan(match);
        const codePoint = `U+${sequence.codePointAt(0)?.toString(16).toUpperCase()}`;
        yield {
          file,
          span,
          isMinor: !isDeceptive && !(file.kind !== "data" && isInsideWordOrLong(file.text, span)),
          cause: file.path,
          message: `${formatCount(countCodePoints(sequence), "invisible character")} here, starting with ${codePoint}`,
          help: "delete them, or write them as escapes if they are intentional",
        };
      }
    }
  },
};

/** Whether the span is inside a word or path, or is over 8 code units long. A sequence that long can encode a message. */
function isInsideWordOrLong(text: string, { start, end }: Span): boolean {
  return end - start > 8 || /^[\w./`-]{2}$/.test(`${text[start - 1]}${text[end]}`);
}

function isLegitimate(sequence: string, text: string, offset: number): boolean {
  const before = text.slice(Math.max(0, offset - 2), offset);
  // A regional flag, such as Scotland's, is a black flag followed by tag characters.
  if (before === "🏴")
    return /^[\u{e0061}-\u{e007a}\u{e0030}-\u{e0039}]{3,6}\u{e007f}$/u.test(sequence) || sequence === "\u200d";
  if (DECEPTIVE.test(sequence) || countCodePoints(sequence) > 2) return false;
  if (/^[\u200b-\u200d]+$/.test(sequence)) return JOINING.test(before);
  if (/^[\u{e0100}-\u{e01ef}]$/u.test(sequence)) return /\p{sc=Han}$/u.test(before);
  return RIGHT_TO_LEFT.test(text.slice(Math.max(0, offset - 80), offset + 80));
}
