import { forEachChild, parse, type SyntaxNode } from "unbash";
import type { Span } from "./lines.js";

/** A stage of a pipeline, other than its last. */
export interface Stage extends Span {
  /** The words of each simple command in it. `[[ … ]]` counts as `test`. */
  commands: string[][];
  /**
   * True if every later stage is in `PRINTING_PROGRAMS`, and the script neither captures the pipeline's output nor tests its
   * exit status.
   */
  isOnlyPrinted: boolean;
}

const PRINTING_PROGRAMS = ["head", "tail", "cat", "tee"];
const READS_STATUS = /\$\{?(\?|PIPESTATUS)/;

/**
 * Returns the stages of every pipeline in `text`, at any depth. Returns undefined if the offsets of a stage could be wrong,
 * because `text` has a syntax error or a pipeline inside backticks with escapes.
 */
export function findPipelineStages(text: string): Stage[] | undefined {
  if (!text.includes("|")) return [];
  const script = parse(text);
  const nodes = flattenNodes(script);
  const isUncertain = nodes.some((node) => {
    if (node.type !== "Script") return false;
    // Backticks that contain escapes are parsed from a decoded copy, so their positions do not refer to `text`.
    const isCopy = node.source?.includes("|") === true;
    return isCopy || (node.errors?.length ?? 0) > 0;
  });
  if (isUncertain) return undefined;
  const printedStages = new Set(text.includes("PIPESTATUS") ? [] : findPrintedStages(script, text));
  return nodes
    .flatMap((node) => (node.type === "Pipeline" ? node.commands.slice(0, -1) : []))
    .map((stage) => ({
      start: stage.pos,
      end: stage.end,
      commands: flattenNodes(stage).flatMap(getCommandWords),
      isOnlyPrinted: printedStages.has(stage),
    }));
}

function findPrintedStages(root: SyntaxNode, text: string): SyntaxNode[] {
  const isPrinter = (stage: SyntaxNode) =>
    PRINTING_PROGRAMS.includes(getCommandWords(stage)[0]?.[0] ?? "") && !text.slice(stage.pos, stage.end).includes(">");
  const nodes = [root];
  const stages: SyntaxNode[] = [];
  for (const node of nodes) {
    const testedNodes = getChildrenWithTestedStatus(node);
    if (node.type === "Pipeline") {
      const stage = node.commands.findLast((candidate) => !isPrinter(candidate));
      if (stage && testedNodes.length === 0) stages.push(stage);
    } else if (node.type !== "Function") {
      forEachChild(
        node,
        (child) => void (child.type !== "Script" && !testedNodes.includes(child) && nodes.push(child)),
      );
    }
  }
  return stages;
}

/** Returns the text of each command whose failure is ignored: the left side of an `||` that does not read `$?`. */
export function findCommandsWithIgnoredFailure(text: string): string[] {
  return flattenNodes(parse(text))
    .filter(({ type, pos, end }) => type === "AndOr" && !READS_STATUS.test(text.slice(pos, end)))
    .flatMap(getChildrenWithTestedStatus)
    .map(({ pos, end }) => text.slice(pos, end));
}

/** Returns the text of each command whose exit status is tested by `||`, `!`, `if`, `while` or `$?`. */
export function findCommandsWithTestedStatus(text: string): string[] {
  if (READS_STATUS.test(text)) return [text];
  return flattenNodes(parse(text))
    .flatMap(getChildrenWithTestedStatus)
    .map(({ pos, end }) => text.slice(pos, end));
}

function getChildrenWithTestedStatus(node: SyntaxNode): readonly SyntaxNode[] {
  if (node.type === "AndOr") return node.commands.slice(0, node.operators.lastIndexOf("||") + 1);
  if (node.type === "Pipeline") return node.prefixes.some(({ type }) => type === "Negation") ? node.commands : [];
  return node.type === "If" || node.type === "Elif" || node.type === "While" ? [node.clause] : [];
}

export function flattenNodes(root: SyntaxNode): SyntaxNode[] {
  const nodes = [root];
  for (const node of nodes) forEachChild(node, (child) => nodes.push(child));
  return nodes;
}

export function getCommandWords(node: SyntaxNode): string[][] {
  if (node.type === "TestCommand") return [["test"]];
  if (node.type !== "Command" || node.name === undefined) return [];
  return [[node.name, ...node.suffix].flatMap((word) => (word.type === "Word" ? word.value : []))];
}
