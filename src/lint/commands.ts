import { memoizeByKey } from "../base/memoize.js";
import type { SourceFile } from "../skill/source-file.js";
import { getMatchSpan, type Span } from "../syntax/lines.js";
import { createLocatedText } from "../syntax/located-text.js";
import type { Command } from "../syntax/script-parts.js";
import { parseSampleCommands } from "../syntax/shell.js";
import type { LintedSkill } from "./linted-skill.js";
import { isExample } from "./references/keyword-features.js";
import { TextContext } from "./references/text-context.js";

/** The commands that a rule looks for. */
export interface CommandPattern {
  /** A global pattern for the program names. Only code that matches it is parsed. */
  programs: RegExp;
  /** Matches the first words of a command. The words are joined by single spaces before the match. */
  start: RegExp;
}

/** A command that SKILL.md tells the model to run, or that one of the skill's scripts runs. */
export interface MatchedCommand {
  file: SourceFile;
  /** The whole command. */
  span: Span;
  /** The words that `CommandPattern.start` matched. */
  name: string;
  /** The remaining words. */
  args: string[];
}

const NEGATION_WORDS = /\b(?:not|never|don't|no|avoid|without|instead of|rather than)\b/;
const RUN_INSTRUCTION =
  /\b(?:run|install(?:ed)?(?: \S+){0,3} (?:with|via|using)|install|requires?|dependenc(?:y|ies)|execute)\b[^§|]{0,25}$/;

/** Code fence languages that indicate application code or configuration. */
const PROGRAM_LANGUAGE =
  /^(?:py(?:thon)?|[jt]sx?|javascript|typescript|go|rust|java|kotlin|swift|c|cpp|csharp|ruby|php|sql|hcl|terraform|dockerfile|ya?ml|toml|solidity|vue|css)$/;
/** A skill with no script counts as a guide if SKILL.md has at least this many `PROGRAM_LANGUAGE` code blocks. */
const MIN_GUIDE_SAMPLES = 4;
/** A copy into an agent's skills directory. Such a block is an installation guide for a person. */
const SELF_INSTALL = /\b(?:cp|ln|mv|clone|copy)\b.*[\\/]\.[\w-]+[\\/](?:skills|plugins)\b/;

/** Searches SKILL.md and shell scripts. Other Markdown is skipped: its commands are mostly reference material. */
export function* findMatchingCommands(
  skill: LintedSkill,
  { programs, start }: CommandPattern,
): Generator<MatchedCommand> {
  const entryFiles = skill.entry?.kind === "markdown" ? [skill.entry] : [];
  for (const file of [...entryFiles, ...skill.activeScripts.filter(({ kind }) => kind === "shell")]) {
    if (file.text.search(programs) === -1) continue;
    for (const { words } of file === skill.entry
      ? findInstructedCommands(skill, file, programs)
      : (file.script?.commands ?? [])) {
      const values = words.map(({ value }) => value);
      const name = start.exec(values.join(" "))?.[0];
      const wordCount = name?.split(" ").length ?? 0;
      const [first, last] = [words[0], words.at(-1)];
      if (!first || !last || name !== values.slice(0, wordCount).join(" ")) continue;
      yield { file, span: { start: first.start, end: last.end }, name, args: values.slice(wordCount) };
    }
  }
}

/**
 * Yields the commands in each shell block that matches `programs`, and in each matching code span that the text says to
 * run.
 */
function* findInstructedCommands(
  skill: LintedSkill,
  { text, markdown }: SourceFile,
  programs: RegExp,
): Generator<Command> {
  let scannedUntil = skill.bodyStart;
  for (const match of text.matchAll(programs)) {
    if (match.index < scannedUntil) continue;
    const block = markdown.classifyOffset(match.index) === "shell" ? markdown.findBlockAt(match.index) : undefined;
    const codeSpan = markdown.findCodeSpanAt(match.index);
    if (block) {
      const isInstruction =
        !classifySkill(skill).isGuide && !SELF_INSTALL.test(block.contents[0]?.slice(0, 2000) ?? "");
      if (isInstruction && !isCounterexample(new TextContext(markdown, getMatchSpan(match)))) {
        yield* markdown.locateContents(block).flatMap(parseSampleCommands);
      }
    } else if (codeSpan && isRunInstruction(new TextContext(markdown, getMatchSpan(match)))) {
      // A line break in a code span is equivalent to a space.
      yield* parseSampleCommands(
        createLocatedText(text.slice(codeSpan.start, codeSpan.end).replace(/[\r\n]/g, " "), codeSpan.start),
      );
    }
    scannedUntil = (block ?? codeSpan)?.end ?? scannedUntil;
  }
}

/**
 * A guide is a skill with no script and many code samples.
 * Its shell blocks are treated as samples too, and are not reported.
 */
const classifySkill = memoizeByKey((skill: LintedSkill) => {
  const samples = skill.entry?.markdown.blocks.filter(({ language }) => PROGRAM_LANGUAGE.test(language ?? "")) ?? [];
  return { isGuide: samples.length >= MIN_GUIDE_SAMPLES && skill.activeScripts.length === 0 };
});

/** Whether `leadIn`, the line above the code block, marks the block as something not to do. */
function isCounterexample({ leadIn }: TextContext): boolean {
  return /^\W*(?:never|don't|do not|avoid|bad|wrong)\b/i.test(leadIn.replace("❌", "bad "));
}

function isRunInstruction(textContext: TextContext): boolean {
  const { textKind, sentenceBefore, heading } = textContext;
  if (textKind !== "inline" || NEGATION_WORDS.test(sentenceBefore)) return false;
  const hasRunVerb =
    RUN_INSTRUCTION.test(`${heading.slice(0, 30)} ${sentenceBefore.slice(-30)}`) ||
    RUN_INSTRUCTION.test(sentenceBefore);
  return hasRunVerb && !isExample(textContext);
}
