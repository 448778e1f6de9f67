import { MAX_POINTER_FILE_BYTES } from "../../skill/texts.js";
import { getMatchSpan } from "../../syntax/lines.js";
import { findConflicts } from "../conflicts.js";
import { createSkillWithFields } from "../examples.js";
import { checkLeadingText } from "../frontmatter/leading-text.js";
import { checkUnquotedText } from "../frontmatter/unquoted.js";
import { detectPointerFile } from "../pointer-files.js";
import type { Rule, Violation } from "../rule.js";
import { CLAUDE_CODE_CLIENT, SPECIFICATION } from "../sources.js";

export const frontmatterInvalid: Rule = {
  id: "frontmatter-invalid",
  summary: "The frontmatter is missing, unclosed or not valid YAML",
  reason:
    "A host that cannot parse the frontmatter gets no name and no description. The most common cause is a colon in unquoted text. Claude Code tolerates that in a single-line value, so it is a warning on that surface. Claude Code does not tolerate a blank line before the frontmatter, which skillkit removes from an upload.",
  source: `${SPECIFICATION}; ${CLAUDE_CODE_CLIENT}`,
  severity: "error",
  guardsUpload: true,
  fixable: true,
  examples: {
    bad: createSkillWithFields("description: Use for tea: green or black"),
    good: createSkillWithFields('description: "Use for tea: green or black"'),
  },
  *check({ frontmatter, entry, surface, directory }) {
    if (!entry || !frontmatter) return;
    const isClaudeCode = surface === "claude-code";
    const isMisplaced = frontmatter.kind === "missing" || (isClaudeCode && !entry.text.startsWith("---"));
    const misplacedViolation = isMisplaced
      ? (checkLeadingText(entry) ?? checkPointerFile(directory.file, entry.text))
      : undefined;
    if (misplacedViolation) yield misplacedViolation;
    if (misplacedViolation || frontmatter.kind === "parsed") return;

    const { message, offset } = frontmatter;
    const span = { start: offset, end: entry.lines.getLineSpanAt(offset).end };
    const head = entry.text.slice(0, "fences" in frontmatter ? frontmatter.fences.yamlEnd : offset + 5);
    const causeViolation = checkConfusableWhitespace(head) ?? checkMergeConflict(head);
    if (causeViolation) yield causeViolation;
    else if (frontmatter.kind === "invalid") {
      const help = "correct the YAML; text with a colon, or that starts with a symbol, needs quotes";
      const unquotedViolation = checkUnquotedText(entry, offset, frontmatter.fences.yamlEnd);
      const genericViolation = { span, message: `the frontmatter is not valid YAML: ${message}`, help };
      yield unquotedViolation
        ? { ...unquotedViolation, isUncertain: isClaudeCode && unquotedViolation.isTolerated }
        : genericViolation;
    } else if (frontmatter.kind !== "missing" || !isClaudeCode) {
      // Claude Code has no required keys, so it accepts a file without frontmatter.
      yield { span, message, help: HELP[frontmatter.kind] };
    }
  },
};

const HELP = {
  missing: "start it with `---`, then `name:` and `description:` lines, then `---`",
  unclosed: "add a line of exactly `---` after the last field",
  "too-large": "move most of it into the body, or into a separate file",
};

/** Detects characters that look like a space or line break in an editor, but that YAML parses differently. */
function checkConfusableWhitespace(head: string): Violation | undefined {
  const match = /(?<=^[\w-]{1,64}:|^ {0,16}|^---)\u00a0|(?<=^---)\r(?=[^\r\n])/m.exec(head);
  if (!match) return undefined;
  const [message, help] =
    match[0] === "\r"
      ? ["its lines end in a bare carriage return", "save the file with LF or CRLF line endings"]
      : ["this is a no-break space, which YAML does not treat as whitespace", "replace it with an ordinary space"];
  return { span: getMatchSpan(match), message: `the frontmatter cannot be read: ${message}`, help };
}

function checkMergeConflict(head: string): Violation | undefined {
  const [span] = findConflicts(head);
  const help = "keep the text that you want, and delete the markers";
  return span && { span, message: "the frontmatter has a merge conflict", help };
}

function checkPointerFile(file: string, text: string): Violation | undefined {
  const pointerFile = text.length > MAX_POINTER_FILE_BYTES ? undefined : detectPointerFile(file, text);
  return pointerFile && { message: `the file ${pointerFile.description}`, help: pointerFile.help };
}
