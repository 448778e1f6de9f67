import { findClosestMatch } from "../../base/suggest.js";
import type { SourceFile } from "../../skill/source-file.js";
import { collectAnchors, normalizeAnchor } from "../../syntax/anchors.js";
import { createSkillWithBody } from "../examples.js";
import { resolveLink } from "../references/link.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

/** Anchors that a browser or code host resolves without a heading. */
const BUILT_IN_ANCHOR = /^(?:top|readme|L\d+(?:-L?\d+)?)$/i;

/**
 * The per-skill limit on comparisons when searching for a similar heading.
 * After the limit, findings have no suggestion.
 */
const MAX_COMPARISONS = 200_000;

export const referenceAnchor: Rule = {
  id: "reference-anchor",
  summary: "A link names a heading that its file does not have",
  reason:
    "The link sends the model to a section that was renamed or never written. The file itself exists, so this is a warning. Case and punctuation are ignored, because renderers handle them differently.",
  source: REAL_SKILLS,
  severity: "warning",
  examples: {
    bad: createSkillWithBody("See [the timing](guide.md#steeping).", { "guide.md": "## Steep times\n" }),
    good: createSkillWithBody("See [the timing](guide.md#steep-times).", { "guide.md": "## Steep times\n" }),
  },
  *check({ graph, texts }) {
    const anchorsByFile = new Map<SourceFile, Map<string, string>>();
    let remainingComparisons = MAX_COMPARISONS;
    for (const reference of graph.references) {
      const { file, mention, resolution } = reference;
      const { anchor, form, start } = mention;
      const target = anchor && resolution.kind === "exact" ? texts.get(resolution.paths[0] ?? "") : undefined;
      if (!anchor || target?.kind !== "markdown" || BUILT_IN_ANCHOR.test(anchor) || /[{<$]/.test(anchor)) continue;
      // A template's table of contents can list sections that do not exist yet.
      if (file.isSample && target === file) continue;
      const anchors = anchorsByFile.get(target) ?? collectAnchors(target.markdown);
      anchorsByFile.set(target, anchors);
      if (anchors.has(normalizeAnchor(anchor))) continue;
      if (
        form === "link" ? !resolveLink(reference) : !["prose", "inline"].includes(file.markdown.classifyOffset(start))
      )
        continue;
      // Outside a link, CJK text can follow the anchor without a space.
      if (form !== "link" && anchors.has(normalizeAnchor(anchor.replace(/(?<=\w)[\u3040-\ud7af].*/, "")))) continue;

      remainingComparisons -= anchors.size;
      const candidates = remainingComparisons > 0 ? [...anchors.values()] : [];
      const suggestion =
        findClosestMatch(anchor, candidates) ?? candidates.find((other) => other.includes(anchor.toLowerCase()));
      const writtenTarget = form === "link" ? mention.rawText : `${mention.rawText}#${anchor}`;
      yield {
        file,
        span: { start, end: start + writtenTarget.length },
        target: writtenTarget,
        reason: "anchor",
        cause: `${target.path}#${normalizeAnchor(anchor)}`,
        message: `${target.path} has no heading for #${anchor}`,
        help: suggestion ? `did you mean #${suggestion}?` : "link to an existing heading, or add this one",
      };
    }
  },
};
